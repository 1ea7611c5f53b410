from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..upkeep.forking import ForkReport


class UpkeepMethods(RegistryBase):
    def fork(self, destination: str | os.PathLike[str]) -> ForkReport:
        """Copy the store, without its tokens, to a new or empty folder. The copy has an id of its own."""
        from ..upkeep.forking import fork

        return self._run(fork, Path(destination))
