"""Run checkers on their inputs. `test`, `verify`, publication and the server all come through here."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..state.session import Session
from .builtin.client import BuiltinProcess
from .inputs import Copies, Run
from .lanes import in_lanes
from .run_result import RunResult, fault

if TYPE_CHECKING:
    from .runtimes import Runtimes

# What all of a call's builtin runs may take together, so that many slow ones cannot add up to a hang.
BUDGET_SECONDS = 30
BUDGET_SECONDS_EACH = 0.02
# Starting a process takes as long as some hundred usual runs, so for fewer, a second waits to see if it is needed.
_HEAD_START_SECONDS, _MANY_RUNS = 1, 200


def run_all(
    session: Session, runs: Sequence[Run], runtimes: "Runtimes | None" = None, *, check_evidence: bool = True
) -> list[RunResult]:
    """Only builtins can run without `runtimes`."""
    outcomes: dict[int, RunResult] = {}
    builtin = [number for number, run in enumerate(runs) if run.checker.is_builtin]
    authored = [number for number, run in enumerate(runs) if not run.checker.is_builtin]

    def progress() -> None:
        if session.progress:
            session.progress("Running checkers", len(outcomes), len(runs))

    def lane(numbers: Iterator[int], stop: Event) -> None:
        with closing(BuiltinProcess()) as process:
            for number in takewhile(lambda _: not stop.is_set(), numbers):
                run = runs[number]
                if not run.checker.is_builtin:
                    assert runtimes is not None
                    outcome = runtimes.run(run, copies, stop)
                elif time.monotonic() < cutoff:
                    outcome = process.check(run, copies)
                else:
                    reason = f"It was not run: the builtin fixtures before it had used up their {budget:.0f} seconds."
                    outcome = fault(reason, certain=False)
                outcomes[number] = _held_to_stage(outcome, run, process if check_evidence else None)

    with TemporaryDirectory(prefix="tfp-cas-", ignore_cleanup_errors=True) as folder:
        copies = Copies(Path(folder))
        for run in runs:
            copies.add(run)
        budget = BUDGET_SECONDS + BUDGET_SECONDS_EACH * len(builtin)
        cutoff = time.monotonic() + budget
        in_lanes(builtin, lane, progress, _HEAD_START_SECONDS if len(builtin) < _MANY_RUNS else 0)
        in_lanes(authored, lane, progress)
    return [outcomes[number] for number in range(len(runs))]


def _held_to_stage(outcome: RunResult, run: Run, process: BuiltinProcess | None) -> RunResult:
    stage = run.checker.stage
    if stage.result_kind != "score":
        outcome.score = None
    if process and stage.evidence_schema and outcome.evidence is not None:
        match = process.match(stage.evidence_schema, outcome.evidence)
        if match.result != "verified":
            reason = f"The evidence does not meet the stage's evidence_schema. {match.reason or ''}".strip()
            return replace(match, result="error", reason=reason, evidence=outcome.evidence)
    return outcome
