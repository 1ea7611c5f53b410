"""A server with only the specification's three upload tools, as the hosted service is. It sees one shard at a time."""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

from ...cas.errors import TfpCasError
from ..decide.decision import Decision
from ..decide.sealing import Evaluations
from ..model.findings import Finding
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..publish.receipt import DraftReport, Receipt
from ..publish.uploads import ValidationReport
from ..shards.sending import OutgoingShard
from ..shards.shard import Shard
from ..state.caller import LOCAL_USER
from ..state.session import Session
from .basic_results import BasicReceipt, BasicValidation
from .connection import Connection
from .destination import RemoteDestination
from .shard_uploader import require_valid

_MECHANISM_IDS = ("skill_version_ids", "review_protocol_ids", "verifier_contract_ids", "verifier_implementation_ids")
_OWN_CHECKER_RULES = (
    "This server applies its own rules to checkers. It does not say whether this one replaced the checker of another "
    "Problem with the same Contract."
)


class BasicDestination(RemoteDestination):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._receipts: list[Receipt] = []

    def approve(self, package: Package, shards: Sequence[Shard], expect: str | None, replace_checker: bool) -> None:
        """A sealing policy is for good. So if anything is sealed, every shard is validated before one is published."""
        sealing = [problem for problem in self.sendable_problems(package, shards) if problem.sealed]
        if len(shards) == 1 or not sealing:
            return
        revised: set[str] = set()
        for shard, upload_id in zip(shards, self.upload_all(shards), strict=True):
            report, _ = self.connection.retrying(shard.id, partial(self.validate, upload_id))
            require_valid(report)
            entries = report.reconciliation.problems if report.reconciliation else []
            revised.update(entry.slug for entry in entries if entry.action in ("create", "revise"))
        _require_consistent_policies([problem for problem in sealing if problem.slug in revised])

    def validate(self, upload_id: str, outgoing: OutgoingShard | None = None) -> ValidationReport:
        """The server's plan hash is its own, so it is not compared with ours."""
        return self.connection.call("validate_authoring_upload", BasicValidation, upload_id=upload_id).ours(upload_id)

    def publish(self, valid: ValidationReport, outgoing: OutgoingShard) -> Receipt:
        arguments = {"upload_id": valid.upload_id, "plan_hash": valid.plan_hash}
        receipt = self.connection.call("publish_authoring_upload", BasicReceipt, **arguments).ours(valid)
        if [each.slug for each in receipt.problems] != outgoing.shard.slugs:
            raise TfpCasError("io_error", "The server's receipt lists other Problems than were sent. Check its store.")
        self._receipts.append(receipt)
        return receipt

    def complete(self, report: DraftReport, package: Package) -> None:
        """Give the server's ids for Skills, protocols, Contracts and Implementations, which are not ours."""
        if not report.skipped_shards:
            for field in _MECHANISM_IDS:
                setattr(report, field, sorted({name for each in self._receipts for name in getattr(each, field)}))
        checkers = [each for each in package.mechanisms.values() if each.kind == "verifier_implementation"]
        if checkers:
            report.notes.append(Finding(checkers[0].source, "/stages", "server_checker_rules", _OWN_CHECKER_RULES))


def _require_consistent_policies(sealing: Sequence[CompiledProblem]) -> None:
    """The server has checked the dates and its own store. So the Problems meet here in an empty store, long ago."""
    with closing(Session(None, LOCAL_USER, datetime.fromtimestamp(0, UTC))) as empty:
        evaluations = Evaluations(empty, sealing)
        for problem in sealing:
            if isinstance(refused := evaluations.join(problem, LOCAL_USER), Decision):
                message = f"A conflict, so nothing is published. {problem.slug}: {refused.reason}."
                raise TfpCasError("conflict", f"{message} {refused.resolution or ''}".strip())
