"""The methods of `Registry` that check, tidy and copy a store."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from ...cas.location import location_of
from .opening import Opening

if TYPE_CHECKING:
    from ..mirror.cloning import CloneReport
    from ..mirror.messages import Changes
    from ..model.clone_records import CloneState
    from ..upkeep.collecting import GcReport
    from ..upkeep.forking import ForkReport
    from ..upkeep.verifying import FsckReport


class Upkeep(Opening):
    """Checking, tidying and copying a store."""

    def fsck(self, *, repair: bool = False, claim_objects: bool = False) -> FsckReport:
        """Verify everything in the store. Damage is reported, not raised. `repair` mends what it can.

        `claim_objects` gives a restored database, or a promoted standby, the S3 objects of the one that it replaces.
        """
        from ..upkeep.verifying import fsck

        return self._run(fsck, repair=repair, claim_objects=claim_objects)

    def gc(self, *, dry_run: bool = False) -> GcReport:
        """Remove expired uploads, objects that nothing needs, and what crashed writers left."""
        from ..upkeep.collecting import gc

        return self._run(gc, dry_run=dry_run)

    def fork(self, destination: str | os.PathLike[str]) -> ForkReport:
        """Copy the store, without its tokens, to an empty folder or PostgreSQL database. The copy has its own id.

        The copy is checked as by `fsck`, and any damage is raised as `corrupt_object`.
        """
        from ..ingest.rejects import restore_rejects_files
        from ..upkeep.forking import fork_store

        return self._run(fork_store, location_of(destination), restore_rejects_files)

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

    @property
    def cloned_from(self) -> str | None:
        """The source of this store, if it is a clone."""
        return self._run(lambda session: session.origin.source if session.origin else None)

    def iter_changes(self, since: CloneState | None, *, include_sealed: bool = False) -> Iterator[Changes]:
        """What `clone` and `pull` read from their source: all that a clone in the state `since` lacks."""
        from ..mirror.sending import changes

        return self._run(changes, since, include_sealed)

    def open_needed(self, kind: str, name: str, address: str, *, include_sealed: bool = False) -> IO[bytes]:
        """A large object for a clone, named with the Problem or mechanism that needs it. Any thread may call this."""
        from ..mirror.sending import open_needed

        with self.as_user(self.user, self.session.token_abilities) as own:
            return own._run(open_needed, kind, name, address, include_sealed)
