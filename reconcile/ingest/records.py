"""Compile each line to a Problem, or to the reason why it gives none. None of this needs the store's lock."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..checkers.conformance import check_conformance
from ..decide.comparison import Comparison
from ..decide.decision import Action
from ..model.findings import Finding
from ..package.compiled import CompiledProblem, CompileResult
from ..package.documents import ProblemFile
from ..state.session import Session
from .parsing import BadRecord, looks_like_table, parse_record
from .position import Place
from .rejects import Reject
from .rendering import names_for
from .source import Line
from .template import CampaignTemplate
from .values import RenderError

TRIAL_RECORDS = 100
QUOTED_MAX_BYTES = 64 << 10
_ERRORS_GIVEN = 3
_FIELDS = {f"/{name}" for name in ProblemFile.__struct_fields__}


class Record(Struct, gc=False):
    place: Place
    # The start of its line, or None if a reject must not quote it.
    text: bytes | None
    # Roughly what it takes in memory.
    size: int
    outcome: CompileResult | None = None
    # A code and a reason, once it is rejected.
    fault: tuple[str, str] | None = None
    action: Action | Literal["superseded"] | None = None

    @property
    def problem(self) -> CompiledProblem:
        assert self.outcome is not None and self.outcome.problem is not None
        return self.outcome.problem

    def reject_for(self, errors: Sequence[Finding]) -> None:
        def described(error: Finding) -> str:
            if self.text is not None:
                return f"{f'{error.file} {error.path}'.rstrip()}: {error.message}"
            field = f" {error.path}" if error.path in _FIELDS else ""
            return f"{error.file}{field}: {error.code}. Details are withheld, as they may quote sealed data."

        self.fault = errors[0].code, " ".join(map(described, errors[:_ERRORS_GIVEN]))

    def as_reject(self) -> Reject:
        assert self.fault is not None
        code, reason = self.fault
        reject = Reject(self.place.line, code, reason.encode(errors="backslashreplace").decode())
        if self.text is not None:
            reject.slug = self.outcome.slug if self.outcome else None
            reject.text = self.text.decode(errors="backslashreplace")
        return reject


class RecordCompiler:
    def __init__(self, session: Session, template: CampaignTemplate) -> None:
        self._session, self._template = session, template
        # The first note of each kind, since a template repeats itself for every record.
        self.notes: dict[tuple[str, str], Finding] = {}
        self._conformed: tuple[list[str], list[Finding]] = [], []

    def compile(self, line: Line) -> Record:
        (place, data), discreet = line, self._template.may_seal
        record = Record(place, None if discreet else data[:QUOTED_MAX_BYTES], len(data))
        try:
            outcome, size = self._template.compile(names_for(parse_record(data), place.records))
        except BadRecord as error:
            record.fault = "invalid_record", error.reason
        except RenderError as error:
            record.fault = "template_error", error.unquoted if discreet else error.reason
        else:
            record.outcome = outcome
            record.size += size
            for note in outcome.notes:
                if note.code != "folder_name" and (not discreet or note.code in ("unknown_file", "unmentioned_key")):
                    self.notes.setdefault((note.file, note.code), note)
            outcome.notes = []
            if errors := outcome.errors or self._failed_fixtures(outcome):
                record.reject_for(errors)
        return record

    def after_trial(self, name: str, records: Iterator[Record]) -> Iterator[Record]:
        """A file's records from its first, once one of the first few has shown that the template suits them."""
        tried: list[Record] = []
        for record in records:
            tried.append(record)
            if record.outcome and not record.fault:
                package = self._template.package([record.outcome])
                if not (errors := package.errors or Comparison(self._session, package).errors):
                    return chain(tried, records)
                record.reject_for(errors)
                # So that a hundred large records are never held at once.
                record.outcome.problem = None
            if len(tried) == TRIAL_RECORDS:
                break
        if not tried:
            return records
        causes = [record.fault for record in tried if record.fault]
        # A record that parsed says more about the template than a title line above it does.
        index = next((n for n, (code, _) in enumerate(causes) if code != "invalid_record"), None)
        shown = f"Line {tried[index or 0].place.line:,}: {causes[index or 0][1]}"
        if index is not None:
            which = f"the first {TRIAL_RECORDS} records" if len(tried) == TRIAL_RECORDS else "every record"
            message = f"The template fails on {which} of {name}. {shown}"
        elif looks_like_table(tried[0].text or b""):
            message = f"{name} looks like CSV, not JSON Lines. Convert it, with one JSON object on each line."
        else:
            message = f"{name} is not JSON Lines, which has one JSON object on each line. {shown}"
        raise TfpCasError("invalid_package", message)

    def _failed_fixtures(self, outcome: CompileResult) -> list[Finding]:
        """Of a Contract that the Problem brings itself. Most templates bring the same one every time."""
        if not (outcome.problem and outcome.problem.mechanisms):
            return []
        ids = [each.id for each in outcome.problem.mechanisms]
        if ids != self._conformed[0]:
            self._conformed = ids, check_conformance(self._session, self._template.package([outcome])).errors
        return self._conformed[1]


def in_batches(records: Iterable[Record], most_records: int, most_bytes: int) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += record.size
        if len(batch) == most_records or size >= most_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
