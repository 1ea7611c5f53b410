from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator
from typing import IO, TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..mirror.cloning import CloneReport
    from ..mirror.messages import Changes
    from ..model.clone_records import CloneState
    from ..model.progress import Progress
    from .remote_registry import RemoteRegistry


class MirrorMethods(RegistryBase):
    @classmethod
    def connect(
        cls,
        url: str,
        *,
        token: str | None = None,
        progress: Progress | None = None,
        on_retry: Callable[[str], None] | None = None,
        on_change: Callable[[], None] | None = None,
    ) -> RemoteRegistry:
        """Use the store that a server offers, through the same methods. `token` is TFP_CAS_TOKEN, or a saved login.

        `on_retry` is given a sentence whenever a call has failed and will be made again. `on_change` is called before
        anything is sent that would change the store, and may raise to stop that.
        """
        from .remote_registry import RemoteRegistry

        return RemoteRegistry(cls, url, token=token, progress=progress, on_retry=on_retry, on_change=on_change)

    @property
    def cloned_from(self) -> str | None:
        """The source of this store, if it is a clone."""
        return self._run(lambda session: session.origin.source if session.origin else None)

    def clone(self, destination: str | os.PathLike[str], *, include_sealed: bool = False) -> CloneReport:
        """Make a read-only copy of what you may list, with its history, in a new or empty folder.

        With `include_sealed` it also gets the sealed files that you manage.
        """
        from ..mirror.cloning import clone

        return clone(self, destination, include_sealed, self.session.progress)

    def pull(
        self,
        source: str | os.PathLike[str] | None = None,
        *,
        include_sealed: bool | None = None,
        reset: bool = False,
        token: str | None = None,
    ) -> CloneReport:
        """Bring a clone up to date. `source` is for one that has moved, and `token` is as in `connect`.

        `reset` makes it match a source that has lost some of its history, or is another store.
        """
        from ..mirror.cloning import origin_of, pull
        from ..remote.addresses import is_server_url

        origin = self._run(origin_of)
        place = origin.source if source is None else os.fspath(source)
        user = origin.state.user
        with self.connect(place, token=token) if is_server_url(place) else type(self)(place, user=user) as registry:
            return self._run(pull, registry, include_sealed, reset)

    def iter_changes(self, since: CloneState | None, *, include_sealed: bool = False) -> Iterator[Changes]:
        """What `clone` and `pull` read from their source: all that a clone in the state `since` lacks."""
        from ..mirror.sending import changes

        return self._run(changes, since, include_sealed)

    def open_needed(self, kind: str, name: str, address: str, *, include_sealed: bool = False) -> IO[bytes]:
        """A large object for a clone, named with the Problem or mechanism that needs it. Any thread may call this."""
        from ..mirror.sending import open_needed

        with self.as_user(self.user, self.session.token_abilities) as own:
            return own._run(open_needed, kind, name, address, include_sealed)

    def admit_remote_call(self, method: str) -> tuple[int, bool]:
        """For a server: refuse a method that is not offered, or give the most bytes that its call may send.

        The second value says whether it is slow work.
        """
        from ..remote.answering import admit

        return self._run(admit, type(self), method)

    def answer_remote_call(self, method: str, body: IO[bytes]) -> Generator[bytes]:
        """For a server: run the method that a `Registry.connect` client has called, and give the answer in pieces."""
        from ..remote.answering import answer

        return answer(self, method, body)
