"""Pair each new Implementation with the one whose place it takes, so that a diff can show the lines between them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..decide.comparison import Comparison
from ..decide.reconciliation import CheckerChange
from ..state.implementations import ImplementationLookup, Stages
from .report import Cause

if TYPE_CHECKING:
    from .causes import Explainer

# From the ids of an old and a new Implementation to how many Problems the new one would judge. A new stage has "" for
# the old id.
Pairs = Counter[tuple[str, str]]


def replaced_checkers(comparison: Comparison) -> Pairs:
    return implementation_pairs(comparison.checker_changes, _moves_to_another_contract(comparison))


def implementation_pairs(changes: Iterable[CheckerChange], moves: Iterable[tuple[Stages, Stages]]) -> Pairs:
    """`moves` has the Implementations, before and after, of each Problem that gets another Contract."""
    pairs = Counter(pair for before, after in moves for pair in _paired(before, after))
    for change in changes:
        pairs[change.before, change.after] += change.problems
    return pairs


def causes_of_pairs(explainer: "Explainer", pairs: Pairs) -> list[Cause]:
    """The same edit to several checkers is one cause, and so is an edit to a script that serves several stages."""
    from .merging import merge_causes

    by_stage = merge_causes(explainer.checker_causes(before, after, count) for (before, after), count in pairs.items())
    causes: dict[tuple[object, ...], Cause] = {}
    for cause in by_stage:
        key = (cause.id.partition("-")[0], cause.file, cause.before, cause.after, cause.count)
        first = causes.get(key)
        causes[key] = replace(first, stage=f"{first.stage}, {cause.stage}") if first else cause
    return list(causes.values())


def _paired(before: Stages, after: Stages) -> Iterator[tuple[str, str]]:
    gone, come = before.keys() - after.keys(), after.keys() - before.keys()
    # One out and one in is a stage that was renamed.
    renamed = before[gone.pop()] if len(gone) == len(come) == 1 else ""
    return ((before.get(key, renamed), name) for key, name in after.items())


def _moves_to_another_contract(comparison: Comparison) -> Iterator[tuple[Stages, Stages]]:
    """A new Problem is among them if its entry has changes, as it does when it is shown in full."""
    counts = comparison.reconciliation.counts
    if not (comparison.checkers and (counts["revise"] or counts["create"])):
        return
    lookup, authored = ImplementationLookup(comparison.session), comparison.checkers.authored

    @cache
    def stages_of(contract: str) -> Stages:
        return authored.get(contract) or lookup.for_new(contract, comparison.owner).stages

    for step, entry in zip(comparison.steps, comparison.reconciliation.problems, strict=True):
        for change in entry.changes or ():
            contract = change.after if change.field == "verifier_contract" else None
            if contract and (after := stages_of(contract)):
                yield lookup.of(step.current).stages if step.current else {}, after
