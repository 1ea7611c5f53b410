"""A tfp-cas server, which decides a whole package from the uploads of its shards."""

from collections.abc import Sequence
from contextlib import suppress

from ...cas.errors import TfpCasError
from ..decide.diff_id import is_diff_id
from ..explain.report import DiffReport
from ..model.reports import Report
from ..package.compile import Package
from ..publish.receipt import Receipt
from ..publish.uploads import ValidationReport
from ..shards.approval import Approval
from ..shards.sending import OutgoingShard
from ..shards.shard import Shard
from .destination import RemoteDestination
from .retrying import Transient

WHOLE_PACKAGE_TOOL = "approve_authoring_uploads"
_REMOVING_TOOL = "remove_authoring_upload"


class FullDestination(RemoteDestination):
    def diff(self, package: Package, shards: Sequence[Shard], problem: str | None, replace_checker: bool) -> DiffReport:
        self.sendable_problems(package, shards)
        first, *others = self.upload_all(shards)
        try:
            report = self.connection.ask(
                "diff_authoring_upload",
                DiffReport,
                upload_id=first,
                other_upload_ids=others,
                problem=problem,
                limit=None,
                replace_checker=replace_checker,
            )
        except TfpCasError as error:
            if error.code != "io_error":
                self._remove_uploads([first, *others])
            raise
        self._remove_uploads([first, *others])
        _require_same_plan(report.plan_hash, package)
        return report

    def _remove_uploads(self, upload_ids: Sequence[str]) -> None:
        """They count against the user's quota. The server's gc takes any that are left."""
        with suppress(TfpCasError, Transient):
            for upload_id in upload_ids if self.connection.offers(_REMOVING_TOOL) else ():
                self.connection.call(_REMOVING_TOOL, Report, upload_id=upload_id)

    def approve(
        self, package: Package, shards: Sequence[Shard], expect: str | None, replace_checker: bool
    ) -> Approval | None:
        self.sendable_problems(package, shards)
        if len(shards) == 1 and not is_diff_id(expect):
            return None
        return self.connection.ask(
            WHOLE_PACKAGE_TOOL,
            Approval,
            upload_ids=self.upload_all(shards),
            # A plan hash has been checked here, and would not be that of only the shards that are still to go.
            expect=expect if is_diff_id(expect) else None,
            replace_checker=replace_checker,
        )

    def validate(self, upload_id: str, outgoing: OutgoingShard) -> ValidationReport:
        report = self.connection.call(
            "validate_authoring_upload",
            ValidationReport,
            upload_id=upload_id,
            include_plan=False,
            terms=outgoing.terms,
        )
        _require_same_plan(report.plan_hash, outgoing.shard.package)
        return report

    def publish(self, valid: ValidationReport, outgoing: OutgoingShard) -> Receipt:
        return self.connection.call(
            "publish_authoring_upload",
            Receipt,
            upload_id=valid.upload_id,
            plan_hash=valid.plan_hash,
            cursor=outgoing.cursor,
            terms=outgoing.terms,
        )


def _require_same_plan(plan_hash: str | None, package: Package) -> None:
    """There is no plan hash where the server found errors, and those are reported instead."""
    if plan_hash not in (None, package.plan_hash):
        message = "The server compiles these files to another plan. Install the version of tfp-cas that it runs."
        raise TfpCasError("invalid_package", message)
