"""Run a Contract's stages, in order, on one answer."""

from itertools import takewhile
from typing import Literal

from msgspec import Struct

from ..model.findings import quoted
from ..model.run_result import RunResult
from ..package.contract_document import Stage
from ..package.implementations import BUILTINS
from ..state.session import Session
from .conformance import fixture_failure
from .inputs import Input, Run
from .running import run_all
from .runtimes import Runtimes
from .secrecy import saw_sealed
from .stage_inputs import StageInputs


class Answer(Struct):
    # By role.
    artifacts: dict[str, Input]
    summary: str | None = None


class StageRun(Struct):
    stage: Stage
    implementation_id: str
    result: RunResult
    protected: bool
    # Whether the evidence and output were left out, because the checker read sealed bytes.
    withheld: bool


class Stop(Struct):
    """A stage that was reached and not run. `message` is a whole sentence."""

    stage: Stage
    cause: Literal["protected", "decided_by_others", "linked_slot", "unfit_checker"]
    message: str


class Judgement(Struct):
    """The stages that ran. Without a `stop`, the last of them either did not verify the answer or is the final one."""

    runs: list[StageRun] = []
    stop: Stop | None = None

    @property
    def score(self) -> float | None:
        """The last score that a stage gave."""
        return next((each.result.score for each in reversed(self.runs) if each.result.score is not None), None)


def run_stages(
    session: Session,
    inputs: StageInputs,
    answer: Answer,
    *,
    run_protected: bool = False,
    include_sealed: bool = False,
) -> Judgement:
    """Run the stages until one does not verify the answer or cannot run here.

    The caller decides who may set `run_protected`, without which it stops before the first protected stage, and
    `include_sealed`, which keeps what a checker wrote even after it read sealed bytes.
    """
    judgement, first_protected = Judgement(), inputs.first_protected
    stages = list(enumerate(inputs.contract.stages))
    stops = {number: _stop(stage, inputs, number >= first_protected and not run_protected) for number, stage in stages}
    with Runtimes(session) as runtimes:
        runtimes.prepare(inputs.checkers[each.key] for _, each in takewhile(lambda each: not stops[each[0]], stages))
        for number, stage in stages:
            if stop := stops[number] or stop_for_checker(session, stage, inputs, runtimes):
                judgement.stop = stop
                break
            run = run_of(inputs, stage, answer)
            [result] = run_all(session, [run], runtimes)
            withheld = not include_sealed and any(saw_sealed(session, inputs.sealed_files, [run]))
            shown = result.without_output() if withheld else result
            judgement.runs.append(StageRun(stage, run.checker.id, shown, number >= first_protected, withheld))
            if result.result != "verified":
                break
    return judgement


def run_of(inputs: StageInputs, stage: Stage, answer: Answer) -> Run:
    reference = {key: inputs.reference[key] for key in stage.reference_keys or () if key in inputs.reference}
    return Run(inputs.checkers[stage.key], reference, answer.artifacts, answer.summary)


def _stop(stage: Stage, inputs: StageInputs, forbidden: bool) -> Stop | None:
    if forbidden:
        who = "only the Problem's owner or an administrator may run it here"
        return Stop(stage, "protected", f"Stage {stage.key!r} depends on sealed data, so {who}.")
    if stage.kind != "sandbox":
        who = "reviewers" if stage.kind == "review" else "an external system"
        return Stop(stage, "decided_by_others", f"Stage {stage.key!r} is decided by {who}, so it cannot run here.")
    return stop_for_link(stage, inputs)


def stop_for_link(stage: Stage, inputs: StageInputs) -> Stop | None:
    """A builtin cannot run without its slot, and a link is never downloaded."""
    builtin = BUILTINS.get(inputs.checkers[stage.key].implementation.image_ref)
    if builtin and builtin.slot in inputs.links:
        message = f"Stage {stage.key!r} reads the slot {builtin.slot!r}, which is a link, so it cannot run here."
        return Stop(stage, "linked_slot", message)
    return None


def stop_for_checker(session: Session, stage: Stage, inputs: StageInputs, runtimes: Runtimes) -> Stop | None:
    """A checker that was yanked, or that fails its fixtures, judges nothing."""
    checker = inputs.checkers[stage.key]
    if session.has_store and (yank := session.tables.yanks.value(checker.id)):
        message = f"{checker.id} was yanked by {yank.user} ({quoted(yank.reason)}), so it judges nothing."
        return Stop(stage, "unfit_checker", message)
    if failure := fixture_failure(session, checker, runtimes):
        return Stop(stage, "unfit_checker", f"This checker fails its own fixtures, so it judges nothing. {failure}")
    return None
