"""What `attempt` hands over, and which answers `submit` takes."""

import io
import json
import multiprocessing
import os

import pytest

from support.contests import CUTOFF, START, answer, publish, quiz, wanting
from support.packages import address, as_bytes, campaign, link, problem, reviewed, sealed_problem, write
from support.raw_store import large
from support.running import refused, run
from tfp_cas.cas.blob import Blob
from tfp_cas.reconcile import Registry, TfpCasError
from tfp_cas.reconcile.model.answers import ArtifactBytes, ArtifactId

TWO_A_DAY = {"submission_limit": {"max_submissions": 2, "window_hours": 24}}


def test_attempt_writes_what_a_solver_gets_and_no_sealed_file(registry, tmp_path):
    files = sealed_problem(
        files={"reference/source.txt": "Open.\n", **{k: v for k, v in reviewed().items() if "skills" in k}}
    )
    registry.draft(files)
    with Registry(tmp_path / ".tfp-cas", now="2100-01-01") as owner_after_release:
        report = owner_after_release.attempt("exam", tmp_path / "work")
    written = {
        path.relative_to(tmp_path / "work").as_posix() for path in (tmp_path / "work").rglob("*") if path.is_file()
    }
    assert written == {
        "attempt.json",
        "statement.md",
        "verifier-contract.json",
        "reference/source/source.txt",
        "skills/careful/SKILL.md",
    }
    assert [(each.key, each.sealed) for each in report.reference_resources] == [("labels", True), ("source", False)]
    assert json.loads((tmp_path / "work/attempt.json").read_text())["attempt_id"] == report.attempt_id
    before = registry.status().operations
    with refused("usage"):
        registry.attempt("exam", tmp_path / "work")
    assert registry.status().operations == before


def test_a_link_is_named_and_not_fetched(registry, tmp_path):
    registry.draft(problem(files=reviewed() | {"reference/source.link.json": link()}))
    assert registry.attempt("sum", tmp_path / "work").reference_resources[0].url == link()["url"]
    assert not (tmp_path / "work/reference").exists()


def test_an_attempt_keeps_its_revision_and_outlives_archiving(registry, user):
    ada = user("ada")
    registry.draft(quiz(right=1))
    with refused("not_found"):
        ada.attempt("quiz")
    registry.visibility("quiz", "unlisted")
    early = ada.attempt("quiz")
    registry.draft(quiz(right=2))
    assert ada.submit("quiz", answer(1)).submission.result == "refuted"
    registry.archive("quiz")
    for start in (ada.attempt, lambda slug: ada.submit(slug, answer(1))):
        with refused("submissions_closed"):
            start("quiz")
    submission = ada.submit("quiz", answer(1), attempt=early.attempt_id).submission
    assert (submission.result, submission.problem_revision_id) == ("verified", early.problem_revision_id)
    with refused("not_found"):
        user("bo").submit("quiz", answer(1), attempt=early.attempt_id)


@pytest.mark.parametrize(
    "artifacts",
    [
        {},
        answer(1, role="documnet"),
        answer("long" * 100),
        {"document": ArtifactBytes("answer.txt", b"1")},
        {"document": ArtifactBytes("../answer.json", b"1")},
    ],
)
def test_an_unfit_answer_is_refused_and_costs_nothing(registry, artifacts):
    registry.draft(quiz(policy=TWO_A_DAY))
    with refused("invalid_package") as caught:
        registry.submit("quiz", artifacts)
    assert caught.value.errors
    assert (registry.submissions("quiz").submissions, registry.attempt("quiz").quota.remaining) == ([], 2)


def test_with_no_contract_an_answer_is_recorded_unchecked(registry, tmp_path):
    registry.draft(problem())
    submission = registry.submit("sum", {"notes": write(tmp_path, {"notes": large("notes")}) / "notes"}).submission
    assert (submission.status, submission.result, registry.leaderboard("sum").entries) == ("done", "unchecked", [])
    registry.gc()
    with Registry(registry.fork(tmp_path / "copy").fork) as copy, copy.open_artifact(submission.id, "notes") as stream:
        assert (stream.read(), copy.fsck().errors) == (large("notes"), [])
    with refused("invalid_package"):
        registry.submit("sum")


def test_nothing_but_time_frees_the_quota(registry, user):
    publish(registry, campaign(quiz(policy=TWO_A_DAY), quiz("twin", policy=TWO_A_DAY)))
    first = user("ada", now=START).submit("quiz", answer(0))
    ada = user("ada", now="2090-01-01T05:00:00Z")
    ada.withdraw(first.submission.id)
    registry.draft(campaign(quiz(policy=TWO_A_DAY, statement="Mended.\n")))
    assert (first.quota.remaining, ada.submit("quiz", answer(1)).quota.next_at) == (1, "2090-01-02T00:00:00Z")
    for now in ("2089-01-01", "2090-01-01T23:59:59Z"):
        with refused("quota_exceeded") as caught:
            user("ada", now=now).submit("twin", answer(1))
        assert "2090-01-02T00:00:00Z" in caught.value.message
    assert user("bo", now=START).submit("twin", answer(1)).quota.remaining == 1
    assert user("ada", now="2090-01-02").submit("twin", answer(1)).quota.next_at == "2090-01-02T05:00:00Z"


