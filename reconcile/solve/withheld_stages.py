"""A server's protected stages, while their scores are withheld.

How long a checker takes can show what it found, and a solver can time any write, since every operation has a number. So
these stages run apart from all others, in turns whose length depends only on their time limits.
"""

import time

from ...cas.errors import TfpCasError
from ..checkers.checker import within_ceiling
from ..checkers.parallel import WORKERS
from ..checkers.stage_inputs import StageInputs
from ..package.implementations import BUILTIN_LIMITS
from ..state.access import Access
from ..state.session import Session
from .queue import is_at_withheld_stage, judge_of, record_runs, take_leases, waiting_answers
from .reports import JudgedReport
from .revisions import PinnedRevision

# They all run at once, and leave half of the cores to the work that solvers wait for.
_ANSWERS_IN_A_TURN = max(1, WORKERS // 2)
# For starting a stage's process, and copying its inputs.
_START_SECONDS = 3


def run_withheld_stages(session: Session, authors_code: bool) -> JudgedReport:
    """Give one turn to each revision that has such answers. What cannot run is raised once the rest is done."""
    Access(session).require_whole_store("judge every user's queued answers")
    judged, errors = [], []
    for revision, names in waiting_answers(session, lambda *each: is_at_withheld_stage(session, *each)).items():
        try:
            judged += _take_turn(session, revision, names[:_ANSWERS_IN_A_TURN], authors_code)
        except TfpCasError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return JudgedReport(judged)


def _take_turn(session: Session, revision: PinnedRevision, names: list[str], authors_code: bool) -> list[str]:
    with judge_of(session, revision, authors_code, share_processes=False) as judge:
        if judge is None or not (taken := take_leases(session, judge.inputs, names)):
            return []
        end = time.monotonic() + _turn_seconds(judge.inputs, min(len(each.runs[-1].stages) for each in taken.values()))
        try:
            runs = judge.advance(list(taken.values()))
        finally:
            time.sleep(max(0, end - time.monotonic()))
        return record_runs(session, revision, taken, runs)


def _turn_seconds(inputs: StageInputs, first: int) -> float:
    """The longest that the stages can take, from the one with the number `first`."""
    return sum(
        _START_SECONDS
        + within_ceiling(inputs.checkers[each.key]).implementation.limits.timeout_seconds
        + (BUILTIN_LIMITS.timeout_seconds if each.evidence_schema else 0)
        for each in inputs.contract.stages[first:]
        if each.kind == "sandbox"
    )
