"""A Problem may pin what another authors. Across shards, that works only if the author is published first."""

from collections.abc import Iterator, Sequence, Set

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


def pins_of_later_shards(whole: Package, shard_slugs: Sequence[Sequence[str]], unstored: Set[str]) -> list[Finding]:
    """An error for each pin of a mechanism that the store lacks, and that only a later shard authors."""
    problems = {problem.slug: problem for problem in whole.problems}
    unsent, errors = set(unstored), []
    authored = whole.root.mechanisms.own
    for slugs in shard_slugs if unsent else ():
        authored = authored + [each for slug in slugs for each in problems[slug].mechanisms]
        pins = [pin for each in authored for pin in each.pins] + [pin for slug in slugs for pin in problems[slug].pins]
        unsent.difference_update(each.id for each in authored)
        for pin in pins:
            if pin.id in unsent:
                source = whole.mechanisms[pin.id].source
                message = f"{pin.id} is authored in {source}, which a later shard carries. Publish that Problem first."
                errors.append(Finding(pin.file, pin.path, "not_found", message))
        authored = []
    return errors


def pins_ahead(whole: Package, shards: Sequence[Shard]) -> bool:
    """Whether a shard pins what only a later one authors."""
    return bool(pins_of_later_shards(whole, [shard.slugs for shard in shards], whole.mechanisms.keys()))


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
