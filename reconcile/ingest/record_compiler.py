"""Compile each record to a Problem, or to the reason why it gives none. None of this needs the store's lock."""

from collections.abc import Iterator
from itertools import chain, islice

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..checkers.conformance import check_conformance
from ..decide.comparison import Comparison
from ..model.findings import Finding
from ..package.compiled import CompileResult
from ..state.session import Session
from .position import Place
from .record_tree import in_template
from .records import Record, Rendered
from .rendering import names_for
from .sources.corpus import Corpus
from .sources.source import Entry
from .template import CampaignTemplate
from .values import RenderError

TRIAL_RECORDS = 100
QUOTED_MAX_BYTES = 64 << 10
_TOGETHER, _TOGETHER_MAX_BYTES = 64, 256 << 10
# These say nothing of a record's values.
_NOTES_ON_THE_TEMPLATE = ("unknown_file", "unmentioned_key")


def rendered(template: CampaignTemplate, place: Place, entry: Entry) -> Rendered:
    withheld = template.may_seal
    record = Rendered(None if withheld else entry.data[:QUOTED_MAX_BYTES], entry.size, entry.path)
    if entry.fields is None:
        record.fault = "invalid_record", entry.fault or ""
        return record
    names = names_for(entry.fields, place.records, entry.file)
    try:
        record.slug, record.files = template.render(names)
    except RenderError as error:
        reason = error.unquoted if withheld else error.reason
        record.fault = "template_error", reason.encode(errors="backslashreplace").decode()
        record.slug = template.slug_for(names)
    if entry.leak:
        record.fault, record.files = ("rule_violation", entry.leak), {}
    record.size += sum(map(len, record.files.values()))
    return record


class RecordCompiler:
    def __init__(self, session: Session, template: CampaignTemplate) -> None:
        self._session, self._template = session, template
        # The first note of each kind, since a template repeats itself for every record.
        self.notes: dict[tuple[str, str], Finding] = {}
        self._conformed: tuple[list[str], list[Finding]] = [], []

    def compile(self, entries: Iterator[tuple[Place, Entry | Rendered]], batch: int) -> Iterator[Record]:
        """A few records take each step together, which is faster. None waits for a record of the next batch."""
        count = 0
        while group := list(_few(entries, min(_TOGETHER, batch - count % batch))):
            count += len(group)
            waiting: list[Record] = []
            folders: dict[str, dict[str, bytes]] = {}
            size = 0
            for place, entry in group:
                each = entry if isinstance(entry, Rendered) else rendered(self._template, place, entry)
                record = Record(place, each.text, each.size, each.path, each.slug, fault=each.fault)
                # With no slug, problem.json fails to compile, and that error says more than one here could.
                folder = "" if each.fault else f"problems/{each.slug or '-'}/"
                if folder in folders or size > _TOGETHER_MAX_BYTES:
                    yield from self._compiled(waiting, folders)
                    waiting, folders, size = [], {}, 0
                waiting.append(record)
                size += record.size
                if folder:
                    folders[folder] = each.files
            yield from self._compiled(waiting, folders)

    def _compiled(self, records: list[Record], folders: dict[str, dict[str, bytes]]) -> list[Record]:
        sound = [record for record in records if not record.fault]
        for record, result in zip(sound, self._template.compile(folders), strict=True):
            record.result = result
            for note in result.notes:
                if not self._template.may_seal or note.code in _NOTES_ON_THE_TEMPLATE:
                    file = in_template(note.file)
                    self.notes.setdefault((file, note.code), replace(note, file=file))
            result.notes = []
            if errors := result.errors or self._failed_fixtures(result):
                record.reject_for(errors)
        return records

    def after_trial(self, corpus: Corpus, records: Iterator[Record], replace_checker: bool) -> Iterator[Record]:
        """A corpus's records from its first, once one of the first few has shown that the template suits them."""
        tried: list[Record] = []
        for record in records:
            tried.append(record)
            if record.result and not record.fault:
                if not (errors := self._errors_in_store(record.result, replace_checker)):
                    return chain(tried, records)
                record.reject_for(errors)
                # So that a hundred large records are never held at once.
                record.result.problem = None
            if len(tried) == TRIAL_RECORDS:
                break
        if not tried:
            return records
        # A record that was read says more about the template than a title line above it does.
        filled_in = next((each for each in tried if each.fault and each.fault[0] != "invalid_record"), None)
        which = f"the first {TRIAL_RECORDS} records" if len(tried) == TRIAL_RECORDS else "every record"
        shown, name = filled_in or tried[0], corpus.names[tried[0].place.source]
        summary = f"The template fails on {which} of {name}." if filled_in else f"{name} cannot be read."
        reason = shown.fault[1] if shown.fault else ""
        raise TfpCasError(
            "invalid_package", f"{summary} {corpus.where(shown.place.line, shown.place.source)}: {reason}"
        )

    def _errors_in_store(self, result: CompileResult, replace_checker: bool) -> list[Finding]:
        package = self._template.package([result])
        if package.errors:
            return package.errors
        comparison = Comparison(self._session, package, replace_checker)
        if not comparison.errors and (decision := comparison.steps[0].decision).code == "checker_shared":
            # The same would be said of every record.
            message = f"The template cannot be published: {decision.reason}. {decision.resolution}"
            raise TfpCasError("conflict", message)
        return comparison.errors

    def _failed_fixtures(self, result: CompileResult) -> list[Finding]:
        """Of a Contract that the Problem brings itself. Most templates bring the same one every time."""
        if not (result.problem and result.problem.mechanisms):
            return []
        ids = [each.id for each in result.problem.mechanisms]
        if ids != self._conformed[0]:
            self._conformed = ids, check_conformance(self._session, self._template.package([result])).errors
        return self._conformed[1]


def _few(entries: Iterator[tuple[Place, Entry | Rendered]], most: int) -> Iterator[tuple[Place, Entry | Rendered]]:
    size = 0
    for each in islice(entries, most):
        yield each
        if (size := size + each[1].size) > _TOGETHER_MAX_BYTES:
            return
