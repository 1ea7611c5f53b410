"""The cutoff and the quota of a sealed evaluation."""

from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ..model.clock import format_time, parse_time
from ..model.findings import counted
from ..model.solving_records import Entrant
from ..state.session import Session
from .reports import Quota
from .revisions import PinnedRevision


def require_before_cutoff(revision: PinnedRevision, now: datetime, deed: str) -> None:
    policy = revision.rules.policy
    if policy and (cutoff := policy.submission_closes_at) and now >= parse_time(cutoff):
        raise TfpCasError("submissions_closed", f"{revision.slug} closed at {cutoff}, so it is too late to {deed}.")


def quota_of(session: Session, revision: PinnedRevision, now: datetime) -> Quota:
    policy = revision.rules.policy
    if policy is None or not revision.rules.is_sealed:
        return Quota()
    limit, entrant = policy.submission_limit, session.tables.entrants.value(revision.entrant_name(session.user))
    window = timedelta(hours=limit.window_hours)
    # Later times count too, so that a rehearsal gains nothing by going back in time.
    spent = [each for each in (entrant or Entrant()).received if each > now.timestamp() - window.total_seconds()]
    if len(spent) < limit.max_submissions:
        return Quota(limit.max_submissions - len(spent))
    unsealed = parse_time(policy.sealed_until)
    return Quota(0, format_time(min(datetime.fromtimestamp(spent[0], UTC), unsealed - window) + window))


def take_quota(session: Session, operation: Operation, revision: PinnedRevision, now: datetime) -> Quota:
    """Count one Submission, in the transaction that records it. Gives what is left."""
    quota, policy = quota_of(session, revision, now), revision.rules.policy
    if quota.remaining is None or policy is None:
        return quota
    limit = policy.submission_limit
    if quota.remaining == 0:
        allowed = f"{counted(limit.max_submissions, 'Submission')} in {counted(limit.window_hours, 'hour')}"
        cure = f"The next slot is free at {quota.next_at}."
        if (cutoff := policy.submission_closes_at) and parse_time(quota.next_at or cutoff) >= parse_time(cutoff):
            cure += f" That is too late, since it closes at {cutoff}."
        message = f"{revision.slug} allows each user {allowed}, and {session.user} has used them. {cure}"
        raise TfpCasError("quota_exceeded", message, quota=quota)
    name = revision.entrant_name(session.user)
    ref = session.tables.entrants.get(name)
    entrant = ref.value if ref else Entrant()
    received = sorted([*entrant.received, now.timestamp()])[-limit.max_submissions :]
    session.tables.entrants.set(operation, name, ref, replace(entrant, received=received))
    return quota_of(session, revision, now)
