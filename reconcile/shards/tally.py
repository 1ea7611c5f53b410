"""Add the shards' results up to one report."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..checkers.conformance import FixtureResult, ImageState
from ..decide.decision import Action, count_actions
from ..model.findings import Finding, counted
from ..package.compile import Package
from ..package.unused_files import UNUSED_FILE
from ..publish.receipt import DraftReport, PublishedCampaign, PublishedProblem, Receipt, ShardResult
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
        result = replace(earlier, status="skipped", attempts=0, counts=_counts(confirmation.problems))
        return self._add(result, published_at, confirmation)

    def stopped_by(self, error: TfpCasError) -> TfpCasError:
        done, message = len(self._shards), error.message
        if self._planned > 1:
            message = f"In shard {done + 1} of {self._planned}: {message}"
        if done:
            message += f" The store keeps the {counted(done, 'earlier shard')}, and the same command resumes."
        return TfpCasError(error.code, message, **error.details, **self._progress(), shards=self._shards)

    def report(self) -> DraftReport:
        package, deliveries = self._package, self._deliveries

        return DraftReport(
            campaign_id=self._campaign.campaign_id if self._campaign else None,
            campaign=self._campaign,
            problems=self._problems,
            counts=_counts(self._problems),
            skill_version_ids=package.mechanism_ids("skill"),
            review_protocol_ids=package.mechanism_ids("review_protocol"),
            verifier_contract_ids=package.mechanism_ids("verifier_contract"),
            verifier_implementation_ids=package.mechanism_ids("verifier_implementation"),
            warnings=[warning for each in deliveries for warning in each.receipt.warnings],
            notes=with_store_notes(package, [note for each in deliveries for note in each.receipt.notes]),
            plan_hash=package.plan_hash,
            published_at=self._published_at,
            problems_total=len(self._problems),
            shards=self._shards,
            conformance=without_repeats(each.conformance for each in deliveries),
            images=without_repeats(each.images for each in deliveries),
            **self._progress(),  # type: ignore[arg-type]
        )

    def _add(self, result: ShardResult, published_at: str, outcome: Receipt | Confirmation) -> ShardResult:
        # One shard creates or updates the Campaign, and the others reuse it.
        if self._campaign is None or self._campaign.action == "reuse":
            self._campaign = outcome.campaign
        self._problems += outcome.problems
        self._published_at = max(self._published_at, published_at)
        self._shards.append(result)
        return result

    def _progress(self) -> dict[str, int]:
        statuses = Counter(shard.status for shard in self._shards)
        return {
            "planned_shards": self._planned,
            "published_shards": statuses["published"],
            "skipped_shards": statuses["skipped"],
        }


def with_store_notes(package: Package, from_shards: list[Finding]) -> list[Finding]:
    """The whole package's notes, then the kinds that only a store can make. A shard repeats or misjudges the rest."""
    known = {note.code for note in package.notes} | {UNUSED_FILE}
    return package.notes + [note for note in from_shards if note.code not in known]


def without_repeats(of_each_shard: Iterable[list[T]]) -> list[T]:
    """Every shard carries the root's files, and so says the same of them."""
    return list({msgspec.json.encode(record): record for records in of_each_shard for record in records}.values())


def _counts(problems: list[PublishedProblem]) -> dict[Action, int]:
    return count_actions(problem.action for problem in problems)
