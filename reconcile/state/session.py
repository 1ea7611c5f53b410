"""One user's connection to one store."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from datetime import datetime
from functools import cached_property
from pathlib import Path

from ...cas.errors import TfpCasError
from ...cas.location import Location
from ...cas.operations import Operation
from ...cas.store import Store, is_store
from ..model.clock import Clock
from ..model.clone_records import Origin
from ..model.progress import Progress
from ..model.records import Ability
from .caller import GUEST, LOCAL_ABILITIES, LOCAL_USER, Caller, ScopeError, checked_user_name, token_caller
from .kinds import ORIGIN, KnownRecords
from .tables import Tables

_CLONE_CURE = (
    "Make the change at the source, with --remote if that is a server, and then run `tfp-cas pull`. "
    "To experiment, `tfp-cas fork DIR` makes a copy that you can change."
)


class Session:
    """The store is opened on first use, and made only by a write that asks for that."""

    def __init__(
        self,
        location: Location | None,
        user: str,
        now: datetime | None = None,
        token_abilities: Collection[Ability] | None = None,
        progress: Progress | None = None,
    ) -> None:
        """With no `location`, the store is an empty one in memory. A user with `token_abilities` has signed in."""
        self.location = location.absolute() if isinstance(location, Path) else location
        self._named_user = user if user == GUEST else checked_user_name(user)
        self.now = now
        self.token_abilities = token_abilities
        self.progress = progress
        self.created_store = False
        # Set for a server, whose callers may not bring a release forward or start an author's code.
        self.is_served = token_abilities is not None
        # Set for a server whose operator lets it run authors' checkers.
        self.runs_checkers = False
        # True for a token whose scope is `read` alone.
        self.read_only = False
        # False for a token whose scope lacks `author`.
        self.may_publish = True
        self._acting: Caller | None = None

    @cached_property
    def store(self) -> Store:
        return Store.open(self.location, KnownRecords()) if self.location else Store.empty()

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.store)

    @cached_property
    def origin(self) -> Origin | None:
        """What this store is a clone of, if it is one. A clone is always in a folder."""
        return ORIGIN.refs(self.store).value(ORIGIN.name) if self.folder and self.has_store else None

    @cached_property
    def user(self) -> str:
        """A clone acts as the user who made it, unless another is named."""
        if self._named_user == LOCAL_USER and self.token_abilities is None:
            # Whatever needs the store meets the failure again, and fsck must get past it.
            with suppress(TfpCasError):
                return self.origin.state.user if self.origin else LOCAL_USER
        return self._named_user

    @property
    def folder(self) -> Path | None:
        """The store's folder, if that is where it is kept. To open the same store again, use `location`."""
        return self.location if isinstance(self.location, Path) else None

    @property
    def has_store(self) -> bool:
        if self.location is None or isinstance(self.location, Path):
            return self.location is not None and is_store(self.location)
        # Looking takes a connection, which is then kept.
        if not self._is_open and (store := Store.find(self.location, KnownRecords())):
            self.store = store
        return self._is_open

    @property
    def store_name(self) -> str | None:
        """As reports give it, with no password. A database is named only once it has been reached."""
        if self.location is None or not (self.has_store if self.folder else self._is_open):
            return None
        # A folder's name need not be UTF-8, but JSON must.
        return str(self.location).encode(errors="backslashreplace").decode()

    @property
    def _is_open(self) -> bool:
        return "store" in self.__dict__

    @property
    def cache_folder(self) -> Path | None:
        return self.store.cache if self.has_store else None

    def clock(self) -> Clock:
        return Clock(self.now)

    def abilities_of(self, user: str) -> list[Ability]:
        granted = self.tables.users.value(user) if self.has_store else None
        if granted is None:
            return LOCAL_ABILITIES if user == LOCAL_USER else []
        return granted

    def acting_as(self, caller: Caller) -> "Session":
        """The same user on the same open store, but judged as `caller`. Closing the store is left to this session."""
        _ = self.tables
        other = copy(self)
        other._acting = caller
        return other

    def caller(self) -> Caller:
        if self._acting:
            return self._acting
        abilities = frozenset(self.abilities_of(self.user))
        if self.token_abilities is None:
            return Caller(self.user, abilities, is_operator=self.user == LOCAL_USER)
        return token_caller(self.user, abilities, self.token_abilities, may_publish=self.may_publish)

    def create_store(self) -> None:
        if self.location and not self.has_store and Store.create(self.location):
            _ = self.store
            self.created_store = True

    def require_writable(self) -> None:
        if self.user == GUEST:
            raise TfpCasError("forbidden", "Sign in to do that.")
        if self.read_only:
            raise ScopeError("contribute", "This token may only read. Use one whose scope includes `contribute`.")

    @contextmanager
    def transaction(self, command: str, *, creating: bool = False) -> Iterator[Operation]:
        self.require_writable()
        # These two change no ref of a clone.
        if command not in ("fsck", "gc") and self.origin:
            raise TfpCasError(
                "forbidden", f"This store is a clone of {self.origin.source}, and takes no write. {_CLONE_CURE}"
            )
        if creating:
            self.create_store()
        with self.store.transaction(command, self.user, self.clock().stamp) as operation:
            yield operation
            # Someone who has signed in, or is signing in. Whoever opens the store itself has its disk anyway.
            if self.token_abilities is not None or operation.user != self.user:
                from .quotas import charge_history

                charge_history(self, operation)

    def close(self) -> None:
        if self._is_open:
            self.store.close()
