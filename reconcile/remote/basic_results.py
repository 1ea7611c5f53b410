"""Read the results of the specification's upload tools into our own reports, which have more fields."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from ...cas.errors import TfpCasError
from ..checkers.conformance import FixtureResult, ImageState
from ..decide.decision import count_actions
from ..decide.reconciliation import CampaignEntry, PlanWarning, ProblemEntry, Reconciliation
from ..model.clock import format_time
from ..model.findings import Finding
from ..package.file_tree import refusal
from ..publish.receipt import PublishedCampaign, PublishedProblem, Receipt
from ..publish.uploads import ValidationReport
from .retrying import Transient


class _Finding(Struct):
    message: str
    file: str | None = None
    path: str | None = None
    code: str | None = None

    def ours(self) -> Finding:
        return Finding(self.file or ".", self.path or "", self.code or "", self.message)


class _Warning(Struct):
    code: Any
    slug: str
    of: str = ""


class _Reconciliation(Struct):
    problems: list[ProblemEntry]
    campaign: CampaignEntry | None = None
    warnings: list[_Warning] = []

    def ours(self) -> Reconciliation:
        warnings = [
            PlanWarning(each.code, each.slug, each.of, f"{each.slug} may be a duplicate of {each.of}.")
            for each in self.warnings
            if each.code == "possible_duplicate"
        ]
        return Reconciliation(
            self.campaign, self.problems, count_actions(each.action for each in self.problems), warnings, []
        )


class BasicValidation(Struct):
    valid: bool
    errors: list[_Finding] = []
    notes: list[_Finding] = []
    plan_hash: str | None = None
    reconciliation: _Reconciliation | None = None
    conformance: list[FixtureResult] = []
    images: list[ImageState] = []

    def ours(self, upload_id: str) -> ValidationReport:
        errors = [each.ours() for each in self.errors]
        reconciliation = self.reconciliation.ours() if self.reconciliation else None
        report = ValidationReport(
            upload_id=upload_id,
            valid=self.valid,
            errors=errors,
            notes=[each.ours() for each in self.notes],
            plan_hash=self.plan_hash,
            reconciliation=reconciliation,
            conformance=self.conformance,
            images=self.images,
        )
        # A server may list each conflict among its errors too.
        report.fail((reconciliation and reconciliation.refusal()) or (refusal(errors) if errors else None))
        if report.ok and not (self.valid and self.plan_hash and reconciliation):
            message = "The server did not give this upload a valid plan and reconciliation, and named no error."
            report.fail(TfpCasError("invalid_package", message))
        return report


class _Problem(Struct):
    slug: str
    problem_id: str
    problem_revision_id: str
    revision_number: int
    visibility: Any
    listed_in_explore: bool


class _Campaign(Struct):
    visibility: Any
    listed_in_explore: bool


class BasicReceipt(Struct):
    problems: list[_Problem]
    campaign_id: str | None = None
    campaign: _Campaign | str | None = None
    skill_version_ids: list[str] = []
    review_protocol_ids: list[str] = []
    verifier_contract_ids: list[str] = []
    verifier_implementation_ids: list[str] = []

    def ours(self, valid: ValidationReport) -> Receipt:
        """It names no action. A server carries out the reconciliation that it validated, so those are taken from it."""
        planned = valid.reconciliation
        assert planned is not None and valid.plan_hash is not None
        actions = {entry.slug: entry.action for entry in planned.problems}
        if sorted(each.slug for each in self.problems) != sorted(actions):
            raise Transient("The server's receipt lists other Problems than it validated.")
        campaign = None
        if planned.campaign and isinstance(self.campaign, _Campaign):
            campaign = PublishedCampaign(
                planned.campaign.slug,
                planned.campaign.action,
                self.campaign_id or planned.campaign.campaign_id or "",
                **asdict(self.campaign),
            )
        return Receipt(
            campaign_id=self.campaign_id,
            campaign=campaign,
            problems=[
                PublishedProblem(action=actions[each.slug], **asdict(each))
                for each in sorted(self.problems, key=lambda each: each.slug)
            ],
            counts=planned.counts,
            skill_version_ids=self.skill_version_ids,
            review_protocol_ids=self.review_protocol_ids,
            verifier_contract_ids=self.verifier_contract_ids,
            verifier_implementation_ids=self.verifier_implementation_ids,
            warnings=planned.warnings,
            notes=valid.notes,
            plan_hash=valid.plan_hash,
            published_at=format_time(datetime.now(UTC)),
        )
