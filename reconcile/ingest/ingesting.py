"""`ingest`: find where the cursor left off, and commit the rest of the corpus in batches, or say what that would do."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast

from msgspec.structs import replace

from ...cas.errors import TfpCasError, usage_error
from ..checkers.conformance import check_conformance
from ..decide.decision import ACTIONS
from ..decide.diff_id import diff_id_of, require_plan, require_state, state_of
from ..model.findings import counted
from ..package.file_tree import refusal
from ..state.cursors import read_cursor
from ..state.session import Session
from .batching import in_batches
from .committing import Committer, compare_root
from .cross_copies import mark_cross_copies
from .destination import Destination, readable, temporary_destination
from .effect import DRY_RUN, CheckedEffect, Effect, plan_of
from .lookahead import marked, superseded_flags
from .options import IngestOptions
from .position import RESTART_ADVICE, Expectation, Position, needs_restart, own_position, restarted, resumed
from .progress import with_progress
from .record_compiler import RecordCompiler
from .records import Record
from .report import IngestReport
from .run import Run
from .sources.corpus import Corpus
from .sources.options import ReadOptions, Sources
from .template import CampaignTemplate

# A batch closes early at this many bytes read and rendered, which bounds memory whatever the records' size.
BATCH_MAX_BYTES = 32 << 20


def ingest(session: Session, sources: Sources, folder: Path, options: IngestOptions, how: ReadOptions) -> IngestReport:
    with Corpus(sources, how, twice=options.reads_twice) as corpus, readable(session) as reading:
        template, cursor = opened_template(reading, corpus, folder, options)
        job = Ingest(session, reading, template, corpus, options, cursor)
        mark_cross_copies(session.progress, template, corpus)
        return concluded(job.dry_run() if options.dry_run else job.publish(), corpus, options)


def opened_template(
    session: Session, corpus: Corpus, folder: Path, options: IngestOptions
) -> tuple[CampaignTemplate, str]:
    """The template and the cursor's name, once it is clear that they can be used with this corpus."""
    if options.cursor is None and not corpus.has_lasting_path:
        raise usage_error(f"{corpus.names[0]} has no lasting path to name the cursor after. Add --cursor NAME.")
    corpus.require_exists()
    template = CampaignTemplate(session, folder)
    corpus.require_outside(folder)
    corpus.expected_fields = template.names
    if options.cursor is None:
        return template, _default_cursor(template.slug, corpus.paths[0], folder)
    return template, options.cursor


def concluded(report: IngestReport, corpus: Corpus, options: IngestOptions) -> IngestReport:
    report.fail(_shortfall(report, corpus.cut_short))
    return cast(IngestReport, options.view.narrow(report))


