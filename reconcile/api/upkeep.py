from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..upkeep.collecting import GcReport
    from ..upkeep.forking import ForkReport
    from ..upkeep.verifying import FsckReport


class UpkeepMethods(RegistryBase):
    def fsck(self, *, repair: bool = False) -> FsckReport:
        """Verify everything in the store. Damage is reported, not raised. `repair` mends what it can."""
        from ..upkeep.verifying import fsck

        return self._run(fsck, repair=repair)

    def gc(self, *, dry_run: bool = False) -> GcReport:
        """Remove expired uploads, objects that nothing needs, and what crashed writers left."""
        from ..upkeep.collecting import gc

        return self._run(gc, dry_run=dry_run)

    def fork(self, destination: str | os.PathLike[str]) -> ForkReport:
        """Copy the store, without its tokens, to a new or empty folder. The copy has an id of its own."""
        from ..ingest.rejects import restore_rejects_files
        from ..upkeep.forking import fork_store

        return self._run(fork_store, Path(destination), restore_rejects_files)
