from pathlib import Path

import pytest

from support.packages import campaign, problem, write
from support.running import refused, run
from tfp_cas.reconcile import CursorMove


def slugs(registry):
    return [each.slug for each in registry.ls().problems]


def test_a_cursor_moves_with_its_batch_or_not_at_all(registry):
    registry.draft(problem("a"), cursor=CursorMove("feed", None, 1))
    with refused("stale_cursor"):
        registry.draft(problem("b"), cursor=CursorMove("feed", None, 2))
    with refused("conflict"):
        registry.draft(campaign(problem("a"), problem("b")), cursor=CursorMove("feed", 1, 2))
    with refused("invalid_package"):
        registry.draft(problem("b", statement=" "), cursor=CursorMove("feed", 1, 2))
    assert (registry.cursor("feed"), slugs(registry)) == (1, ["a"])
    (operation,) = registry.log().operations
    assert operation.details["cursor"] == {"name": "feed", "from": "null", "to": "1"}


@pytest.mark.parametrize("files", [{}, campaign(), problem("a")], ids=["no files", "no problems", "noop"])
def test_a_batch_that_changes_nothing_still_moves_it(registry, files):
    registry.draft(problem("a"))
    registry.draft(files, cursor=CursorMove("feed", None, "next"))
    assert registry.cursor("feed") == "next"


def test_values_compare_as_sorted_json(registry):
    registry.set_cursor("feed", {"b": 10**40, "a": [True]})
    for other in ({"b": 10**40 + 1, "a": [True]}, {"b": 10**40, "a": [1]}, None):
        with refused("stale_cursor"):
            registry.set_cursor("feed", 0, expected=other)
    assert registry.set_cursor("feed", 0, expected={"a": (True,), "b": 10**40}).value == 0


@pytest.mark.parametrize("value", [float("nan"), b"bytes", "\ud800"], ids=ascii)
def test_a_value_must_be_json(registry, value):
    with refused("usage"):
        registry.draft(problem(), cursor=CursorMove("feed", None, value))
    assert slugs(registry) == []


def test_a_cursor_belongs_to_its_user(user):
    ada, adam = user("ada"), user("adam")
    ada.set_cursor("feed", 1)
    adam.set_cursor("other", 2)
    assert ([each.name for each in ada.cursors().cursors], adam.cursor("feed")) == (["feed"], None)
    with refused("not_found"):
        adam.remove_cursor("feed")


def test_the_commands(store):
    run("cursor", "get", "feed", code=1)
    run("cursor", "set", "feed", "page-2", code=2)
    assert not store.exists()
    run("cursor", "set", "feed", f'{{"id": {2**70}}}', "--from", "null")
    run("cursor", "set", "feed", "1", "--from", "null", code=5)
    assert run("cursor", "get", "feed", "--json").json["value"] == {"id": 2**70}
    assert run("cursor", "ls").out == f'feed  {{"id": {2**70}}}\n'
    run("cursor", "rm", "feed")
    assert run("cursor", "get", "feed").out == "null\n"
    assert run("cursor", "ls", "--json").json["cursors"] == []
    assert [each["command"] for each in run("log", "--json").json["operations"]] == ["cursor rm", "cursor set"]


def test_draft_takes_a_move_from_any_language(registry):
    registry.set_cursor("feed", "é\u2028\x7f")
    move = ("--cursor", "feed", "--from", run("cursor", "get", "feed").out, "--to", "2")
    run("draft", write(Path("a"), problem("a")), *move[:4], code=2)
    run("draft", "a", *move)
    stale = run("draft", write(Path("b"), problem("b")), *move, "--json", code=5)
    assert (stale.json["error"]["code"], registry.cursor("feed"), slugs(registry)) == ("stale_cursor", 2, ["a"])