class Ingest:
    def __init__(
        self,
        session: Session,
        reading: Session,
        template: CampaignTemplate,
        corpus: Corpus,
        options: IngestOptions,
        cursor: str,
    ) -> None:
        """`reading` is `session`, unless its store is yet to be made."""
        self._session, self._reading, self._template = session, reading, template
        self._corpus, self._options, self._cursor = corpus, options, cursor
        self._conformance = check_conformance(reading, template.package([]))
        if self._conformance.errors:
            raise refusal(self._conformance.errors)
        self._root = compare_root(reading, template, options.replace_checker)
        self._cursor_value = read_cursor(reading, cursor)
        self._saved = own_position(reading, self._cursor_value)

    def publish(self, so_far: IngestReport | None = None, *, is_last: bool = True) -> IngestReport:
        """A server is given a run in parts. `so_far` is the report of the parts before this one."""
        destination = Destination(self._session, self._session, self._session)
        if (expect := self._options.expect) is None:
            run = self._new_run(destination, self._start(), dry_run=False)
            if so_far:
                # The rejects that have not been told of are read from the store again.
                run.report = replace(so_far, counts=run.report.counts | so_far.counts, first_rejects=[])
                # These steer the run, so they are not the client's to say.
                run.report = replace(run.report, campaign=self._template.slug, cursor=self._cursor, dry_run=False)
            return self._carry_out(run, is_last=is_last)[0]
        saved = self._saved
        if saved and saved.expectation and saved.expectation.diff_id == expect:
            # The very command that was stopped, whether or not it says --restart.
            start, expected = saved, saved.expectation
        else:
            start = self._start()
            expected = Expectation(expect, start.place, state_of(self._root))
        with TemporaryFile() as trail:
            self._require_expected(start, expected, trail)
            run = self._new_run(destination, start, dry_run=False)
            run.effect = CheckedEffect(expect, expected.start, expected.effect, trail)
            return replace(self._carry_out(run)[0], diff_id=expect)

    def dry_run(self) -> IngestReport:
        try:
            start = self._start()
            self._corpus.entries(start.place)
        except TfpCasError as error:
            if error.code != "stale_cursor":
                raise
            cause = error.message.removesuffix(RESTART_ADVICE)
        else:
            report = self._explain(start)
            if not (report.needs_restart and start.began):
                return report
            cause = report.needs_restart
        return replace(self._explain(restarted(self._saved, self._template.hash)), needs_restart=cause)

    def _start(self) -> Position:
        if self._options.restart:
            return restarted(self._saved, self._template.hash)
        return resumed(self._cursor_value, self._saved, self._template.hash)

    def _explain(self, start: Position) -> IngestReport:
        return self._simulate(start, Effect(DRY_RUN, start.place, state_of(self._root)), explaining=True)[0]

    def _require_expected(self, start: Position, expected: Expectation, trail: IO[bytes]) -> None:
        """Refuse, before anything is published, a run that would not do what the diff id names."""
        effect = Effect(expected.diff_id, expected.start, expected.effect, trail)
        report, plan = self._simulate(start, effect, explaining=False)
        if report.needs_restart and report.diff_id == expected.diff_id:
            raise needs_restart(report.needs_restart)
        require_plan(expected.diff_id, plan)
        require_state(expected.diff_id, effect.so_far)

    def _simulate(self, start: Position, effect: Effect, *, explaining: bool) -> tuple[IngestReport, str]:
        """A run that changes nothing: its report, and the hash of its plan."""
        from .batch_diffs import BatchDiffs

        template = self._template
        # The ways in which a record's fate depends on what the records before it have published.
        needs_copy = template.may_seal or template.authors_mechanisms or bool(self._root.checker_changes)
        with temporary_destination(self._reading, needs_copy=needs_copy) as destination:
            run = self._new_run(destination, start, dry_run=True)
            run.effect, run.diffs = effect, BatchDiffs(self._options, is_published=needs_copy) if explaining else None
            report, end = self._carry_out(run)
        plan = plan_of(template.hash, self._options, effect.start, end.place)
        report.diff_id = diff_id_of(plan, effect.so_far)
        if run.diffs:
            run.diffs.fill(report)
        return report, plan

    def _new_run(self, destination: Destination, start: Position, *, dry_run: bool) -> Run:
        counts = dict.fromkeys(ACTIONS, 0)
        report = IngestReport([], [], campaign=self._template.slug, cursor=self._cursor, dry_run=dry_run, counts=counts)
        report.resumed_after = start.place.records
        report.conformance, report.images = self._conformance.results, self._conformance.images
        return Run(self._template, self._corpus, self._options, destination, start, report)

    def _carry_out(self, run: Run, *, is_last: bool = True) -> tuple[IngestReport, Position]:
        """The report, and the position that was reached."""
        compiler, options, report = RecordCompiler(self._reading, self._template), self._options, run.report

        def compiled(doing: str) -> Iterator[Record]:
            entries = with_progress(self._session.progress, doing, self._corpus, self._corpus.entries(run.start.place))
            records = compiler.compile(entries, options.batch)
            is_new = not run.start.place.records
            return compiler.after_trial(self._corpus, records, options.replace_checker) if is_new else records

        flags = superseded_flags(compiled("Reading ahead")) if options.last_wins else None
        records = compiled("Comparing" if report.dry_run else "Ingesting")
        committer = Committer(run, self._cursor_value)
        try:
            for batch in in_batches(
                records if flags is None else marked(records, flags), options.batch, BATCH_MAX_BYTES
            ):
                committer.commit(batch)
                batch.clear()  # Or two batches would be in memory while the next is read.
            if run.effect:
                run.effect.end()
            if is_last:
                committer.finish()
        except TfpCasError as error:
            if report.dry_run == options.dry_run:
                error.details.update(counts=report.counts, rejected=report.rejected)
            raise
        told = {(each.file, each.code) for each in report.notes}
        notes = (*self._template.root.notes, *compiler.notes.values())
        report.notes = report.notes + [each for each in notes if (each.file, each.code) not in told]
        return report, committer.position


def _default_cursor(slug: str, file: str, folder: Path) -> str:
    """The same from any working folder, and once the two have been moved together."""
    path, folder = Path(file).parent.resolve() / Path(file).name, folder.resolve()
    relative = Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
    return f"{slug}:" + "".join(each if each.isprintable() else ascii(each)[1:-1] for each in relative)


def _shortfall(report: IngestReport, cut_short: str | None) -> TfpCasError | None:
    faults = [cut_short] if cut_short else []
    if report.rejected and report.dry_run:
        faults.append(f"{counted(report.rejected, 'record')} would be rejected.")
    elif report.rejected:
        faults.append(f"Rejected {counted(report.rejected, 'record')}. See {report.rejects_file}")
    return TfpCasError("check_failed", " ".join(faults)) if faults else None
