"""Decide and publish one batch, with the result that its records would have had one at a time, in file order.

Records that are sound together are published together. Any other group is halved, down to the single record that is
at fault. So no rule of the decision is repeated here, and where a batch begins or ends changes nothing.
"""

from collections.abc import Sequence
from itertools import chain

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.step import Step
from ..model.ingest_records import Seen
from ..publish.publication import publish
from .records import Record
from .run import Run
from .seen import SeenSlugs, content_of
from .tally import Tally


class BatchPublisher:
    def __init__(self, run: Run, seen: SeenSlugs, operation: Operation | None) -> None:
        """With no `operation`, the records are decided and not published."""
        self._run, self._seen, self._operation = run, seen, operation
        self._may_revise = run.start.may_revise or run.report.dry_run
        self.tally = Tally(run.report.checker_changes)
        # The first record that revises a Problem which this ingest did not create.
        self.overwriting: Record | None = None

    @property
    def halted_at(self) -> Record | None:
        return None if self._may_revise else self.overwriting

    def publish(self, records: Sequence[Record]) -> None:
        """Give each record its action or its fault, as far as the one that halts the run."""
        if self.halted_at:
            return
        firsts, repeats = self._split(records)
        is_alone = len(records) == 1
        if (repeats and self._run.options.last_wins) or (firsts and not self._publish_together(firsts, is_alone)):
            self.publish(records[: len(records) // 2])
            self.publish(records[len(records) // 2 :])
            return
        for record in repeats:
            earlier = self._seen.accepted[record.problem.slug]
            if earlier.content == content_of(record.problem):
                record.action = "noop"
            else:
                cause = f"{self._run.corpus.where(earlier.line, earlier.source)} has the same slug and other content."
                record.fault = "repeated_slug", f"{cause} Make the slugs differ, or use --on-repeat last."

    def _split(self, records: Sequence[Record]) -> tuple[dict[str, Record], list[Record]]:
        firsts: dict[str, Record] = {}
        repeats, taken = [], () if self._run.options.last_wins else self._seen.accepted
        for record in records:
            slug = record.problem.slug
            if slug in taken or firsts.setdefault(slug, record) is not record:
                repeats.append(record)
        return firsts, repeats

    def _publish_together(self, records: dict[str, Record], is_alone: bool) -> bool:
        """False if the group must be halved, which a record that is alone never is."""
        run, first = self._run, next(iter(records.values()))
        package = run.template.package([each.result for each in records.values() if each.result])
        session, replace_checker = run.destination.problems, run.options.replace_checker
        if package.errors or (comparison := Comparison(session, package, replace_checker)).errors:
            if is_alone:
                first.reject_for(package.errors or comparison.errors)
            return is_alone
        if comparison.refusal():
            if is_alone:
                self._reject_conflict(first, comparison)
            return is_alone
        if not is_alone and _depends_on_order(comparison):
            return False
        if overwriting := [records[step.problem.slug] for step in comparison.steps if self._overwrites(step)]:
            if not self._may_revise and not is_alone:
                return False
            self.overwriting = self.overwriting or min(overwriting, key=lambda record: record.place.records)
            if self.halted_at:
                return True
        self._accept(records, comparison)
        return True

    def _accept(self, records: dict[str, Record], comparison: Comparison) -> None:
        run = self._run
        if run.effect:
            run.effect.observe(comparison, records)
        self.tally.warnings += run.diffs.add(comparison) if run.diffs else comparison.warnings
        self.tally.add(comparison)
        if self._operation:
            publish(comparison, self._operation)
        for step in comparison.steps:
            record = records[step.problem.slug]
            record.action, place = step.decision.action, record.place
            created = record.action == "create" or self._created(step)
            self._seen.add(step.problem.slug, Seen(place.line, content_of(record.problem), created, place.source))

    def _reject_conflict(self, record: Record, comparison: Comparison) -> None:
        (step,) = comparison.steps
        record.reject_as_conflict(step.decision if step.decision.action == "conflict" else comparison.campaign_decision)
        if self._run.diffs and record.text is not None:
            self._run.diffs.add_conflict(step.entry())

    def _created(self, step: Step) -> bool:
        earlier = self._seen.accepted.get(step.problem.slug)
        return earlier is not None and earlier.created

    def _overwrites(self, step: Step) -> bool:
        return step.decision.action == "revise" and not self._created(step)


def _depends_on_order(comparison: Comparison) -> bool:
    """Whether one Problem pins what another authors, or replaces a checker that the others may have."""
    package = comparison.package
    own = {each.id: each for problem in package.problems for each in problem.mechanisms}
    if not own:
        return False
    pins = [each.pins for each in package.problems] + [each.pins for each in own.values()]
    return any(each.after in own for each in comparison.checker_changes) or any(pin.id in own for pin in chain(*pins))
