"""`test`: run every fixture of a package, and record what the scripts and images showed."""

from collections import defaultdict

from ...cas.errors import TfpCasError
from ..checkers.checker import Checker, checkers_for, checkers_of
from ..checkers.conformance import FixtureResult, fixture_result, meets
from ..checkers.fixture_runs import record_test_runs
from ..checkers.inputs import fixture_run
from ..checkers.running import run_all
from ..checkers.runtimes import Runtimes
from ..checkers.secrecy import saw_sealed, sealed_addresses
from ..model.checker_records import FixtureRun
from ..model.findings import Finding, counted
from ..model.reports import Report
from ..model.run_result import RunResult
from ..package.contract_document import Fixture
from ..package.file_tree import Source
from ..state.session import Session
from .folders import compile_for_checking


class FixturesReport(Report):
    """`untested` names each sandbox stage that has no fixture. A note says why results could not be recorded."""

    conformance: list[FixtureResult] = []
    untested: list[str] = []
    notes: list[Finding] = []


def run_fixtures(session: Session, source: Source) -> FixturesReport:
    package, problem = compile_for_checking(session, source)
    checkers = checkers_for(package, problem) if problem else list(checkers_of(package))
    due = [(checker, fixture) for checker in checkers for fixture in checker.fixtures]
    runs = [fixture_run(*each) for each in due]
    with Runtimes(session) as runtimes:
        runtimes.prepare(each for each in checkers if each.fixtures)
        results = run_all(session, runs, runtimes)
    report = FixturesReport(untested=[f"{each.file}: {each.stage.key}" for each in checkers if not each.fixtures])
    withheld = saw_sealed(session, sealed_addresses(package.problems), runs)
    for each, result, sealed in zip(due, results, withheld, strict=True):
        report.conformance.append(fixture_result(*each, result.without_output() if sealed else result))
    if failed := sum(not each.passed for each in report.conformance):
        report.fail(TfpCasError("check_failed", f"{failed:,} of {counted(len(due), 'fixture')} failed."))
    try:
        record_test_runs(session, _conclusive_runs(due, results))
    except TfpCasError as error:
        if error.code not in ("forbidden", "io_error"):
            raise
        report.notes.append(Finding("", "", "not_recorded", f"These results were not recorded. {error.message}"))
    return report


def _conclusive_runs(due: list[tuple[Checker, Fixture]], results: list[RunResult]) -> dict[str, FixtureRun]:
    """By Implementation id, for scripts and images. A fixture that met a limit neither clears nor condemns one."""
    runs: dict[str, FixtureRun] = defaultdict(lambda: FixtureRun(True, {}))
    cut_short = set()
    for (checker, fixture), result in zip(due, results, strict=True):
        if not result.finished:
            cut_short.add(checker.id)
        elif not checker.is_builtin:
            runs[checker.id].outcomes[fixture.key] = result.without_output()
            runs[checker.id].passed &= meets(fixture, result)
    return {name: run for name, run in runs.items() if not (run.passed and name in cut_short)}
