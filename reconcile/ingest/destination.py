"""Where batches go: the store itself, or for a dry run a temporary one."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from ..state.session import Session
from ..upkeep.forking import fork


class Destination(Struct):
    # Records are compared with this one's Problems.
    problems: Session
    # This one takes the cursor, the slugs seen and the rejects. Problems are published only if it is the same.
    ledger: Session


def readable(session: Session) -> AbstractContextManager[Session]:
    """Itself, or in place of a store that is yet to be made, an empty one."""
    return nullcontext(session) if session.has_store else closing(Session(None, session.user, session.now))


@contextmanager
def rehearsal(session: Session, *, may_seal: bool) -> Iterator[Destination]:
    with TemporaryDirectory(prefix="tfp-cas-") as folder:
        scratch = Session(Path(folder, "store"), session.user, session.now, session.token_abilities)
        # Sealing is the one way in which a record's fate depends on what other slugs have published.
        if may_seal and session.has_store:
            fork(session, Path(folder, "store"))
        with closing(scratch):
            yield Destination(scratch if may_seal else session, scratch)
