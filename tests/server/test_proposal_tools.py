"""A contributor's agent proposes, and the owner's decides, over HTTP."""

from support.packages import problem
from tfp_cas.reconcile import Registry


def test_a_proposal_replaces_a_listed_problem_once_accepted(server):
    owner, contributor = server.client("ada", "author", "trusted"), server.client("bo")
    with Registry(server.store, user="ada") as registry:
        registry.draft(problem())
        registry.visibility("sum", "listed")

    idea = contributor.call("save_work_draft", files={"problem.json": problem()["problem.json"].decode()})
    name = idea["proposal"]["id"]
    assert (idea["proposal"]["status"], idea["errors"][0]["file"]) == ("incomplete", "statement.md")
    saved = contributor.call("save_work_draft", upload_id=contributor.upload(problem(statement="Better.\n")))
    assert (saved["proposal"]["id"], saved["errors"]) == (name, [])
    assert owner.call("list_proposals")["proposals"] == []

    assert contributor.call("prepare_work_draft", proposal_id=name)["proposal"]["status"] == "pending"
    contributor.call("decide_proposal", "forbidden", proposal_id=name, decision="accept")
    owner.call("decide_proposal", "usage", proposal_id=name, decision="decline")
    read = owner.call("diff_proposal", proposal_id=name)["diff_id"]
    accepted = owner.call("decide_proposal", proposal_id=name, decision="accept", expect=read)["proposal"]
    assert (accepted["status"], accepted["revision_number"]) == ("accepted", 2)


def test_a_draft_is_made_only_of_what_its_caller_sent(server):
    upload_id = server.client("cy").upload(problem("private-idea"))
    other = server.client("di")
    other.call("save_work_draft", "not_found", upload_id=upload_id)
    other.call("save_work_draft", "usage")
    other.call("save_work_draft", "invalid_package", files={"../problem.json": "{}"})
