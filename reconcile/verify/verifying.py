"""`verify`: run a Problem's stages, in order, on a candidate answer."""

from itertools import takewhile
from typing import Any, Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..checkers.checker import Checker, planned
from ..checkers.inputs import Input, Run
from ..checkers.resolve import resolve_checkers
from ..checkers.run_result import Result
from ..checkers.running import run_all
from ..checkers.runtimes import Runtimes
from ..checkers.secrecy import saw_sealed
from ..checkers.submission import Artifacts, read_artifacts, submission_faults
from ..decide.pins import Pins
from ..model.findings import Finding, counted, quoted, suggestion
from ..model.reports import Report
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import Stage
from ..package.file_tree import Source, refusal
from ..package.implementations import BUILTINS
from ..state.session import Session
from .subject import compile_subject


class StageResult(Struct):
    """With `withheld`, the stage saw sealed bytes, so its evidence and output are left out."""

    stage_key: str
    kind: str
    result: Result | Literal["pending", "not_reached"] = "not_reached"
    score: float | None = None
    reason: str | None = None
    evidence: dict[str, Any] | None = None
    detail: str | None = None
    withheld: bool = False


class VerifyReport(Report):
    """`result` is `pending` if the next stage cannot run here, and null if `errors` kept any from running."""

    slug: str
    result: Result | Literal["pending"] | None = None
    score: float | None = None
    stages: list[StageResult] = []
    errors: list[Finding] = []
    notes: list[Finding] = []


def verify(
    session: Session, source: Source, artifacts: Artifacts, summary: str | None, slug: str | None
) -> VerifyReport:
    package, pointed_at = compile_subject(session, source)
    pins = Pins(session, package)
    problems = pins.resolve()
    if pins.errors:
        raise refusal(pins.errors)
    problem = _chosen(problems, slug or (pointed_at.slug if pointed_at else None))
    contract, checkers = resolve_checkers(session, package, problem)
    report = VerifyReport(problem.slug, stages=[StageResult(each.key, each.kind) for each in contract.stages])
    report.errors = list(submission_faults(contract.submission_requirements, artifacts, summary))
    if report.errors:
        report.fail(TfpCasError("check_failed", f"The answer would not be accepted. {report.errors[0].message}"))
        return report
    given, (stored, links) = read_artifacts(artifacts), _reference_of(package, problem)
    runnable = list(takewhile(lambda stage: not _obstacle(stage, checkers, links), contract.stages))
    with Runtimes(session) as runtimes:
        runtimes.prepare(checkers[stage.key] for stage in runnable)
        for stage, entry in zip(contract.stages, report.stages, strict=True):
            if obstacle := _obstacle(stage, checkers, links):
                report.result = entry.result = "pending"
                report.notes.append(Finding(problem.file, "", "stopped", obstacle))
                break
            keys = stage.reference_keys or []
            for key in filter(links.__contains__, keys):
                message = f"A link is never downloaded, so stage {stage.key!r} ran without the slot {key!r}."
                report.notes.append(Finding(links[key], "", "linked_slot", message))
            run = Run(checkers[stage.key], {key: stored[key] for key in keys if key in stored}, given, summary)
            [outcome], [entry.withheld] = run_all(session, [run], runtimes), saw_sealed(session, problems, [run])
            outcome = outcome.without_output() if entry.withheld else outcome
            report.result = entry.result = outcome.result
            entry.score, entry.reason = outcome.score, outcome.reason
            entry.evidence, entry.detail = outcome.evidence, outcome.detail
            if outcome.result != "verified":
                break
    if report.result == "verified":
        report.score = next((each.score for each in reversed(report.stages) if each.score is not None), None)
    else:
        report.fail(TfpCasError("check_failed", f"The answer is not verified: stage {stage.key!r} is {report.result}."))
    return report


def _chosen(problems: list[CompiledProblem], slug: str | None) -> CompiledProblem:
    by_slug = {each.slug: each for each in problems}
    if slug is None and len(problems) == 1:
        return problems[0]
    if slug is None:
        raise TfpCasError("usage", f"The Campaign has {counted(len(problems), 'Problem')}. Name one with --problem.")
    if slug not in by_slug:
        raise TfpCasError("not_found", f"The package has no Problem {quoted(slug)}. {suggestion(slug, by_slug)}")
    return by_slug[slug]


def _reference_of(package: Package, problem: CompiledProblem) -> tuple[dict[str, Input], dict[str, str]]:
    """By slot: the stored files, and the files that hold links."""
    bindings, files = planned(problem).reference_inputs, problem.files
    stored = [each for each in bindings if not each.url]
    return (
        {each.key: Input(each.filename or each.key, files[each.file], package.tree.open) for each in stored},
        {each.key: each.file for each in bindings if each.url},
    )


def _obstacle(stage: Stage, checkers: dict[str, Checker], links: dict[str, str]) -> str | None:
    if stage.kind != "sandbox":
        who = "reviewers" if stage.kind == "review" else "an external system"
        return f"Stage {stage.key!r} is decided by {who}, so verify stops here."
    builtin = BUILTINS.get(checkers[stage.key].implementation.image_ref)
    if builtin and builtin.slot in links:
        return f"Stage {stage.key!r} reads the slot {builtin.slot!r}, which is a link, so verify stops here."
    return None
