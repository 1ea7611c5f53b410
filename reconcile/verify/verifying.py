"""`verify`: run a Problem's stages on a candidate answer, from its package or from the store."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from typing import Any, Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..checkers.stage_inputs import StageInputs, from_package, from_store
from ..checkers.stages import Answer, Judgement, run_stages
from ..checkers.submission import Artifacts, read_artifacts, submission_faults
from ..decide.pins import Pins
from ..model.findings import Finding, counted, quoted, suggestion
from ..model.reports import Report
from ..model.run_result import Result
from ..package.compiled import CompiledProblem
from ..package.file_tree import Source, refusal
from ..state.access import Access
from ..state.lookup import find_revision
from ..state.session import Session
from .folders import compile_for_checking

_SLUG_AND_REVISION = re.compile(r"[a-z0-9-]+(@[^/\\]*)?")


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
    """`result` is `pending` if the next stage cannot run here, and null if `errors` kept any from running.

    `revision_number` is null if the Problem came from a package, and not from the store.
    """

    slug: str
    revision_number: int | None = None
    result: Result | Literal["pending"] | None = None
    score: float | None = None
    stages: list[StageResult] = []
    errors: list[Finding] = []
    notes: list[Finding] = []


class _Target(Struct):
    """The Problem that an answer is for. `file` is the place that notes about it name."""

    slug: str
    revision_number: int | None
    file: str
    inputs: StageInputs
    may_use_sealed: bool


def verify(
    session: Session, source: Source, artifacts: Artifacts, summary: str | None, slug: str | None, include_sealed: bool
) -> VerifyReport:
    # A folder wins over a published Problem of the same name, but a server's callers never name its folders.
    if isinstance(source, str) and (
        session.is_served or (_SLUG_AND_REVISION.fullmatch(source) and not os.path.exists(source))
    ):
        target = _published(session, source, slug)
    elif session.has_store:
        target = _in_package(session, source, slug)
    else:
        with closing(Session(None, session.user, session.now, progress=session.progress)) as empty:
            target = _in_package(empty, source, slug)
    if include_sealed and not target.may_use_sealed:
        message = f"Only the owner of {target.slug}, or an administrator, may use --include-sealed."
        raise TfpCasError("forbidden", message)
    if session.is_served and target.inputs.runs_authors_code:
        cure = "Submit the answer, or verify it against a clone or the package."
        raise TfpCasError("forbidden", f"A server runs an author's checker only on recorded answers. {cure}")
    contract = target.inputs.contract
    stages = [StageResult(each.key, each.kind) for each in contract.stages]
    report = VerifyReport(target.slug, target.revision_number, stages=stages)
    answer = Answer(read_artifacts(artifacts), summary)
    report.errors = list(submission_faults(contract.submission_requirements, answer.artifacts, summary))
    if report.errors:
        report.fail(TfpCasError("check_failed", f"The answer would not be accepted. {report.errors[0].message}"))
        return report
    judgement = run_stages(
        session, target.inputs, answer, run_protected=target.may_use_sealed, include_sealed=include_sealed
    )
    _describe(report, judgement, target)
    return report


def _published(session: Session, name: str, slug: str | None) -> _Target:
    if slug is not None:
        raise TfpCasError("usage", f"There is no folder {quoted(name)}, and --problem goes only with a Campaign's.")
    try:
        _, ref = find_revision(session, name)
    except TfpCasError as error:
        if error.code != "not_found":
            raise
        raise TfpCasError("not_found", f"There is no folder {quoted(name)} here. {error.message}") from None
    with session.store.reading():
        may_use_sealed = not Access(session).hidden_keys(ref.value)
        return _Target(ref.name, ref.value.revision.number, ref.name, from_store(session, ref), may_use_sealed)


def _in_package(session: Session, source: Source, slug: str | None) -> _Target:
    package, pointed_at = compile_for_checking(session, source)
    pins = Pins(session, package)
    problems = pins.resolve()
    if pins.errors:
        raise refusal(pins.errors)
    problem = _chosen(problems, slug or (pointed_at.slug if pointed_at else None))
    # Whoever has the package has its sealed files.
    return _Target(problem.slug, None, problem.file, from_package(session, package, problem, problems), True)


def _chosen(problems: Sequence[CompiledProblem], slug: str | None) -> CompiledProblem:
    by_slug = {each.slug: each for each in problems}
    if slug is None and len(problems) == 1:
        return problems[0]
    if slug is None:
        raise TfpCasError("usage", f"The Campaign has {counted(len(problems), 'Problem')}. Name one with --problem.")
    if slug not in by_slug:
        raise TfpCasError("not_found", f"The package has no Problem {quoted(slug)}. {suggestion(slug, by_slug)}")
    return by_slug[slug]


def _describe(report: VerifyReport, judgement: Judgement, target: _Target) -> None:
    links = target.inputs.links
    for last, run in zip(report.stages, judgement.runs, strict=False):
        last.result, last.score, last.reason = run.result.result, run.result.score, run.result.reason
        last.evidence, last.detail, last.withheld = run.result.evidence, run.result.detail, run.withheld
        for key in filter(links.__contains__, run.stage.reference_keys or ()):
            message = f"A link is never downloaded, so stage {run.stage.key!r} ran without the slot {key!r}."
            report.notes.append(Finding(links[key], "", "linked_slot", message))
    if stop := judgement.stop:
        last = report.stages[len(judgement.runs)]
        if stop.cause == "unfit_checker":
            last.result, last.reason = "error", stop.message
        else:
            last.result = "pending"
            report.notes.append(Finding(target.file, "", "stopped", stop.message))
    assert last.result != "not_reached"
    report.result = last.result
    if report.result == "verified":
        report.score = judgement.score
    else:
        message = f"The answer is not verified: the result of stage {last.stage_key!r} is {report.result}."
        report.fail(TfpCasError("check_failed", message))
