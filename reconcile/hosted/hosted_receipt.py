"""Read what `tfp draft --json` printed. Fields that adoption has no use for are ignored."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from ...cas.errors import TfpCasError
from ..model.findings import Finding, counted
from ..package.documents import ID_TAIL, Slug
from ..package.limits import mebibytes
from ..package.strict_json import BadJson, parse_json

RECEIPT_MAX_BYTES = 256 << 20

ReceiptSource = str | os.PathLike[str] | Mapping[str, Any]


def _id_shape(prefix: str) -> Meta:
    return Meta(pattern=f"^{prefix}{ID_TAIL}", description=f"Use {prefix}_ and 10 to 32 of a-z and digits.")


CampaignId = Annotated[str, _id_shape("cmp")]


class ReceiptProblem(Struct, gc=False):
    slug: Slug
    problem_id: Annotated[str, _id_shape("prb")]
    problem_revision_id: Annotated[str, _id_shape("prv")]
    revision_number: Annotated[int, Meta(ge=1, le=10**9)]
    action: Literal["create", "revise", "update", "noop"] | None = None


class ReceiptCampaign(Struct):
    slug: Slug | None = None
    campaign_id: CampaignId | None = None


class HostedReceipt(Struct):
    problems: list[ReceiptProblem]
    campaign: ReceiptCampaign | UnsetType | None = UNSET
    campaign_id: CampaignId | None = None
    problems_total: int | None = None
    skipped_shards: int = 0
    counts: dict[str, int] = {}
    skill_version_ids: list[Annotated[str, _id_shape("skv")]] | None = None
    review_protocol_ids: list[Annotated[str, _id_shape("rpt")]] | None = None
    verifier_contract_ids: list[Annotated[str, _id_shape("vct")]] | None = None
    verifier_implementation_ids: list[Annotated[str, _id_shape("vim")]] | None = None
    plan_hash: str | None = None
    # Only tfp-cas writes this, and only its plan hashes are known to compare with ours.
    store: str | UnsetType | None = UNSET

    @property
    def hosted_campaign_id(self) -> str | None:
        return (self.campaign.campaign_id if isinstance(self.campaign, ReceiptCampaign) else None) or self.campaign_id


def read_receipt(source: ReceiptSource) -> HostedReceipt:
    document = dict(source) if isinstance(source, Mapping) else _read_json(source)
    if not isinstance(document, dict) or document.get("ok", True) is not True:
        message = "This is not the receipt of a draft that succeeded. Save the --json output of one that did."
        raise unfit_receipt(source, "schema_violation", [("/ok", message)])
    # The spec does not say whether `campaign` is a slug or an object.
    if isinstance(document.get("campaign"), str):
        document["campaign"] = {"slug": document["campaign"]}
    try:
        return msgspec.convert(document, HostedReceipt)
    except msgspec.ValidationError as first:
        from ..package.violations import violations

        faults = violations(document, HostedReceipt) or [("", str(first))]
        raise unfit_receipt(source, "schema_violation", faults) from None


def receipt_name(source: ReceiptSource) -> str:
    return "receipt" if isinstance(source, Mapping) else os.fspath(source).encode(errors="backslashreplace").decode()


def unfit_receipt(source: ReceiptSource, code: str, faults: Iterable[tuple[str, str]]) -> TfpCasError:
    """Each fault is a JSON pointer and a message."""
    errors = [Finding(receipt_name(source), path, code, message) for path, message in faults]
    summary = f"{errors[0].file} has {counted(len(errors), 'error')}, so nothing is adopted. {errors[0].message}"
    return TfpCasError("invalid_package", summary, errors=errors)


def _read_json(path: str | os.PathLike[str]) -> Any:
    try:
        with open(path, "rb") as stream:
            data = stream.read(RECEIPT_MAX_BYTES + 1)
    except (FileNotFoundError, IsADirectoryError):
        cure = "Name the file that holds the output of `tfp draft --json`."
        raise TfpCasError("not_found", f"There is no file {path}. {cure}") from None
    if len(data) > RECEIPT_MAX_BYTES:
        message = f"The receipt is past the limit of {mebibytes(RECEIPT_MAX_BYTES)}. Adopt the Campaign in batches."
        raise unfit_receipt(path, "rule_violation", [("", message)])
    try:
        return parse_json(data)
    except BadJson as error:
        message = f"{error.message} A receipt is all that `tfp draft --json` writes to stdout, and none of its stderr."
        raise unfit_receipt(path, error.code, [(error.path, message)]) from None
