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
from ..state.cursors import CursorMove, cursor_key, move_cursor, require_cursor
from ..state.session import Session
from .batch_publisher import BatchPublisher
from .destination import Destination
from .position import Position, needs_restart
from .records import Record
from .rejects import Rejects
from .report import REJECTS_SHOWN, IngestReport
from .seen import SeenSlugs
from .template import CampaignTemplate


def require_sound_root(session: Session, template: CampaignTemplate) -> None:
    """What would refuse every record alike stops the run, and rejects none."""
    comparison = Comparison(session, template.package([]))
    comparison.caller.require_author()
    if refusal := comparison.refusal():
        raise refusal
    if comparison.campaign_state and comparison.campaign_state.status == "archived":
        cure = f"Run `tfp-cas restore --campaign {template.slug}` first."
        raise TfpCasError("conflict", f"The Campaign {template.slug} is archived. {cure}")


class Committer:
    """It adds what it commits to `report`."""

    def __init__(
        self,
        session: Session,
        destination: Destination,
        template: CampaignTemplate,
        report: IngestReport,
        start: Position,
        cursor_value: Any,
        *,
        last_wins: bool,
    ) -> None:
        self._problems, self._ledger, self._template = destination.problems, destination.ledger, template
        self._report, self._position, self._cursor_value, self._last_wins = report, start, cursor_value, last_wins
        # A dry run that resumes knows the slugs that the real runs have seen.
        self._knowing = [session, self._ledger] if report.dry_run and start.began else [self._ledger]
        if start.rejected > start.reported:
            earlier = Rejects(session.store, cursor_key(session, report.cursor)).saved(start, start.reported)
            report.first_rejects += islice(earlier, REJECTS_SHOWN)
        self._count_rejects()

    def commit(self, batch: Sequence[Record]) -> None:
        report = self._report
        with self._ledger.transaction("ingest", creating=True) as operation:
            position = replace(self._position, began=self._position.began or operation.id)
            settlement = self._settle(operation, position.began, batch)
            halt = settlement.halted_at
            passed = list(takewhile(lambda record: record is not halt, batch))
            actions = [record.action for record in passed]
            counts = {action: actions.count(action) for action in ACTIONS}
            rejects = [record.as_reject() for record in passed if record.fault]
            operation.details = {"campaign": report.campaign, "counts": counts, "rejected": len(rejects)}
            if passed:
                operation.details["last_line"] = passed[-1].place.line
                position = replace(position, place=passed[-1].place, rejected=position.rejected + len(rejects))
                if not report.dry_run:
                    self._rejects.add(operation, position, rejects)
                    self._rejects.update_file(position, rejects)
                    self._move_cursor(operation, position)
                self._position = position
        report.counts = {action: report.counts[action] + counts[action] for action in ACTIONS}
        report.records += len(passed)
        report.superseded += actions.count("superseded")
        report.possible_duplicates += settlement.possible_duplicates
        report.first_rejects += rejects[: REJECTS_SHOWN - len(report.first_rejects)]
        self._count_rejects()
        if (record := settlement.overwriting) and not position.may_revise:
            problem = "a Problem" if self._template.may_seal else record.problem.slug
            cause = f"Line {record.place.line:,} would revise {problem}, which this cursor did not create."
            if halt:
                raise needs_restart(cause)
            report.needs_restart = report.needs_restart or cause

    def finish(self) -> None:
        """Note that the rejects have been told of. Even with nothing new, this restores their file."""
        if self._report.dry_run or not self._ledger.has_store:
            return
        position = replace(self._position, reported=self._position.rejected)
        with self._ledger.transaction("ingest") as operation:
            if position.began:
                self._move_cursor(operation, position)
            elif self._cursor_value is not None:
                # A restart that found no record.
                move_cursor(self._ledger, operation, CursorMove(self._report.cursor, self._cursor_value, None))
            else:
                require_cursor(self._ledger, self._report.cursor, None)
            self._rejects.update_file(position)
        if position.rejected:
            self._report.rejects_file = str(self._rejects.file).encode(errors="backslashreplace").decode()

    @cached_property
    def _rejects(self) -> Rejects:
        return Rejects(self._ledger.store, cursor_key(self._ledger, self._report.cursor))

    def _settle(self, operation: Operation, began: int, batch: Sequence[Record]) -> BatchPublisher:
        if not self._report.dry_run:
            require_cursor(self._ledger, self._report.cursor, self._cursor_value)
        require_sound_root(self._problems, self._template)
        records = [record for record in batch if not (record.fault or record.action)]
        seen = SeenSlugs([each.store for each in self._knowing], began, {record.problem.slug for record in records})
        settlement = BatchPublisher(
            self._problems,
            self._template,
            seen,
            operation if self._problems is self._ledger else None,
            last_wins=self._last_wins,
            may_revise=self._position.may_revise or self._report.dry_run,
        )
        settlement.settle(records)
        seen.save(operation)
        return settlement

    def _move_cursor(self, operation: Operation, position: Position) -> None:
        value = msgspec.to_builtins(position)
        move_cursor(self._ledger, operation, CursorMove(self._report.cursor, self._cursor_value, value))
        self._cursor_value = value

    def _count_rejects(self) -> None:
        self._report.rejected_in_all = self._position.rejected
        self._report.rejected = self._position.rejected - self._position.reported
