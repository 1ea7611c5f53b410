"""A server's side of `ingest --remote`: run the ingest on records that the client has already rendered."""

from collections.abc import Iterator
from typing import IO

import msgspec

from ...cas.errors import TfpCasError, usage_error
from ..package.file_tree import MappingTree
from ..state.cursors import cursor_key, read_cursor
from ..state.session import Session
from .ingesting import Ingest
from .position import Place, own_position
from .records import Rendered
from .rejects import Rejects
from .remote_messages import IngestAnswer, IngestCall, Section, SentTemplate
from .sources.corpus import Corpus
from .template import CampaignTemplate
from .template_files import is_filled_in

_decode_line = msgspec.json.Decoder(tuple[Place, Rendered]).decode


class _RecordsWanted(Exception):
    """It is raised before anything is committed, since a run asks for its records first."""

    def __init__(self, start: Place) -> None:
        self.start = start


def ingest_rendered(session: Session, call: IngestCall, lines: IO[bytes]) -> IngestAnswer:
    template = _ReceivedTemplate(call.template)
    job = Ingest(session, session, template, _ReceivedCorpus(call, lines), call.options, call.cursor)
    try:
        report = job.dry_run() if call.options.dry_run else job.publish(call.so_far, is_last=call.is_last)
    except _RecordsWanted as wanted:
        return IngestAnswer(wanted=wanted.start)
    answer = IngestAnswer(report)
    if report.rejects_file and (position := own_position(session, read_cursor(session, call.cursor))):
        rejects = Rejects(session.store, cursor_key(session, call.cursor), withhold=template.may_seal)
        answer.rejects = list(rejects.saved(position))
    report.rejects_file = None
    return answer


class _ReceivedTemplate(CampaignTemplate):
    def __init__(self, sent: SentTemplate) -> None:
        self._read(MappingTree({path: b"" if is_filled_in(path) else data for path, data in sent.files.items()}))
        self.hash, self.may_seal, self.salted = sent.hash, sent.may_seal, sent.salted


class _ReceivedCorpus(Corpus):
    def __init__(self, call: IngestCall, lines: IO[bytes]) -> None:
        self.names, self.units, self.cut_short = call.source_names, call.units, None
        self._sections, self._lines = call.sections, lines

    def entries(self, start: Place) -> Iterator[tuple[Place, Rendered]]:  # type: ignore[override]
        if (section := next((each for each in self._sections if each.start == start), None)) is None:
            raise _RecordsWanted(start)
        if section.stale:
            raise TfpCasError("stale_cursor", section.stale)
        return self._records_of(section)

    def _records_of(self, section: Section) -> Iterator[tuple[Place, Rendered]]:
        self._lines.seek(max(0, section.offset))
        for _ in range(section.records):
            try:
                place, record = _decode_line(self._lines.readline())
            except msgspec.DecodeError as error:
                raise usage_error(f"A record that was sent cannot be read: {str(error)[:200]}.") from None
            if not 0 <= place.source < len(self.names):
                raise usage_error("A record that was sent is from a source that was not named.")
            yield place, record
        self.cut_short = section.cut_short
