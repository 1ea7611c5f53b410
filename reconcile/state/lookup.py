"""Find work by the name that a user typed. What the caller may not see does not exist."""

from collections.abc import Iterator

from msgspec import Struct

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.findings import quoted
from ..model.records import CampaignState, ProblemState, Visibility
from .session import Session


class FoundProblem(Struct):
    ref: Ref[ProblemState]
    campaign: CampaignState | None

    @property
    def visibility(self) -> Visibility:
        return self.ref.value.effective_visibility(self.campaign)


def find_problem(session: Session, slug: str) -> FoundProblem:
    tables = session.tables
    with session.store.reading():
        if slug.isascii() and (ref := tables.problems.get(slug)):
            found = FoundProblem(ref, tables.campaigns.value(ref.value.campaign) if ref.value.campaign else None)
            if session.caller().sees(ref.value.owner, found.visibility):
                return found
    cure = "`tfp-cas ls` lists them."
    if _visible_campaign(session, slug):
        cure = "That is a Campaign, which ls, archive, restore, visibility and export take with --campaign."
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


def revisions_of(session: Session, ref: Ref[ProblemState]) -> Iterator[Ref[ProblemState]]:
    """The Problem's last state under each of its revisions, newest first."""
    number = None
    for earlier in session.tables.problems.history(ref):
        if earlier.value.revision.number != number:
            number = earlier.value.revision.number
            yield earlier


def _visible_campaign(session: Session, slug: str) -> Ref[CampaignState] | None:
    ref = session.tables.campaigns.get(slug) if slug.isascii() else None
    return ref if ref and session.caller().sees(ref.value.owner, ref.value.visibility) else None
