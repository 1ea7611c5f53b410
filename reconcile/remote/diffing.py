"""`diff --remote`."""

from ...cas.errors import TfpCasError, usage_error
from ..decide.preparation import PlanOptions, prepare
from ..explain.diffing import refused
from ..explain.narrowing import View
from ..explain.report import DiffReport
from ..package.compile import Package
from ..package.file_tree import Source
from ..package.shard_cutting import Ceilings
from ..shards.shard import shards_of
from ..shards.tally import with_store_notes
from ..state.session import Session
from .connection import Connection
from .full_destination import WHOLE_PACKAGE_TOOL, FullDestination


def diff(connection: Connection, session: Session, source: Source, view: View, options: PlanOptions) -> DiffReport:
    """The server's diff of the whole package. Errors and conflicts are reported, not raised."""
    prepared = prepare(session, source, options, to_store=True)
    if prepared.errors:
        return refused(prepared)
    if not connection.offers(WHOLE_PACKAGE_TOOL):
        cure = "Use a server that runs this version of tfp-cas, or compare with a local store."
        raise usage_error(f"{connection.url} cannot show what a package would change. {cure}")
    return view.narrow(_explained(FullDestination(connection), prepared.package, view.problem, options.replace_checker))


def _explained(server: FullDestination, package: Package, problem: str | None, replace_checker: bool) -> DiffReport:
    try:
        report = server.diff(package, shards_of(package, Ceilings()), problem, replace_checker)
    except TfpCasError as error:
        if not error.errors:
            raise
        report = DiffReport(error.errors, [])
        report.fail(error)
    # Files that are not published were not sent, so only this side has notes on them.
    report.notes = with_store_notes(package, report.notes)
    return report
