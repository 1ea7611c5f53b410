"""The last diff that found nothing to publish. While nothing that it depended on has changed, it is the answer."""

from contextlib import suppress
from pathlib import Path

import msgspec

from ...cas.store import DATABASE_NAME
from ..decide.preparation import PlanOptions
from ..package.cache import sources_in, stamps_of
from ..package.compile import Compilation, Package
from ..package.memo import Memo
from ..state.session import Session
from .narrowing import View
from .report import DiffReport

# The folders of the code that decides and explains. The compile cache's own key covers the compiler.
_CODE_FOLDERS = ("checkers", "checkers/builtin", "decide", "explain", "state")


class RememberedDiff:
    """It depends on the package's files, the options, the user, the store's state and the code.

    The date matters only to a package that seals something or would change something, and neither is remembered.
    """

    def __init__(self, session: Session, compilation: Compilation, view: View, options: PlanOptions) -> None:
        self._session = session
        self._memo: Memo | None = None
        if compilation.cache and (files := compilation.identity()):
            self._state = self._store_state()
            code = stamps_of(sources_in(Path(__file__).parents[1] / name for name in _CODE_FOLDERS))
            caller = session.user, session.token_abilities, session.now
            facts = repr((view, options, caller, self._state, code)).encode(errors="backslashreplace")
            self._memo = compilation.cache.memo("diff").depending_on(files).depending_on(facts)

    def load(self) -> DiffReport | None:
        encoded = self._memo and self._memo.load()
        return msgspec.msgpack.decode(encoded, type=DiffReport) if encoded else None

    def save(self, package: Package, report: DiffReport) -> None:
        is_quiet = report.ok and report.reconciliation and not report.reconciliation.has_changes and not report.problem
        if self._memo and is_quiet and package.is_self_contained and self._state == self._store_state():
            self._memo.save(msgspec.msgpack.encode(report))

    def _store_state(self) -> object:
        # A copy of a store has the same id, and may have as many operations, so its database file counts too.
        store, stamps = self._session.store, None
        with suppress(FileNotFoundError):
            stamps = stamps_of([store.folder / DATABASE_NAME])
        with store.reading():
            last = store.operations.last_id()
            return store.id, store.last_version(), last and store.operations.get(last), stamps
