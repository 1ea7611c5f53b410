"""How the hosted CLI would send a package."""

from msgspec import Struct

from ..decide.reconciliation import Reconciliation
from ..package.compile import Package
from ..package.shard_cutting import Ceilings, cut
from ..package.zipped_sizes import SampledSizes


class ShardForecast(Struct):
    """`stops_at_shard` counts from 1, and is null with no conflict. `estimated` says that zipped sizes were sampled."""

    planned_shards: int
    stops_at_shard: int | None
    problems_before_stop: int | None
    estimated: bool


def forecast(package: Package, reconciliation: Reconciliation) -> ShardForecast:
    sizes = SampledSizes(package.tree)
    lengths = list(map(len, cut(package, Ceilings(), sizes)))
    stop, before = None, None
    if conflicts := reconciliation.conflicts:
        # Every shard carries the Campaign, so its conflict stops the first.
        stop, before = 1, 0
        if conflicts[0] is not reconciliation.campaign:
            first = package.problems.slugs.index(conflicts[0].slug)
            while before + lengths[stop - 1] <= first:
                stop, before = stop + 1, before + lengths[stop - 1]
    return ShardForecast(len(lengths), stop, before, sizes.was_used)
