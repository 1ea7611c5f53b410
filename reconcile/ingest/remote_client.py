"""A client's side of `ingest --remote`: render the records that the server asks for, and send them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import msgspec
from msgspec.structs import replace

from ...cas import durable
from ...cas.errors import TfpCasError
from ..model.ingest_records import Reject
from ..package.file_tree import FOLDER
from ..package.reader import Reader
from ..shards.zipping import bytes_of
from ..state.session import Session
from .cross_copies import mark_cross_copies
from .ingesting import BATCH_MAX_BYTES, concluded, opened_template
from .options import IngestOptions
from .position import Place
from .progress import with_progress
from .record_compiler import TRIAL_RECORDS, rendered
from .rejects import rejects_file_name
from .remote_messages import IngestAnswer, IngestCall, Section, SentTemplate
from .report import IngestReport
from .sources.corpus import Corpus
from .sources.options import ReadOptions, Sources
from .sources.source import Entry
from .template import CampaignTemplate
from .template_files import is_filled_in

# Takes a call and the file of its records.
Send = Callable[[IngestCall, IO[bytes]], IngestAnswer]
# A server asks for the records after its cursor and, for a dry run that must restart, for those from the start.
_MOST_SECTIONS = 2


def ingest_remotely(
    send: Send, url: str, session: Session, sources: Sources, folder: Path, options: IngestOptions, how: ReadOptions
) -> IngestReport:
    """`session` has no store."""
    with Corpus(sources, how, twice=options.reads_twice) as corpus, TemporaryFile() as lines:
        template, cursor = opened_template(session, corpus, folder, options)
        mark_cross_copies(session.progress, template, corpus)
        call = IngestCall(_sent(template), options, cursor, corpus.names, corpus.units)
        sender = _Sender(send, session, corpus, template, lines)
        answer = sender.whole(call) if options.reads_twice else sender.in_batches(call)
    assert answer.report is not None
    if not options.dry_run:
        answer.report.rejects_file = _save_rejects(f"{cursor} {url}", answer.rejects)
    return concluded(answer.report, corpus, options)


class _Sender:
    def __init__(
        self, send: Send, session: Session, corpus: Corpus, template: CampaignTemplate, lines: IO[bytes]
    ) -> None:
        self._send_call, self._session, self._corpus, self._template = send, session, corpus, template
        self._lines, self._encode = lines, msgspec.json.Encoder().encode

    def whole(self, call: IngestCall) -> IngestAnswer:
        """For a run that must see every record before it acts on any."""
        while (answer := self._send(call)).wanted:
            if len(call.sections) == _MOST_SECTIONS:
                raise _moved(call.cursor)
            try:
                entries = self._entries(answer.wanted)
            except TfpCasError as error:
                if error.code != "stale_cursor":
                    raise
                call.sections.append(Section(answer.wanted, stale=error.message))
            else:
                call.sections.append(self._write(answer.wanted, entries, None)[0])
        return answer

    def in_batches(self, call: IngestCall) -> IngestAnswer:
        """Each call commits with the cursor, so a run that is stopped goes on as a local one does."""
        start = self._send(call).wanted or Place()
        entries, batch = self._entries(start), call.options.batch
        while True:
            self._lines.truncate(0)
            # The first few records together show whether the template suits the corpus at all.
            section, end = self._write(start, entries, batch if start.records else max(batch, TRIAL_RECORDS))
            call.sections, call.is_last = [section], end is None
            if (answer := self._send(call)).wanted:
                raise _moved(call.cursor)
            if end is None:
                return answer
            start, call.so_far, call.options = end, answer.report, replace(call.options, restart=False)

    def _entries(self, start: Place) -> Iterator[tuple[Place, Entry]]:
        return with_progress(self._session.progress, "Sending", self._corpus, self._corpus.entries(start))

    def _write(
        self, start: Place, entries: Iterator[tuple[Place, Entry]], most: int | None
    ) -> tuple[Section, Place | None]:
        """A section of at most so many records, and where it ends. That is None if the corpus has ended."""
        section, size = Section(start, self._lines.seek(0, os.SEEK_END)), 0
        for place, entry in entries:
            size += self._lines.write(self._encode((place, rendered(self._template, place, entry))) + b"\n")
            section.records += 1
            if most and (section.records == most or size >= BATCH_MAX_BYTES):
                return section, place
        section.cut_short = self._corpus.cut_short
        return section, None

    def _send(self, call: IngestCall) -> IngestAnswer:
        self._lines.seek(0)
        return self._send_call(call, self._lines)


def _sent(template: CampaignTemplate) -> SentTemplate:
    reader = Reader(template.tree)
    # A Problem's own Contract may use the root's fixtures.
    if template.authors_mechanisms and reader.list("").get("fixtures") is FOLDER:
        for path, _ in reader.walk("fixtures/"):
            reader.blob(path)
    blobs = template.blobs | reader.files
    files = {path: b"" if is_filled_in(path) else bytes_of(template.tree, blob) for path, blob in blobs.items()}
    return SentTemplate(files, template.hash, template.may_seal, template.salted)


def _save_rejects(key: str, rejects: list[Reject]) -> str | None:
    """The server has the rejects. This copy is for people to read, and the next run writes it again."""
    file = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tfp-cas", "rejects")
    file /= rejects_file_name(key)
    if not rejects:
        file.unlink(missing_ok=True)
        return None
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with durable.replacing(file) as stream:
        stream.write(msgspec.json.Encoder().encode_lines(rejects))
    durable.sync_path(file.parent)
    return str(file).encode(errors="backslashreplace").decode()


def _moved(cursor: str) -> TfpCasError:
    return TfpCasError("stale_cursor", f"Another run has moved the cursor {cursor!r}. Let it end, and run this again.")
