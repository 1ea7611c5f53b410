"""A saved upload is refused for all that it must be, and for nothing else."""

import shutil
import subprocess

import pytest

from support.packages import campaign, problem, reviewed, write
from support.running import TFP_CAS, refused

BEFORE = campaign(problem("a"), problem("b"), problem("absent"))
PLANNED = campaign(problem("a", "Revised."), problem("b"), problem("new"))


@pytest.fixture
def upload(registry):
    registry.draft(BEFORE)
    return registry.upload(PLANNED)


STALE = {
    "a revision": (lambda r: r.draft(problem("a", "First.")), "a was changed by local at"),
    "the same revision": (lambda r: r.draft(problem("a", "Revised.")), "a was changed"),
    "a revision of a noop": (lambda r: r.draft(problem("b", "Other.")), "b was changed"),
    "there and back": (lambda r: [r.draft(problem("b", text)) for text in ("Other.", None)], "b was changed"),
    "metadata": (lambda r: r.draft(problem("b", title="New")), "b was changed"),
    "creation": (lambda r: r.draft(campaign(problem("new"))), "new was changed"),
    "archiving": (lambda r: r.archive("b"), "(archive)"),
    "visibility": (lambda r: r.visibility("a", "private"), "(visibility)"),
    "the campaign's title": (lambda r: r.draft(campaign(title="New")), "the Campaign maths"),
    "the campaign's visibility": (lambda r: r.visibility("maths", "unlisted", campaign=True), "the Campaign maths"),
    "authority": (lambda r: r.revoke("local", "author"), "abilities"),
}
FRESH = {
    "another slug": lambda r: r.draft(campaign(problem("other"))),
    "an absent problem": lambda r: r.draft(problem("absent", "Revised.")),
    "noops": lambda r: r.draft(BEFORE),
    "another upload": lambda r: r.upload(PLANNED),
    "another user's grant": lambda r: r.grant("ada", "admin"),
    "archived and restored": lambda r: (r.archive("b"), r.restore("b")),
}


@pytest.mark.parametrize("change", STALE)
def test_stale(change, registry, upload):
    make, words = STALE[change]
    make(registry)
    before = registry.status()
    with refused("stale_server_state") as caught:
        registry.apply(upload.upload_id, upload.plan_hash)
    assert words in caught.value.message
    assert registry.status() == before


@pytest.mark.parametrize("change", FRESH)
def test_not_stale(change, registry, upload):
    FRESH[change](registry)
    assert registry.apply(upload.upload_id, upload.plan_hash).counts == upload.reconciliation.counts


def test_validating_again_plans_on_the_new_state(registry, upload):
    registry.draft(problem("a", "First."))
    assert registry.validate(upload.upload_id).reconciliation.problems[0].next_revision_number == 3
    assert registry.apply(upload.upload_id, upload.plan_hash).problems[0].revision_number == 3


def test_the_plan_hash_gates_publication(registry, upload):
    wrong = registry.lint(BEFORE).plan_hash
    with refused("stale_plan_hash"):
        registry.apply(upload.upload_id, wrong)
    with refused("stale_plan_hash"):
        registry.draft(PLANNED, expect=wrong)
    assert registry.draft(PLANNED, expect=upload.plan_hash).counts["revise"] == 1


def test_a_second_apply_returns_the_recorded_result_with_todays_visibility(registry, upload):
    first = registry.apply(upload.upload_id, upload.plan_hash)
    registry.draft(problem("a", "Later."))
    operations = registry.status().operations
    assert registry.apply(upload.upload_id, upload.plan_hash) == first
    assert registry.status().operations == operations
    registry.visibility("maths", "listed", campaign=True)
    registry.validate(upload.upload_id)
    replayed = registry.apply(upload.upload_id, upload.plan_hash)
    assert (replayed.problems[0].revision_number, replayed.problems[0].listed_in_explore) == (2, True)


def test_an_upload_outlives_its_folder(registry, tmp_path):
    large = bytes(range(256)) * 2000
    files = problem(statement="\ufeffsource\r\n", files=reviewed() | {"reference/source.bin": large, "notes.txt": "x"})
    upload = registry.upload(write(tmp_path / "p", files))
    shutil.rmtree(tmp_path / "p")
    assert registry.validate(upload.upload_id) == upload
    registry.apply(upload.upload_id, upload.plan_hash)
    assert registry.cat(registry.show("sum").revision.verifier_input_bindings[0].content_hash) == large


def test_an_upload_with_a_conflict_applies_only_once_it_validates(registry):
    registry.draft(problem())
    registry.archive("sum")
    upload = registry.upload(problem(statement="New."))
    assert (upload.valid, upload.error.code, registry.uploads().uploads[0].status) == (False, "conflict", "invalid")
    registry.restore("sum")
    with refused("conflict"):
        registry.apply(upload.upload_id, upload.plan_hash)
    assert registry.validate(upload.upload_id).valid
    assert registry.apply(upload.upload_id, upload.plan_hash).counts["revise"] == 1


def test_an_upload_is_its_owners_alone(upload, user):
    ada = user("ada", "author")
    assert ada.uploads().uploads == []
    with refused("not_found"):
        ada.validate(upload.upload_id)
    with refused("not_found"):
        ada.apply(upload.upload_id, upload.plan_hash)


def test_a_validation_does_not_preserve_an_administrators_authority(registry, user):
    registry.draft(BEFORE)
    admin = user("root", "admin", "author")
    upload = admin.upload(PLANNED)
    registry.revoke("root", "admin")
    with refused("stale_server_state"):
        admin.apply(upload.upload_id, upload.plan_hash)


def test_of_two_processes_that_planned_one_revision_only_one_publishes_it(registry):
    registry.draft(problem())
    uploads = [registry.upload(problem(statement=text)) for text in ("One.", "Two.")]
    racing = [subprocess.Popen([*TFP_CAS, "apply", each.upload_id, "--plan-hash", each.plan_hash]) for each in uploads]
    codes = [process.wait() for process in racing]
    assert sorted(codes) == [0, 5]
    shown = registry.show("sum").revision
    assert (shown.revision_number, shown.statement_md) == (2, ("One.", "Two.")[codes.index(0)])
