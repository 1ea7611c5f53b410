"""A scope: the words that say the most that a token may do."""

from collections.abc import Collection, Iterable
from typing import get_args

from ...cas.errors import usage_error
from ..model.findings import quoted
from ..model.records import Ability
from ..model.token_records import Grant
from ..state.caller import CHECKED_LIVE

# The abilities that are checked on every request are no part of a scope.
SCOPES: tuple[str, ...] = ("read", "contribute", *(each for each in get_args(Ability) if each not in CHECKED_LIVE))


def checked_scope(typed: str | Iterable[str]) -> list[str]:
    """The words of a scope, which may be parted by spaces or commas."""
    words = (typed if isinstance(typed, str) else " ".join(typed)).replace(",", " ").split()
    if (unknown := next((each for each in words if each not in SCOPES), None)) or not words:
        raise usage_error(f"{quoted(unknown or '')} is not a scope. Choose from {', '.join(SCOPES)}.")
    return words


def grant_within(
    requested: Collection[str], user: str, held: Collection[Ability], created_at: str, expires_at: str | None
) -> Grant:
    """The requested scope, less the abilities that the user does not hold. Every token may read."""
    abilities = [each for each in _scoped(held) if each in requested]
    read_only = not abilities and "contribute" not in requested
    return Grant(user, abilities, created_at, expires_at, read_only, may_publish="author" in abilities)


def scope_of(grant: Grant) -> list[str]:
    return ["read"] if grant.read_only else ["read", "contribute", *_scoped(grant.abilities)]


def _scoped(held: Collection[Ability]) -> list[Ability]:
    """The abilities that a scope can name. An administrator may publish, and so counts as an author."""
    words = {*held, "author"} if "admin" in held else held
    return [each for each in get_args(Ability) if each in words and each in SCOPES]
