"""Where batches go: the store itself, or for a dry run a temporary one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import BoundedSemaphore, Lock

from msgspec import Struct

from ...cas.fork import borrow_large_objects, fork
from ...cas.store import Store
from ..state.kinds import KINDS
from ..state.session import Session

# A copy is as large as the store's database, so a server makes one at a time for each user, and only a few in all.
_COPY_OF_USER, _COPIES = defaultdict[str, Lock](Lock), BoundedSemaphore(4)


class Destination(Struct):
    # Records are compared with this one's Problems.
    problems: Session
    # This one takes the cursor, the slugs seen and the rejects. Problems are published only if it is the same.
    ledger: Session
    # The real store, or an empty one in its place. It has what earlier runs left.
    original: Session

    @property
    def publishes(self) -> bool:
        return self.problems is self.ledger

    def stores_with_slugs(self, *, resuming: bool) -> list[Store]:
        """Where the slugs seen so far are. A dry run that resumes knows those that the real runs have seen."""
        is_apart = resuming and not self.publishes
        return [self.original.store, self.ledger.store] if is_apart else [self.ledger.store]


def readable(session: Session) -> AbstractContextManager[Session]:
    """The session, or one on an empty store if its own is yet to be made."""
    return nullcontext(session) if session.has_store else closing(Session(None, session.user, session.now))


@contextmanager
def temporary_destination(session: Session, *, needs_copy: bool) -> Iterator[Destination]:
    """With `needs_copy`, batches are published to a copy of the store, so that each can bear on the next."""
    with ExitStack() as stack:
        if needs_copy:
            stack.enter_context(_COPY_OF_USER[session.user])
            stack.enter_context(_COPIES)
        folder = stack.enter_context(TemporaryDirectory(prefix="tfp-cas-"))
        scratch = Session(Path(folder, "store"), session.user, session.now, session.token_abilities)
        if is_copy := needs_copy and session.has_store:
            left_out = [name for name, kind in KINDS.items() if not kind.is_forked]
            fork(session.store, Path(folder, "store"), without_kinds=left_out, with_large=False)
        scratch.create_store()
        with closing(scratch):
            if is_copy:
                borrow_large_objects(scratch.store, session.store)
            yield Destination(scratch if needs_copy else session, scratch, session)
