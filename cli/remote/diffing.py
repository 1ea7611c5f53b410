"""`diff --remote`: have the server explain each shard, and publish none."""

from functools import partial
from pathlib import Path

from ...cas.errors import TfpCasError
from ...reconcile import Registry
from ...reconcile.explain.diffing import refused
from ...reconcile.explain.narrowing import EVERYTHING, View
from ...reconcile.explain.report import DiffReport
from ...reconcile.package.compile import Package
from ...reconcile.review.preparation import prepare
from ...reconcile.shards.cutting import Ceilings
from ...reconcile.shards.merged_diff import merged_diff
from ...reconcile.shards.shard import shards_of
from ...reconcile.shards.zipping import zipped
from .connection import Connection
from .destination import RemoteDestination
from .retrying import with_retries


def remote_diff(folder: Path, url: str, view: View = EVERYTHING) -> DiffReport:
    """Errors and conflicts are reported, not raised."""
    with Connection(url) as connection, Registry(None) as nowhere:
        prepared = prepare(nowhere.session, folder, to_store=True)
        report = refused(prepared) if prepared.errors else _explained(connection, prepared.package, view.problem)
    report.store = connection.url
    return view.narrow(report)


def _explained(connection: Connection, package: Package, problem: str | None) -> DiffReport:
    def explain(archive: bytes, slug: str | None) -> DiffReport:
        return connection.call("diff_authoring_upload", DiffReport, upload_id=connection.upload(archive), problem=slug)

    shards = shards_of(package, Ceilings())
    try:
        RemoteDestination(connection).vet(package, shards)
    except TfpCasError as error:
        if not error.errors:
            raise
        report = DiffReport(error.errors, package.notes)
        report.fail(error)
        return report
    parts, single = [], None
    for shard in shards:
        archive = zipped(shard)
        parts.append(with_retries(shard.id, partial(explain, archive, None))[0])
        if problem in shard.slugs:
            single = with_retries(shard.id, partial(explain, archive, problem))[0]
    report = merged_diff(package, parts)
    if single:
        counts = {cause.id: cause.count for cause in report.causes}
        for cause in single.causes:
            cause.count = counts.get(cause.id, cause.count)
        report.problem, report.causes = single.problem, single.causes
    return report
