"""What the builtins' process is asked. Each request is a line of JSON, and so is the RunResult that answers it."""

from pathlib import Path
from typing import Any

from msgspec import Struct

INPUT_MAX_BYTES = 64 << 20


class Content(Struct, array_like=True):
    """The bytes themselves, or else the path of a private copy."""

    data: bytes | None = None
    path: str = ""

    def read(self) -> bytes:
        return Path(self.path).read_bytes() if self.data is None else self.data


class Check(Struct, tag=True):
    seconds: float
    builtin: str
    reference: Content
    artifact: Content


class Match(Struct, tag=True):
    """Hold evidence to a stage's schema, whose patterns are no safer than any other's."""

    seconds: float
    schema: str
    evidence: Any
