"""`ingest`: find where the cursor left off, and commit the rest of the file in batches."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

from ...cas.errors import TfpCasError
from ..checkers.conformance import check_conformance
from ..decide.decision import ACTIONS
from ..model.findings import counted, quoted
from ..package.file_tree import refusal
from ..state.cursors import read_cursor
from ..state.session import Session
from .committing import Committer, require_sound_root
from .destination import Destination, readable, rehearsal
from .lookahead import marked, superseded_flags
from .position import RESTART_ADVICE, Position, position_of
from .records import Record, RecordCompiler, in_batches
from .report import IngestReport, OnRepeat
from .source import STDIN, Line, Source, open_source
from .template import CampaignTemplate

# A batch closes early at this many bytes read and rendered, which bounds memory whatever the records' size.
BATCH_MAX_BYTES = 32 << 20
_PROGRESS_SECONDS = 0.1
# Where shells put `<(command)`.
_DESCRIPTORS = ("/dev/fd/", "/proc/self/fd/")


def ingest(
    session: Session,
    file: str,
    folder: Path,
    *,
    batch: int,
    cursor: str | None,
    restart: bool,
    dry_run: bool,
    on_repeat: OnRepeat,
) -> IngestReport:
    _check_options(file, batch, cursor, on_repeat)
    with ExitStack() as stack:
        reading = stack.enter_context(readable(session))
        template, last_wins = CampaignTemplate(reading, folder), on_repeat == "last"
        name = _default_cursor(template.slug, file, folder) if cursor is None else cursor
        report = IngestReport(template.slug, name, dry_run, dict.fromkeys(ACTIONS, 0))
        if errors := check_conformance(reading, template.package([])).errors:
            raise refusal(errors)
        require_sound_root(reading, template)
        value, compiler = read_cursor(reading, name), RecordCompiler(reading, template)
        source = stack.enter_context(open_source(file, twice=last_wins or dry_run))
        start, lines = _resume(source, template, value, report, restart=restart)

        def compiled(doing: str, lines: Iterator[Line]) -> Iterator[Record]:
            records = map(compiler.compile, _with_progress(session, doing, source, lines))
            return records if start.place.records else compiler.after_trial(source.name, records)

        if last_wins:
            flags = superseded_flags(compiled("Reading ahead", lines))
            records = marked(compiled("Ingesting", source.lines(start.place)), flags)
        else:
            records = compiled("Ingesting", lines)
        destination = Destination(session, session)
        if dry_run:
            destination = stack.enter_context(rehearsal(reading, may_seal=template.may_seal))
        committer = Committer(session, destination, template, report, start, value, last_wins=last_wins)
        try:
            for each in in_batches(records, batch, BATCH_MAX_BYTES):
                committer.commit(each)
                each.clear()  # Or two batches would be in memory while the next is read.
            committer.finish()
        except TfpCasError as error:
            error.details.update(counts=report.counts, rejected=report.rejected)
            raise
    report.notes = [*template.root.notes, *compiler.notes.values()]
    report.fail(_shortfall(report, source.cut_short))
    return report


def _check_options(file: str, batch: int, cursor: str | None, on_repeat: str) -> None:
    if batch < 1:
        raise TfpCasError("usage", f"A batch cannot hold {batch} records. Give --batch 1 or more.")
    if on_repeat not in get_args(OnRepeat):
        raise TfpCasError("usage", f"--on-repeat takes reject or last, not {quoted(on_repeat)}.")
    if cursor is None and (file in (STDIN, "/dev/stdin") or file.startswith(_DESCRIPTORS)):
        name = "stdin" if file == STDIN else file
        raise TfpCasError("usage", f"{name} has no lasting path to name the cursor after. Add --cursor NAME.")


def _default_cursor(slug: str, file: str, folder: Path) -> str:
    """The same from any working folder, and once the two have been moved together."""
    path, folder = Path(file).parent.resolve() / Path(file).name, folder.resolve()
    relative = Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
    return f"{slug}:" + "".join(each if each.isprintable() else ascii(each)[1:-1] for each in relative)


def _resume(
    source: Source, template: CampaignTemplate, value: Any, report: IngestReport, *, restart: bool
) -> tuple[Position, Iterator[Line]]:
    if not restart:
        try:
            position = position_of(value, template.hash)
            lines = source.lines(position.place)
        except TfpCasError as error:
            if not (report.dry_run and error.code == "stale_cursor"):
                raise
            report.needs_restart = error.message.removesuffix(RESTART_ADVICE)
        else:
            report.resumed_after = position.place.records
            return position, lines
    position = Position(template.hash, may_revise=True)
    return position, source.lines(position.place)


def _with_progress(session: Session, doing: str, source: Source, lines: Iterator[Line]) -> Iterator[Line]:
    began = due = time.monotonic()
    for count, line in enumerate(lines):
        if session.progress and (now := time.monotonic()) > due:
            due, (done, total) = now + _PROGRESS_SECONDS, source.progress()
            # Never quite all, since the bytes in hand are still to be dealt with.
            done = min(done, total - 1) if total else 0
            session.progress(f"{doing}: record {line[0].records:,}, {count / (now - began):,.0f}/s", done, total)
        yield line


def _shortfall(report: IngestReport, cut_short: str | None) -> TfpCasError | None:
    faults = [cut_short] if cut_short else []
    if report.rejected and report.dry_run:
        faults.append(f"{counted(report.rejected, 'record')} would be rejected.")
    elif report.rejected:
        faults.append(f"Rejected {counted(report.rejected, 'record')}. See {report.rejects_file}")
    return TfpCasError("check_failed", " ".join(faults)) if faults else None
