"""Take recorded answers through a Contract's stages. Nothing here writes to the store."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from msgspec.structs import replace

from ...cas.blob import Blob
from ..checkers.checker import within_ceiling
from ..checkers.fixture_runs import runs_that_count
from ..checkers.inputs import Input
from ..checkers.running import run_all
from ..checkers.runtimes import Runtimes
from ..checkers.stage_inputs import StageInputs
from ..checkers.stages import Answer, run_of, stop_for_checker, stop_for_link
from ..model.run_result import fault
from ..model.solving_records import Artifact, JudgingRun, StageRecord, SubmissionRecord
from ..package.contract_document import Stage
from ..state.session import Session

# The answers of one batch are copied out of the store together.
_BATCH = 100


def stored_input(session: Session, artifact: Artifact) -> Input:
    blob = Blob(artifact.content_hash, artifact.size_bytes, artifact.filename)
    return Input(artifact.filename, blob, lambda each: session.store.objects.open(each.address))


def answer_of(session: Session, submission: SubmissionRecord) -> Answer:
    artifacts = {role: stored_input(session, each) for role, each in submission.artifacts.items()}
    return Answer(artifacts, submission.summary)


def continued(stages: Sequence[Stage], found: Sequence[StageRecord], earlier: Sequence[JudgingRun]) -> JudgingRun:
    """The run in which the first stages have `found` this. What a person decided in an `earlier` run stands."""
    found = list(found)
    decided = {number: each for run in earlier for number, each in enumerate(run.stages) if each.decided_by}
    while len(found) < len(stages) and (not found or found[-1].result == "verified"):
        if len(found) not in decided:
            return JudgingRun(found)
        found.append(decided[len(found)])
    return JudgingRun(found, found[-1].result if found else "unchecked")


class Judge(AbstractContextManager["Judge"]):
    """The checkers of one revision, with the sandboxes that they need. `share_processes` is as for `run_all`."""

    def __init__(self, session: Session, inputs: StageInputs, *, share_processes: bool = True) -> None:
        if session.is_served:
            inputs = replace(inputs, checkers={key: within_ceiling(each) for key, each in inputs.checkers.items()})
        self.inputs, self._session, self._runtimes = inputs, session, Runtimes(session)
        self._share_processes = share_processes

    def __exit__(self, *_: object) -> None:
        self._runtimes.close()

    def obstacle(self) -> str | None:
        """Why no answer may be judged now, or None. Raises if this machine has no sandbox for a checker.

        Every stage is asked before any runs. If an answer could stop halfway, that would show how far it had got.
        An image that cannot be fetched says nothing of an answer, which therefore waits for it.
        """
        session, runtimes, checkers = self._session, self._runtimes, self.inputs.checkers.values()
        # For what is published, a server goes by the recorded runs of fixtures. Any other checker's may run now.
        recorded = {each.id: each for each in checkers if session.is_served and each.publishers}
        tested = {name: each.publishers for name, each in recorded.items() if each.fixtures and not each.is_builtin}
        if tested.keys() - runs_that_count(session, tested).keys():
            return "The server has yet to run this checker's fixtures."
        runtimes.prepare(each for each in checkers if each.id not in recorded)
        stops = (stop_for_checker(session, each.stage, self.inputs, runtimes) for each in checkers)
        if obstacle := runtimes.fetch_failure() or next((each.message for each in stops if each), None):
            return obstacle
        runtimes.prepare(recorded.values())
        return runtimes.fetch_failure()

    def advance(self, submissions: Sequence[SubmissionRecord], stop_at: int | None = None) -> list[JudgingRun]:
        """Take each one's latest run on until it ends, or waits for a person. Ask `obstacle` first.

        The stage with the number `stop_at`, and those after it, are left for later.
        """
        batches = (submissions[at : at + _BATCH] for at in range(0, len(submissions), _BATCH))
        return [run for batch in batches for run in self._advance(batch, stop_at)]

    def _advance(self, submissions: Sequence[SubmissionRecord], stop_at: int | None) -> list[JudgingRun]:
        session, inputs = self._session, self.inputs
        runs = [each.runs[-1] for each in submissions]
        for number, stage in enumerate(inputs.contract.stages[:stop_at]):
            due = [at for at, run in enumerate(runs) if run.result is None and len(run.stages) == number]
            if stage.kind != "sandbox" or not due:
                continue
            if stop := stop_for_link(stage, inputs):
                results = [fault(stop.message)] * len(due)
            else:
                to_run = [run_of(inputs, stage, answer_of(session, submissions[at])) for at in due]
                results = run_all(
                    session, to_run, self._runtimes, share_budget=False, share_processes=self._share_processes
                )
            for at, result in zip(due, results, strict=True):
                found = StageRecord(result.result, result.score, result.reason, inputs.checkers[stage.key].id)
                if number < inputs.first_protected:
                    found.evidence, found.detail = result.evidence, result.detail
                runs[at] = continued(inputs.contract.stages, [*runs[at].stages, found], submissions[at].runs)
        return runs
