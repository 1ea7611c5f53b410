"""One change to a Problem, in words."""

import msgspec

from ...reconcile import Event

_WORDS = {
    "create": "created",
    "revise": "revised",
    "update": "updated",
    "archive": "archived",
    "restore": "restored",
    "visibility": "visibility changed",
    "checker": "checker replaced",
    "unseal": "sealed inputs released early",
}
_SHOWN_BY_VALUE = ("title", "summary", "priority_weight", "visibility")


def summary(event: Event) -> str:
    fields = dict.fromkeys(change.field for change in event.changes) if event.kind in ("revise", "update") else ()
    return f"{_WORDS[event.kind]} {', '.join(fields)}".rstrip()


def credit(user: str, proposed_by: str | None) -> str:
    return user if proposed_by in (None, user) else f"{user}, proposed by {proposed_by}"


def who_and_when(event: Event) -> str:
    return f"{event.at} by {credit(event.user, event.proposed_by)} (operation {event.operation})"


def changed_values(event: Event) -> list[str]:
    """A line for each changed field that is short enough to quote. The causes of a revision explain the others."""
    return [
        f"{each.field}: {' -> '.join(msgspec.json.encode(value).decode() for value in (each.before, each.after))}"
        for each in event.changes
        if each.field in _SHOWN_BY_VALUE
    ]
