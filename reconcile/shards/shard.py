"""A shard: the root's files and a run of Problems, which together are a package of their own."""

from collections.abc import Sequence
from functools import cached_property

from blake3 import blake3

from ...cas.blob import Blob
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.shard_cutting import Ceilings, cut
from ..package.zipped_sizes import MeasuredSizes


class Shard:
    def __init__(self, number: int, whole: Package, problems: Sequence[CompiledProblem]) -> None:
        self.number, self.id = number, f"shard-{number}"
        self.package = whole.part(problems)
        self.slugs = self.package.problems.slugs

    @property
    def files(self) -> dict[str, Blob]:
        return self.package.files

    @cached_property
    def content_hash(self) -> str:
        listing = sorted([f"{path}\0{blob.address}\0" for path, blob in self.files.items()])
        return blake3("".join(listing).encode()).hexdigest()


def shards_of(package: Package, ceilings: Ceilings) -> list[Shard]:
    runs = cut(package, ceilings, MeasuredSizes(package.tree))
    return [Shard(number, package, run) for number, run in enumerate(runs, 1)]
