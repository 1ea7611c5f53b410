"""The warning `undoes_change`."""

import pytest

from support.packages import problem, skill

FIRST = {"statement": "one\ntwo\n"}


def warnings(registry, **fields):
    found = registry.diff(problem(**FIRST | fields)).reconciliation.warnings
    return [each.message for each in found if each.code == "undoes_change"]


@pytest.mark.parametrize(
    ("theirs", "field"),
    [
        ({"statement": "one\n2\n"}, "statement_md"),
        ({"statement": "one\ntwo\nthree\n"}, "statement_md"),
        ({"title": "Better"}, "title"),
        ({"files": skill()}, "skills"),
    ],
)
def test_publishing_from_stale_files_names_who_changed_what_and_when(user, theirs, field):
    ada, root = user("ada", "author"), user("root", "admin", now="2031-02-03")
    ada.draft(problem(**FIRST))
    root.draft(problem(**FIRST | theirs))
    ada.visibility("sum", "unlisted")
    [message] = warnings(ada, statement="1\ntwo\n")
    assert f"{field} that root made at 2031-02-03T00:00:00Z" in message
    assert warnings(ada, **theirs, summary="Built on their change.") == []


def test_ones_own_changes_and_new_edits_need_no_warning(user):
    ada, root = user("ada", "author"), user("root", "admin")
    ada.draft(problem(**FIRST))
    root.draft(problem(statement="one\n2\n"))
    assert warnings(ada, statement="one\nII\n") == []
    ada.draft(problem(statement="1\n2\n"))
    assert warnings(ada) == []
