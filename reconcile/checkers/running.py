"""Run checkers on their inputs. `test`, `verify`, publication and the server all come through here."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..model.run_result import RunResult, not_run
from ..state.session import Session
from .builtin.client import BuiltinProcess, shared_process
from .inputs import Copies, Run
from .parallel import share_out

if TYPE_CHECKING:
    from .runtimes import Runtimes

# What all of a call's builtin runs may take together, so that many slow ones cannot add up to a hang.
BUDGET_SECONDS = 30
BUDGET_SECONDS_EACH = 0.02
# Starting a process takes as long as some hundred usual runs, so for fewer, a second waits to see if it is needed.
_HEAD_START_SECONDS, _MANY_RUNS = 1, 200


def run_all(
    session: Session,
    runs: Sequence[Run],
    runtimes: "Runtimes | None" = None,
    *,
    share_budget: bool = True,
    share_processes: bool = True,
) -> list[RunResult]:
    """The result of each run, in order. Only builtins can run without `runtimes`.

    Turn off `share_budget` for different users' answers, so that a slow one cannot use up another's time. Turn off
    `share_processes` where nobody may learn how long the runs took, which a wait for a new process would show.
    """
    results: dict[int, RunResult] = {}
    builtin = [number for number, run in enumerate(runs) if run.checker.is_builtin]
    authored = [number for number, run in enumerate(runs) if not run.checker.is_builtin]

    def progress() -> None:
        if session.progress:
            session.progress("Running checkers", len(results), len(runs))

    def worker(numbers: Iterator[int], stop: Event) -> None:
        with shared_process() if share_processes else closing(BuiltinProcess()) as process:
            for number in numbers:
                run = runs[number]
                if not run.checker.is_builtin:
                    assert runtimes is not None
                    result = runtimes.run(run, copies, stop)
                elif not share_budget or time.monotonic() < cutoff:
                    result = process.check(run, copies)
                else:
                    reason = f"It was not run: the builtin fixtures before it had used up their {budget:.0f} seconds."
                    result = not_run(reason)
                results[number] = _apply_stage_rules(result, run, process)

    with TemporaryDirectory(prefix="tfp-cas-", ignore_cleanup_errors=True) as folder:
        copies = Copies(Path(folder))
        for run in runs:
            copies.add(run)
        budget = BUDGET_SECONDS + BUDGET_SECONDS_EACH * len(builtin)
        cutoff = time.monotonic() + budget
        share_out(builtin, worker, progress, _HEAD_START_SECONDS if len(builtin) < _MANY_RUNS else 0)
        share_out(authored, worker, progress)
    return [results[number] for number in range(len(runs))]


def _apply_stage_rules(result: RunResult, run: Run, process: BuiltinProcess) -> RunResult:
    stage = run.checker.stage
    if stage.result_kind != "score":
        result.score = None
    elif result.result == "verified" and result.score is None:
        cure = 'Have the checker write a score, or give the stage "result_kind": "verdict".'
        return replace(result, result="error", reason=f"This score stage said verified and gave no score. {cure}")
    if stage.evidence_schema and result.evidence is not None:
        match = process.match(stage.evidence_schema, result.evidence)
        if match.result != "verified":
            reason = f"The evidence does not meet the stage's evidence_schema. {match.reason or ''}".strip()
            return replace(match, result="error", reason=reason, evidence=result.evidence)
    return result
