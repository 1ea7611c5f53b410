"""Decide and publish one batch, with the result that its records would have had one at a time, in file order.

Records that are sound together are published together. Any other group is halved, down to the single record that is
at fault. So no rule of the review is repeated here, and where a batch begins or ends changes nothing.
"""

from collections.abc import Sequence
from itertools import chain

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.step import Step
from ..package.compile import Package
from ..publish.publication import publish
from ..state.session import Session
from .records import Record
from .seen import Seen, SeenSlugs, content_of
from .template import CampaignTemplate


class BatchPublisher:
    def __init__(
        self,
        session: Session,
        template: CampaignTemplate,
        seen: SeenSlugs,
        operation: Operation | None,
        *,
        last_wins: bool,
        may_revise: bool,
    ) -> None:
        """With no `operation`, the records are decided and not published."""
        self._session, self._template, self._seen, self._operation = session, template, seen, operation
        self._last_wins, self._may_revise = last_wins, may_revise
        self.possible_duplicates = 0
        # The first record that revises a Problem which this ingest did not create.
        self.overwriting: Record | None = None

    @property
    def halted_at(self) -> Record | None:
        return None if self._may_revise else self.overwriting

    def settle(self, records: Sequence[Record]) -> None:
        """Give each record its action or its fault, as far as the one that halts the run."""
        if self.halted_at:
            return
        firsts, repeats = self._split(records)
        if (repeats and self._last_wins) or (firsts and not self._settle_together(firsts, len(records) == 1)):
            self.settle(records[: len(records) // 2])
            self.settle(records[len(records) // 2 :])
            return
        for record in repeats:
            earlier = self._seen.by_slug[record.problem.slug]
            if earlier.content == content_of(record.problem):
                record.action = "noop"
            else:
                cure = "Make the slugs differ, or use --on-repeat last."
                record.fault = "repeated_slug", f"Line {earlier.line:,} has the same slug and other content. {cure}"

    def _split(self, records: Sequence[Record]) -> tuple[dict[str, Record], list[Record]]:
        firsts: dict[str, Record] = {}
        repeats, taken = [], () if self._last_wins else self._seen.by_slug
        for record in records:
            slug = record.problem.slug
            if slug in taken or firsts.setdefault(slug, record) is not record:
                repeats.append(record)
        return firsts, repeats

    def _settle_together(self, records: dict[str, Record], is_alone: bool) -> bool:
        """False if the group must be halved. A record that is alone is always settled."""
        package = self._template.package([each.outcome for each in records.values() if each.outcome])
        first = next(iter(records.values()))
        if package.errors or (comparison := Comparison(self._session, package)).errors:
            if is_alone:
                first.reject_for(package.errors or comparison.errors)
            return is_alone
        if comparison.refusal():
            if is_alone:
                _reject_conflict(first, comparison.steps[0])
            return is_alone
        if not is_alone and _depends_on_order(package):
            return False
        if overwriting := [records[step.problem.slug] for step in comparison.steps if self._overwrites(step)]:
            if not self._may_revise and not is_alone:
                return False
            self.overwriting = self.overwriting or min(overwriting, key=lambda record: record.place.line)
            if self.halted_at:
                return True
        if self._operation:
            publish(comparison, self._operation)
        self.possible_duplicates += len(comparison.warnings)
        for step in comparison.steps:
            record = records[step.problem.slug]
            record.action = step.decision.action
            created = record.action == "create" or self._created(step)
            self._seen.add(step.problem.slug, Seen(record.place.line, content_of(record.problem), created))
        return True

    def _created(self, step: Step) -> bool:
        earlier = self._seen.by_slug.get(step.problem.slug)
        return earlier is not None and earlier.created

    def _overwrites(self, step: Step) -> bool:
        return step.decision.action == "revise" and not self._created(step)


def _reject_conflict(record: Record, step: Step) -> None:
    reason, resolution = step.decision.reason or "", step.decision.resolution
    if "sealed" in reason:
        record.text = None  # It may hold what some other Campaign seals.
    # A resolution may name the slug.
    cure = f" {resolution}" if resolution and (record.text is not None or step.problem.slug not in resolution) else ""
    record.action, record.fault = "conflict", ("conflict", f"{reason}.{cure}")


def _depends_on_order(package: Package) -> bool:
    """Whether one Problem pins what another authors, or two give one stage different Implementations."""
    own = {each.id: each for problem in package.problems for each in problem.mechanisms}
    if not own:
        return False
    stages = [(each.uses[0], each.title) for each in own.values() if each.kind == "verifier_implementation"]
    pins = [each.pins for each in package.problems] + [each.pins for each in own.values()]
    return len(set(stages)) < len(stages) or any(pin.id in own for pin in chain(*pins))
