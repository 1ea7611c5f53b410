"""How far an ingest has got. This is its cursor's value, and so part of the store format."""

from typing import Any

import msgspec
from msgspec import Struct

from ...cas.errors import TfpCasError

RESTART_ADVICE = " See what would change with --dry-run, then go ahead with --restart."


class Place(Struct, frozen=True, gc=False):
    """The end of a record. `records` leaves out blank lines, and `consumed` is the hash of the first `offset` bytes."""

    line: int = 0
    records: int = 0
    offset: int = 0
    consumed: str = ""


class Position(Struct, frozen=True, forbid_unknown_fields=True):
    # The hash of campaign.json, the root mechanisms and template/.
    template: str
    # Set by --restart, which is the author's leave to revise Problems that this cursor did not create.
    may_revise: bool
    # The operation that committed its first batch. Its slugs seen and its rejects are filed under that number.
    began: int = 0
    place: Place = Place()
    rejected: int = 0
    # How many of those a finished run has told of, so that a crash hides none.
    reported: int = 0


def position_of(value: Any, template: str) -> Position:
    """Where to go on from, given the cursor's value."""
    if value is None:
        return Position(template, may_revise=False)
    try:
        position = msgspec.convert(value, Position)
    except msgspec.ValidationError:
        raise needs_restart("The cursor holds a value that ingest did not write.") from None
    if position.template != template:
        raise needs_restart("campaign.json, template/ or a root mechanism has changed since the cursor began.")
    return position


def needs_restart(cause: str) -> TfpCasError:
    return TfpCasError("stale_cursor", cause + RESTART_ADVICE)
