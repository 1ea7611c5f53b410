"""The plan: what a package would publish, whatever the state of any store."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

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


def plan_pieces(
    campaign: PlannedCampaign | None, problems: Iterable[bytes], mechanisms: Iterable[Mechanism]
) -> Iterator[bytes]:
    """The plan's canonical JSON, put together from its Problems' without encoding them again."""
    listed: dict[str, dict[str, Any]] = {f"{kind}s": {} for kind in ID_PREFIXES}
    for mechanism in mechanisms:
        listed[f"{mechanism.kind}s"][mechanism.document.address] = mechanism.plan
    yield b'{"campaign":' + canonical_json(campaign) + b',"problems":['
    for number, problem in enumerate(problems):
        if number:
            yield b","
        yield problem
    yield b"]," + canonical_json(listed)[1:]
