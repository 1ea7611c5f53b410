"""The records of what an ingest accepted and rejected. They are part of the store format."""

from msgspec import Struct


class Seen(Struct, array_like=True, gc=False):
    line: int
    content: str
    # Whether this ingest created the Problem.
    created: bool


class Reject(Struct, omit_defaults=True):
    """`slug` and `text`, the start of the line, are left out where they could give away sealed data."""

    line: int
    code: str
    reason: str
    slug: str | None = None
    text: str | None = None
