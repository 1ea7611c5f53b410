"""Decide a package as a whole, before any of its shards is published."""

from collections.abc import Sequence

from ...cas.errors import TfpCasError
from ..decide.comparison import Comparison
from ..decide.diff_id import is_diff_id, require_plan, require_state, state_of
from ..decide.reconciliation import CheckerChange, NewEvaluation, PlanWarning
from ..model.reports import Report
from ..package.compile import Package
from ..package.file_tree import refusal
from ..publish.terms import ShardTerms, shard_state
from ..state.session import Session
from .cross_shard_pins import pins_of_later_shards


class Approval(Report):
    """The terms for each shard, in order, and what only the whole package shows."""

    terms: list[ShardTerms]
    warnings: list[PlanWarning]
    checker_changes: list[CheckerChange]
    new_evaluations: list[NewEvaluation]


def approve(
    session: Session, package: Package, shard_slugs: Sequence[Sequence[str]], expect: str | None, replace_checker: bool
) -> Approval:
    """Raises what must stop a run before its first shard. Only an `expect` that is a diff id is checked here."""
    diff_id = expect if is_diff_id(expect) else None
    with session.store.reading():
        comparison = Comparison(session, package, replace_checker=replace_checker)
        if diff_id and not comparison.errors:
            require_plan(diff_id, package.plan_hash)
            require_state(diff_id, state_of(comparison, diff_id))
        if error := _stopping_refusal(comparison, diff_id):
            raise error
        if errors := pins_of_later_shards(package, shard_slugs, _first_published(comparison)):
            raise refusal(errors)
        steps, terms = {step.slug: step for step in comparison.steps}, []
        checkers = comparison.checkers
        # Every shard's root speaks for the whole Campaign, so only a checker in a Problem's folder needs the slugs.
        in_folders = checkers is not None and not all(map(package.is_at_root, checkers.choices))
        replaceable = replace_checker or (sorted(checkers.slugs_affected) if checkers and in_folders else False)
        for slugs in shard_slugs:
            state = shard_state(comparison, diff_id, [steps[slug] for slug in slugs]) if diff_id else None
            terms.append(ShardTerms(replaceable, diff_id, state))
    return Approval(terms, comparison.warnings, comparison.checker_changes, comparison.described_evaluations)


def _first_published(comparison: Comparison) -> set[str]:
    """What no shard may pin until another has brought it: new mechanisms, and Contracts that get a first checker."""
    choices = comparison.checkers.choices if comparison.checkers else {}
    return {each.id for each in comparison.new_mechanisms} | {name for name in choices if not choices[name].expected}


def _stopping_refusal(comparison: Comparison, diff_id: str | None) -> TfpCasError | None:
    """An ordinary conflict stops only its own shard, as on the hosted service.

    Any conflict stops the whole run if it seals something, replaces a checker, or must match a diff.
    """
    is_all_or_nothing = (
        diff_id or comparison.checker_changes or any(problem.sealed for problem in comparison.package.problems.special)
    )
    return comparison.refusal() if comparison.errors or is_all_or_nothing else None
