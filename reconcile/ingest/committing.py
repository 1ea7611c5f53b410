"""Commit a batch's Problems, slugs seen, rejects and cursor in one transaction."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import msgspec
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.decision import ACTIONS
from ..model.ingest_records import Seen
from ..publish.ahead import upload_ahead
from ..state.cursors import CursorMove, cursor_key, move_cursor, require_cursor
from ..state.quotas import add_charge
from ..state.session import Session
from .batch_publisher import BatchPublisher
from .position import Expectation, Position, needs_restart, saved_position
from .records import Record
from .rejects import Rejects
from .report import REJECTS_SHOWN
from .run import Run
from .seen import SeenSlugs, absent_slugs
from .template import CampaignTemplate


def compare_root(session: Session, template: CampaignTemplate, replace_checker: bool) -> Comparison:
    """The Campaign with no Problem. Raises what would refuse every record alike, so that none is rejected for it."""
    comparison = Comparison(session, template.package([]), replace_checker)
    comparison.caller.require_author()
    if refusal := comparison.refusal():
        raise refusal
    if comparison.campaign_state and comparison.campaign_state.status == "archived":
        cure = f"Run `tfp-cas restore --campaign {template.slug}` first."
        raise TfpCasError("conflict", f"The Campaign {template.slug} is archived. {cure}")
    return comparison


class Committer:
    """It adds what it commits to the run's report."""

    def __init__(self, run: Run, cursor_value: Any) -> None:
        self._run, self._report, self._ledger = run, run.report, run.destination.ledger
        self._cursor_value, self.position = cursor_value, run.start
        if run.start.rejected > run.start.reported:
            earlier = self._rejects_in(run.destination.original).saved(run.start, run.start.reported)
            run.report.first_rejects += islice(earlier, REJECTS_SHOWN)
        self._count_rejects()

    def commit(self, batch: Sequence[Record]) -> None:
        run, report = self._run, self._report
        if self._ledger.folder is None:
            sound = {each.slug: each.result for each in batch if each.result and not each.fault}
            upload_ahead(self._ledger, run.template.package(list(sound.values())))
        with self._ledger.transaction("ingest", creating=True) as operation:
            position = replace(self.position, began=self.position.began or operation.id, expectation=None)
            publisher = self._publish(operation, position.began, batch)
            passed = list(takewhile(lambda record: record is not publisher.halted_at, batch))
            actions = [record.action for record in passed]
            rejects = [record.as_reject(run.corpus.names) for record in passed if record.fault]
            counts = {action: actions.count(action) for action in ACTIONS}
            operation.details = {"campaign": report.campaign, "counts": counts, "rejected": len(rejects)}
            if replaced := publisher.tally.checker_changes[len(report.checker_changes) :]:
                operation.details["checker_changes"] = msgspec.to_builtins(replaced)
            if effect := run.effect:
                effect.add(passed)
                operation.details["diff_id"] = effect.run
                position = replace(position, expectation=Expectation(effect.run, effect.start, effect.so_far))
            if passed:
                operation.details["last_line"] = passed[-1].place.line
                position = replace(position, place=passed[-1].place, rejected=position.rejected + len(rejects))
                if any(record.fault and not record.slug for record in passed):
                    position = replace(position, has_unnamed_rejects=True)
                if not report.dry_run:
                    size = sum(len(record.slug or "") for record in passed) + len(msgspec.json.encode(rejects))
                    add_charge(self._ledger, operation, "ingests", size)
                    self._rejects.add(operation, position, rejects)
                    self._rejects.update_file(position, rejects)
                    self._move_cursor(operation, position)
                self.position = position
        publisher.tally.add_to(report, passed, rejects)
        self._count_rejects()
        if (record := publisher.overwriting) and not position.may_revise:
            problem = "a Problem" if run.template.may_seal else record.problem.slug
            where = run.corpus.where(record.place.line, record.place.source)
            cause = f"{where} would revise {problem}, which this cursor did not create."
            if publisher.halted_at:
                raise needs_restart(cause)
            report.needs_restart = report.needs_restart or cause

    def finish(self) -> None:
        """Find what is absent, note that the rejects have been told of, and restore their file if it is missing."""
        run, report = self._run, self._report
        if not run.corpus.cut_short:
            stores = run.destination.stores_with_slugs(resuming=bool(run.start.began)) if run.start.began_before else []
            not_met = absent_slugs(run.destination.original, report.campaign, self.position, stores)
            if not_met and self.position.has_unnamed_rejects:
                report.possibly_absent = not_met
            else:
                report.absent = not_met
        if report.dry_run or not self._ledger.has_store:
            return
        position = replace(self.position, reported=self.position.rejected)
        with self._ledger.transaction("ingest") as operation:
            # A restart that found no record still remembers what the cursor had published.
            is_kept = bool(position.began or position.began_before)
            if saved_position(self._cursor_value) == position:
                require_cursor(self._ledger, report.cursor, self._cursor_value)
            else:
                self._move_cursor(operation, position if is_kept else None)
            self._rejects.update_file(position)
        if position.rejected:
            report.rejects_file = str(self._rejects.file).encode(errors="backslashreplace").decode()

    @cached_property
    def _rejects(self) -> Rejects:
        return self._rejects_in(self._ledger)

    def _rejects_in(self, session: Session) -> Rejects:
        return Rejects(session.store, cursor_key(session, self._report.cursor), withhold=self._run.template.may_seal)

    def _publish(self, operation: Operation, began: int, batch: Sequence[Record]) -> BatchPublisher:
        run, destination = self._run, self._run.destination
        if not self._report.dry_run:
            require_cursor(self._ledger, self._report.cursor, self._cursor_value)
        compare_root(destination.problems, run.template, run.options.replace_checker)
        stores = destination.stores_with_slugs(resuming=bool(run.start.began))
        seen = SeenSlugs(stores, began, {record.slug for record in batch if record.slug})
        publisher = BatchPublisher(run, seen, operation if destination.publishes else None)
        publisher.publish([record for record in batch if not (record.fault or record.action)])
        if run.start.began_before:
            # A Problem whose record is here is not absent, even if that record was not published.
            unpublished = {each.slug: each.place for each in batch if each.slug and each.slug not in seen.met}
            for slug in destination.problems.tables.problems.existing(unpublished):
                seen.add(slug, Seen(unpublished[slug].line, "", False, unpublished[slug].source))
        seen.save(operation)
        return publisher

    def _move_cursor(self, operation: Operation, position: Position | None) -> None:
        value = msgspec.to_builtins(position)
        move_cursor(self._ledger, operation, CursorMove(self._report.cursor, self._cursor_value, value))
        self._cursor_value = value

    def _count_rejects(self) -> None:
        self._report.rejected_in_all = self.position.rejected
        self._report.rejected = self.position.rejected - self.position.reported
