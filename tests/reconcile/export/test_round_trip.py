"""Seeded properties of export."""

import json
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.generated_packages import HOSTED, campaigns, packages
from support.packages import campaign, problem
from tfp_cas.reconcile import Registry

rich = settings(suppress_health_check=list(HealthCheck))


@contextmanager
def two_stores(hosted=()):
    with TemporaryDirectory() as name, Registry(Path(name, "a")) as first, Registry(Path(name, "b")) as second:
        for each in hosted:
            first.alias(each, opaque=True)
            second.alias(each, opaque=True)
        yield first, second, Path(name)


def actions(registry, files):
    return {entry.action for entry in registry.diff(files).reconciliation.problems}


@settings(rich, max_examples=60)
@given(packages)
def test_the_first_package_is_all_noops_where_its_export_was_drafted(files):
    with two_stores(HOSTED) as (first, second, folder):
        published = first.draft(files)
        report = first.export(folder / "out", include_sealed=True)
        assert set(report.pinned) <= set(HOSTED)
        paths = [str(path).lower() for path in (folder / "out").rglob("*")]
        assert len(paths) == len(set(paths))
        assert not first.diff(folder / "out").reconciliation.has_changes
        assert second.draft(folder / "out").counts["create"] == len(published.problems)
        assert actions(second, files) == {"noop"}


@settings(rich, max_examples=25)
@given(st.lists(campaigns(), min_size=2, max_size=2))
def test_batches_with_different_roots_export_as_one_campaign_or_one_by_one(batches):
    with two_stores(HOSTED) as (first, second, folder):
        batches = [renamed(files, f"-{number}") for number, files in enumerate(batches)]
        for files in batches:
            first.draft(files)
        report = first.export(folder / "out", include_sealed=True)
        assert not first.diff(folder / "out").reconciliation.has_changes
        for name in set(report.pinned) - set(HOSTED):
            second.alias(name, folder / "out/.pinned" / name)
        second.draft(folder / "out")
        assert [actions(second, files) for files in batches] == [{"noop"}, {"noop"}]
        for number, each in enumerate(first.ls().problems):
            first.export(folder / str(number), problem=each.slug, include_sealed=True)
            assert actions(first, folder / str(number)) == {"noop"}


def renamed(files, suffix):
    def rename(path, data):
        if path.endswith("/problem.json"):
            document = json.loads(data)
            return json.dumps(document | {"slug": document["slug"] + suffix}).encode()
        return data + suffix.encode() if path.endswith("labels.csv") else data

    return {path: rename(path, data) for path, data in files.items()}


edits = st.lists(st.tuples(st.sampled_from("xy"), st.dictionaries(st.integers(0, 6), st.integers(0, 2))), max_size=4)


def publish(registry, name, versions):
    members = [problem(f"{name}{n}", f"Version {version}.") for n, version in versions.items()]
    receipt = registry.draft(campaign(*members, slug=name))
    return {each.slug for each in receipt.problems if each.action != "noop"}


def slugs_in(folder):
    return [json.loads(path.read_bytes())["slug"] for path in folder.rglob("problem.json")]


@settings(rich, max_examples=25)
@given(edits, edits, st.integers(1, 4), st.sampled_from([None, "x"]))
def test_batches_of_changes_lose_nothing_and_double_nothing(before, after, limit, only):
    with two_stores() as (first, _, folder):
        for each in [("x", {}), *before]:
            publish(first, *each)
        since, changed = first.status().operations, set()
        for each in after:
            changed |= publish(first, *each)
        exported = Counter()
        while since is not None:
            batch = folder / str(since).replace(":", "-")
            report = first.export(batch, since=since, limit=limit, campaign=only)
            assert len(slugs_in(batch)) == report.problems_total <= limit
            assert report.next is None or report.problems_total == limit
            exported.update(slugs_in(batch))
            since = report.next
        assert exported == Counter(slug for slug in changed if slug.startswith(only or ""))


@settings(rich, max_examples=20)
@given(edits, st.integers(1, 3))
def test_a_follower_catches_up_while_the_store_keeps_changing(meanwhile, limit):
    with two_stores() as (first, second, folder):
        publish(first, "x", dict.fromkeys(range(5), 0))
        since, number, is_behind = 0, 0, True
        while is_behind:
            number += 1
            report = first.export(folder / str(number), since=since, limit=limit)
            for package in report.packages:
                second.draft(folder / str(number) / package.dir)
            since, is_behind = report.next or report.operation, bool(report.next or meanwhile)
            if meanwhile:
                publish(first, *meanwhile.pop())
        assert contents(second) == contents(first)


def contents(registry):
    campaigns = [each.slug for each in registry.status().campaigns]
    return campaigns, {each.slug: registry.show(each.slug).fingerprint for each in registry.ls().problems}
