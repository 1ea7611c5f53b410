"""`diff --remote`."""

from pathlib import Path

from ...cas.errors import TfpCasError
from .. import Registry
from ..decide.preparation import prepare
from ..explain.diffing import refused
from ..explain.narrowing import EVERYTHING, View
from ..explain.report import DiffReport
from ..package.compile import Package
from ..package.shard_cutting import Ceilings
from ..shards.shard import shards_of
from .connection import Connection
from .destination import RemoteDestination
from .remote_diff import rehearse


def remote_diff(folder: Path, url: str, view: View = EVERYTHING) -> DiffReport:
    """Errors and conflicts are reported, not raised."""
    with Connection(url) as connection, Registry(None) as nowhere:
        prepared = prepare(nowhere.session, folder, to_store=True)
        report = refused(prepared) if prepared.errors else _explained(connection, prepared.package, view.problem)
    report.store = connection.url
    return view.narrow(report)


def _explained(connection: Connection, package: Package, problem: str | None) -> DiffReport:
    shards = shards_of(package, Ceilings())
    try:
        problems = RemoteDestination(connection).sendable_problems(package, shards)
    except TfpCasError as error:
        if not error.errors:
            raise
        report = DiffReport(error.errors, package.notes)
        report.fail(error)
        return report
    return rehearse(connection, package, problems, shards, problem)
