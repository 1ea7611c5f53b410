"""The record of a bearer token. It is part of the store format."""

from msgspec import Struct

from .records import Ability


class Grant(Struct):
    """Whom a token signs in, and the most that it lets them do."""

    user: str
    abilities: list[Ability]
    created_at: str
