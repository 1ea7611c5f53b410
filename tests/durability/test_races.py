"""Sixteen processes write the same slugs, starting with no store, beside gc and readers."""

import multiprocessing
import random
from collections import Counter
from pathlib import Path

import pytest

from support.packages import campaign, problem, reviewed
from support.raw_store import large, real_clock_moved
from support.run_length import IS_LONG, report
from tfp_cas.reconcile import CursorMove, Registry, TfpCasError

WRITERS, ROUNDS = 16, 40 if IS_LONG else 6
PAIRS = [(f"left-{number}", f"right-{number}") for number in range(3)]


def edition(pair, text):
    """Both of a pair always get the same statement, so a reader can tell half a publication."""
    files = reviewed() | {"reference/source.txt": large(text[-1])}
    return campaign(*(problem(slug, text, files) for slug in pair))


def write(store, number):
    """Each publication that was acknowledged, as (slug, revision number, statement)."""
    generator, acknowledged = random.Random(number), []
    with Registry(store) as registry:
        for turn in range(ROUNDS):
            text = f"Writer {number}, turn {turn}"
            files = edition(generator.choice(PAIRS), text)
            receipt = [
                registry.draft,
                lambda files: counted_draft(registry, files),
                lambda files: applied(registry, files),
            ][turn % 3](files)
            acknowledged += [(each.slug, each.revision_number, text) for each in receipt.problems]
    return acknowledged


def counted_draft(registry, files):
    while True:
        count = registry.cursor("count")
        try:
            return registry.draft(files, cursor=CursorMove("count", count, (count or 0) + 1))
        except TfpCasError as error:
            if error.code != "stale_cursor":
                raise


def applied(registry, files):
    saved = registry.upload(files)
    while True:
        try:
            return registry.apply(saved.upload_id, saved.plan_hash)
        except TfpCasError as error:
            if error.code != "stale_server_state":
                raise
            registry.validate(saved.upload_id)


def collect(registry, turn):
    """Makes garbage of the very bytes that writers are about to need, and removes it."""
    files = reviewed() | {"reference/source.txt": large(str(turn % 10))}
    with real_clock_moved(days=-8):
        if registry.ls().problems:
            assert not registry.upload(
                problem(registry.ls().problems[0].slug, None, files, structure="DISCOVERY")
            ).valid
    registry.gc()


def read(registry, _):
    numbers = {each.slug: each.revision_number for each in registry.ls().problems}
    assert [numbers.get(left) for left, _ in PAIRS] == [numbers.get(right) for _, right in PAIRS]
    for slug in numbers:
        assert registry.show(slug).revision.statement_md.startswith("Writer")


def check(registry, _):
    assert registry.fsck().errors == []


def fork(registry, turn):
    with Registry(registry.fork(f"fork-{turn}").fork) as forked:
        read(forked, turn)
        check(forked, turn)


def repeat(action, store, finished):
    turn = 0
    with Registry.open(store) as registry:
        while not finished.wait(1 if action is fork else 0.05):
            action(registry, turn := turn + 1)
        action(registry, turn + 1)
    return turn + 1


def at_once(start, function, *arguments):
    start.wait()
    return function(*arguments)


# Not S3, whose client cannot be used in a forked process. test_team_faults.py races gc and a writer there.
@pytest.mark.parametrize("kind", ["store", "database"])
def test_no_update_is_lost_and_no_number_is_skipped(kind, request, capsys):
    store = request.getfixturevalue(kind)
    bystanders, context = [collect, read, check, fork], multiprocessing.get_context("fork")
    with context.Manager() as manager, context.Pool(WRITERS + len(bystanders)) as pool:
        start, finished = manager.Barrier(WRITERS + len(bystanders)), manager.Event()
        writing = [pool.apply_async(at_once, (start, write, store, number)) for number in range(WRITERS)]
        watching = [pool.apply_async(at_once, (start, repeat, each, store, finished)) for each in bystanders]
        acknowledged = [each for writer in writing for each in writer.get(timeout=1800)]
        finished.set()
        turns = {each.__name__: result.get(timeout=600) for each, result in zip(bystanders, watching, strict=True)}

    assert len(acknowledged) == 2 * WRITERS * ROUNDS
    with Registry(store) as registry:
        for slug, count in Counter(slug for slug, _, _ in acknowledged).items():
            assert sorted(number for each, number, _ in acknowledged if each == slug) == list(range(1, count + 1))
            assert registry.show(slug).revision.revision_number == count
        for slug, number, text in acknowledged:
            assert registry.show(f"{slug}@{number}").revision.statement_md == text
        assert registry.cursor("count") == WRITERS * len(range(1, ROUNDS, 3))
        assert registry.fsck().errors == []
    if isinstance(store, Path):
        assert [path.name for path in (store / "locks").iterdir()] == ["gate"]
    report(capsys, f"race: {WRITERS} writers made {len(acknowledged)} revisions, beside {turns}")
