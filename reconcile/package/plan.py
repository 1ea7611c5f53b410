"""The plan: what a package would publish, whatever the state of any store."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct

from ...cas.blob import PREFIX
from ..model.canonical import canonical_json
from ..model.task import Benchmark, Sealing, Structure
from .compiled import CompiledProblem
from .mechanism import ID_PREFIXES, Mechanism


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


_decode = msgspec.json.Decoder(PlannedProblem).decode


class Plan(Struct):
    """Each mechanism is listed once, by its content hash."""

    campaign: PlannedCampaign | None
    problems: Sequence[PlannedProblem]
    review_protocols: dict[str, dict[str, Any]]
    skills: dict[str, dict[str, Any]]
    verifier_contracts: dict[str, dict[str, Any]]
    verifier_implementations: dict[str, dict[str, Any]]


class PlannedProblems(Sequence[PlannedProblem]):
    """The Problems of a plan, each decoded when it is used."""

    def __init__(self, problems: Sequence[CompiledProblem]) -> None:
        self._problems = problems

    def __len__(self) -> int:
        return len(self._problems)

    def __getitem__(self, index: Any) -> Any:
        found = self._problems[index]
        return [_decode(each.plan) for each in found] if isinstance(index, slice) else _decode(found.plan)


def plan_without_problems(campaign: PlannedCampaign | None, mechanisms: Iterable[Mechanism]) -> Plan:
    return msgspec.json.decode(_before_problems(campaign) + _after_problems(mechanisms), type=Plan)


class PlanDigest:
    """Hashes a plan's canonical JSON, given its Problems in order. Their entries are not encoded again."""

    def __init__(self, campaign: PlannedCampaign | None) -> None:
        self._digest, self._separator = sha256(_before_problems(campaign)), b""

    def add(self, entries: bytes) -> None:
        """Takes one Problem's entry, or those of several with commas between them."""
        self._digest.update(self._separator + entries)
        self._separator = b","

    def finish(self, mechanisms: Iterable[Mechanism]) -> str:
        self._digest.update(_after_problems(mechanisms))
        return PREFIX + self._digest.hexdigest()


def _before_problems(campaign: PlannedCampaign | None) -> bytes:
    return b'{"campaign":' + canonical_json(campaign) + b',"problems":['


def _after_problems(mechanisms: Iterable[Mechanism]) -> bytes:
    listed: dict[str, dict[str, Any]] = {f"{kind}s": {} for kind in ID_PREFIXES}
    for mechanism in mechanisms:
        listed[f"{mechanism.kind}s"][mechanism.document.address] = mechanism.plan
    return b"]," + canonical_json(listed)[1:]
