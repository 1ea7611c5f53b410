"""Register Skills, protocols, Contracts and Implementations."""

from collections.abc import Iterable, Sequence

from ...cas.large_objects import Opener
from ...cas.operations import Operation
from ...cas.refs import Swap
from ..checkers.records import register_checkers
from ..decide.checker_plan import authored_stages, changed_choices
from ..model.records import MechanismState
from ..package.mechanism import Mechanism
from ..state.session import Session


def register_mechanisms(session: Session, operation: Operation, new: Sequence[Mechanism], opener: Opener) -> None:
    if new:
        session.store.objects.put((blob for each in new for blob in each.blobs), opener, public=True)
        session.tables.mechanisms.swap(operation, [Swap(each.id, None, _state(each, operation.user)) for each in new])
        register_checkers(session, operation, new)


def choose_implementations(session: Session, operation: Operation, owner: str, mechanisms: Iterable[Mechanism]) -> None:
    """Make the Implementations among `mechanisms` the owner's. Only for Contracts that no Problem has yet."""
    choices = changed_choices(session, owner, authored_stages(mechanisms))
    session.tables.implementations.swap(operation, list(choices.values()))


def _state(mechanism: Mechanism, user: str) -> MechanismState:
    return MechanismState(
        kind=mechanism.kind,
        content_hash=mechanism.document.address,
        title=mechanism.title,
        source=mechanism.source,
        size_bytes=mechanism.size,
        created_by=user,
        files={name: blob.address for name, blob in mechanism.files.items()},
        uses=mechanism.uses,
    )