def _submit_with_the_others(store, barrier, results):
    with Registry(store, user="ada") as ada:
        barrier.wait(60)
        try:
            results.put(ada.submit("quiz", answer(os.getpid())).submission.status)
        except TfpCasError as error:
            results.put(error.code)


def test_sixteen_processes_get_exactly_the_quota(store):
    with Registry.open(store) as registry:
        publish(registry, quiz(policy={}))
        registry.submit("quiz", answer(1))
    context = multiprocessing.get_context("fork")
    barrier, results = context.Barrier(16), context.Queue()
    processes = [context.Process(target=_submit_with_the_others, args=(store, barrier, results)) for _ in range(16)]
    for each in processes:
        each.start()
    outcomes = sorted(results.get(timeout=120) for _ in processes)
    for each in processes:
        each.join()
    assert outcomes == ["done"] * 5 + ["quota_exceeded"] * 11
    with Registry(store) as registry:
        assert (len(registry.submissions("quiz", user="ada").submissions), registry.fsck().errors) == (5, [])


def test_the_cutoff_binds_old_attempts_and_outlasts_unsealing(registry, user):
    publish(registry, quiz(policy={}))
    attempt = user("ada", now=START).attempt("quiz").attempt_id
    assert user("ada", now="2090-12-31T23:59:59Z").submit("quiz", answer(1), attempt=attempt).ok
    registry.unseal("quiz", confirm=registry.unseal("quiz").scope_hash, reason="Over.")
    assert user("ada", now=START).submit("quiz", answer(1)).quota.remaining is None
    for now in (CUTOFF, "2100-01-01"):
        with refused("submissions_closed"):
            user("ada", now=now).submit("quiz", answer(1), attempt=attempt)


def test_refusals_exit_with_1_and_a_wrong_answer_with_0(registry, tmp_path):
    registry.draft(quiz(policy={"submission_limit": {"max_submissions": 1, "window_hours": 1}}))
    submit = ["submit", "quiz", "--artifact", f"document={write(tmp_path, {'a.json': '0'}) / 'a.json'}", "--json"]
    assert run(*submit, "--now", START).json["submission"]["result"] == "refuted"
    assert run(*submit, "--now", START, code=1).json["quota"] == {"remaining": 0, "next_at": "2090-01-01T01:00:00Z"}
    assert run(*submit, "--now", CUTOFF, code=1).json["error"]["code"] == "submissions_closed"


def test_submitted_bytes_cannot_be_sealed(registry, user):
    publish(registry, problem())
    user("ada").submit("sum", {"notes": ArtifactBytes("notes.json", as_bytes(wanting(1)))})
    [entry] = registry.diff(quiz(policy={})).reconciliation.problems
    assert (entry.action, entry.code) == ("conflict", "sealed_bytes_were_submitted")


def test_an_answer_that_equals_a_sealed_file_stays_sealed(registry, user):
    ada, bo, sealed = user("ada"), user("bo"), as_bytes(wanting(1))
    publish(registry, quiz(policy={}))
    publish(registry, problem())
    for slug in ("quiz", "sum"):
        files = {"document": ArtifactBytes("answer.json", sealed)}
        name = ada.submit(slug, files, summary=sealed.decode()).submission.id
        assert ada.open_artifact(name, "document").read() == sealed
        seen = bo.submission(name).submission
        assert (seen.artifacts, seen.summary) == ([], None)
        with refused("not_found"):
            bo.open_artifact(name, "document")
    with refused("forbidden"):
        bo.cat(address(sealed))
    assert registry.draft(quiz(policy={}, statement="Mended.\n")).counts["revise"] == 1
    with refused("not_found"):
        bo.submit("sum", {"document": ArtifactId(address(sealed))})


def test_large_answers_are_kept_in_either_kind_of_store(either_store):
    sent, given = large("sent"), large("given")
    with Registry.open(either_store) as registry:
        registry.draft(problem())
        name = registry.reserve_artifact("sent.txt", len(sent))
        registry.receive_artifact(name, "sent.txt", Blob(address(sent), len(sent)), io.BytesIO(sent))
        files = {"sent": ArtifactId(name), "given": ArtifactBytes("given.txt", given)}
        submission = registry.submit("sum", files).submission
        registry.gc()
        for role, content in (("sent", sent), ("given", given)):
            with registry.open_artifact(submission.id, role) as stream:
                assert stream.read() == content
        assert registry.fsck().errors == []
