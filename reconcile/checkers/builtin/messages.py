"""What the builtins' process is asked. Each request is a line of JSON, and so is the Outcome that answers it."""

from typing import Any

from msgspec import Struct

INPUT_MAX_BYTES = 64 << 20


class Check(Struct, tag=True):
    seconds: float
    builtin: str
    # Paths of private copies, which are named by their hash.
    reference: str
    artifact: str


class Match(Struct, tag=True):
    """Hold evidence to a stage's schema, whose patterns are no safer than any other's."""

    seconds: float
    schema: str
    evidence: Any
