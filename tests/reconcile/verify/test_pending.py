import errno

import pytest

from support.checking import scripted
from support.packages import campaign
from support.running import refused, run
from tfp_cas.reconcile.checkers.checker import CEILING
from tfp_cas.reconcile.checkers.inputs import Copies

RUNTIME = "tfp-runtime/python:1"

pytestmark = pytest.mark.usefixtures("sandbox")


def standings(report):
    return [each.conformance for each in report.implementations]


def test_a_published_script_is_pending_until_it_is_run(registry):
    package = scripted("finish()")
    receipt = registry.draft(package)
    status = registry.verifier_status(RUNTIME)
    assert (status.state, standings(status)) == ("unbound", ["pending"])
    assert standings(registry.run_pending_checkers()) == ["passed"]
    assert standings(registry.run_pending_checkers(retry=True)) == []
    status = run("verifier", "status", RUNTIME, "--json").json
    assert status["state"] == "available"
    assert status["implementations"] == [
        {
            "verifier_implementation_id": receipt.verifier_implementation_ids[0],
            "contract_id": receipt.verifier_contract_ids[0],
            "stage_key": "check",
            "conformance": "passed",
        }
    ]
    report = registry.upload(package)
    assert (report.conformance[0].passed, report.images[0].state) == (True, "available")


def test_an_upload_s_script_is_run_and_its_failure_blocks_publication(registry, user):
    package, ada = scripted("finish('refuted')"), user("ada", "author")
    upload_id = ada.upload(package).upload_id
    assert standings(registry.run_pending_checkers()) == ["failed"]
    assert standings(ada.verifier_status(RUNTIME)) == ["failed"]
    assert standings(user("bob").verifier_status(RUNTIME)) == []
    report = ada.validate(upload_id)
    assert (report.valid, report.conformance[0].actual) == (False, "refuted")
    with refused("invalid_package"):
        ada.draft(package)
    assert ada.draft(scripted("finish()")).ok


def test_a_failure_after_validation_makes_the_upload_stale(registry):
    report = registry.upload(scripted("finish('refuted')"))
    assert report.valid and standings(registry.run_pending_checkers()) == ["failed"]
    with refused("stale_server_state"):
        registry.apply(report.upload_id, report.plan_hash)
    assert registry.ls().problems == []


def test_publishing_an_upload_keeps_its_conformance(registry, user):
    report = registry.upload(scripted("finish()"))
    registry.run_pending_checkers()
    registry.apply(report.upload_id, report.plan_hash)
    assert standings(user("bob").verifier_status(RUNTIME)) == ["passed"]


def test_a_server_caps_limits_and_tries_again_what_a_limit_ended(registry, monkeypatch):
    registry.draft(scripted("import time; time.sleep(1); finish()", limits={"timeout_seconds": 1e9}))
    with monkeypatch.context() as patch:
        patch.setattr(CEILING, "timeout_seconds", 0.2)
        assert standings(registry.run_pending_checkers()) == ["failed"]
    assert standings(registry.run_pending_checkers()) == []
    assert standings(registry.run_pending_checkers(retry=True)) == ["passed"]


def test_with_no_sandbox_it_stays_pending(registry, sandbox):
    registry.draft(scripted("finish()"))
    (sandbox / "bwrap").unlink()
    with refused("io_error"):
        registry.run_pending_checkers()
    status = registry.verifier_status(RUNTIME)
    assert (status.state, standings(status)) == ("unbound", ["pending"])


def test_the_script_of_an_expired_upload_is_forgotten(registry):
    session, upload_id = registry.session, registry.upload(scripted("finish()")).upload_id
    with session.transaction("gc") as operation:
        session.tables.uploads.delete(operation, session.tables.uploads.get(upload_id))
    assert standings(registry.run_pending_checkers()) == []
    assert list(session.tables.conformance.scan()) == []


def test_status_of_what_is_no_image(registry):
    assert registry.verifier_status(RUNTIME).state == "unbound"
    with refused("usage"):
        registry.verifier_status("docker.io/ada/checker:latest")
    with refused("not_found"):
        registry.verifier_status("sha256:" + "0" * 64)


def test_a_checker_that_cannot_be_laid_out_holds_up_no_other(registry, monkeypatch):
    lay_out = Copies.lay_out

    def fail_for_all_but_one(copies, run, folder):
        if run.checker.contract.title != "Contract 3":
            raise OSError(errno.ENOSPC, "No space left on device")
        lay_out(copies, run, folder)

    monkeypatch.setattr(Copies, "lay_out", fail_for_all_but_one)
    registry.draft(campaign(*(scripted("finish()", slug=f"sum-{n}", title=f"Contract {n}") for n in range(4))))
    with refused("io_error"):
        registry.run_pending_checkers()
    assert sorted(standings(registry.verifier_status(RUNTIME))) == ["passed", "pending", "pending", "pending"]
