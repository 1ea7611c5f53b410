"""What one run of a checker gave."""

from typing import Any, Literal

from msgspec import Struct

Result = Literal["verified", "refuted", "inconclusive", "error"]


class RunResult(Struct, omit_defaults=True):
    result: Result
    score: float | None = None
    # Why there is no finding, always in our own words. `evidence` and `detail` may quote the inputs.
    reason: str | None = None
    evidence: dict[str, Any] | None = None
    detail: str | None = None
    # False if another run might end otherwise, as on a machine that is less busy.
    certain: bool = True
    # False if it met a limit or never started, which may say more about the machine than about the checker.
    finished: bool = True

    @property
    def summary(self) -> str:
        return summary_of(self.result, self.score)

    def without_output(self) -> "RunResult":
        """Leave out the evidence and the detail, which may quote the inputs."""
        return RunResult(self.result, self.score, self.reason, certain=self.certain, finished=self.finished)


def summary_of(result: str, score: float | None) -> str:
    return result if score is None else f"{result}, score {score:.12g}"


def limit_reached(limit: str, detail: str | None = None) -> RunResult:
    reason = f"The checker reached its limit of {limit}."
    return RunResult("inconclusive", reason=reason, detail=detail, certain=False, finished=False)


def not_run(reason: str, detail: str | None = None) -> RunResult:
    return RunResult("error", reason=reason, detail=detail, certain=False, finished=False)


def fault(reason: str, detail: str | None = None, *, certain: bool = True) -> RunResult:
    return RunResult("error", reason=reason, detail=detail, certain=certain)
