"""A diff that is kept in memory equals a fresh one, whatever is edited."""

import random
import shutil

import pytest

from support.packages import SECRET, campaign, contract, problem, reviewed, sealed_problem, skill, write
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.decide import comparison
from tfp_cas.reconcile.explain import live
from tfp_cas.reconcile.explain.narrowing import View

SLUGS = "abcdef"


def plain(slug, rng):
    source = rng.choice([b"one\n", b"two\n"] * 4 + [SECRET])
    return problem(
        slug,
        rng.choice([f"Solve {slug} from source.\n", f"Now solve {slug} from source.\n", "The same source.\n"]),
        {"reference/source.txt": source},
        title=rng.choice([f"Title of {slug}", "Other"]),
        revision_note=rng.choice([None, "Again."]),
    )


def unusual(slug, rng):
    return rng.choice(
        [
            {},
            problem(slug, structure="DISCOVERY"),
            problem(slug, "Line ends.\r\n"),
            problem(slug, files=skill(body="Own.\n") | contract(title="Own")),
            problem(slug, skills=["skv_0123456789"]),
            problem(rng.choice(SLUGS)),
            problem(slug) | {"problem.json": b"{"},
            sealed_problem(slug, labels=b"sealed here\n"),
        ]
    )


@pytest.mark.parametrize("seed", range(8))
def test_it_equals_a_fresh_diff_after_every_edit(registry, store, tmp_path, seed):
    rng = random.Random(seed)
    known = (problem(each, f"Solve {each} from source.\n", {"reference/source.txt": "one\n"}) for each in SLUGS[:4])
    folder = write(tmp_path / "maths", campaign(*known, files=reviewed()))
    registry.draft(folder)
    if seed % 2:
        registry.draft(sealed_problem("elsewhere"))
    if seed % 4 > 1:
        write(folder, skill(body="New.\n"))
    options = {"problem": "a"} if seed == 7 else {"exclude": ["b"]} if seed == 6 else {}
    kept, odd = live.LiveDiff(folder, View(**options)), set()
    kept.report(registry.session, set())
    for _ in range(50):
        slugs, odd = odd | set(rng.sample(SLUGS, rng.randint(1, 2))), set()
        for slug in sorted(slugs):
            shutil.rmtree(folder / "problems" / slug, ignore_errors=True)
            if slug != "a" and rng.random() < 0.15:
                odd.add(slug)
            write(folder / "problems" / slug, (unusual if slug in odd else plain)(slug, rng))
        report = kept.report(registry.session, {f"problems/{slug}/" for slug in slugs})
        report.store = registry.session.store_name
        with Registry(store) as fresh:
            assert report == fresh.diff(folder, **options)


def test_an_edit_to_a_root_skill_compiles_only_the_problems_with_their_own(registry, tmp_path, monkeypatch):
    folder = write(tmp_path / "maths", campaign(problem("a"), problem("b", files=skill("own")), files=reviewed()))
    registry.draft(folder)
    kept = live.LiveDiff(folder, View())
    kept.report(registry.session, set())
    compiled, compile_folders = [], live.compile_folders
    monkeypatch.setattr(live, "compile_folders", lambda *given: compiled.extend(given[2]) or compile_folders(*given))
    write(folder, skill(body="Check twine.\n"))
    report = kept.report(registry.session, {"/"})
    report.store = registry.session.store_name
    assert (report, compiled) == (registry.diff(folder), ["problems/b/"])


def test_an_edit_compiles_and_decides_only_its_problem(registry, tmp_path, monkeypatch):
    folder = write(tmp_path / "maths", campaign(*map(problem, SLUGS)))
    registry.draft(folder)
    kept = live.LiveDiff(folder, View())
    first = kept.report(registry.session, set())
    compiled, decided, compile_folders, decide = [], [], live.compile_folders, comparison.decide
    monkeypatch.setattr(live, "compile_folders", lambda *given: compiled.extend(given[2]) or compile_folders(*given))
    monkeypatch.setattr(comparison, "decide", lambda *given: decided.append(given[0].slug) or decide(*given))
    write(folder, {"problems/c/statement.md": "Other.\n"})
    assert kept.report(registry.session, {"problems/c/"}).reconciliation.counts["revise"] == 1
    assert (compiled, decided) == (["problems/c/"], ["c"])
    assert {entry.action for entry in first.reconciliation.problems} == {"noop"}
