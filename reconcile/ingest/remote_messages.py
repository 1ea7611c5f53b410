"""What `ingest --remote` and a server say to each other.

The client reads the corpus and fills in the template, so the server runs no Jinja and never has the key of salt().
The server compiles, decides and commits, with the same code as for a local ingest.
"""

from msgspec import Struct

from ..model.ingest_records import Reject
from .options import IngestOptions
from .position import Place
from .report import IngestReport


class SentTemplate(Struct):
    """A Campaign folder whose `.j2` files are empty, and what the client learned from their text."""

    files: dict[str, bytes]
    hash: str
    may_seal: bool
    salted: list[str]


class Section(Struct):
    """Records that follow the place `start`. Each is a line of the call's file, and the first is at `offset`."""

    start: Place
    offset: int = 0
    records: int = 0
    # Why the corpus cannot be read from there, or why it ended early.
    stale: str | None = None
    cut_short: str | None = None


class IngestCall(Struct):
    template: SentTemplate
    options: IngestOptions
    cursor: str
    source_names: list[str]
    # By a source's number, what a place in it counts, such as "line" or "row".
    units: dict[int, str] = {}
    sections: list[Section] = []
    # A plain ingest makes a call for each batch. Each passes on the report so far, and the last says that it is.
    so_far: IngestReport | None = None
    is_last: bool = True


class IngestAnswer(Struct):
    """Either a report, or the place from which the server needs the records. Its cursor decides that."""

    report: IngestReport | None = None
    wanted: Place | None = None
    # With the last report: all since the cursor began, for the client's rejects file.
    rejects: list[Reject] = []
