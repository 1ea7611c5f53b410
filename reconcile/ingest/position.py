"""How far an ingest has got. This is its cursor's value, and so part of the store format."""

from typing import Any

import msgspec
from msgspec import Struct

from ...cas.errors import TfpCasError
from ..state.session import Session

RESTART_ADVICE = " See what would change with --dry-run, then go ahead with --restart."


class Place(Struct, frozen=True, gc=False):
    """The end of a record."""

    # Its line, or its row, in its source.
    line: int = 0
    # Its number in the whole corpus.
    records: int = 0
    # How much of its source has been read, in bytes for JSON Lines and otherwise in records, and the hash of that.
    offset: int = 0
    consumed: str = ""
    # How many sources come before its own, and the hash of them all.
    source: int = 0
    earlier: str = ""


class Expectation(Struct, frozen=True):
    """A run under `--expect`: where it started, and the hash of what its records have done so far."""

    diff_id: str
    start: Place
    effect: str


class Position(Struct, frozen=True, forbid_unknown_fields=True):
    # The hash of campaign.json, the root mechanisms, template/ and the key of salt().
    template: str
    # Set by --restart, which is the author's leave to revise Problems that this cursor did not create.
    may_revise: bool
    # The operation that committed its first batch. Its slugs seen and its rejects are filed under that number.
    began: int = 0
    place: Place = Place()
    rejected: int = 0
    # How many of those a finished run has told of, so that a crash hides none.
    reported: int = 0
    # What `began` was before each restart.
    began_before: tuple[int, ...] = ()
    expectation: Expectation | None = None
    # Whether a record was rejected before it gave a slug. It could then be the record of any Problem.
    has_unnamed_rejects: bool = False


def saved_position(value: Any) -> Position | None:
    """None if the cursor is not set, or is a generator's."""
    try:
        return msgspec.convert(value, Position)
    except msgspec.ValidationError:
        return None


def own_position(session: Session, value: Any) -> Position | None:
    """None also if it names an ingest that was not this user's. Anyone can set a cursor, and rejects are private."""
    if (position := saved_position(value)) is None:
        return None
    log = session.store.operations
    for number in filter(None, {position.began, *position.began_before}):
        if not 0 < number <= log.last_id() or log.get(number).user != session.user:
            return None
    return position


def resumed(value: Any, position: Position | None, template: str) -> Position:
    """Where to go on from, given the cursor's value and the position that it holds."""
    if value is None:
        return Position(template, may_revise=False)
    if position is None:
        raise needs_restart("The cursor holds a value that ingest did not write.")
    if position.template != template:
        changed = "campaign.json, template/, a root mechanism or the key of salt()"
        raise needs_restart(f"{changed} has changed since the cursor began.")
    return position


def restarted(old: Position | None, template: str) -> Position:
    return Position(template, True, began_before=tuple(filter(None, (*old.began_before, old.began))) if old else ())


def needs_restart(cause: str) -> TfpCasError:
    return TfpCasError("stale_cursor", cause + RESTART_ADVICE)
