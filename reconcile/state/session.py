"""One user's connection to one store."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.store import Store, is_store
from ..model.clock import Clock
from ..model.progress import Progress
from ..model.records import Ability
from .caller import CHECKED_LIVE, LOCAL_ABILITIES, LOCAL_USER, Caller, checked_user_name
from .kinds import KnownRecords
from .tables import Tables


class Session:
    """The store is opened on first use, and made only by a write that asks for that."""

    def __init__(
        self,
        folder: Path | None,
        user: str,
        now: datetime | None = None,
        token_abilities: Collection[Ability] | None = None,
        progress: Progress | None = None,
    ) -> None:
        """With no `folder`, the store is an empty one in memory. A user with `token_abilities` has signed in."""
        self.folder = folder and folder.absolute()
        self.user = checked_user_name(user)
        self.now = now
        self.token_abilities = token_abilities
        self.progress = progress
        self.created_store = False
        # Set for a server, whose callers may not bring a release forward or start an author's code.
        self.is_served = token_abilities is not None
        # True for a token whose scope is `read` alone.
        self.read_only = False

    @cached_property
    def store(self) -> Store:
        return Store.open(self.folder, KnownRecords()) if self.folder else Store.empty()

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.store)

    @property
    def has_store(self) -> bool:
        return self.folder is not None and is_store(self.folder)

    @property
    def store_name(self) -> str | None:
        """As reports give it. A folder's name need not be UTF-8, but JSON must."""
        return str(self.folder).encode(errors="backslashreplace").decode() if self.has_store else None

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

    def caller(self) -> Caller:
        abilities = frozenset(self.abilities_of(self.user))
        if self.token_abilities is None:
            return Caller(self.user, abilities, is_operator=self.user == LOCAL_USER)
        return Caller(self.user, abilities & CHECKED_LIVE.union(self.token_abilities), has_token=True)

    def create_store(self) -> None:
        if self.folder and Store.create(self.folder):
            self.created_store = True

    def require_writable(self) -> None:
        if self.read_only:
            raise TfpCasError("forbidden", "This token may only read. Use one whose scope includes `contribute`.")

    @contextmanager
    def transaction(self, command: str, *, creating: bool = False) -> Iterator[Operation]:
        self.require_writable()
        if creating:
            self.create_store()
        with self.store.transaction(command, self.user, self.clock().stamp) as operation:
            yield operation

    def close(self) -> None:
        if "store" in self.__dict__:
            self.store.close()
