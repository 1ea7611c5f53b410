"""`show`: a Problem, and one of its revisions as the spec's ProblemRevision."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...cas.errors import TfpCasError
from ..model.records import ProblemState, ReleaseEvent, Visibility, is_in_explore
from ..model.reports import Report
from ..model.task import Benchmark, Binding, Sealing, Structure, decode_task
from ..state.caller import user_id
from ..state.lookup import find_revision
from ..state.seals import evaluation_of, unsealed_at
from ..state.session import Session
from .events import Event, Timeline
from .moments import Moment
from .snapshot import Snapshot


class PublishedSealing(Sealing, kw_only=True):
    evaluation_id: str
    unsealed_at: str | None
    release_event: ReleaseEvent | None


class SkillRef(Struct):
    skill_version_id: str
    requirement: Literal["required"] = "required"


class ProblemRevision(Struct):
    id: str
    problem_id: str
    revision_number: int
    statement_md: str
    context_md: None
    benchmark: Benchmark | None
    verifier_contract_id: str | None
    verifier_input_bindings: list[Binding]
    sealing: PublishedSealing | None
    skill_refs: list[SkillRef]
    changelog_md: str | None
    created_by_user_id: str
    created_at: str


class ShownProblem(Struct):
    id: str
    slug: str
    title: str
    summary: str
    structure: Structure
    priority_weight: float
    campaign: str | None
    owner: str
    status: Literal["open", "archived"]
    visibility: Visibility
    listed_in_explore: bool
    current_revision_number: int


class ShowReport(Report):
    """With `adopted`, the revision's ids came from a hosted receipt, which cannot confirm its content.

    `last_change` is the latest change of any kind to the Problem, whichever revision is shown.
    """

    problem: ShownProblem
    revision: ProblemRevision
    created_by: str
    proposed_by: str | None
    fingerprint: str
    statement_hash: str
    sealed_keys: list[str]
    adopted: bool
    last_change: Event


def show(session: Session, name: str, at: Moment | None = None) -> ShowReport:
    """With `at`, the Problem is as it stood then, but its visibility and its seal are today's."""
    found, then = find_revision(session, name)
    snapshot = Snapshot(session, at)
    state = snapshot.required(session.tables.problems, found.ref).value
    revision = then.value.revision if "@" in name else state.revision
    if revision.number > state.revision.number:
        message = (
            f"{name} did not exist yet at operation {snapshot.operation}, when the latest was {state.revision.number}."
        )
        raise TfpCasError("not_found", message)
    events = (event for event, _ in Timeline(session, found.ref).events())
    problem = ShownProblem(
        id=state.id,
        slug=found.ref.name,
        title=state.title,
        summary=state.summary,
        structure=state.structure,
        priority_weight=state.priority_weight,
        campaign=state.campaign,
        owner=state.owner,
        status=state.status,
        visibility=found.visibility,
        listed_in_explore=is_in_explore(found.visibility, state.status),
        current_revision_number=state.revision.number,
    )
    return ShowReport(
        problem=problem,
        revision=problem_revision(session, replace(state, revision=revision)),
        created_by=revision.created_by,
        proposed_by=revision.proposed_by,
        fingerprint=revision.fingerprint,
        statement_hash=decode_task(revision.task).statement,
        sealed_keys=list(revision.sealed_keys),
        adopted=revision.adopted,
        last_change=next(each for each in events if each.operation <= snapshot.operation),
    )


def problem_revision(session: Session, state: ProblemState) -> ProblemRevision:
    revision, sealing = state.revision, None
    task = decode_task(revision.task)
    if revision.evaluation_id:
        evaluation = evaluation_of(session, revision)
        sealing = PublishedSealing(
            **asdict(evaluation.policy),
            evaluation_id=revision.evaluation_id,
            unsealed_at=unsealed_at(evaluation, session.clock()),
            release_event=evaluation.release_event,
        )
    return ProblemRevision(
        id=revision.id,
        problem_id=state.id,
        revision_number=revision.number,
        statement_md=session.store.objects.read(task.statement).decode(),
        context_md=None,
        benchmark=task.benchmark,
        verifier_contract_id=task.verifier_contract,
        verifier_input_bindings=task.bindings,
        sealing=sealing,
        skill_refs=[SkillRef(each) for each in task.skills],
        changelog_md=revision.note,
        created_by_user_id=user_id(revision.created_by),
        created_at=revision.created_at,
    )
