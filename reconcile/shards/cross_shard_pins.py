"""A Problem may pin what another authors. Across shards, that works only if the author is published first."""

from collections.abc import Sequence, Set

from ..model.findings import Finding
from ..package.compile import Package


def pins_of_later_shards(whole: Package, shard_slugs: Sequence[Sequence[str]], unstored: Set[str]) -> list[Finding]:
    """An error for each pin of a mechanism that the store lacks, and that only a later shard authors."""
    problems = {problem.slug: problem for problem in whole.problems.special}
    unsent, errors = set(unstored), []
    authored = whole.root.mechanisms.own
    for slugs in shard_slugs if unsent else ():
        special = [problems[slug] for slug in slugs if slug in problems]
        authored = authored + [each for problem in special for each in problem.mechanisms]
        pins = [pin for each in authored for pin in each.pins] + [pin for each in special for pin in each.pins]
        unsent.difference_update(each.id for each in authored)
        for pin in pins:
            if pin.id in unsent:
                source = whole.mechanisms[pin.id].source
                message = f"{pin.id} is authored in {source}, which a later shard carries. Publish that Problem first."
                errors.append(Finding(pin.file, pin.path, "not_found", message))
        authored = []
    return errors
