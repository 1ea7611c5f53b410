"""The plan: what a package would publish, whatever the state of any store."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from ..model.canonical import canonical_json
from ..model.task import Benchmark, Sealing, Structure
from .mechanism import ID_PREFIXES, Mechanism

_JOINED_AT_ONCE = 32


class PlannedCampaign(Struct):
    """Only its `explicit_fields` are compared with a Campaign that exists."""

    slug: str
    title: str
    summary: str
    description_md: str
    status: str
    explicit_fields: list[str]


# These two are encoded by msgspec, so their fields stand in canonical order.
class PlannedBinding(Struct, gc=False):
    content_hash: str
    file: str
    filename: str | None
    key: str
    media_type: str
    size_bytes: int
    url: str | None


class PlannedProblem(Struct, gc=False):
    benchmark: Benchmark | None
    campaign_slug: str | None
    dir: str
    priority_weight: float
    published_skills: list[str]
    published_verifier_contract: str | None
    reference_inputs: list[PlannedBinding]
    review_protocol: str | None
    revision_note: str | None
    sealing: Sealing | None
    skills: list[str]
    slug: str
    statement_md: str
    structure: Structure
    summary: str
    title: str
    verifier_contract: str | None
    verifier_implementations: list[str]


class Plan(Struct):
    """Each mechanism is listed once, by its content hash."""

    campaign: PlannedCampaign | None
    problems: list[PlannedProblem]
    review_protocols: dict[str, dict[str, Any]]
    skills: dict[str, dict[str, Any]]
    verifier_contracts: dict[str, dict[str, Any]]
    verifier_implementations: dict[str, dict[str, Any]]


def plan_pieces(
    campaign: PlannedCampaign | None, problems: Sequence[bytes], mechanisms: Iterable[Mechanism]
) -> Iterator[bytes]:
    """The plan's canonical JSON, put together from its Problems' without encoding them again."""
    listed: dict[str, dict[str, Any]] = {f"{kind}s": {} for kind in ID_PREFIXES}
    for mechanism in mechanisms:
        listed[f"{mechanism.kind}s"][mechanism.document.address] = mechanism.plan
    yield b'{"campaign":' + canonical_json(campaign) + b',"problems":['
    for start in range(0, len(problems), _JOINED_AT_ONCE):
        if start:
            yield b","
        yield b",".join(problems[start : start + _JOINED_AT_ONCE])
    yield b"]," + canonical_json(listed)[1:]
