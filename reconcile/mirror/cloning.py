"""`clone` and `pull`. Each is one transaction, so one that is stopped leaves the clone as it was, or not made."""

import os
from contextlib import closing
from pathlib import Path

from ...cas import schema
from ...cas.errors import TfpCasError, usage_error
from ...cas.location import location_of
from ...cas.store import Store, is_store
from ..model.clone_records import Origin
from ..model.progress import Progress
from ..model.reports import Report
from ..state import kinds
from ..state.caller import LOCAL_USER
from ..state.session import Session
from .messages import Source
from .receiving import Receiver


class CloneReport(Report):
    """`store` is the clone. It holds what `user` may list in `source`, up to `operation`."""

    source: str
    user: str
    operation: int
    problems: int
    # Problems that are new to the clone, Problems that differ, and the slugs of those that it no longer holds.
    added: int
    changed: int
    removed: list[str]
    # Sealed files that the clone knows only by their hash.
    withheld_files: int


def clone(
    source: Source, destination: str | os.PathLike[str], include_sealed: bool, progress: Progress | None
) -> CloneReport:
    if not isinstance(folder := location_of(destination), Path):
        raise usage_error("A clone is kept in a folder. To copy a store into a database, use `tfp-cas fork`.")
    taken = TfpCasError("io_error", f"{folder} is a store already. Name a new folder, or update a clone with `pull`.")
    if is_store(folder):
        raise taken
    if (inside := Path(source.store_name or "")).is_absolute() and folder.resolve().is_relative_to(inside.resolve()):
        raise usage_error(f"{folder} is inside the store that it would copy. Name a folder outside it.")
    # Asked before the folder is made, so that a refusal leaves nothing behind.
    pages, receivers = source.iter_changes(None, include_sealed=include_sealed), []

    def fill(store: Store) -> None:
        receivers.append(receiver := Receiver(store, source, include_sealed, progress))
        with store.index.writing():
            receiver.receive(pages, None)

    if not Store.create(folder, fill):
        raise taken
    with closing(Session(folder, LOCAL_USER)) as session:
        return _report(session, receivers[0])


def origin_of(session: Session) -> Origin:
    if origin := kinds.ORIGIN.refs(session.store).value(kinds.ORIGIN.name):
        return origin
    raise usage_error(f"{session.store_name} is not a clone. `tfp-cas clone SOURCE DEST` makes one.")


def pull(session: Session, source: Source, include_sealed: bool | None, reset: bool) -> CloneReport:
    """With `include_sealed` None, the clone goes on as it was made."""
    store = session.store
    with store.locked():
        with store.index.writing():
            schema.migrate(store)
            origin = origin_of(session)
            include_sealed = origin.state.include_sealed if include_sealed is None else include_sealed
            pages = source.iter_changes(None if reset else origin.state, include_sealed=include_sealed)
            receiver = Receiver(store, source, include_sealed, session.progress)
            receiver.receive(pages, origin)
        session.origin = origin_of(session)
        # What may no longer be seen stays neither in a file nor in the database's free pages.
        store.objects.large.remove(receiver.dropped_files)
        store.index.shrink()
        return _report(session, receiver)


def _report(session: Session, receiver: Receiver) -> CloneReport:
    origin, totals, tally = origin_of(session), session.store.counters.totals(), receiver.tally
    return CloneReport(
        origin.source,
        origin.state.user,
        origin.state.operation,
        totals["refs.problem"],
        tally.added,
        tally.changed,
        tally.removed,
        totals[f"refs.{kinds.WITHHELD.name}"],
        store=session.store_name,
    )
