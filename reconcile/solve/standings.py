"""`leaderboard`: ranks and records, worked out from the runs' outcomes whenever they are asked for."""

from collections.abc import Iterable
from datetime import UTC, datetime

from ..model.clock import format_time
from ..model.solving_records import Outcome, outcome_of
from ..model.task import Task
from ..package.contract_document import ContractFile
from ..state.implementations import implementations_of
from ..state.lookup import find_revision
from ..state.session import Session
from .contenders import contenders
from .ranking import Standings, counted_among
from .reports import Entry, LeaderboardReport, Record
from .revisions import PinnedRevision, Revisions
from .storing import load
from .viewing import readable_summary, sealed_among


def compared_with(revisions: Revisions, revision: PinnedRevision) -> dict[int, PinnedRevision]:
    """The Problem's revisions that share standings with this one, by number."""
    return {n: each for n, each in revisions.all_of(revision.slug).items() if each.shares_standings(revision.task)}


def lowest_wins(task: Task, contract: ContractFile | None) -> bool:
    score = contract.score if contract else None
    return (task.benchmark.direction if task.benchmark else (score or {}).get("direction")) == "minimize"


def minimizes(revision: PinnedRevision) -> bool:
    # A benchmark has its own direction, which saves reading the Contract.
    return lowest_wins(revision.task, None if revision.task.benchmark else revision.contract)


def entries_among(
    session: Session, revisions: Revisions, revision: PinnedRevision, outcomes: Iterable[Outcome]
) -> list[Outcome]:
    """Those of a Problem's outcomes that count towards this revision's standings."""
    counted = counted_among(outcomes, compared_with(revisions, revision))
    if not revision.rules.is_independent:
        return counted
    nominated = _nominations(session, revision, counted)
    return [each for each in counted if each.submission_id in nominated]


def _nominations(session: Session, revision: PinnedRevision, outcomes: list[Outcome]) -> set[str]:
    """The ids of the final entries of these outcomes' users. Some may be for another Problem of the evaluation."""
    entrants = session.tables.entrants.get_many(map(revision.entrant_name, {each.user for each in outcomes}))
    return {ref.value.nominated for ref in entrants.values() if ref.value.nominated}


def _nominated(session: Session, revision: PinnedRevision, outcomes: list[Outcome]) -> list[Outcome]:
    """The final entries of these outcomes' users, which need not be among the outcomes."""
    refs = sorted(load(session, _nominations(session, revision, outcomes)).values(), key=lambda ref: ref.value.number)
    return [outcome_of(ref.name, ref.value) for ref in refs if ref.value.slug == revision.slug]


def leaderboard(session: Session, name: str) -> LeaderboardReport:
    with session.store.reading():
        revisions = Revisions(session)
        revision = revisions.pinned(find_revision(session, name)[1])
        rules, compared = revision.rules, compared_with(revisions, revision)
        report = LeaderboardReport(
            slug=revision.slug,
            revision_numbers=sorted(compared),
            benchmark=revision.task.benchmark,
            nominated_only=rules.is_independent,
            withheld=rules.withholds_scores,
            release_at=rules.scores_release_at,
            private_until=None if rules.sees_all_entries else rules.entries_open_at,
        )
        if report.withheld or not session.tables.submission_counts.value(revision.slug):
            return report
        counted = contenders(session, revision.slug, compared, minimizes=minimizes(revision))
        if rules.is_independent:
            counted = counted_among(_nominated(session, revision, counted), compared)
        if not rules.sees_all_entries:
            counted = [each for each in counted if each.user == session.user]
        if counted:
            standings = Standings(counted, minimizes=minimizes(revision))
            report.records = [Record(*_fields(each)) for each in standings.records]
            report.entries = _entries(session, standings, compared)
            report.outdated = sum(each.outdated for each in report.entries)
    return report


def _entries(session: Session, standings: Standings, compared: dict[int, PinnedRevision]) -> list[Entry]:
    refs = load(session, [each.submission_id for _, each in standings.best])
    sealed = sealed_among(session, (ref.value for ref in refs.values()))
    numbers = {ref.value.revision_number for ref in refs.values()}
    in_force = {n: {None, *implementations_of(session, compared[n].ref).stages.values()} for n in numbers}
    entries = []
    for rank, each in standings.best:
        submission = refs[each.submission_id].value
        outdated = any(
            it.implementation_id not in in_force[each.revision_number] for it in submission.counted_run.stages
        )
        summary = readable_summary(submission, sealed, session.user)
        entries.append(Entry(*_fields(each), rank=rank, summary=summary, outdated=outdated))
    return entries


def _fields(outcome: Outcome) -> tuple[str, float | None, str, str]:
    received = format_time(datetime.fromtimestamp(outcome.received, UTC))
    return outcome.user, outcome.score, outcome.submission_id, received
