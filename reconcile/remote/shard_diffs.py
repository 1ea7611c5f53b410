"""Have the server explain each shard, and publish none."""

from collections.abc import Sequence
from functools import partial

from ..explain.report import DiffReport
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..shards.cross_shard_pins import with_lenders
from ..shards.merged_diff import merged_diff
from ..shards.shard import Shard
from ..shards.zipping import zipped
from .connection import Connection
from .retrying import with_retries


def rehearse(
    connection: Connection,
    package: Package,
    problems: Sequence[CompiledProblem],
    shards: Sequence[Shard],
    focus: str | None = None,
) -> DiffReport:
    """`problems` are the package's, with what they seal settled. `focus` is a slug to explain in full."""

    def explain(archive: bytes, lenders: list[str], slug: str | None) -> DiffReport:
        arguments = {"upload_id": connection.upload(archive), "problem": slug, "limit": None, "lenders": lenders}
        return connection.call("diff_authoring_upload", DiffReport, **arguments)

    parts, single = [], None
    for shard, lenders in with_lenders(package, shards):
        attempt = partial(explain, zipped(shard), lenders)
        parts.append(with_retries(shard.id, partial(attempt, None))[0])
        if focus in shard.slugs and focus not in lenders:
            single = with_retries(shard.id, partial(attempt, focus))[0]
    return merged_diff(package, problems, parts, single)
