"""Queue the scripts and images that are published or uploaded, and keep out those whose fixtures have failed."""

from collections.abc import Iterable

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Swap
from ..model.checker_records import ConformanceRecord, ImageRecord, State
from ..package.mechanism import Mechanism
from ..state.session import Session
from .fixture_runs import runs_that_count


def state_on_registering(known: ImageRecord | None, custom: bool) -> State:
    """Naming an image again asks for another try at one that could not be fetched."""
    if known and known.state != "provisioning_failed":
        return known.state
    return "registered" if custom else "unbound"


def require_none_failed(session: Session, mechanisms: Iterable[Mechanism]) -> None:
    """Refuse to publish a checker whose fixtures have failed since the package was checked. Call it under the lock."""
    checkers = _sandboxed(mechanisms)
    for name, run in runs_that_count(session, dict.fromkeys(checkers, (session.user,))).items():
        if not run.passed:
            checker = f"the checker of stage {checkers[name].title!r} in {checkers[name].source}"
            message = f"Since this package was checked, {checker} failed a fixture. `tfp-cas test` shows why."
            raise TfpCasError("stale_server_state", message)


def register_checkers(
    session: Session, operation: Operation, mechanisms: Iterable[Mechanism], upload_id: str | None = None
) -> None:
    """Queue the scripts and images among `mechanisms`, which are being published or else saved as an upload."""
    authored = _sandboxed(mechanisms)
    if not authored:
        return
    if "custom_verifier" not in session.caller().abilities:
        authored = {name: each for name, each in authored.items() if not each.plan["custom"]}
    images, conformance = session.tables.images, session.tables.conformance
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
            record = replace(earlier.value, upload_id=upload_id)
        swaps.append(Swap(name, earlier, record, scope=record.image_digest))
    conformance.swap(operation, swaps)


def _sandboxed(mechanisms: Iterable[Mechanism]) -> dict[str, Mechanism]:
    """The Implementations that are scripts or images, and not builtins, by id."""
    return {each.id: each for each in mechanisms if "program" in each.plan or each.plan.get("custom")}
