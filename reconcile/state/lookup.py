"""Find work by the name that a user typed. What the caller may not see does not exist."""

from msgspec import Struct

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.findings import quoted
from ..model.records import CampaignState, ProblemState, Visibility
from .access import Access, revisions_of
from .session import Session


class FoundProblem(Struct):
    ref: Ref[ProblemState]
    campaign: CampaignState | None

    @property
    def visibility(self) -> Visibility:
        return self.ref.value.effective_visibility(self.campaign)

    @property
    def limited_by(self) -> str | None:
        """The Campaign that keeps the Problem less visible than its own setting, if one does."""
        return self.ref.value.campaign if self.ref.value.visibility not in (None, self.visibility) else None


def find_problem(session: Session, slug: str) -> FoundProblem:
    with session.store.reading():
        access = Access(session)
        if slug.isascii() and (ref := session.tables.problems.get(slug)) and access.sees_problem(ref.value):
            return FoundProblem(ref, access.campaign_of(ref.value))
    cure = "`tfp-cas ls` lists them."
    if _visible_campaign(session, slug):
        cure = "That is a Campaign, which ls, archive, restore, visibility, unseal and export take with --campaign."
    raise TfpCasError("not_found", f"There is no Problem {quoted(slug)}. {cure}")


def find_campaign(session: Session, slug: str) -> Ref[CampaignState]:
    if ref := _visible_campaign(session, slug):
        return ref
    raise TfpCasError("not_found", f"There is no Campaign {quoted(slug)}. `tfp-cas status` lists them.")


def find_revision(session: Session, name: str) -> tuple[FoundProblem, Ref[ProblemState]]:
    """The Problem that `SLUG` or `SLUG@N` names, and its last state while that revision was current."""
    slug, at, number = name.partition("@")
    if at and not (number.isascii() and number.isdecimal() and len(number) < 19):
        raise TfpCasError("usage", f"{quoted(name)} names no revision. Write SLUG, or SLUG@N with a number.")
    found = find_problem(session, slug)
    for ref in revisions_of(session, found.ref):
        if not at or ref.value.revision.number == int(number):
            return found, ref
    latest = found.ref.value.revision.number
    raise TfpCasError("not_found", f"The store has no revision {number} of {slug}. Its latest is {latest}.")


def _visible_campaign(session: Session, slug: str) -> Ref[CampaignState] | None:
    ref = session.tables.campaigns.get(slug) if slug.isascii() else None
    return ref if ref and Access(session).sees_campaign(ref.value) else None
