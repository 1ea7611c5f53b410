"""What a store knows of authors' own checkers: each image's state, and each Implementation's conformance."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Refs, Swap
from ..package.mechanism import Mechanism
from ..state.session import Session
from .run_result import RunResult

State = Literal["registered", "provisioning", "available", "provisioning_failed", "unbound"]
Standing = Literal["pending", "passed", "failed"]


class ImageRecord(Struct, omit_defaults=True):
    image_ref: str
    state: State
    registered_by: str
    registered_at: str
    runtime_digest: str | None = None
    state_reason: str | None = None


class ConformanceRecord(Struct, omit_defaults=True):
    contract_id: str
    stage_key: str
    image_digest: str
    # The saved upload that holds its files, until it is published.
    upload_id: str | None = None
    conformance: Standing = "pending"
    # By fixture, and with nothing that the checker wrote but its result and score.
    outcomes: dict[str, RunResult] = {}
    # The operation in which a server last ran the fixtures.
    settled_in: int = 0


class FixtureRun(Struct):
    """What one run of all of a checker's fixtures showed."""

    passed: bool
    # By fixture, and with nothing that the checker wrote but its result and score.
    outcomes: dict[str, RunResult]


def image_records(session: Session) -> Refs[ImageRecord]:
    """By digest."""
    return session.store.refs("image", ImageRecord)


def conformance_records(session: Session) -> Refs[ConformanceRecord]:
    """By Implementation id, each in the scope of its image's digest."""
    return session.store.refs("conformance", ConformanceRecord)


def state_on_registering(known: ImageRecord | None, custom: bool) -> State:
    """Naming an image again asks for another try at one that could not be fetched."""
    if known and known.state != "provisioning_failed":
        return known.state
    return "registered" if custom else "unbound"


def require_none_failed(session: Session, mechanisms: Iterable[Mechanism]) -> None:
    """For a validated upload, whose fixtures may have been pending then."""
    authored = _authored(mechanisms)
    for name, ref in conformance_records(session).get_many(authored).items() if authored else ():
        if ref.value.conformance == "failed":
            checker = f"stage {ref.value.stage_key!r} in {authored[name].source}"
            message = f"Since this upload was validated, the checker of {checker} failed a fixture. Validate it again."
            raise TfpCasError("stale_server_state", message)


def register_checkers(
    session: Session, operation: Operation, mechanisms: Iterable[Mechanism], upload_id: str | None = None
) -> None:
    """Queue the scripts and images among `mechanisms`, which are being published or else saved as an upload."""
    authored = _authored(mechanisms)
    if not authored:
        return
    if "custom_verifier" not in session.caller().abilities:
        authored = {name: each for name, each in authored.items() if not each.plan["custom"]}
    images, conformance = image_records(session), conformance_records(session)
    for digest, plan in {each.plan["image_digest"]: each.plan for each in authored.values()}.items():
        ref = images.get(digest)
        state = state_on_registering(ref.value if ref else None, plan["custom"])
        if ref is None or ref.value.state != state:
            images.set(operation, digest, ref, ImageRecord(plan["image_ref"], state, operation.user, operation.at))
    known, swaps = conformance.get_many(authored), []
    for name, each in authored.items():
        record = ConformanceRecord(each.uses[0], each.plan["stage_key"], each.plan["image_digest"], upload_id)
        if (earlier := known.get(name)) is not None:
            if earlier.value.upload_id in (None, upload_id):
                continue
            record.conformance, record.outcomes = earlier.value.conformance, earlier.value.outcomes
        swaps.append(Swap(name, earlier, record, scope=record.image_digest))
    conformance.swap(operation, swaps)


def _authored(mechanisms: Iterable[Mechanism]) -> dict[str, Mechanism]:
    return {each.id: each for each in mechanisms if "program" in each.plan or each.plan.get("custom")}
