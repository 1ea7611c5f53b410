"""`leaderboard`: ranks and records, worked out from the runs' outcomes each time that they are asked for."""

from collections.abc import Iterable
from datetime import UTC, datetime
from math import inf
from operator import attrgetter

from ..model.clock import format_time
from ..model.solving_records import Outcome
from ..model.task import Task
from ..package.contract_document import ContractFile
from ..state.implementations import implementations_of
from ..state.lookup import find_revision
from ..state.session import Session
from .reports import Entry, LeaderboardReport, Record
from .revisions import PinnedRevision, Revisions
from .storing import load, outcomes_of
from .viewing import readable_summary, sealed_among


class Standings:
    """`best` holds each user's best answer with its rank, best first. `records` is the record's history."""

    def __init__(self, outcomes: Iterable[Outcome], *, minimizes: bool) -> None:
        sign, record = 1 if minimizes else -1, None
        best: dict[str, tuple[float, int, Outcome]] = {}
        self.records: list[Outcome] = []
        for order, each in enumerate(sorted(outcomes, key=attrgetter("received"))):
            # Lower is better, and any score beats none.
            cost = inf if each.score is None else sign * each.score
            if (own := best.get(each.user)) is None or cost < own[0]:
                best[each.user] = cost, order, each
                if record is None or cost < record:
                    record = cost
                    self.records.append(each)
        ranks: dict[float, int] = {}
        self.best = [
            (ranks.setdefault(cost, place), each) for place, (cost, _, each) in enumerate(sorted(best.values()), 1)
        ]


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
    numbers = compared_with(revisions, revision)
    counted = [each for each in outcomes if each.verified and not each.withdrawn and each.revision_number in numbers]
    if not revision.rules.is_independent:
        return counted
    entrants = session.tables.entrants.get_many(map(revision.entrant_name, {each.user for each in counted}))
    nominated = {ref.value.nominated for ref in entrants.values()}
    return [each for each in counted if each.submission_id in nominated]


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
        if report.withheld:
            return report
        counted = entries_among(session, revisions, revision, outcomes_of(session, revision.slug))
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
