"""`test`: run every fixture of a package, whoever wrote its checker."""

from ...cas.errors import TfpCasError
from ..checkers.checker import checkers_for, checkers_of
from ..checkers.conformance import FixtureResult, fixture_result
from ..checkers.inputs import fixture_run
from ..checkers.running import run_all
from ..checkers.runtimes import Runtimes
from ..checkers.secrecy import saw_sealed
from ..model.findings import counted
from ..model.reports import Report
from ..package.file_tree import Source
from ..state.session import Session
from .subject import compile_subject


class FixturesReport(Report):
    """`untested` names each sandbox stage that has no fixture."""

    conformance: list[FixtureResult] = []
    untested: list[str] = []


def run_fixtures(session: Session, source: Source) -> FixturesReport:
    package, problem = compile_subject(session, source)
    checkers = checkers_for(package, problem) if problem else list(checkers_of(package))
    due = [(checker, fixture) for checker in checkers for fixture in checker.fixtures]
    runs = [fixture_run(*each) for each in due]
    with Runtimes(session) as runtimes:
        runtimes.prepare(each for each in checkers if each.fixtures)
        outcomes = run_all(session, runs, runtimes)
    report = FixturesReport(untested=[f"{each.file}: {each.stage.key}" for each in checkers if not each.fixtures])
    for each, outcome, sealed in zip(due, outcomes, saw_sealed(session, package.problems, runs), strict=True):
        report.conformance.append(fixture_result(*each, outcome.without_output() if sealed else outcome))
    if failed := sum(not each.passed for each in report.conformance):
        report.fail(TfpCasError("check_failed", f"{failed:,} of {counted(len(due), 'fixture')} failed."))
    return report
