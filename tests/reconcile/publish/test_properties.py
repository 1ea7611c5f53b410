import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from support.packages import campaign, contract, link, problem, reviewed, skill, write
from tfp_cas.reconcile import Registry

WORDS = st.sampled_from(["one", "Größe 翻译", "two\r\nlines"])
OWN_FILES = st.sampled_from(
    [
        {},
        {"reference/source.txt": "x"},
        {"reference/source.link.json": link()},
        skill("own"),
        contract(slots=["source"], title="Own") | {"reference/source.md": "y"},
    ]
)
FIELDS = st.fixed_dictionaries({"statement": WORDS, "title": WORDS, "files": OWN_FILES})
CAMPAIGNS = st.builds(
    lambda problems, body, title: campaign(
        *(problem(slug, **fields) for slug, fields in problems.items()), files=reviewed(body), title=title
    ),
    st.dictionaries(st.sampled_from("abcd"), FIELDS),
    WORDS,
    WORDS,
)


@given(st.lists(CAMPAIGNS, min_size=1, max_size=3))
def test_a_diff_predicts_its_draft_and_a_second_draft_is_all_noops(packages):
    with tempfile.TemporaryDirectory() as folder, Registry.open(folder) as registry:
        for files in packages:
            predicted, published = registry.diff(files), registry.draft(files)
            entries = predicted.reconciliation.problems
            assert [(each.slug, each.action) for each in entries] == [
                (each.slug, each.action) for each in published.problems
            ]
            assert all(
                a.next_revision_number in (None, b.revision_number)
                for a, b in zip(entries, published.problems, strict=True)
            )
            assert (predicted.plan_hash, predicted.reconciliation.campaign.action) == (
                published.plan_hash,
                published.campaign.action,
            )

            before = registry.status()
            assert registry.draft(files).counts["noop"] == len(entries)
            assert registry.status() == before


@given(CAMPAIGNS, st.randoms())
def test_the_plan_is_the_same_from_a_folder_and_from_a_mapping_in_any_order(files, random):
    lint = Registry(None).lint
    with tempfile.TemporaryDirectory() as folder:
        assert lint(write(Path(folder), files)) == lint(dict(random.sample(list(files.items()), len(files))))
