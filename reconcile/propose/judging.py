"""Put a proposal's package through the one decision, so that it speaks for its one Problem and for nothing else."""

from copy import copy

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..decide.comparison import Comparison
from ..decide.decision import Decision
from ..decide.reconciliation import ProblemEntry, Reconciliation, reconciliation_of
from ..package.compile import Package
from ..state.session import Session


def campaign_named(package: Package) -> str | None:
    return package.campaign.slug if package.campaign else package.problems[0].campaign


def without_campaign(session: Session, package: Package) -> Package:
    """Leave out the campaign.json of a Campaign that exists.

    The Campaign's own fields then stay as they are, and a checker at its root does not speak for its other Problems.
    """
    if package.campaign is None or session.tables.campaigns.get(package.campaign.slug) is None:
        return package
    alone = package.part([replace(package.problems[0], campaign=package.campaign.slug)])
    alone.campaign, alone.notes = None, copy(package.notes)
    return alone


def own_checker(package: Package) -> list[str]:
    """The only Problem whose checker a proposal may replace."""
    return [package.problems[0].slug]


def compare(session: Session, package: Package) -> Comparison:
    return Comparison(session, without_campaign(session, package), own_checker(package))


def for_proposer(reconciliation: Reconciliation) -> Reconciliation:
    """Leave out what tells of the owner's other Problems, since they may be private."""
    entry = reconciliation.problems[0]
    if any(each.code == "checker_shared" for each in reconciliation.conflicts):
        reason = "its checker would replace that of another Problem with the same Contract, which no proposal may do"
        cure = "Put the checker back as it was, or make the Contract differ, if only in title."
        return _only(entry.slug, Decision("conflict", reason, cure, code="checker_shared"))
    changes = [] if reconciliation.conflicts else reconciliation.checker_changes
    warnings = [each for each in reconciliation.warnings if each.of == entry.slug]
    # The standing that it was judged with is the owner's, and not the proposer's.
    problems = [replace(entry, rests_on=None)]
    return replace(reconciliation, problems=problems, warnings=warnings, checker_changes=changes)


def refusal_of(reconciliation: Reconciliation) -> TfpCasError | None:
    if error := reconciliation.refusal():
        error.details.update(errors=[], reconciliation=reconciliation)
    return error


def refuse(slug: str, decision: Decision | None) -> None:
    """Raise this conflict, if there is one, in the shape that any other conflict has."""
    if decision and (error := refusal_of(_only(slug, decision))):
        raise error


def _only(slug: str, conflict: Decision) -> Reconciliation:
    entry = ProblemEntry(slug, "conflict", code=conflict.code, reason=conflict.reason, resolution=conflict.resolution)
    return reconciliation_of(None, [entry])
