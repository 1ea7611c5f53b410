from support.history import last_operation, maths
from support.serving import serving


def test_an_agent_finds_a_mistake_and_takes_it_back(store, user):
    local = user("ada", "author")
    local.draft(maths())
    local.draft(maths("Check once.\n"))
    number = last_operation(local)
    with serving(store) as server:
        ada, bo = server.client("ada"), server.client("bo", "author")
        assert [each["slug"] for each in ada.call("search_problems", text="SOLVE B")["problems"]] == ["b"]
        assert bo.call("search_problems", text="solve")["problems"] == []
        assert [each["operation"] for each in ada.call("get_history", slug="a", limit=1)["events"]] == [number]
        assert {each["field"]: each["operation"] for each in ada.call("blame_problem", slug="a")["fields"]}[
            "skills"
        ] == number
        logged = ada.call("get_operation", operation=number, limit=1)
        assert (len(logged["reconciliation"]["problems"]), logged["causes"][0]["count"]) == (1, 3)
        for tool in ("get_operation", "preview_revert"):
            bo.call(tool, "not_found", operation=number)
        plan = ada.call("preview_revert", operation=number)
        ada.call("revert_publication", "usage", operation=number)
        ada.call("revert_publication", "stale_plan_hash", revision="a@1", diff_id=plan["diff_id"])
        assert ada.call("revert_publication", operation=number, diff_id=plan["diff_id"])["counts"]["revise"] == 3
    assert not local.diff(maths()).reconciliation.has_changes
