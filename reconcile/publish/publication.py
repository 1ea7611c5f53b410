"""Carry out a decision. This is the only code that writes a revision."""

from collections.abc import Mapping, Sequence

from msgspec import Raw, Struct, to_builtins
from msgspec.structs import replace

from ...cas.operations import Operation
from ...cas.refs import Swap
from ..checkers.records import require_none_failed
from ..decide.comparison import Comparison
from ..decide.decision import changed_campaign_fields
from ..decide.step import Step
from ..model.canonical import derived_id
from ..model.records import CampaignState, ProblemState, Revision
from ..state.standalone import standalone_tags
from ..state.tags import link_tag, task_tag
from .accounting import published_bytes, receipt_for
from .mechanisms import register_mechanisms
from .receipt import Receipt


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
    register_mechanisms(session, operation, comparison.new_mechanisms, package.tree.open)
    if comparison.checkers:
        session.tables.implementations.swap(operation, list(comparison.checkers.choices.values()))
    if unused := [ref for ref in comparison.aliases.values() if not ref.value.used]:
        session.tables.aliases.swap(operation, [Swap(ref.name, ref, replace(ref.value, used=True)) for ref in unused])
    campaign = _write_campaign(comparison, operation, hosted)
    revising = [step for step in comparison.steps if step.decision.action in ("create", "revise")]
    _store_content(comparison, revising)
    _write_evaluations(comparison, operation)
    states = _write_problems(comparison, operation, hosted)
    session.store.counters.add("revisions", len(revising))
    session.store.counters.add("published_bytes", published_bytes(comparison, revising))
    receipt = receipt_for(comparison, operation, campaign, states)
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


def _store_content(comparison: Comparison, revising: Sequence[Step]) -> None:
    objects, package = comparison.session.store.objects, comparison.package
    public = [blob for step in revising for blob in (step.problem.statement, *step.problem.references)]
    sealed = [blob for step in revising for blob in step.problem.sealed.values()]
    # Even a noop holds the right bytes for what fsck found damaged.
    if damaged := objects.known_damaged():
        held = [blob for each in package.mechanisms.values() for blob in each.blobs]
        held += [blob for step in comparison.steps for blob in (step.problem.statement, *step.problem.references)]
        public += [blob for blob in held if blob.address in damaged]
        sealed += [
            blob for step in comparison.steps for blob in step.problem.sealed.values() if blob.address in damaged
        ]
    if public:
        objects.put(public, package.tree.open, public=True)
    if sealed:
        objects.put(sealed, package.tree.open)


def _write_evaluations(comparison: Comparison, operation: Operation) -> None:
    tables, new = comparison.session.tables, comparison.new_evaluations.items()
    tables.evaluations.swap(operation, [Swap(name, None, evaluation) for name, evaluation in new])
    tables.sealed.swap(operation, [Swap(address, None, name) for name, each in new for address in each.hashes])


def _write_problems(comparison: Comparison, operation: Operation, hosted: HostedIds | None) -> list[ProblemState]:
    states, swaps, campaign, owner = [], [], comparison.campaign_slug, comparison.owner
    for step in comparison.steps:
        problem, action = step.problem, step.decision.action
        tags: list[str] = []
        if step.current is None:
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
        elif action == "noop" and not step.takes_other_checkers:
            states.append(step.current.value)
            continue
        else:
            state = replace(
                step.current.value,
                title=problem.title,
                summary=problem.summary,
                priority_weight=problem.priority_weight,
                pinned_checkers=step.pinned_checkers,
            )
            if action == "revise":
                state.revision = _revision(step, state.revision.number + 1, operation, tags, campaign)
        states.append(state)
        swaps.append(Swap(problem.slug, step.current, state, campaign, tags))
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
    )
    if campaign:
        tags.append(task_tag(campaign, problem.fingerprint))
    if problem.links:
        tags += map(link_tag, problem.links)
    if step.evaluation_id:
        revision.sealed_keys, revision.evaluation_id = tuple(problem.sealed), step.evaluation_id
        tags.append(step.evaluation_id.removeprefix("sev_"))
    return revision
