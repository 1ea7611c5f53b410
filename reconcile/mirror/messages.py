"""What a source sends to a clone: pages of changes, of which the first has a `start` and the last an `end`."""

from collections.abc import Iterator
from typing import IO, Any, Protocol

from msgspec import Raw, Struct

from ..model.clone_records import CloneState
from ..model.records import Ability


class Start(Struct):
    # The clone keeps what it has of the operations up to this one, and the pages bring all that follows.
    after_operation: int
    # What the user may do at the source. A diff's verdict depends on it.
    abilities: list[Ability]


class CopiedOperation(Struct, array_like=True):
    id: int
    command: str
    user: str
    at: str
    details: dict[str, Any]


class CopiedVersion(Struct, array_like=True, gc=False):
    operation: int
    kind: str
    name: str
    is_first: bool
    value: Raw


class CopiedObject(Struct, array_like=True, gc=False):
    """A large object comes without `data`. A clone that lacks it asks for it, and names the ref that needs it."""

    address: str
    size: int
    data: bytes | None
    needed_by: tuple[str, str] | None = None


class Changes(Struct):
    start: Start | None = None
    # Those that begin on this page. One operation's versions may fill many pages.
    operations: list[CopiedOperation] = []
    versions: list[CopiedVersion] = []
    objects: list[CopiedObject] = []
    end: CloneState | None = None


class Source(Protocol):
    """A Registry, whether it is on a store or on a server."""

    @property
    def store_name(self) -> str | None: ...

    def iter_changes(self, since: CloneState | None, *, include_sealed: bool = False) -> Iterator[Changes]: ...

    def open_needed(self, kind: str, name: str, address: str, *, include_sealed: bool = False) -> IO[bytes]: ...
