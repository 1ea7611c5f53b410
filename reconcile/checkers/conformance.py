"""What a package's conformance fixtures show, without running any code of its author's."""

from collections.abc import Iterator, Mapping
from math import isclose
from typing import Any, Literal

from msgspec import Struct

from ..model.findings import Finding, pointer, quoted
from ..package.compile import Package
from ..package.contract_document import Fixture
from ..state.session import Session
from .checker import Checker, checkers_of
from .records import State, conformance_records, image_records, state_on_registering
from .run_result import Result, RunResult, summary_of

_SCORE_TOLERANCE = 1e-9


class FixtureResult(Struct, omit_defaults=True):
    """`passed` is null while the fixture is pending."""

    stage_key: str
    image_ref: str
    fixture: str
    expected: str
    actual: Result | Literal["pending"]
    passed: bool | None
    # The Contract's file.
    file: str = ""
    expected_score: float | None = None
    score: float | None = None
    reason: str | None = None
    evidence: dict[str, Any] | None = None
    detail: str | None = None


class ImageState(Struct):
    image_ref: str
    image_digest: str
    state: State


class Conformance(Struct):
    results: list[FixtureResult] = []
    images: list[ImageState] = []
    errors: list[Finding] = []


def check_conformance(session: Session, package: Package) -> Conformance:
    checkers = list(checkers_of(package))
    authored = [each for each in checkers if not each.is_builtin]
    found = Conformance(images=list(_image_states(session, authored)))
    outcomes: dict[str, Mapping[str, RunResult]] = {}
    if authored and session.has_store:
        records = conformance_records(session).get_many(each.id for each in authored)
        outcomes.update({name: ref.value.outcomes for name, ref in records.items()})
    if builtin := [each for each in checkers if each.is_builtin and each.fixtures]:
        from .builtin.cache import builtin_outcomes

        outcomes.update(builtin_outcomes(session, package, builtin))
    for checker in checkers:
        for number, fixture in enumerate(checker.contract.conformance_fixtures):
            if fixture.stage_key == checker.implementation.stage_key:
                outcome = outcomes.get(checker.id, {}).get(fixture.key)
                found.results.append(result := fixture_result(checker, fixture, outcome))
                if outcome and not result.passed:
                    path = pointer("conformance_fixtures", number, "expected_result")
                    found.errors.append(Finding(checker.file, path, "rule_violation", _complaint(fixture, outcome)))
    return found


def meets(fixture: Fixture, outcome: RunResult) -> bool:
    wanted, score = fixture.expected_score, outcome.score
    if wanted is not None and not (
        score is not None and isclose(score, wanted, rel_tol=_SCORE_TOLERANCE, abs_tol=_SCORE_TOLERANCE)
    ):
        return False
    return outcome.result == fixture.expected_result


def fixture_result(checker: Checker, fixture: Fixture, outcome: RunResult | None) -> FixtureResult:
    named = fixture.stage_key, checker.implementation.image_ref, fixture.key, fixture.expected_result
    result = FixtureResult(*named, "pending", None, checker.file, fixture.expected_score)
    if outcome:
        result.actual, result.passed = outcome.result, meets(fixture, outcome)
        result.score, result.reason = outcome.score, outcome.reason
        if not result.passed:
            result.evidence, result.detail = outcome.evidence, outcome.detail
    return result


def _complaint(fixture: Fixture, outcome: RunResult) -> str:
    expected, actual = summary_of(fixture.expected_result, fixture.expected_score), outcome.summary
    cause = f" {outcome.reason}" if outcome.reason else ""
    return f"Fixture {quoted(fixture.key)} expects {expected}, and gets {actual}.{cause} `tfp-cas test` shows why."


def _image_states(session: Session, checkers: list[Checker]) -> Iterator[ImageState]:
    named = {each.implementation.image_digest: each.implementation for each in checkers}
    known = image_records(session).get_many(named) if named and session.has_store else {}
    for digest, each in named.items():
        if not each.custom or "custom_verifier" in session.caller().abilities:
            record = known[digest].value if digest in known else None
            yield ImageState(each.image_ref, digest, state_on_registering(record, each.custom))
