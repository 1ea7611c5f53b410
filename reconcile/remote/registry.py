"""The Python API of a store that a server offers."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from typing import Concatenate, ParamSpec, Self, TypeVar

from ...cas.database import io_error
from ...cas.errors import TfpCasError
from ..decide.preparation import PlanOptions
from ..explain.narrowing import View
from ..explain.report import DiffReport
from ..model.progress import Progress
from ..model.reports import Report
from ..package.file_tree import Source
from ..package.shard_cutting import ceilings_of
from ..publish.receipt import DraftReport
from ..shards.sending import OnShard, Sharding
from ..state.caller import LOCAL_USER
from ..state.cursors import CursorMove
from ..state.session import Session
from .addresses import mcp_url
from .connection import Connection
from .diffing import diff
from .drafting import draft

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=Report)


class RemoteRegistry:
    """What `Registry.connect` gives. Each method takes and returns what Registry's method of the same name does."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        progress: Progress | None = None,
        on_retry: Callable[[str], None] | None = None,
    ) -> None:
        self.store_name = mcp_url(url)
        self._progress = progress
        self._connection = Connection(self.store_name, _checked_token(token), on_retry or (lambda _: None))

    def close(self) -> None:
        """End the connection. A `with` block does this."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def diff(
        self,
        files: Source,
        *,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        fresh: bool = False,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Upload a package for the server to say what `draft` would do, and why."""
        return self._run(diff, files, View(problem, only, exclude), PlanOptions(select, replace_checker, fresh))

    def draft(
        self,
        files: Source,
        *,
        expect: str | None = None,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        cursor: CursorMove | None = None,
        shard_problems: int | None = None,
        shard_bytes: int | None = None,
        fresh: bool = False,
        verify: bool = False,
        on_shard: OnShard | None = None,
    ) -> DraftReport:
        """Publish a package in shards, each of which is one transaction."""
        sharding = Sharding(ceilings_of(shard_problems, shard_bytes), fresh, verify, on_shard)
        return self._run(draft, files, expect, cursor, PlanOptions(select, replace_checker, fresh), sharding)

    publish = draft

    def _run(
        self,
        action: Callable[Concatenate[Connection, Session, Arguments], Result],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        """`action` also gets a Session with no store, in which to compile. Reports and failures name the server."""
        try:
            with closing(Session(None, LOCAL_USER, progress=self._progress)) as session:
                try:
                    report = action(self._connection, session, *arguments, **options)
                except OSError as error:
                    raise io_error(error, "The package") from error
        except TfpCasError as error:
            error.details["store"] = self.store_name
            raise
        report.store = self.store_name
        return report


def _checked_token(given: str | None) -> str:
    token = (os.environ.get("TFP_CAS_TOKEN", "") if given is None else given).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise TfpCasError("forbidden", "A server needs a token in TFP_CAS_TOKEN. `tfp-cas user token NAME` makes one.")
    return token
