"""Who is asking, and what they may do."""

import re
from collections.abc import Collection

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.canonical import derived_id
from ..model.findings import quoted
from ..model.records import Ability, Visibility

LOCAL_USER = "local"
# A visitor who has not signed in. No user can have this name, so a guest owns nothing and has no ability.
GUEST = "(guest)"
LOCAL_ABILITIES: list[Ability] = ["author", "custom_verifier", "trusted"]
# These are looked up on every request. For the others, a token keeps what its user had when it was made.
CHECKED_LIVE: frozenset[Ability] = frozenset(("trusted", "admin"))


class ScopeError(TfpCasError):
    """The user may do this, but not with this token. `needed` is the word that its scope lacks."""

    def __init__(self, needed: str, message: str) -> None:
        super().__init__("forbidden", message)
        self.needed = needed


class Caller(Struct, frozen=True):
    """A user and their abilities. To ask what they may read, use `Access`, which builds on this."""

    name: str
    abilities: frozenset[Ability]
    # `local` on disk holds the store's files, so hiding work from them would protect nothing.
    is_operator: bool = False
    has_token: bool = False
    # What the user may do, but their token may not.
    outside_scope: frozenset[Ability] = frozenset()

    @property
    def is_admin(self) -> bool:
        return "admin" in self.abilities

    def manages(self, owner: str) -> bool:
        """Whether they may change the work of `owner`, and read its sealed files."""
        return owner == self.name or self.is_admin

    def sees(self, owner: str, visibility: Visibility = "private") -> bool:
        if self.name == GUEST:
            return visibility == "listed"
        return self.is_operator or visibility != "private" or self.manages(owner)

    def require_author(self) -> None:
        if "author" in self.outside_scope or self.abilities.isdisjoint(("author", "admin")):
            raise self.lacks("author", "publish")

    def lacks(self, ability: Ability, deed: str) -> TfpCasError:
        if ability in self.outside_scope:
            cure = f"Sign in again, or ask the store's operator to run `tfp-cas user token {self.name}`."
            return ScopeError(ability, f"This token may not {deed}, since its scope lacks {ability}. {cure}")
        cure = f"The store's operator can run `tfp-cas user grant {self.name} {ability}`."
        if self.has_token and ability not in CHECKED_LIVE:
            cure += f" A token has only what was granted before it, so then run `tfp-cas user token {self.name}`."
        return TfpCasError("forbidden", f"{self.name} may not {deed} without the {ability} ability. {cure}")


def token_caller(name: str, held: frozenset[Ability], of_token: Collection[Ability], *, may_publish: bool) -> Caller:
    """A user who holds these abilities now, as far as their token allows."""
    allowed = held & CHECKED_LIVE.union(of_token)
    outside = held - allowed
    if "admin" in held:
        outside = outside - {"author"} if may_publish else outside | {"author"}
    return Caller(name, allowed, has_token=True, outside_scope=outside)


def checked_user_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.@+-]{0,63}", name):
        raise TfpCasError("usage", f"{quoted(name)} cannot name a user. Use up to 64 letters, digits and ._@+-")
    return name


def user_id(name: str) -> str:
    return derived_id("usr", name)
