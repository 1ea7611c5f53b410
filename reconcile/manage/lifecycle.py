"""Set who sees a Problem or a Campaign. No package does this."""

from typing import Literal, get_args

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Swap
from ..model.findings import quoted, suggestion
from ..model.records import CampaignState, ProblemState, Visibility, is_in_explore
from ..model.reports import Report
from ..state.lookup import find_campaign, find_problem
from ..state.session import Session
from ..state.standalone import standalone_tags

VisibilitySetting = Literal["private", "unlisted", "listed", "inherit"]


class LifecycleReport(Report):
    """The work as it now stands. `visibility` is the effective one.

    `limited_by` names the Campaign that keeps a Problem less visible than its own setting.
    """

    kind: Literal["problem", "campaign"]
    slug: str
    id: str
    status: str
    visibility: Visibility
    listed_in_explore: bool
    changed: bool
    # As in the report of `archive`. A visibility archives nothing.
    archived_problems: int = 0
    limited_by: str | None = None


def set_visibility(session: Session, slug: str, setting: VisibilitySetting, *, campaign: bool) -> LifecycleReport:
    settings = get_args(Visibility if campaign else VisibilitySetting)
    if setting not in settings:
        raise TfpCasError("usage", f"{quoted(setting)} is no visibility for this. {suggestion(setting, settings)}")
    with session.transaction("visibility") as operation:
        operation.details["visibility"] = setting
        if campaign:
            state = find_campaign(session, slug).value
            _require_may_share(session, slug, state.owner, listing=setting == "listed")
            return _set_campaign(session, operation, slug, replace(state, visibility=setting))
        found = find_problem(session, slug)
        problem = replace(found.ref.value, visibility=None if setting == "inherit" else setting)
        # Going back to `inherit` in a listed Campaign lists a Problem just as surely.
        newly_listed = problem.effective_visibility(found.campaign) == "listed" != found.visibility
        _require_may_share(session, slug, problem.owner, listing=setting == "listed" or newly_listed)
        return _set_problem(session, operation, slug, problem)


def _set_problem(session: Session, operation: Operation, slug: str, state: ProblemState) -> LifecycleReport:
    found = find_problem(session, slug)
    if changed := state != found.ref.value:
        operation.details.update(problem=slug, campaign=state.campaign)
        tags = standalone_tags(state, found.ref.value)
        session.tables.problems.swap(operation, [Swap(slug, found.ref, state, tags=tags)])
        found = find_problem(session, slug)
    visibility, limited_by = found.visibility, found.limited_by
    listed = is_in_explore(visibility, state.status)
    return LifecycleReport("problem", slug, state.id, state.status, visibility, listed, changed, limited_by=limited_by)


def _set_campaign(session: Session, operation: Operation, slug: str, state: CampaignState) -> LifecycleReport:
    ref = find_campaign(session, slug)
    if changed := state != ref.value:
        operation.details["campaign"] = slug
        session.tables.campaigns.set(operation, slug, ref, state)
    listed = is_in_explore(state.visibility, state.status)
    return LifecycleReport("campaign", slug, state.id, state.status, state.visibility, listed, changed)


def _require_may_share(session: Session, slug: str, owner: str, *, listing: bool) -> None:
    caller = session.caller()
    if not caller.manages(owner):
        raise TfpCasError("forbidden", f"Only its owner, {owner}, or an administrator may change who sees {slug}.")
    if listing and caller.abilities.isdisjoint(("trusted", "admin")):
        raise caller.lacks("trusted", "list work")
