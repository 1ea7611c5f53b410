import shutil

import pytest

from support.history import maths
from support.packages import campaign, problem, sealed_problem
from support.running import refused
from tfp_cas.cas.database import PAGE_ROWS
from tfp_cas.reconcile import Registry


def found(registry, text, **options):
    return [each.slug for each in registry.search(text, **options).problems]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Prime Numbers", "prime numbers"),
        ("wrapped\n  line", "wrapped line"),
        ("素数定理", "素数定理"),
        ("Straße", "STRASSE"),
        ("ΟΔΟΣ", "οδος"),
        ("İstanbul", "istanbul"),
        ("cafe\u0301s", "CAFÉS"),
        ("ｆｕｌｌ", "full"),  # noqa: RUF001
        ("a.*b%_", "a.*b%_"),
    ],
)
def test_text_is_found_in_any_case_and_script(registry, written, typed):
    registry.draft(campaign(problem("yes", f"{'ﬁß ' * 50}({written}){' x' * 50}\n"), problem("no", "a b")))
    [hit] = registry.search(typed).problems
    assert (hit.slug, hit.field, hit.excerpt[slice(*hit.mark)]) == ("yes", "statement", " ".join(written.split()))
    assert hit.excerpt[0] == hit.excerpt[-1] == "…"


def test_only_the_present_text_of_the_four_fields_is_searched(registry):
    registry.draft(problem("Odd-slug", "Before.\n", title="A heading", summary="In brief."))
    registry.draft(problem("Odd-slug", "After.\n", title="A heading", summary="In brief."))
    registry.draft(sealed_problem())
    fields = [registry.search(text).problems[0].field for text in ("odd-", "HEADING", "brief", "after")]
    assert fields == ["slug", "title", "summary", "statement"]
    assert [found(registry, text) for text in ("before", "label-7f3a", "heading in", "\udcff")] == [[]] * 4
    with refused("usage"):
        registry.search(" ")


def test_it_covers_what_the_caller_may_list(registry, user):
    registry.draft(maths())
    registry.draft(problem("lone"))
    bo = user("bo")
    assert found(bo, "solve") == []
    registry.visibility("maths", "listed", campaign=True)
    registry.visibility("a", "private")
    registry.visibility("b", "unlisted")
    assert (found(bo, "solve"), found(bo, "solve", campaign="maths")) == (["c"], ["b", "c"])
    page = registry.search("solve", limit=3)
    assert (page.next, found(registry, "solve", after=page.next)) == ("c", ["lone"])


def test_the_cache_never_changes_a_result(store, tmp_path):
    def publish(slug, text):
        with Registry(store) as registry:
            registry.draft(campaign(problem(slug, text)))

    def search(text):
        with Registry(store) as registry:
            return found(registry, text)

    with Registry.open(store) as registry:
        registry.draft(campaign(*(problem(f"p{n:04}") for n in range(PAGE_ROWS + 5))))
    shutil.copy(store / "tfp-cas.db", tmp_path / "backup")
    assert not (store / "cache/search").exists()
    publish("p0007", "A needle.\n")
    assert (search("needle"), search("solve p0007"), search("solve p0008")) == (["p0007"], [], ["p0008"])
    first = store / "cache/search/0"
    first.write_bytes(first.read_bytes().replace(b"solve p0008", b"solve q0008"))
    assert search("solve p0008") == ["p0008"]
    # The same number of versions, from another history.
    shutil.copy(tmp_path / "backup", store / "tfp-cas.db")
    publish("p0009", "A thread.\n")
    assert (search("needle"), search("thread"), search("solve p0007")) == ([], ["p0009"], ["p0007"])
    publish("p0001", "Another thread.\n")
    assert search("thread") == ["p0001", "p0009"]
    shutil.rmtree(store / "cache/search")
    (store / "cache/search").touch()
    assert search("thread") == ["p0001", "p0009"]
