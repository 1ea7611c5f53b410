"""Carry out a decision. This is the only code that writes a revision."""

from collections.abc import Mapping, Sequence
from functools import cache

from msgspec import Raw, Struct, to_builtins
from msgspec.structs import replace

from ...cas.operations import Operation
from ...cas.pages import in_pages
from ...cas.refs import Swap
from ..checkers.records import require_none_failed
from ..decide.comparison import Comparison
from ..decide.decision import changed_campaign_fields
from ..decide.step import PAGE_PROBLEMS, Step
from ..model.canonical import derived_id
from ..model.records import CampaignState, ProblemState, Revision
from ..state.implementations import contract_of
from ..state.standalone import standalone_tags
from ..state.tags import contract_tag, link_tag, task_tag
from .charging import charge_publication
from .content import ContentWriter
from .mechanisms import register_mechanisms
from .receipt import PublishedProblem, Receipt, published_campaign, published_problem, receipt_of


class HostedProblem(Struct):
    problem_id: str
    problem_revision_id: str
    revision_number: int


class HostedIds(Struct):
    """What a hosted publication called the things that are being created here."""

    campaign_id: str | None
    problems: Mapping[str, HostedProblem]


def publish(comparison: Comparison, operation: Operation, hosted: HostedIds | None = None) -> Receipt:
    """`comparison` must have been made inside `operation`'s transaction. Raises if it has any error or conflict."""
    if refusal := comparison.refusal():
        raise refusal
    comparison.caller.require_author()
    session, package = comparison.session, comparison.package
    require_none_failed(session, package.mechanisms.values())
    charge_publication(comparison, operation)
    register_mechanisms(session, operation, comparison.new_mechanisms, package.tree.open)
    if comparison.checkers:
        session.tables.implementations.swap(operation, list(comparison.checkers.choices.values()))
    if unused := [ref for ref in comparison.aliases.values() if not ref.value.used]:
        session.tables.aliases.swap(operation, [Swap(ref.name, ref, replace(ref.value, used=True)) for ref in unused])
    campaign = _write_campaign(comparison, operation, hosted)
    _write_evaluations(comparison, operation)
    published: list[PublishedProblem] = []
    content = ContentWriter(session, package)
    for steps in in_pages(comparison.steps, PAGE_PROBLEMS):
        states = _write_problems(comparison, steps, operation, hosted, content)
        published += [
            published_problem(step.slug, step.decision.action, state, campaign)
            for step, state in zip(steps, states, strict=True)
        ]
    # A package with no Problems may still mend its mechanisms.
    content.store()
    receipt = _receipt(comparison, operation, campaign, published)
    operation.details.update(campaign=comparison.campaign_slug, counts=receipt.counts, plan_hash=receipt.plan_hash)
    if receipt.checker_changes:
        operation.details["checker_changes"] = to_builtins(receipt.checker_changes)
    return receipt


def _write_campaign(comparison: Comparison, operation: Operation, hosted: HostedIds | None) -> CampaignState | None:
    planned, current = comparison.package.campaign, comparison.campaign_state
    if planned is None or comparison.campaign_decision.action == "noop":
        return current
    if current:
        state = replace(current, **{name: getattr(planned, name) for name in changed_campaign_fields(planned, current)})
    else:
        campaign_id = (hosted and hosted.campaign_id) or derived_id("cmp", planned.slug)
        state = CampaignState(campaign_id, comparison.owner, planned.title, planned.summary, planned.description_md)
    comparison.session.tables.campaigns.set(operation, planned.slug, comparison.campaign, state)
    return state


def _write_evaluations(comparison: Comparison, operation: Operation) -> None:
    tables, new = comparison.session.tables, comparison.new_evaluations.items()
    tables.evaluations.swap(operation, [Swap(name, None, evaluation) for name, evaluation in new])
    tables.sealed.swap(operation, [Swap(address, None, name) for name, each in new for address in each.hashes])


def _write_problems(
    comparison: Comparison,
    steps: Sequence[Step],
    operation: Operation,
    hosted: HostedIds | None,
    content: ContentWriter,
) -> list[ProblemState]:
    """Store these Problems' files and records, in one pass: in a large package each is read from disk on use."""
    states, swaps, campaign, owner = [], [], comparison.campaign_slug, comparison.owner
    tag_of_contract = cache(contract_tag)
    for step in steps:
        current, action = step.current, step.decision.action
        makes_revision = action in ("create", "revise")
        if content.damaged and not makes_revision:
            content.add_if_damaged(step.problem)
        if current is not None and action == "noop" and not step.takes_other_checkers:
            states.append(current.value)
            continue
        problem = step.problem
        tags: list[str] = []
        if current is None:
            adopted = hosted.problems[problem.slug] if hosted else None
            state = ProblemState(
                adopted.problem_id if adopted else derived_id("prb", problem.slug),
                owner,
                problem.structure,
                campaign,
                problem.title,
                problem.summary,
                problem.priority_weight,
                _revision(step, 1, operation, tags, campaign, adopted),
                pinned_checkers=step.pinned_checkers,
            )
            if campaign is None:
                tags += standalone_tags(state, None)
        else:
            state = replace(
                current.value,
                title=problem.title,
                summary=problem.summary,
                priority_weight=problem.priority_weight,
                pinned_checkers=step.pinned_checkers,
            )
            if action == "revise":
                state.revision = _revision(step, state.revision.number + 1, operation, tags, campaign)
        if makes_revision:
            content.add_revision(problem)
            if contract := contract_of(problem.task):
                tags.append(tag_of_contract(state.owner, contract))
        states.append(state)
        swaps.append(Swap(problem.slug, current, state, campaign, tags))
    content.store()
    comparison.session.tables.problems.swap(operation, swaps)
    return states


def _revision(
    step: Step,
    number: int,
    operation: Operation,
    tags: list[str],
    campaign: str | None,
    adopted: HostedProblem | None = None,
) -> Revision:
    """The Problem's next revision. What it should be found by is added to `tags`."""
    problem = step.problem
    number = adopted.revision_number if adopted else number
    revision = Revision(
        adopted.problem_revision_id if adopted else derived_id("prv", f"{problem.slug} {number} {problem.fingerprint}"),
        number,
        problem.fingerprint,
        Raw(problem.task),
        operation.user,
        operation.at,
        problem.revision_note if number > 1 else None,
        adopted=adopted is not None,
        proposed_by=operation.details.get("proposed_by"),
    )
    if campaign:
        tags.append(task_tag(campaign, problem.fingerprint))
    if problem.links:
        tags += map(link_tag, problem.links)
    if step.evaluation_id:
        revision.sealed_keys, revision.evaluation_id = tuple(problem.sealed), step.evaluation_id
        tags.append(step.evaluation_id.removeprefix("sev_"))
    return revision


def _receipt(
    comparison: Comparison, operation: Operation, campaign: CampaignState | None, problems: list[PublishedProblem]
) -> Receipt:
    reconciliation = comparison.summary
    entry = reconciliation.campaign
    return receipt_of(
        comparison.package,
        published_campaign(entry.slug, entry.action, campaign) if campaign and entry else None,
        problems,
        operation.at,
        notes=comparison.notes,
        warnings=reconciliation.warnings,
        checker_changes=reconciliation.checker_changes,
        new_evaluations=reconciliation.new_evaluations,
    )
