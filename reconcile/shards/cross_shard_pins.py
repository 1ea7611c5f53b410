"""A Problem may pin what another authors. Across shards, that works only if the author is published first."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..model.findings import Finding
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from .shard import Shard


def with_lenders(whole: Package, shards: Sequence[Shard]) -> Iterator[tuple[Shard, list[str]]]:
    """Each shard, widened by the earlier Problems that author what it pins; and those Problems' slugs."""
    authors: dict[str, CompiledProblem] = {}
    for shard in shards:
        package, lenders = shard.package, {}
        wanted = package.pins
        while wanted:
            name = wanted.pop().id
            if name not in package.mechanisms and (author := authors.get(name)) and author.slug not in lenders:
                lenders[author.slug] = author
                wanted += [pin for each in author.mechanisms for pin in each.pins]
        yield Shard(shard.number, whole, [*lenders.values(), *package.problems]) if lenders else shard, [*lenders]
        authors.update((each.id, problem) for problem in package.problems for each in problem.mechanisms)


def pins_ahead(whole: Package, shards: Sequence[Shard]) -> bool:
    """Whether a shard pins what only a later one authors."""
    unsent = set(whole.mechanisms)
    for shard in shards:
        package = shard.package
        unsent.difference_update(package.mechanisms)
        if unsent and any(pin.id in unsent for pin in package.pins):
            return True
    return False


def naming_later_authors(whole: Package, errors: list[Finding]) -> list[Finding]:
    """Where a shard misses a pin that the package itself authors, say so."""
    authored = {(pin.file, pin.path): whole.mechanisms[pin.id] for pin in whole.pins if pin.id in whole.mechanisms}
    message = "{0.id} is authored in {0.source}, which a later shard carries. Publish that Problem first."
    return [
        replace(error, message=message.format(found))
        if error.code == "not_found" and (found := authored.get((error.file, error.path)))
        else error
        for error in errors
    ]
