from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ...cas.location import location_of
from .base import RegistryBase

if TYPE_CHECKING:
    from ..upkeep.collecting import GcReport
    from ..upkeep.forking import ForkReport
    from ..upkeep.verifying import FsckReport


class UpkeepMethods(RegistryBase):
    def fsck(self, *, repair: bool = False, claim_objects: bool = False) -> FsckReport:
        """Verify everything in the store. Damage is reported, not raised. `repair` mends what it can.

        `claim_objects` gives a database that was restored from a dump the S3 objects of the one that it replaces.
        """
        from ..upkeep.verifying import fsck

        return self._run(fsck, repair=repair, claim_objects=claim_objects)

    def gc(self, *, dry_run: bool = False) -> GcReport:
        """Remove expired uploads, objects that nothing needs, and what crashed writers left."""
        from ..upkeep.collecting import gc

        return self._run(gc, dry_run=dry_run)

    def fork(self, destination: str | os.PathLike[str]) -> ForkReport:
        """Copy the store, without its tokens, to an empty folder or PostgreSQL database. The copy has its own id."""
        from ..ingest.rejects import restore_rejects_files
        from ..upkeep.forking import fork_store

        return self._run(fork_store, location_of(destination), restore_rejects_files)
