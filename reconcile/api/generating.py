from __future__ import annotations

from typing import Any

from ..manage.cursors import read_cursor
from .base import RegistryBase


class GeneratorMethods(RegistryBase):
    def cursor(self, name: str) -> Any:
        """The cursor's JSON value, or None if it was never set."""
        return self._run(read_cursor, name)
