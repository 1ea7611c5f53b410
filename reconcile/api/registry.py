"""The Python API. Each method imports its work on use, which keeps start-up short."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from msgspec import UNSET

from ...cas.database import io_error
from ...cas.errors import TfpCasError
from ...cas.location import DatabaseAddress, location_of
from ..model.clock import parse_time
from ..model.paths import typed_path
from ..model.progress import Progress
from ..model.records import Ability
from ..model.reports import Report
from ..state.caller import LOCAL_USER
from ..state.cursors import read_cursor
from ..state.session import Session

if TYPE_CHECKING:
    from ...cas.blob import Blob
    from ..checkers.submission import Artifacts
    from ..explain.report import DiffReport
    from ..export.exporting import ExportReport
    from ..history.activity import ActivityPage
    from ..history.blame import BlameReport
    from ..history.exploring import CampaignReport, CampaignsPage, PageFilters, ProblemsPage, ViewerReport
    from ..history.listing import ListedProblem, ListReport, Status
    from ..history.log_report import LoggedOperation, LogReport
    from ..history.materials import MaterialsReport
    from ..history.mechanisms import MechanismReport
    from ..history.moments import Moment
    from ..history.search import SearchReport
    from ..history.showing import ShowReport
    from ..history.status import StatusReport
    from ..history.where_used import UsingRevision, WhereUsedReport
    from ..hosted.aliasing import AliasReport
    from ..hosted.hosted_receipt import ReceiptSource
    from ..ingest.options import OnRepeat
    from ..ingest.remote_messages import IngestAnswer, IngestCall
    from ..ingest.report import IngestReport
    from ..ingest.sources.options import ReadOptions, Sources
    from ..manage.archiving import ArchiveReport
    from ..manage.authorizations import ConsentTerms, IssuedTokens
    from ..manage.cursor_editing import CursorReport, CursorsReport
    from ..manage.lifecycle import LifecycleReport, VisibilitySetting
    from ..manage.sign_ins import InvitationReport, NewSession
    from ..manage.tokens import IdentityReport, TokenReport, TokensReport
    from ..manage.unsealing import UnsealReport
    from ..manage.users import UserReport, UsersReport
    from ..manage.yanking import YankReport
    from ..mirror.cloning import CloneReport
    from ..mirror.messages import Changes
    from ..model.answers import ArtifactSource
    from ..model.clone_records import CloneState
    from ..model.findings import Finding
    from ..model.progress import Progress
    from ..model.records import Ability, Visibility
    from ..model.token_records import Authorization, AuthorizationRequest, Grant
    from ..package.file_tree import FileTree, Source
    from ..package.linting import LintReport
    from ..package.scaffold import InitReport
    from ..propose.reports import ProposalReport, ProposalsReport
    from ..publish.kept_packages import KeptPackages
    from ..publish.receipt import DraftReport, Receipt
    from ..publish.terms import ShardTerms
    from ..publish.upload_records import UploadsReport
    from ..publish.uploads import ValidationReport
    from ..remote.logins import LoginReport
    from ..revert.report import RevertReport
    from ..shards.approval import Approval
    from ..shards.checkpoints import Confirmation, ShardCheckpoint
    from ..shards.pinned_seals import SealedSlotsReport
    from ..shards.sending import OnShard
    from ..solve.deciding import Decision
    from ..solve.reports import (
        AttemptReport,
        JudgedReport,
        LeaderboardReport,
        ReferenceResource,
        RejudgeReport,
        SubmissionReport,
        SubmissionsReport,
        SubmitReport,
    )
    from ..state.cursors import CursorMove
    from ..upkeep.collecting import GcReport
    from ..upkeep.forking import ForkReport
    from ..upkeep.verifying import FsckReport
    from ..verify.building import BuildReport
    from ..verify.pending import PendingReport
    from ..verify.status import ImageStatusReport
    from ..verify.testing import FixturesReport
    from ..verify.verifying import VerifyReport
    from .remote_registry import RemoteRegistry

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
DEFAULT_BATCH = 1000


class Registry:
    """One user's view of one store, with a method for each command.

    `files` is a folder, a ZIP or a `{relative path: bytes}` mapping. A method returns the Struct whose JSON is the
    command's `--json` document, and raises TfpCasError where the command would fail.
    """

    # Opening and closing

    def __init__(
        self,
        store: str | os.PathLike[str] | DatabaseAddress | None,
        *,
        user: str = LOCAL_USER,
        now: datetime | str | None = None,
        progress: Progress | None = None,
        token_abilities: Collection[Ability] | None = None,
    ) -> None:
        """Touches nothing yet: a missing store is made by the first publication. None stands for an empty store."""
        self.session = Session(
            None if store is None else location_of(store), user, _moment(now), token_abilities, progress
        )

    @classmethod
    def open(
        cls,
        store: str | os.PathLike[str],
        *,
        user: str = LOCAL_USER,
        now: datetime | str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Open the store in a folder or at a `postgresql://` address, making it if need be. Use one in each thread."""
        registry = cls(store, user=user, now=now, progress=progress)
        registry.session.create_store()
        _ = registry.session.store
        return registry

    def as_user(self, user: str, token_abilities: Collection[Ability] | None = None) -> Self:
        """Make another Registry on the same store and date, with its own connection, that acts as `user`."""
        other = type(self)(self.session.location, user=user, now=self.now, token_abilities=token_abilities)
        other.session.is_served |= self.session.is_served
        return other

    @property
    def user(self) -> str:
        """The name of the user that this Registry acts as."""
        return self.session.user

    @property
    def now(self) -> datetime | None:
        """The simulated time, or None for the real clock."""
        return self.session.now

    @property
    def store_name(self) -> str | None:
        """The store as reports name it, or None if it does not exist yet."""
        return self.session.store_name

    @property
    def created_store(self) -> bool:
        """Whether this Registry made the store."""
        return self.session.created_store

    def close(self) -> None:
        """Let go of the store. A `with` block does this."""
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(
        self,
        action: Callable[Concatenate[Session, Arguments], Result],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        try:
            result = action(self.session, *arguments, **options)
        except OSError as error:
            raise io_error(error, self.session.location) from error
        if isinstance(result, Report):
            result.store = self.session.store_name
        return result

    @classmethod
    def connect(
        cls,
        url: str,
        *,
        token: str | None = None,
        progress: Progress | None = None,
        on_retry: Callable[[str], None] | None = None,
        on_change: Callable[[], None] | None = None,
    ) -> RemoteRegistry:
        """Use the store that a server offers, through the same methods. `token` is TFP_CAS_TOKEN, or a saved login.

        `on_retry` is given a sentence whenever a call has failed and will be made again. `on_change` is called before
        anything is sent that would change the store, and may raise to stop that.
        """
        from .remote_registry import RemoteRegistry

        return RemoteRegistry(cls, url, token=token, progress=progress, on_retry=on_retry, on_change=on_change)

    # Writing a package

    def init(
        self,
        folder: str | os.PathLike[str],
        *,
        campaign: bool = False,
        checker: bool = False,
        sealed_benchmark: bool = False,
        source: Sources | None = None,
        seal: Sequence[str] = (),
        **reading: Unpack[ReadOptions],
    ) -> InitReport:
        """Write a package that lints clean: a Problem, a Campaign, or with `source` a Campaign that ingests it."""
        from ..ingest.starters.initialising import init

        return self._run(
            lambda session: init(
                Path(folder),
                session.clock().now,
                campaign=campaign,
                checker=checker,
                benchmark=sealed_benchmark,
                source=source,
                seal=seal,
                reading=reading,
            )
        )

    def lint(self, files: Source, *, fix: bool = False, lazy_plan: bool = False) -> LintReport:
        """Check a package and give its plan. Its errors are reported, not raised.

        With `lazy_plan`, `plan.problems` is no list, but decodes each Problem on use, which saves memory.
        """
        from ..package.linting import lint

        return self._run(
            lambda session: lint(files, _template_errors, fix=fix, lazy_plan=lazy_plan, progress=session.progress)
        )

    # Comparing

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
        """Say what `draft` would do, and why. Errors and conflicts are reported, not raised.

        `select` takes only the Problems whose slugs its globs match. `replace_checker` lets the package replace the
        checker of other Problems that have the same Contract. `fresh` reads every file, whatever is cached.
        `absent` also lists the Campaign's open Problems that the package leaves out.
        `rejudge` also runs the recorded answers through the package's checkers, and says which results would change.
        """
        from ..decide.preparation import PlanOptions
        from ..explain.absent import diff_with_absent
        from ..explain.diffing import diff
        from ..explain.narrowing import View
        from ..solve.outdating import with_rejudge_note

        options = PlanOptions(select, replace_checker, fresh)
        report = self._run(diff_with_absent if absent else diff, files, View(problem, only, exclude), options)
        if rejudge:
            from ..solve.previewing import with_rejudged

            return self._run(with_rejudged, report, files, options)
        return self._run(with_rejudge_note, report)

    def diff_revisions(
        self,
        before: str,
        after: str,
        *,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Compare two revisions, each named `SLUG@N` or `SLUG`."""
        from ..explain.comparing import compare_revisions
        from ..explain.narrowing import View

        return self._run(compare_revisions, before, after, View(problem, only, exclude))

    def diff_packages(
        self,
        before: Source,
        after: Source,
        *,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Say what publishing `after` would do to a store that held only `before`."""
        from ..explain.comparing import compare_packages
        from ..explain.narrowing import View

        return self._run(compare_packages, before, after, View(problem, only, exclude))

    def diff_git(
        self,
        folder: str | os.PathLike[str],
        commits: str,
        *,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
    ) -> DiffReport:
        """Compare a folder at git's commit `A` with the folder now, or over `A..B` or `A...B`. It needs no store."""
        from ..explain.git_diffing import diff_git
        from ..explain.narrowing import View

        return self._run(diff_git, Path(folder), commits, View(problem, only, exclude))

    def watch(
        self,
        folder: str | os.PathLike[str],
        *,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
        awaited_store: Path | None = None,
    ) -> Iterator[DiffReport]:
        """`diff` now, and again whenever its report changes. With no store, one made at `awaited_store` is taken up."""
        from ..decide.preparation import PlanOptions
        from ..explain.narrowing import View
        from ..explain.watching import watch

        return self._run(
            watch, Path(folder), View(problem, only, exclude), awaited_store, PlanOptions(select, replace_checker)
        )

    # Publishing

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
        """Validate and publish in one transaction, which also moves `cursor`.

        `expect` is the `diff_id` of a diff, to publish exactly what that showed, or a plan hash. `select` and
        `replace_checker` are as in `diff`.

        With a ceiling on shards, each shard is one transaction, and a folder's next draft skips those that the store
        still holds, unless `fresh` or `verify`. `fresh` also reads every file, whatever is cached.
        """
        from ..decide.preparation import PlanOptions

        options = PlanOptions(select, replace_checker, fresh)
        if shard_problems is None and shard_bytes is None:
            from ..publish.drafting import draft

            return self._run(draft, files, expect, cursor, options)
        from ..package.shard_cutting import ceilings_of
        from ..shards.local import draft_in_shards
        from ..shards.sending import Sharding

        sharding = Sharding(ceilings_of(shard_problems, shard_bytes), fresh, verify, on_shard)
        return self._run(draft_in_shards, files, expect, cursor, options, sharding)

    publish = draft

    # Saved uploads

    def upload(
        self,
        files: Source,
        *,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        lazy_plan: bool = False,
    ) -> ValidationReport:
        """Validate a package and save a copy, to apply later. Errors and conflicts are reported, not raised.

        `lazy_plan` is as in `lint`.
        """
        from ..decide.preparation import PlanOptions
        from ..publish.uploads import upload

        return self._run(upload, files, PlanOptions(select, replace_checker), lazy_plan)

    def validate(
        self,
        upload_id: str,
        *,
        replace_checker: bool = False,
        with_plan: bool = True,
        kept: KeptPackages | None = None,
        terms: ShardTerms | None = None,
        lazy_plan: bool = False,
    ) -> ValidationReport:
        """Reconcile a saved upload again, with the store as it is now. `kept` saves `apply` from compiling it again."""
        from ..publish.uploads import validate

        return self._run(validate, upload_id, with_plan, kept, replace_checker, terms, lazy_plan)

    def uploads(self) -> UploadsReport:
        """List saved uploads, newest first."""
        from ..publish.upload_records import list_uploads

        return self._run(list_uploads)

    def remove_uploads(self, upload_ids: str | Sequence[str]) -> UploadsReport:
        """Remove uploads that have not been published: all of them, or none."""
        from ..publish.upload_records import remove_uploads

        return self._run(remove_uploads, [upload_ids] if isinstance(upload_ids, str) else upload_ids)

    def apply(
        self,
        upload_id: str,
        plan_hash: str,
        *,
        cursor: CursorMove | None = None,
        kept: KeptPackages | None = None,
        terms: ShardTerms | None = None,
    ) -> Receipt:
        """Publish a saved upload, unless something that it observed has changed."""
        from ..publish.applying import apply

        return self._run(apply, upload_id, plan_hash, cursor, kept, terms)

    # Corpora and cursors

    def cursor(self, name: str) -> Any:
        """The cursor's JSON value, or None if it was never set."""
        return self._run(read_cursor, name)

    def get_cursor(self, name: str) -> CursorReport:
        """The same value, in the report of `cursor get`."""
        from ..manage.cursor_editing import get_cursor

        return self._run(get_cursor, name)

    def set_cursor(self, name: str, value: Any, *, expected: Any = UNSET) -> CursorReport:
        """Move a cursor with no batch: only from `expected`, if that is given."""
        from ..manage.cursor_editing import set_cursor

        return self._run(set_cursor, name, value, expected)

    def cursors(self) -> CursorsReport:
        """List this user's cursors."""
        from ..manage.cursor_editing import list_cursors

        return self._run(list_cursors)

    def remove_cursor(self, name: str) -> CursorReport:
        """Forget a cursor. What it published stays."""
        from ..manage.cursor_editing import remove_cursor

        return self._run(remove_cursor, name)

    def ingest(
        self,
        file: Sources,
        campaign: str | os.PathLike[str],
        *,
        batch: int = DEFAULT_BATCH,
        cursor: str | None = None,
        restart: bool = False,
        dry_run: bool = False,
        on_repeat: OnRepeat = "reject",
        expect: str | None = None,
        replace_checker: bool = False,
        problem: str | None = None,
        only: Collection[str] = (),
        exclude: Collection[str] = (),
        **reading: Unpack[ReadOptions],
    ) -> IngestReport:
        """Publish a Problem for each new record, through the template in the folder `campaign`.

        `file` is a path, a list of paths, or an iterable of mappings, which needs a `cursor`. Rejected records, or a
        file that is cut short, make the report's `ok` false. What stops the run is raised.
        """
        from ..explain.narrowing import View
        from ..ingest.ingesting import ingest
        from ..ingest.options import IngestOptions

        view = View(problem, only or (), exclude or ())
        options = IngestOptions(batch, cursor, restart, dry_run, on_repeat, expect, replace_checker, view)
        return self._run(ingest, file, Path(campaign), options, reading)

    # Reading

    def show(self, name: str, *, at: Moment | None = None) -> ShowReport:
        """A Problem and one revision. `name` is `SLUG` or `SLUG@N`, and `at` an operation's number or a time."""
        from ..history.showing import show

        return self._run(show, name, at)

    def ls(
        self,
        *,
        campaign: str | None = None,
        status: Status | None = None,
        visibility: Visibility | None = None,
        owner: str | None = None,
        at: Moment | None = None,
        after: str = "",
        limit: int | None = None,
    ) -> ListReport:
        """Problems in slug order, or a page of them. `at` is as in `show`."""
        from ..history.listing import Filters, list_problems

        return self._run(list_problems, Filters(campaign, status, visibility, owner), after, at, limit)

    def iter_problems(
        self,
        *,
        campaign: str | None = None,
        status: Status | None = None,
        visibility: Visibility | None = None,
        owner: str | None = None,
        at: Moment | None = None,
        after: str = "",
    ) -> Iterator[ListedProblem]:
        """`ls` as a stream."""
        from ..history.listing import Filters, stream_problems

        return self._run(stream_problems, Filters(campaign, status, visibility, owner), after, at)

    def slugs(self, prefix: str = "", *, campaign: bool = False) -> list[str]:
        """The first 1,000 slugs of Problems, or of Campaigns, that start with `prefix`."""
        from ..history.listing import slugs_starting

        return self._run(slugs_starting, prefix, campaign=campaign)

    def search(
        self, text: str, *, campaign: str | None = None, after: str = "", limit: int | None = None
    ) -> SearchReport:
        """The Problems whose slug, title, summary or statement holds `text`, in slug order, each with an excerpt."""
        from ..history.search import search

        return self._run(search, text, campaign, after, limit)

    def log(self, slug: str | None = None, *, operation: int | None = None, limit: int | None = None) -> LogReport:
        """Every change to a Problem, or what one `operation` did or, with neither, the operations. Newest first."""
        from ..history.log import log

        return self._run(log, slug, operation, limit)

    def blame(self, name: str) -> BlameReport:
        """Who last changed each field of `SLUG` or `SLUG@N`, and each line of its statement."""
        from ..history.blame import blame

        return self._run(blame, name)

    def iter_operations(self) -> Iterator[LoggedOperation]:
        """The operation log as a stream, newest first."""
        from ..history.log import stream_operations

        return self._run(stream_operations)

    def status(self) -> StatusReport:
        """A summary of the store, or of the part that the user may list."""
        from ..history.status import status

        return self._run(status)

    def cat(self, address: str, *, include_sealed: bool = False) -> bytes:
        """An object's bytes, checked against their hash."""
        with self.open_object(address, include_sealed=include_sealed) as stream:
            return stream.read()

    def open_object(self, address: str, *, include_sealed: bool = False) -> IO[bytes]:
        """`cat` as a binary file, for a large object."""
        from ..history.contents import open_object

        return self._run(open_object, address, include_sealed=include_sealed)

    def where_used(self, name: str) -> WhereUsedReport:
        """The mechanisms and revisions that hold an object or pin a mechanism. `name` is a hash or an id."""
        from ..history.where_used import where_used

        return self._run(where_used, name)

    # History

    def revert(
        self,
        name: str | None = None,
        *,
        operation: int | None = None,
        dry_run: bool = False,
        expect: str | None = None,
        replace_checker: bool = False,
        note: str | None = None,
    ) -> RevertReport:
        """Publish the revision `SLUG@N` again, or take back what an `operation` published.

        A dry run gives the diff, and its `diff_id` for `expect`. `note` is the new revisions' note.
        """
        from ..revert.reverting import revert

        return self._run(
            revert, name, operation, dry_run=dry_run, expect=expect, replace_checker=replace_checker, note=note
        )

    # Managing work and users

    def archive(self, slug: str | Iterable[str], *, campaign: bool = False) -> ArchiveReport:
        """Archive a Problem, or a Campaign with its open Problems. Several slugs are archived all or none."""
        from ..manage.archiving import set_archived

        return self._run(set_archived, slug, archived=True, campaign=campaign)

    def restore(self, slug: str | Iterable[str], *, campaign: bool = False) -> ArchiveReport:
        """Reopen a Problem, or restore a Campaign without its Problems. Several slugs are restored all or none."""
        from ..manage.archiving import set_archived

        return self._run(set_archived, slug, archived=False, campaign=campaign)

    def visibility(self, slug: str, setting: VisibilitySetting, *, campaign: bool = False) -> LifecycleReport:
        """Set who sees a Problem or a Campaign."""
        from ..manage.lifecycle import set_visibility

        return self._run(set_visibility, slug, setting, campaign=campaign)

    def unseal(
        self, slug: str, *, campaign: bool = False, confirm: str | None = None, reason: str | None = None
    ) -> UnsealReport:
        """Give the scope of an early release or, with its hash and a reason, make that release.

        With `campaign`, the scope is every sealed dataset that any revision of its Problems has.
        """
        from ..manage.unsealing import unseal

        return self._run(unseal, slug, confirm, reason, campaign=campaign)

    def grant(self, name: str, ability: Ability) -> UserReport:
        """Give a user an ability."""
        from ..manage.users import set_ability

        return self._run(set_ability, name, ability, held=True)

    def revoke(self, name: str, ability: Ability) -> UserReport:
        """Take an ability away."""
        from ..manage.users import set_ability

        return self._run(set_ability, name, ability, held=False)

    def users(self) -> UsersReport:
        """List the users who were ever granted an ability. Only `local` and administrators see anyone else."""
        from ..manage.users import list_users

        return self._run(list_users)

    @staticmethod
    def login(url: str, open_url: Callable[[str], object], *, scope: str | Iterable[str] | None = None) -> LoginReport:
        """Sign in to a server, and save the tokens for `connect`. `open_url` is given a page to show the user."""
        from ..manage.scopes import checked_scope
        from ..remote.addresses import mcp_url
        from ..remote.oauth_client import sign_in

        return sign_in(mcp_url(url), None if scope is None else checked_scope(scope), open_url)

    @staticmethod
    def logout(url: str) -> LoginReport:
        """Revoke the tokens that `login` saved for a server, and delete them."""
        from ..remote.addresses import mcp_url
        from ..remote.oauth_client import sign_out

        return sign_out(mcp_url(url))

    def issue_token(
        self, name: str, *, scope: str | Iterable[str] | None = None, expires: str | None = None
    ) -> TokenReport:
        """Make a token that carries the abilities that the user has now, or those of them that `scope` names.

        `expires` is a length, such as `30d`, or a date. Only the token's hash is stored.
        """
        from ..manage.tokens import issue_token

        return self._run(issue_token, name, scope, expires)

    def tokens(self) -> TokensReport:
        """List the tokens, OAuth consents, invitations and browser sessions that are still good."""
        from ..manage.tokens import list_tokens

        return self._run(list_tokens)

    def revoke_token(self, token_or_id: str) -> TokensReport:
        """Revoke one of those."""
        from ..manage.tokens import revoke_token

        return self._run(revoke_token, token_or_id)

    def sign_out_user(self, name: str) -> TokensReport:
        """Revoke all of one user's."""
        from ..manage.tokens import sign_out_user

        return self._run(sign_out_user, name)

    def invite(self, name: str, *, url: str | None = None, expires: str | None = None) -> InvitationReport:
        """Make a link that signs a user in with a browser, once. `url` is the last server to start, by default."""
        from ..manage.sign_ins import invite
        from ..remote.addresses import mcp_url

        return self._run(invite, name, url and mcp_url(url).removesuffix("/mcp"), expires)

    def identity(self) -> IdentityReport:
        """Which store this is, and what the caller may do in it."""
        from ..manage.tokens import identity

        return self._run(identity)

    def set_quota(self, name: str, size: int | str) -> UserReport:
        """Set how many bytes a user may store: a number, a size such as `500MB`, `unlimited` or `default`."""
        from ..manage.quota_editing import set_quota

        return self._run(set_quota, name, size)

    # Exporting, and hosted ids

    def adopt(
        self,
        files: Source,
        receipt: ReceiptSource,
        *,
        expect: str | None = None,
        select: Sequence[str] | None = None,
        replace_checker: bool = False,
        fresh: bool = False,
    ) -> DraftReport:
        """Publish under the ids and revision numbers in a hosted draft's receipt: a JSON file, or its document."""
        from ..decide.preparation import PlanOptions
        from ..hosted.adopting import adopt

        return self._run(adopt, files, receipt, expect, PlanOptions(select, replace_checker, fresh))

    def alias(self, hosted_id: str, path: str | os.PathLike[str] | None = None, *, opaque: bool = False) -> AliasReport:
        """Map a hosted id onto the mechanism in `path` or, with `opaque`, admit it without its content."""
        from ..hosted.aliasing import alias

        return self._run(alias, hosted_id, None if path is None else Path(path), opaque=opaque)

    def export(
        self,
        folder: str | os.PathLike[str],
        *,
        campaign: str | None = None,
        problem: str | None = None,
        since: int | str | None = None,
        limit: int | None = None,
        at: Moment | None = None,
        include_sealed: bool = False,
    ) -> ExportReport:
        """Write Problems to a new or empty folder. `since` is an operation's number, or a report's `next`.

        With `at`, an operation's number or a time, the Problems are as they stood then.
        """
        from ..export.exporting import export

        return self._run(
            export,
            Path(folder),
            campaign=campaign,
            problem=problem,
            since=since,
            limit=limit,
            at=at,
            include_sealed=include_sealed,
        )

    def iter_where_used(self, name: str) -> tuple[WhereUsedReport, Iterator[UsingRevision]]:
        """`where_used` with its revisions as a stream. The report's totals are whole once that has been read."""
        from ..history.where_used import using_mechanisms, using_revisions

        report = self._run(using_mechanisms, name)
        return report, using_revisions(self.session, report)

    # Checkers

    def test(self, files: Source) -> FixturesReport:
        """Run every conformance fixture, and record the results. A failed one is reported, not raised."""
        from ..verify.testing import run_fixtures

        return self._run(run_fixtures, files)

    def verify(
        self,
        files: Source,
        artifacts: Artifacts,
        *,
        summary: str | None = None,
        problem: str | None = None,
        include_sealed: bool = False,
    ) -> VerifyReport:
        """Check an answer against a package, or a published "SLUG[@N]". A wrong one is reported, not raised."""
        from ..verify.verifying import verify

        return self._run(verify, files, artifacts, summary, problem, include_sealed)

    def verifier_status(self, image: str) -> ImageStatusReport:
        """The state of an image, named by reference or digest, or of the script runtime."""
        from ..verify.status import image_status

        return self._run(image_status, image)

    def verifier_build(
        self,
        folder: str | os.PathLike[str],
        *,
        repository: str | None = None,
        tag: str | None = None,
        builder: str | None = None,
        contract: str | os.PathLike[str] | None = None,
        stage: str | None = None,
        limits: Mapping[str, float] | None = None,
        dry_run: bool = False,
    ) -> BuildReport:
        """Build and push a checker image, and write its digest into the Contract. Docker's progress goes to stderr."""
        from ..verify.building import BuildOptions, build

        options = BuildOptions(
            repository, tag, builder, Path(contract) if contract else None, stage, limits or {}, dry_run
        )
        return self._run(build, Path(folder), options)

    def run_pending_checkers(self, *, retry: bool = False) -> PendingReport:
        """Fetch queued images and run queued fixtures. `retry` repeats failed fetches, crashes and limits."""
        from ..verify.pending import run_pending

        return self._run(run_pending, retry)

    # Solving

    def attempt(self, slug: str, folder: str | os.PathLike[str] | None = None) -> AttemptReport:
        """Start an Attempt at a Problem's current revision, and write what a solver gets to a new or empty folder."""
        from ..solve.attempting import start_attempt

        return self._run(start_attempt, slug, None if folder is None else Path(folder))

    def submit(
        self,
        slug: str,
        artifacts: Mapping[str, ArtifactSource] | None = None,
        *,
        summary: str | None = None,
        attempt: str | None = None,
    ) -> SubmitReport:
        """Record an answer and run its stages. `artifacts` gives each role a file. A wrong answer is not raised.

        A file is a path, an `ArtifactBytes` or an `ArtifactId`. With no `attempt`, a new Attempt is started.
        """
        from ..solve.submitting import submit

        return self._run(submit, slug, artifacts or {}, summary, attempt)

    def submission(self, submission_id: str) -> SubmissionReport:
        """One Submission, as far as you may see it."""
        from ..solve.viewing import show_submission

        return self._run(show_submission, submission_id)

    def submissions(
        self, slug: str, *, user: str | None = None, after: str | None = None, limit: int | None = None
    ) -> SubmissionsReport:
        """A Problem's Submissions that you may see, or one user's, newest first. `after` takes a report's `next`."""
        from ..solve.viewing import list_submissions

        return self._run(list_submissions, slug, user, after, limit)

    def awaiting_review(self) -> SubmissionsReport:
        """The Submissions that wait for a decision that you may make, in the work that you may list."""
        from ..solve.viewing import list_awaiting

        return self._run(list_awaiting)

    def withdraw(self, submission_id: str) -> SubmissionReport:
        """Take a Submission out of the standings for good. It still counts towards the quota."""
        from ..solve.deciding import withdraw

        return self._run(withdraw, submission_id)

    def nominate(self, submission_id: str) -> SubmissionReport:
        """Make a Submission your final entry, in place of any other, before the cutoff."""
        from ..solve.deciding import nominate

        return self._run(nominate, submission_id)

    def review(
        self, submission_id: str, result: Decision, reason: str, *, score: float | None = None
    ) -> SubmissionReport:
        """Decide the review stage or external stage that a Submission waits at."""
        from ..solve.deciding import review

        return self._run(review, submission_id, result, reason, score)

    def leaderboard(self, name: str) -> LeaderboardReport:
        """The standings of "SLUG" or "SLUG@N", and the history of its record."""
        from ..solve.standings import leaderboard

        return self._run(leaderboard, name)

    def rejudge(self, slug: str, *, dry_run: bool = False) -> RejudgeReport:
        """Run a Problem's recorded answers through today's checkers, and say which results change."""
        from ..solve.rejudging import rejudge

        return self._run(rejudge, slug, dry_run)

    def run_queued_submissions(self, *, authors_code: bool = True) -> JudgedReport:
        """Judge the Submissions that wait for a checker. Without `authors_code`, only builtin checkers run."""
        from ..solve.queue import run_queued

        return self._run(run_queued, authors_code)

    def open_artifact(self, submission_id: str, role: str) -> IO[bytes]:
        """The bytes of one of a Submission's files, if you may read them."""
        from ..solve.viewing import open_artifact

        return self._run(open_artifact, submission_id, role)

    def open_reference(
        self, revision_id: str, key: str, *, slug: str | None = None, include_sealed: bool = False
    ) -> tuple[ReferenceResource, IO[bytes] | None]:
        """A revision's reference input, with its bytes unless it is a link. The Problem's `slug` saves a search."""
        from ..solve.handout import open_reference

        return self._run(open_reference, revision_id, key, slug, include_sealed)

    # Proposals and yanking

    def propose(self, files: Source, *, select: Sequence[str] | None = None, prepare: bool = True) -> ProposalReport:
        """Suggest one unsealed Problem, with no need of the author ability. Errors are reported, and conflicts raised.

        A new or private Problem becomes your private work, and a change to shared work waits for a decision.
        One with errors is kept as incomplete, and so is any without `prepare`.
        """
        from ..propose.proposing import propose

        return self._run(propose, files, select, prepare=prepare)

    def preview_proposal(self, proposal_id: str) -> DiffReport:
        """Say what your incomplete proposal would change. It has a `diff_id` if it would be published at once."""
        from ..propose.previewing import preview_proposal

        return self._run(preview_proposal, proposal_id)

    def prepare_proposal(self, proposal_id: str, *, expect: str | None = None) -> ProposalReport:
        """Check an incomplete proposal again and, if it is valid, go on as `propose` does.

        `expect` is the `diff_id` of its preview or, where that had none, "pending". Any other effect is then refused.
        """
        from ..propose.proposing import prepare_proposal

        return self._run(prepare_proposal, proposal_id, expect)

    def proposals(self) -> ProposalsReport:
        """List the proposals that you made or may decide, the last changed first."""
        from ..propose.listing import list_proposals

        return self._run(list_proposals)

    def proposal(self, proposal_id: str, *, save_to: str | os.PathLike[str] | None = None) -> ProposalReport:
        """Show one proposal, with its errors and a list of its files. `save_to` is a new folder to write them to."""
        from ..propose.listing import show_proposal

        return self._run(show_proposal, proposal_id, None if save_to is None else typed_path(save_to))

    def diff_proposal(
        self, proposal_id: str, *, problem: str | None = None, only: Collection[str] = (), exclude: Collection[str] = ()
    ) -> DiffReport:
        """Say what accepting a pending proposal would change. Only someone who may decide it gets a `diff_id`."""
        from ..explain.narrowing import View
        from ..propose.deciding import diff_proposal

        return self._run(diff_proposal, proposal_id, View(problem, only, exclude))

    def accept(self, proposal_id: str, *, expect: str | None = None) -> ProposalReport:
        """Publish a pending proposal. The Problem keeps its owner and visibility. `expect` is as in `draft`."""
        from ..propose.deciding import accept

        return self._run(accept, proposal_id, expect)

    def decline(self, proposal_id: str, reason: str) -> ProposalReport:
        """Turn a pending proposal down, with a reason that its proposer can read."""
        from ..propose.deciding import decline

        return self._run(decline, proposal_id, reason)

    def withdraw_proposal(self, proposal_id: str) -> ProposalReport:
        """Take back your own incomplete or pending proposal."""
        from ..propose.deciding import withdraw_proposal

        return self._run(withdraw_proposal, proposal_id)

    def yank(self, mechanism_id: str, reason: str | None = None, *, undo: bool = False) -> YankReport:
        """Stop a mechanism from being used anew, with a public reason. `undo` allows it again."""
        from ..manage.yanking import yank

        return self._run(yank, mechanism_id, reason, undo=undo)

    # Clones

    @property
    def cloned_from(self) -> str | None:
        """The source of this store, if it is a clone."""
        return self._run(lambda session: session.origin.source if session.origin else None)

    def clone(self, destination: str | os.PathLike[str], *, include_sealed: bool = False) -> CloneReport:
        """Make a read-only copy of what you may list, with its history, in a new or empty folder.

        With `include_sealed` it also gets the sealed files that you manage.
        """
        from ..mirror.cloning import clone

        return clone(self, destination, include_sealed, self.session.progress)

    def pull(
        self,
        source: str | os.PathLike[str] | None = None,
        *,
        include_sealed: bool | None = None,
        reset: bool = False,
        token: str | None = None,
    ) -> CloneReport:
        """Bring a clone up to date. `source` is for one that has moved, and `token` is as in `connect`.

        `reset` makes it match a source that has lost some of its history, or is another store.
        """
        from ..mirror.cloning import origin_of, pull
        from ..remote.addresses import is_server_url

        origin = self._run(origin_of)
        place = origin.source if source is None else os.fspath(source)
        user = origin.state.user
        with self.connect(place, token=token) if is_server_url(place) else type(self)(place, user=user) as registry:
            return self._run(pull, registry, include_sealed, reset)

    # Looking after the store

    def fsck(self, *, repair: bool = False, claim_objects: bool = False) -> FsckReport:
        """Verify everything in the store. Damage is reported, not raised. `repair` mends what it can.

        `claim_objects` gives a database that was restored from a dump the S3 objects of the one that it replaces.
        """
        from ..upkeep.verifying import fsck

        return self._run(fsck, repair=repair, claim_objects=claim_objects)

    def gc(self, *, dry_run: bool = False) -> GcReport:
        """Remove expired uploads, objects that nothing needs, and what crashed writers left."""
        from ..upkeep.collecting import gc

        return self._run(gc, dry_run=dry_run)

    def fork(self, destination: str | os.PathLike[str]) -> ForkReport:
        """Copy the store, without its tokens, to an empty folder or PostgreSQL database. The copy has its own id."""
        from ..ingest.rejects import restore_rejects_files
        from ..upkeep.forking import fork_store

        return self._run(fork_store, location_of(destination), restore_rejects_files)

    # Paged listings, as the web pages use them

    def viewer(self) -> ViewerReport:
        """Who is looking, and with which abilities."""
        from ..history.exploring import viewer

        return self._run(viewer)

    def campaigns_page(self, filters: PageFilters, *, after: str = "") -> CampaignsPage:
        """One page of the Campaigns that the user may list. `after` is the `next` of the page before."""
        from ..history.exploring import campaigns_page

        return self._run(campaigns_page, filters, after)

    def problems_page(self, filters: PageFilters, *, campaign: str | None = None, after: str = "") -> ProblemsPage:
        """One page of Problems, which reads only about 2,000 of them however many the store holds."""
        from ..history.exploring import problems_page

        return self._run(problems_page, campaign, filters, after)

    def activity_page(self, *, campaign: str | None = None, before: int | None = None) -> ActivityPage:
        """One page of the operation log, newest first. `before` is the `next` of the page before."""
        from ..history.activity import activity_page

        return self._run(activity_page, campaign, before)

    def show_campaign(self, slug: str) -> CampaignReport:
        """A Campaign and its description."""
        from ..history.exploring import show_campaign

        return self._run(show_campaign, slug)

    def materials(self, name: str) -> MaterialsReport:
        """The Skills, Contract and checkers of `SLUG` or `SLUG@N`, and which of its inputs are under seal."""
        from ..history.materials import materials

        return self._run(materials, name)

    def open_input(self, name: str, key: str) -> IO[bytes]:
        """A reference input of `SLUG` or `SLUG@N`, as a binary file. One that is under seal is refused."""
        from ..history.materials import open_input

        return self._run(open_input, name, key)

    def show_mechanism(self, mechanism_id: str) -> MechanismReport:
        """A Skill, protocol, Contract or checker, with its files and its fixtures' results."""
        from ..history.mechanisms import show_mechanism

        return self._run(show_mechanism, mechanism_id)

    def open_mechanism_file(self, mechanism_id: str, path: str) -> IO[bytes]:
        """One of a mechanism's files, as a binary file."""
        from ..history.mechanisms import open_mechanism_file

        return self._run(open_mechanism_file, mechanism_id, path)

    def users_of_mechanism(self, mechanism_id: str, *, campaign: str | None = None, after: str = "") -> ProblemsPage:
        """One page of the Problems that use a mechanism now."""
        from ..history.mechanisms import users_of_mechanism

        return self._run(users_of_mechanism, mechanism_id, campaign, after)

    # For servers: signing in

    def authenticate(self, token: str, *, resource: str | None = None) -> Grant | None:
        """What a token allows, or None. An OAuth token counts only at the `resource`, or URL, that it was made for."""
        from ..manage.tokens import authenticate

        return self._run(authenticate, token, resource)

    def invited_user(self, code: str) -> str:
        """Whom an invitation would sign in. Raises `forbidden` if it is used, expired or unknown."""
        from ..manage.sign_ins import invited_user

        return self._run(invited_user, code)

    def redeem_invitation(self, code: str) -> NewSession:
        """Use up an invitation, and begin a browser session for its user."""
        from ..manage.sign_ins import redeem_invitation

        return self._run(redeem_invitation, code)

    def browser_session(self, secret: str) -> Grant | None:
        """Whom a browser session stands for, or None if it is unknown, ended or expired."""
        from ..manage.sign_ins import browser_session

        return self._run(browser_session, secret)

    def end_browser_session(self, secret: str) -> None:
        """Sign a browser out."""
        from ..manage.sign_ins import end_browser_session

        self._run(end_browser_session, secret)

    def consent_terms(self, session_secret: str, scope: Collection[str]) -> ConsentTerms:
        """What an OAuth client that asks for `scope` could do as a browser session's user."""
        from ..manage.authorizations import consent_terms

        return self._run(consent_terms, session_secret, scope)

    def authorize(self, session_secret: str, request: AuthorizationRequest) -> str:
        """Record that a browser session's user allows an OAuth client's request, and give the client's code."""
        from ..manage.authorizations import authorize

        return self._run(authorize, session_secret, request)

    def find_authorization(self, secret: str) -> Authorization | None:
        """The consent that an OAuth code or token came from."""
        from ..manage.authorizations import find_authorization

        ref = self._run(find_authorization, secret)
        return ref.value if ref else None

    def exchange_code(self, code: str) -> IssuedTokens | None:
        """Exchange an OAuth code for tokens, once. The caller checks the client and its PKCE verifier first."""
        from ..manage.authorizations import exchange_code

        return self._run(exchange_code, code)

    def exchange_refresh_token(self, token: str, scope: Collection[str]) -> IssuedTokens | None:
        """Exchange a refresh token for new tokens. A spent one ends the consent."""
        from ..manage.authorizations import exchange_refresh_token

        return self._run(exchange_refresh_token, token, scope)

    def end_authorization(self, token: str) -> None:
        """End the consent that an OAuth token came from."""
        from ..manage.authorizations import end_authorization

        self._run(end_authorization, token)

    def wider_scope(self, token: str, refusal: TfpCasError) -> list[str] | None:
        """The scope that an OAuth client should ask for after this refusal, or None if no scope would help."""
        from ..manage.authorizations import wider_scope

        return self._run(wider_scope, token, refusal)

    def signed_in(self, grant: Grant) -> Self:
        """Make another Registry on the same store that may do only what a token or a session allows."""
        registry = self.as_user(grant.user, grant.abilities)
        registry.session.read_only, registry.session.may_publish = grant.read_only, grant.may_publish
        return registry

    # For servers: uploads and remote calls

    def ingest_rendered(self, call: IngestCall, parts: IO[bytes]) -> IngestAnswer:
        """One step of a client's `ingest`, whose records are in `parts` with the template filled in."""
        from ..ingest.remote_server import ingest_rendered

        return self._run(ingest_rendered, call, parts)

    def reserve_artifact(self, filename: str, size_bytes: int) -> str:
        """Check a file that is about to be sent to a server, and give the id to receive it under."""
        from ..solve.artifacts import reserve_artifact

        return self._run(reserve_artifact, filename, size_bytes)

    def receive_artifact(self, artifact_id: str, filename: str, blob: Blob, stream: IO[bytes]) -> None:
        """Save a file that was sent to a server, so that its sender can submit it by id."""
        from ..solve.artifacts import receive_artifact

        self._run(receive_artifact, artifact_id, filename, blob, stream)

    def propose_upload(
        self, upload_id: str, *, select: Sequence[str] | None = None, prepare: bool = True
    ) -> ProposalReport:
        """`propose` the files of a saved upload."""
        from ..propose.proposing import propose_upload

        return self._run(propose_upload, upload_id, select, prepare=prepare)

    def iter_changes(self, since: CloneState | None, *, include_sealed: bool = False) -> Iterator[Changes]:
        """What `clone` and `pull` read from their source: all that a clone in the state `since` lacks."""
        from ..mirror.sending import changes

        return self._run(changes, since, include_sealed)

    def open_needed(self, kind: str, name: str, address: str, *, include_sealed: bool = False) -> IO[bytes]:
        """A large object for a clone, named with the Problem or mechanism that needs it. Any thread may call this."""
        from ..mirror.sending import open_needed

        with self.as_user(self.user, self.session.token_abilities) as own:
            return own._run(open_needed, kind, name, address, include_sealed)

    def admit_remote_call(self, method: str) -> tuple[int, bool]:
        """Refuse a method that is not offered, or give the most bytes that its call may send.

        The second value says whether it is slow work.
        """
        from ..remote.answering import admit

        return self._run(admit, type(self), method)

    def answer_remote_call(self, method: str, body: IO[bytes]) -> Generator[bytes]:
        """Run the method that a `Registry.connect` client has called, and give the answer in pieces."""
        from ..remote.answering import answer

        return answer(self, method, body)

    def register_server(self, url: str) -> bytes:
        """Record a server's address, for invitations, and give the key with which this store's servers sign URLs."""
        from ..manage.servers import register_server

        return self._run(register_server, url)

    def prepare_to_serve(self) -> str:
        """Make the store if it is missing, refuse one that cannot be opened, and give its name."""
        self.session.is_served = True
        self._run(lambda session: session.create_store())
        self._run(lambda session: session.store)
        return self.session.store_name or ""

    def reserve_upload(self, size_bytes: int) -> str:
        """Give the id under which to send a ZIP of this size, or refuse it as too large or past the caller's quota."""
        from ..publish.received import reserve_upload

        return self._run(reserve_upload, size_bytes)

    def receive_archive(self, upload_id: str, archive: bytes) -> None:
        """Save the files of a ZIP as an upload that has yet to be validated."""
        from ..publish.received import receive_archive

        self._run(receive_archive, upload_id, archive)

    def diff_upload(
        self,
        upload_id: str,
        *,
        other_upload_ids: Sequence[str] = (),
        replace_checker: bool = False,
        problem: str | None = None,
        lenders: Collection[str] = (),
    ) -> DiffReport:
        """`diff`, of a saved upload. If that is one shard of a package, `other_upload_ids` are the other shards.

        `lenders` names Problems to leave out of the report, while others may still pin their Skills and Contracts.
        """
        from ..shards.archives import diff_uploads
        from ..solve.outdating import with_rejudge_note

        report = self._run(diff_uploads, [upload_id, *other_upload_ids], problem, replace_checker, lenders)
        return self._run(with_rejudge_note, report)

    def approve_uploads(
        self,
        upload_ids: Sequence[str],
        *,
        expect: str | None = None,
        replace_checker: bool = False,
        kept: KeptPackages | None = None,
    ) -> Approval:
        """Check the uploaded shards of a package together, and raise what must stop the first from being published.

        It gives the `terms` to pass to `validate` and `apply` for each.
        """
        from ..shards.archives import approve_uploads

        return self._run(approve_uploads, upload_ids, expect, replace_checker, kept)

    def confirm_shard(self, claim: ShardCheckpoint) -> Confirmation:
        """Whether the store still holds all that a shard published, so that a resumed draft may skip it."""
        from ..shards.checkpoints import confirm

        return self._run(confirm, claim)

    def sealed_slots(self, contract_ids: list[str]) -> SealedSlotsReport:
        """Which reference slots each of these published Contracts seals."""
        from ..shards.pinned_seals import sealed_slots

        return self._run(sealed_slots, contract_ids)


def _moment(now: datetime | str | None) -> datetime | None:
    if now is None:
        return None
    text = now if isinstance(now, str) else now.isoformat()
    try:
        # A bare date is how people type one.
        return parse_time(f"{text}T00:00:00Z" if len(text) == len("2030-06-01") else text)
    except ValueError as error:
        raise TfpCasError("usage", str(error)) from None


def _template_errors(tree: FileTree) -> list[Finding]:
    # Jinja is loaded only for a package that has a template.
    from ..ingest.template_lint import template_errors

    return template_errors(tree)
