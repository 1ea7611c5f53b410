"""Add the shards' results up to one report."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..checkers.conformance import FixtureResult, ImageState
from ..decide.decision import count_actions
from ..decide.duplicates import POSSIBLE_DUPLICATE, duplicate_warnings
from ..decide.reconciliation import PlanWarning
from ..model.findings import Finding, counted
from ..package.compile import Package
from ..package.unused_files import UNUSED_FILE
from ..publish.receipt import (
    DraftReport,
    PublishedCampaign,
    PublishedProblem,
    Receipt,
    ShardResult,
    draft_report,
    receipt_of,
    shard_counts,
)
from .approval import Approval
from .checkpoints import Confirmation

T = TypeVar("T")


class Delivery(Struct):
    """A shard that was published. The last three fields are a server's."""

    receipt: Receipt
    attempts: int = 1
    upload_id: str | None = None
    conformance: list[FixtureResult] = []
    images: list[ImageState] = []


class Tally:
    def __init__(self, package: Package, planned: int) -> None:
        self._package, self._planned = package, planned
        self._shards: list[ShardResult] = []
        self._campaign: PublishedCampaign | None = None
        self._problems: list[PublishedProblem] = []
        self._deliveries: list[Delivery] = []
        self._published_at = ""

    def add_published(self, shard_id: str, delivery: Delivery) -> ShardResult:
        self._deliveries.append(delivery)
        receipt = delivery.receipt
        size, attempts, upload_id = len(receipt.problems), delivery.attempts, delivery.upload_id
        result = ShardResult(shard_id, "published", size, attempts, upload_id, receipt.plan_hash, receipt.counts)
        return self._add(result, receipt.published_at, receipt)

    def add_skipped(self, earlier: ShardResult, published_at: str, confirmation: Confirmation) -> ShardResult:
        counts = count_actions(problem.action for problem in confirmation.problems)
        result = replace(earlier, status="skipped", attempts=0, counts=counts)
        return self._add(result, published_at, confirmation)

    def stopped_by(self, error: TfpCasError) -> TfpCasError:
        done, message = len(self._shards), error.message
        if self._planned > 1:
            message = f"In shard {done + 1} of {self._planned}: {message}"
        if done:
            message += f" The store keeps the {counted(done, 'earlier shard')}, and the same command resumes."
        return TfpCasError(
            error.code, message, **error.details, **shard_counts(self._shards, self._planned), shards=self._shards
        )

    def report(self, approval: Approval | None) -> DraftReport:
        package, receipts = self._package, [each.receipt for each in self._deliveries]
        decided: Sequence[Approval | Receipt] = [approval] if approval else receipts
        warnings = [warning for each in decided for warning in each.warnings]
        receipt = receipt_of(
            package,
            self._campaign,
            self._problems,
            self._published_at,
            notes=with_store_notes(package, [note for each in receipts for note in each.notes]),
            warnings=self._warnings_across_shards(warnings) if decided[1:] else warnings,
            checker_changes=[change for each in decided for change in each.checker_changes],
            new_evaluations=[evaluation for each in decided for evaluation in each.new_evaluations],
        )
        report = draft_report(receipt, self._shards)
        report.conformance = without_repeats(each.conformance for each in self._deliveries)
        report.images = without_repeats(each.images for each in self._deliveries)
        return report

    def _warnings_across_shards(self, of_shards: list[PlanWarning]) -> list[PlanWarning]:
        """For a server that saw one shard at a time, and so compared new tasks with some that later shards revised."""
        actions = {each.slug: each.action for each in self._problems}
        problems = self._package.problems
        told = [each for each in of_shards if each.code == POSSIBLE_DUPLICATE]
        holders = {
            problems[bisect_left(problems.slugs, each.slug)].fingerprint: each.of
            for each in reversed(told)
            if each.slug in actions and actions.get(each.of) not in ("create", "revise")
        }
        for problem in reversed(problems):
            if actions[problem.slug] in ("revise", "update"):
                holders[problem.fingerprint] = problem.slug
        created = (problem for problem in problems if actions[problem.slug] == "create")
        return duplicate_warnings(created, holders) + [each for each in of_shards if each.code != POSSIBLE_DUPLICATE]

    def _add(self, result: ShardResult, published_at: str, outcome: Receipt | Confirmation) -> ShardResult:
        # One shard creates or updates the Campaign, and the others reuse it.
        if self._campaign is None or self._campaign.action == "reuse":
            self._campaign = outcome.campaign
        self._problems += outcome.problems
        self._published_at = max(self._published_at, published_at)
        self._shards.append(result)
        return result


def with_store_notes(package: Package, from_shards: list[Finding]) -> list[Finding]:
    """The whole package's notes, then the kinds that only a store can make. A shard repeats or misjudges the rest."""
    known = {note.code for note in package.notes} | {UNUSED_FILE}
    return package.notes + [note for note in from_shards if note.code not in known]


def without_repeats(of_each_shard: Iterable[list[T]]) -> list[T]:
    """Every shard carries the root's files, and so says the same of them."""
    return list({msgspec.json.encode(record): record for records in of_each_shard for record in records}.values())
