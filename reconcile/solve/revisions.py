"""The revisions that Attempts pin, each with what solving needs to know of it."""

from functools import cached_property

from ...cas.errors import TfpCasError, damaged, usage_error
from ...cas.refs import Ref
from ..checkers.contracts import stored_contract
from ..model.findings import quoted
from ..model.records import ProblemState
from ..model.solving_records import SubmissionRecord
from ..model.task import Task, decode_task
from ..package.contract_document import ContractFile, Stage
from ..state.access import revisions_of
from ..state.caller import Caller
from ..state.entries import EntryRules
from ..state.lookup import find_problem
from ..state.session import Session


class PinnedRevision:
    def __init__(self, session: Session, caller: Caller, ref: Ref[ProblemState]) -> None:
        self._session, self._caller = session, caller
        self.ref, self.slug, self.revision = ref, ref.name, ref.value.revision
        self.task = decode_task(self.revision.task)

    @cached_property
    def rules(self) -> EntryRules:
        return EntryRules(self._session, self._caller, self.ref.value)

    @cached_property
    def contract(self) -> ContractFile | None:
        name = self.task.verifier_contract
        return stored_contract(self._session, name) if name else None

    @property
    def stages(self) -> list[Stage]:
        return self.contract.stages if self.contract else []

    @cached_property
    def first_protected(self) -> int:
        from ..checkers.stage_inputs import first_protected

        return first_protected(self.stages, set(self.revision.sealed_keys))

    def entrant_name(self, user: str) -> str:
        return f"{self.revision.evaluation_id}/{user}"

    def waiting_stage(self, submission: SubmissionRecord) -> Stage | None:
        run = submission.runs[-1]
        return None if run.result or submission.withdrawn else self.stages[len(run.stages)]

    def awaits_release(self, submission: SubmissionRecord) -> bool:
        """Whether it has reached a protected stage, whose finding solvers may not yet learn.

        That begins before the stage's checker has run, since how long it takes can show what it found.
        """
        run, first = submission.counted_run, self.first_protected
        has_reached = len(run.stages) > first or (len(run.stages) == first and run.result is None)
        return has_reached and self.rules.scores_release_at is not None

    def may_decide(self, submission: SubmissionRecord) -> bool:
        """Whether it waits for a person, and the caller may be that person now.

        Nobody decides a protected stage before scores are released. The decision would take an operation number only
        for the answers that got so far, and every user can count those.
        """
        stage = self.waiting_stage(submission)
        if stage is None or stage.kind == "sandbox" or self.awaits_release(submission):
            return False
        if stage.kind == "external":
            return self.rules.is_manager
        return "reviewer" in self._caller.abilities and self._caller.name != submission.user

    def shares_standings(self, task: Task) -> bool:
        """Whether answers to `task` compare with answers to this revision."""
        own = self.task
        terms = task.verifier_contract, task.bindings, task.benchmark
        return terms == (own.verifier_contract, own.bindings, own.benchmark)


class Revisions:
    """Reads each Problem's history once. It checks no one's access, so find the Problem first."""

    def __init__(self, session: Session) -> None:
        self._session, self._caller = session, session.caller()
        self._by_slug: dict[str, dict[int, PinnedRevision]] = {}

    def pinned(self, ref: Ref[ProblemState]) -> PinnedRevision:
        return PinnedRevision(self._session, self._caller, ref)

    def all_of(self, slug: str) -> dict[int, PinnedRevision]:
        """By number, newest first."""
        if slug not in self._by_slug:
            if (latest := self._session.tables.problems.get(slug)) is None:
                raise damaged(f"The record of problem {slug}")
            refs = revisions_of(self._session, latest)
            self._by_slug[slug] = {ref.value.revision.number: self.pinned(ref) for ref in refs}
        return self._by_slug[slug]

    def of(self, submission: SubmissionRecord) -> PinnedRevision:
        return self.all_of(submission.slug)[submission.revision_number]


def find_latest(session: Session, slug: str) -> Ref[ProblemState]:
    """For a command that takes a whole Problem. `ls` prints SLUG@N, so that is a likely slip."""
    if "@" in slug:
        raise usage_error(f"{quoted(slug)} names a revision, and this takes a Problem. Leave out the @ and the number.")
    return find_problem(session, slug).ref


def require_manager(revision: PinnedRevision, deed: str) -> None:
    if not revision.rules.is_manager:
        raise TfpCasError("forbidden", f"Only the owner of {revision.slug}, or an administrator, may {deed}.")
