"""`Registry.connect` against a server that has only the specification's three tools."""

import io
import zipfile

import pytest

from support.basic_server import basic_server, own_id
from support.checking import SAT, with_fixtures
from support.packages import (
    SECRET,
    campaign,
    contract,
    problem,
    reviewed,
    sealed_contract,
    sealed_problem,
    sealing,
    write,
)
from support.running import refused
from support.serving import numbered
from tfp_cas.reconcile import CursorMove, Registry


@pytest.fixture
def basic(tmp_path):
    with basic_server(tmp_path / "hosted") as started:
        yield started


@pytest.fixture
def hosted(basic, waits):
    with Registry.connect(basic.url, token="token") as connected:
        yield connected


def test_a_draft_in_shards_and_then_again(basic, hosted, registry, tmp_path):
    files = numbered(5, files=reviewed() | {"verifier-implementation.json": "{}"})
    folder = write(tmp_path / "maths", files)
    report = hosted.draft(folder, shard_problems=2, expect=registry.lint(folder).plan_hash)
    assert (report.counts["create"], report.published_shards, report.store) == (5, 3, basic.url)
    assert (report.campaign.slug, report.campaign.action, report.campaign.visibility) == ("maths", "create", "private")
    assert [each.slug for each in report.problems] == [f"maths-000{number}" for number in range(5)]
    assert report.skill_version_ids == [own_id(name) for name in registry.draft(folder).skill_version_ids]
    for archive in basic.archives:
        assert "verifier-implementation.json" in zipfile.ZipFile(io.BytesIO(archive)).namelist()
    # The server cannot confirm that it still holds a shard, so none is skipped.
    write(folder, {"problems/maths-0003/statement.md": "Another task.\n"})
    again = hosted.draft(folder, shard_problems=2)
    assert (again.skipped_shards, again.counts["noop"], again.problems[3].action) == (0, 4, "revise")


def test_an_answer_larger_than_the_sdk_takes_by_default(hosted):
    files = campaign(*(problem(f"long-{number}", f"{number} " * 10_000) for number in range(10, 50)))
    assert hosted.draft(files).counts["create"] == 40


def test_fixtures_are_reported_with_a_note_on_whose_rules_apply(hosted):
    report = hosted.draft(with_fixtures(SAT, [("p cnf 1 1\n1 0\n", "1", "verified")]))
    assert [each.passed for each in report.conformance] == [True]
    assert "server_checker_rules" in [note.code for note in report.notes]


def test_what_needs_the_extra_tools_is_refused_before_any_upload(basic, hosted, registry):
    files = problem()
    for said, attempt in (
        ("--cursor", lambda: hosted.draft(files, cursor=CursorMove("corpus", None, 1))),
        ("diff id", lambda: hosted.draft(files, expect=registry.diff(files).diff_id)),
        ("cannot show", lambda: hosted.diff(files)),
    ):
        with refused("usage") as caught:
            attempt()
        assert said in caught.value.message
    assert basic.archives == []


def test_a_conflict_is_named(basic, hosted):
    with Registry.open(basic.store) as store:
        store.draft(problem())
        store.archive("sum")
    with refused("conflict") as caught:
        hosted.draft(problem("sum", "Another task.\n"))
    assert caught.value.reconciliation.counts["conflict"] == 1


def test_a_stale_refusal_in_plain_text_gets_one_revalidation(basic, hosted):
    def rival():
        with Registry.open(basic.store) as store:
            store.draft(problem("sum", "A rival's task.\n"))

    basic.interference.append(rival)
    report = hosted.draft(problem())
    assert (report.shards[0].attempts, report.problems[0].action, report.problems[0].revision_number) == (
        2,
        "revise",
        2,
    )


def test_a_lost_session_is_started_again(basic, hosted, waits):
    hosted.draft(problem("first"))
    basic.lost_sessions = 1
    assert (hosted.draft(problem("second")).counts["create"], len(waits)) == (1, 1)


@pytest.mark.parametrize(
    ("labels", "until"), [(SECRET, "2098-01-01T00:00:00Z"), (SECRET + b"more\n", "2001-01-01T00:00:00Z")]
)
def test_no_shard_commits_a_policy_if_a_later_one_would_be_refused(basic, hosted, labels, until):
    files = campaign(sealed_problem("a"), sealed_problem("z", labels, sealing(sealed_until=until)))
    with pytest.raises(Exception, match=r"^(conflict|invalid_package): "):
        hosted.draft(files, shard_problems=1)
    assert basic.publications == 0
    assert hosted.draft(campaign(sealed_problem("a"), sealed_problem("z")), shard_problems=1).published_shards == 2


def test_under_a_pinned_contract_every_file_that_may_be_sealed_is_kept_in(basic, hosted):
    with Registry.open(basic.store) as store:
        (pin,) = store.draft(problem("seed", files=sealed_contract())).verifier_contract_ids
    inputs = {"reference/labels.csv": SECRET, "reference/source.csv": "open"}
    exam = problem("z", files=inputs, verifier_contract=pin, sealing=sealing())
    with refused("invalid_package") as caught:
        hosted.draft(
            campaign(problem("a", files={"reference/copy.csv": SECRET} | contract(slots=["copy"])), exam),
            shard_problems=1,
        )
    assert (caught.value.errors[0].file, basic.archives) == ("problems/a/reference/copy.csv", [])
    assert "sealed" in caught.value.errors[0].message
