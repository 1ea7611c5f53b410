"""`fork`: an independent copy of the store."""

from collections.abc import Callable
from contextlib import closing

from ...cas.errors import TfpCasError
from ...cas.fork import fork
from ...cas.location import Location
from ...cas.store import Store
from ..model.findings import counted
from ..model.reports import Report
from ..state.access import Access
from ..state.caller import LOCAL_USER
from ..state.kinds import KINDS
from ..state.session import Session
from .verifying import find_damage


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
    fork(session.store, destination, without_kinds=[name for name, kind in KINDS.items() if not kind.is_forked])
    with closing(Session(destination, LOCAL_USER, progress=session.progress)) as forked:
        # The copy is kept, since it may be the best that can still be had of a failing disk.
        if faults := find_damage(forked):
            raise TfpCasError(
                "corrupt_object",
                f"{forked.store_name} was made, but is no sound backup: it has {counted(len(faults), 'fault')}, "
                f"such as {faults[0].code} {faults[0].subject}. Keep your earlier backups, and run `tfp-cas fsck` on "
                f"{session.store_name} to see what is affected.",
            )
        restore_files(forked.store)
        totals = forked.store.counters.totals()
        return ForkReport(
            forked.store_name or "", forked.store.id, totals["refs.problem"], totals["objects"], totals["object_bytes"]
        )
