"""`fork`: an independent copy of the store."""

from contextlib import closing
from pathlib import Path

from ...cas import fork as copying
from ..ingest.rejects import restore_rejects_files
from ..model.reports import Report
from ..state.session import Session


class ForkReport(Report):
    """`store` is the store that was copied."""

    fork: str
    fork_id: str
    problems: int
    objects: int
    object_bytes: int


def fork(session: Session, destination: Path) -> ForkReport:
    # A token that opens one store must not open its copies.
    copying.fork(session.store, destination, without_kind="token")
    with closing(Session(destination, session.user)) as forked:
        restore_rejects_files(forked.store)
        totals = forked.store.counters.totals()
        return ForkReport(
            forked.store_name or "", forked.store.id, totals["refs.problem"], totals["objects"], totals["object_bytes"]
        )
