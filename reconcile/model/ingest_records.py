"""The records of what an ingest accepted and rejected. They are part of the store format."""

from msgspec import Struct


class Seen(Struct, array_like=True, omit_defaults=True, gc=False):
    """A slug that an ingest has met."""

    line: int
    # A hash of the Problem. It is empty if the record was rejected, which still shows that the record is not gone.
    content: str
    # Whether this ingest created the Problem.
    created: bool
    # Which of several sources `line` is in, from 0.
    source: int = 0


class Reject(Struct, omit_defaults=True):
    """`slug`, `text` and a folder's `path` are left out where they could give away sealed data."""

    line: int
    code: str
    reason: str
    slug: str | None = None
    # The start of the record.
    text: str | None = None
    # Which of several sources `line` is in.
    source: str | None = None
    # The file, if the source is a folder.
    path: str | None = None
