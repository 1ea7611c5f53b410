import msgspec
import pytest

from support.machine import REPOSITORY
from support.packages import campaign, problem, reviewed
from support.proposals import refusal, scripted


@pytest.fixture
def ada(user):
    return user("ada", "author")


def codes(report):
    return [each.code for each in report.errors]


@pytest.mark.parametrize("kind", ["skill_version_ids", "review_protocol_ids", "verifier_contract_ids"])
def test_nothing_new_uses_a_yanked_mechanism_and_what_is_published_stands(ada, user, kind):
    published = campaign(problem("one"), files=reviewed())
    receipt = ada.draft(published)
    [name], [contract_id] = getattr(receipt, kind), receipt.verifier_contract_ids
    ada.yank(name, "It misleads.")
    assert ada.draft(published).counts["noop"] == 1
    assert ada.draft(campaign(problem("one", title="Renamed"), files=reviewed())).counts["update"] == 1
    pinning = problem("pinning", verifier_contract=contract_id)
    for files in (
        pinning,
        campaign(problem("two"), files=reviewed()),
        campaign(problem("one", "New.\n"), files=reviewed()),
    ):
        assert codes(ada.diff(files)) == codes(refusal(ada.draft, files)) == ["yanked"]
    assert codes(user("bo").propose(pinning)) == ["yanked"]
    assert ada.yank(name, undo=True).changed
    assert ada.draft(pinning).counts["create"] == 1


def test_a_yank_stops_an_upload_that_was_validated_before_it(ada):
    [name] = ada.draft(problem(files=reviewed())).verifier_contract_ids
    saved = ada.upload(problem("pinning", verifier_contract=name))
    ada.yank(name, "Wrong.")
    assert refusal(ada.apply, saved.upload_id, saved.plan_hash).code == "stale_server_state"


def test_a_yanked_checker_can_be_replaced_and_not_put_back(ada):
    [name] = ada.draft(problem(files=scripted())).verifier_implementation_ids
    ada.yank(name, "It accepts anything.")
    assert ada.draft(problem(files=scripted())).counts["noop"] == 1
    assert ada.draft(problem(files=scripted("print('fixed')\n"))).checker_changes
    assert codes(ada.diff(problem(files=scripted()))) == ["yanked"]


def test_a_yanked_checker_judges_nothing_until_that_is_undone(registry):
    package = REPOSITORY / "examples/json-extraction"
    answer = {"document": package / "fixtures/no_total.json"}
    [name] = registry.draft(package).verifier_implementation_ids
    assert registry.verify(package, answer).result == "refuted"
    registry.yank(name, "Too strict.")
    for judged in (package, "extract-invoice-2041"):
        report = registry.verify(judged, answer)
        assert report.result == "error"
        assert b"was yanked" in msgspec.json.encode(report)
    registry.yank(name, undo=True)
    assert registry.verify(package, answer).result == "refuted"


def test_only_the_publisher_or_an_administrator_yanks(ada, user):
    [name] = ada.draft(problem(files=reviewed())).skill_version_ids
    root = user("root", "admin")
    assert refusal(user("bo", "author", "trusted").yank, name, "Mine.").code == "forbidden"
    assert refusal(ada.yank, name).code == "usage"
    assert refusal(ada.yank, "skv_0", "Gone.").code == "not_found"
    assert [root.yank(name, "Unsafe.").changed for _ in range(2)] == [True, False]
    assert refusal(ada.yank, name, undo=True).code == refusal(ada.yank, name, "Mine now.").code == "forbidden"
    assert [root.yank(name, undo=True).changed for _ in range(2)] == [True, False]
    assert ada.yank(name, "Again.").changed
