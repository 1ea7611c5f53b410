"""The Python API of a store that a server offers."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from ...cas.database import io_error
from ...cas.errors import TfpCasError, usage_error
from ..model.progress import Progress
from ..model.reports import Report
from ..remote.addresses import mcp_url
from ..remote.calling import call
from ..remote.frames import Frame
from ..remote.logins import bearer_token
from ..remote.methods import CHANGING, OFFERED, STORELESS, Method
from ..remote.posting import post
from ..state.caller import LOCAL_USER
from ..state.session import Session

if TYPE_CHECKING:
    from ..explain.report import DiffReport
    from ..history.where_used import UsingRevision, WhereUsedReport
    from ..ingest.report import IngestReport
    from ..ingest.sources.options import Sources
    from ..mirror.cloning import CloneReport
    from ..package.file_tree import Source
    from ..publish.receipt import DraftReport
    from ..remote.connection import Connection
    from ..shards.sending import OnShard
    from ..state.cursors import CursorMove
    from ..verify.verifying import VerifyReport


class RemoteRegistry:
    """What `Registry.connect` gives. Each method takes and returns what Registry's method of the same name does.

    Most are one call to the server, which remote/methods.py lists. One that works only on a store itself refuses.
    """

    created_store, now, cloned_from = False, None, None

    def __init__(
        self,
        local_type: type[Any],
        url: str,
        *,
        token: str | None = None,
        progress: Progress | None = None,
        on_retry: Callable[[str], None] | None = None,
        on_change: Callable[[], None] | None = None,
    ) -> None:
        """`local_type` is Registry, whose methods these follow."""
        self.store_name, self._progress = mcp_url(url), progress
        self._local_type, self._token = local_type, token
        self._on_retry, self._on_change = on_retry or (lambda _: None), on_change or (lambda: None)
        self._is_closed = False
        # True once a method has run that uses no store, whose report must not be put down to the server.
        self.ran_without_store = False

    @property
    def user(self) -> str:
        """Only what opens the store itself asks for this. `identity` says whose the token is."""
        raise self._refusal("user")

    def close(self) -> None:
        """End the connection. A `with` block does this."""
        self._is_closed = True
        if "_connection" in vars(self):
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not callable(function := getattr(self._local_type, name, None)):
            raise AttributeError(f"A connection to a server has no attribute {name!r}.")

        @wraps(function)
        def method(*arguments: Any, **options: Any) -> Any:
            if name in STORELESS:
                return self._without_store(name, *arguments, **options)
            if name not in OFFERED:
                raise self._refusal(name)
            return self._call(name, *arguments, **options)

        return method

    def clone(self, destination: str | os.PathLike[str], *, include_sealed: bool = False) -> CloneReport:
        """Make a read-only copy of what you may list, with its history, in a new or empty folder."""
        from ..mirror.cloning import clone

        return clone(self, destination, include_sealed, self._progress)

    def cat(self, address: str, *, include_sealed: bool = False) -> bytes:
        """An object's bytes, checked against their hash."""
        with self.open_object(address, include_sealed=include_sealed) as stream:
            return stream.read()

    def open_object(self, address: str, *, include_sealed: bool = False) -> IO[bytes]:
        """`cat` as a binary file, for a large object."""
        from ...cas.blob import hash_stream

        stream: IO[bytes] = self._call("open_object", address, include_sealed=include_sealed)
        if not hash_stream(stream).address.endswith(address.strip().lower()):
            stream.close()
            raise TfpCasError("corrupt_object", f"The server's bytes for {address} do not match that hash.")
        stream.seek(0)
        return stream

    def iter_where_used(self, name: str) -> tuple[WhereUsedReport, Iterator[UsingRevision]]:
        """`where_used`, with its revisions apart."""
        report = self._call("where_used", name)
        return replace(report, revisions=[]), iter(report.revisions)

    def diff(
        self,
        files: Source,
        *,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        fresh: bool = False,
        absent: bool = False,
        rejudge: bool = False,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Upload a package in shards, for the server to say what `draft` would do, and why."""
        if rejudge:
            view: dict[str, Any] = {
                "problem": problem,
                "only": only,
                "exclude": exclude,
                "absent": absent,
                "rejudge": True,
            }
            whole: DiffReport = self._call("diff", files, select=select, replace_checker=replace_checker, **view)
            return whole
        from ..decide.preparation import PlanOptions
        from ..explain.absent import with_absent
        from ..explain.narrowing import View
        from ..remote.diffing import diff

        def compared(view: View) -> DiffReport:
            with self._compiling() as session:
                return diff(self._connection, session, files, view, PlanOptions(select, replace_checker, fresh))

        def open_slugs(campaign: str) -> Iterator[str]:
            return (each.slug for each in self.iter_problems(campaign=campaign, status="open"))

        shown = View(problem, only, exclude)
        report = with_absent(compared, shown, select, open_slugs) if absent else compared(shown)
        return replace(report, store=self.store_name)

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
        from ..publish.drafting import is_empty_page

        if cursor and is_empty_page(files):
            moved: DraftReport = self._call("draft", files, cursor=cursor)
            return moved
        from ..decide.preparation import PlanOptions
        from ..package.shard_cutting import ceilings_of
        from ..remote.drafting import draft
        from ..shards.sending import Sharding

        self._on_change()
        sharding = Sharding(ceilings_of(shard_problems, shard_bytes), fresh, verify, on_shard)
        with self._compiling() as session:
            options = PlanOptions(select, replace_checker, fresh)
            report = draft(self._connection, session, files, expect, cursor, options, sharding)
        return replace(report, store=self.store_name)

    publish = draft

    def ingest(self, file: Sources, campaign: str | os.PathLike[str], **given: Any) -> IngestReport:
        """Fill in the template here, for the server to publish each batch with its cursor."""
        from ..explain.narrowing import View
        from ..ingest.options import IngestOptions
        from ..ingest.remote_client import ingest_remotely

        arguments = inspect.signature(self._local_type.ingest).bind(self, file, campaign, **given)
        arguments.apply_defaults()
        named = arguments.arguments
        named["view"] = View(named["problem"], named["only"] or (), named["exclude"] or ())
        options = IngestOptions(*(named[each] for each in IngestOptions.__struct_fields__))
        send = partial(self._call, "ingest_rendered", is_trial=options.dry_run)
        with self._compiling() as session:
            report = ingest_remotely(send, self.store_name, session, file, Path(campaign), options, named["reading"])
        return replace(report, store=self.store_name)

    def verify(self, files: Source, *arguments: Any, **options: Any) -> VerifyReport:
        """The server checks an answer to a published "SLUG[@N]". A package is checked here, with no store."""
        is_published = isinstance(files, str) and not os.path.exists(files)
        report: VerifyReport = (self._call if is_published else self._without_store)(
            "verify", files, *arguments, **options
        )
        return report

    def _refusal(self, name: str) -> TfpCasError:
        cause = f"This needs the store itself, and {self.store_name} is a server, which offers no `{name}`."
        return usage_error(f"{cause} Run it where the store is, with --store.")

    def _without_store(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        self.ran_without_store = True
        with self._local_type(None, progress=self._progress) as storeless:
            return getattr(storeless, name)(*arguments, **options)

    def _call(self, name: str, /, *arguments: Any, is_trial: bool = False, **options: Any) -> Any:
        """`is_trial` says that this call changes nothing, though its method can."""
        method = Method(getattr(self._local_type, name))
        changes = name in CHANGING and not (is_trial or options.get("dry_run"))
        given = dict(list(method.signature.bind(self, *arguments, **options).arguments.items())[1:])
        if changes:
            self._on_change()

        def send(body: IO[bytes]) -> Iterator[Frame]:
            return post(self.store_name, name, bearer_token(self.store_name, self._token), body, changes=changes)

        with self._compiling() as session:
            result = call(send, session, method, given)
        if isinstance(result, Report):
            result.store = self.store_name
        return result

    @cached_property
    def _connection(self) -> Connection:
        from ..remote.connection import Connection

        return Connection(self.store_name, self._token, self._on_retry)

    @contextmanager
    def _compiling(self) -> Iterator[Session]:
        """A Session with no store, in which to compile. Failures in the block name the server."""
        try:
            if self._is_closed:
                raise usage_error(f"The connection to {self.store_name} is closed. Call Registry.connect again.")
            with closing(Session(None, LOCAL_USER, progress=self._progress)) as session:
                try:
                    yield session
                except OSError as error:
                    raise io_error(error, "The package") from error
        except TfpCasError as error:
            error.details["store"] = self.store_name
            raise
