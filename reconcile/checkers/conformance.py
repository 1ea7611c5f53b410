"""Whether checkers pass their conformance fixtures: the examples in a Contract, each with its expected result."""

from collections.abc import Iterator, Mapping
from math import isclose
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from ..model.checker_records import State
from ..model.findings import Finding, pointer, quoted
from ..model.run_result import Result, RunResult, summary_of
from ..package.compile import Package
from ..package.contract_document import Fixture
from ..state.session import Session
from .checker import Checker, checkers_of
from .fixture_runs import runs_that_count
from .inputs import fixture_run
from .records import state_on_registering
from .secrecy import sealed_addresses

if TYPE_CHECKING:
    from .runtimes import Runtimes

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
    """Run the builtins' fixtures, and look up what is recorded of the others. No code of the author's runs."""
    checkers = list(checkers_of(package))
    authored = [each for each in checkers if not each.is_builtin]
    found = Conformance(images=list(_image_states(session, authored)))
    by_checker: dict[str, Mapping[str, RunResult]] = {}
    for name, run in runs_that_count(session, {each.id: [session.user] for each in authored}).items():
        by_checker[name] = run.outcomes
    if builtin := [each for each in checkers if each.is_builtin and each.fixtures]:
        from .builtin.cache import builtin_results

        by_checker.update(builtin_results(session, builtin, sealed_addresses(package.problems)))
    for checker in checkers:
        for number, fixture in enumerate(checker.contract.conformance_fixtures):
            if fixture.stage_key == checker.implementation.stage_key:
                actual = by_checker.get(checker.id, {}).get(fixture.key)
                found.results.append(result := fixture_result(checker, fixture, actual))
                if actual and not result.passed:
                    path = pointer("conformance_fixtures", number, "expected_result")
                    found.errors.append(Finding(checker.file, path, "rule_violation", _complaint(fixture, actual)))
    return found


def fixture_failure(session: Session, checker: Checker, runtimes: "Runtimes") -> str | None:
    """Why the checker may judge nothing, or None if it may. Fixtures with no recorded result are run now."""
    from .builtin.cache import builtin_results
    from .running import run_all

    fixtures = checker.fixtures
    if not fixtures:
        return None
    if checker.is_builtin:
        results = builtin_results(session, [checker], set())[checker.id]
    elif recorded := runs_that_count(session, {checker.id: checker.publishers or [session.user]}):
        results = recorded[checker.id].outcomes
    else:
        ran = run_all(session, [fixture_run(checker, each) for each in fixtures], runtimes)
        results = {fixture.key: result for fixture, result in zip(fixtures, ran, strict=True)}
    # Only a run that failed can lack a fixture's result.
    failed = (each for each in fixtures if each.key in results and not meets(each, results[each.key]))
    return next((_complaint(each, results[each.key]) for each in failed), None)


def meets(fixture: Fixture, actual: RunResult) -> bool:
    wanted, score = fixture.expected_score, actual.score
    if wanted is not None and not (
        score is not None and isclose(score, wanted, rel_tol=_SCORE_TOLERANCE, abs_tol=_SCORE_TOLERANCE)
    ):
        return False
    return actual.result == fixture.expected_result


def fixture_result(checker: Checker, fixture: Fixture, actual: RunResult | None) -> FixtureResult:
    named = fixture.stage_key, checker.implementation.image_ref, fixture.key, fixture.expected_result
    result = FixtureResult(*named, "pending", None, checker.file, fixture.expected_score)
    if actual:
        result.actual, result.passed = actual.result, meets(fixture, actual)
        result.score, result.reason = actual.score, actual.reason
        if not result.passed:
            result.evidence, result.detail = actual.evidence, actual.detail
    return result


def _complaint(fixture: Fixture, actual: RunResult) -> str:
    expected = summary_of(fixture.expected_result, fixture.expected_score)
    cause = f" {actual.reason}" if actual.reason else ""
    return (
        f"Fixture {quoted(fixture.key)} expects {expected}, and gets {actual.summary}.{cause} `tfp-cas test` shows why."
    )


def _image_states(session: Session, checkers: list[Checker]) -> Iterator[ImageState]:
    named = {each.implementation.image_digest: each.implementation for each in checkers}
    known = session.tables.images.get_many(named) if named and session.has_store else {}
    for digest, each in named.items():
        if not each.custom or "custom_verifier" in session.caller().abilities:
            record = known[digest].value if digest in known else None
            yield ImageState(each.image_ref, digest, state_on_registering(record, each.custom))
