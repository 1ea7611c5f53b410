"""`fork`: an independent copy of the store."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ...cas import fork as copying
from ...cas.store import Store
from ..model.reports import Report
from ..state.kinds import KINDS
from ..state.session import Session


class ForkReport(Report):
    """`store` is the store that was copied."""

    fork: str
    fork_id: str
    problems: int
    objects: int
    object_bytes: int


def fork(session: Session, destination: Path, restore_files: Callable[[Store], None] | None = None) -> ForkReport:
    """`restore_files` writes the files that a store keeps as readable copies of its refs."""
    copying.fork(session.store, destination, without_kinds=[name for name, kind in KINDS.items() if not kind.is_forked])
    with closing(Session(destination, session.user)) as forked:
        if restore_files:
            restore_files(forked.store)
        totals = forked.store.counters.totals()
        return ForkReport(
            forked.store_name or "", forked.store.id, totals["refs.problem"], totals["objects"], totals["object_bytes"]
        )
