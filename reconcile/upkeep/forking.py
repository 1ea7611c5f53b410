"""`fork`: an independent copy of the store."""

from collections.abc import Callable
from contextlib import closing

from ...cas import fork as copying
from ...cas.location import Location
from ...cas.store import Store
from ..model.reports import Report
from ..state.access import Access
from ..state.kinds import KINDS
from ..state.session import Session


class ForkReport(Report):
    """`store` is the store that was copied."""

    fork: str
    fork_id: str
    problems: int
    objects: int
    object_bytes: int


def fork_store(session: Session, destination: Location, restore_files: Callable[[Store], None]) -> ForkReport:
    """`restore_files` writes the files that a store keeps as readable copies of its refs."""
    Access(session).require_whole_store("fork the store")
    fork(session, destination)
    with closing(Session(destination, session.user)) as forked:
        restore_files(forked.store)
        totals = forked.store.counters.totals()
        return ForkReport(
            forked.store_name or "", forked.store.id, totals["refs.problem"], totals["objects"], totals["object_bytes"]
        )


def fork(session: Session, destination: Location) -> None:
    """Only makes the copy. It checks no permission, so the caller must not hand the copy to a user."""
    copying.fork(session.store, destination, without_kinds=[name for name, kind in KINDS.items() if not kind.is_forked])
