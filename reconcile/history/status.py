"""`status`: a summary of the store, from running totals."""

from msgspec import Struct

from ...cas.store import FORMAT_VERSION
from ..model.records import Ability, Visibility
from ..model.reports import Report
from ..state.session import Session


class ListedCampaign(Struct):
    slug: str
    title: str
    owner: str
    status: str
    visibility: Visibility


class StatusReport(Report):
    """`published_bytes` is what the revisions would take if each had its own copy of all that it pins."""

    store_id: str
    format_version: int
    user: str
    abilities: list[Ability]
    campaigns: list[ListedCampaign]
    problems: int
    revisions: int
    mechanisms: int
    uploads: int
    cursors: int
    operations: int
    objects: int
    object_bytes: int
    published_bytes: int
    deduplicated_bytes: int


def status(session: Session) -> StatusReport:
    store = session.store
    with store.reading():
        caller, totals = session.caller(), store.counters.totals()
        campaigns = [
            ListedCampaign(ref.name, state.title, state.owner, state.status, state.visibility)
            for ref in session.tables.campaigns.scan()
            if caller.sees((state := ref.value).owner) or state.visibility == "listed"
        ]
        return StatusReport(
            store_id=store.id,
            format_version=FORMAT_VERSION,
            user=caller.name,
            abilities=sorted(caller.abilities),
            campaigns=campaigns,
            problems=totals["refs.problem"],
            revisions=totals["revisions"],
            mechanisms=totals["refs.mechanism"],
            uploads=totals["refs.upload"],
            cursors=totals["refs.cursor"],
            operations=store.operations.last_id(),
            objects=totals["objects"],
            object_bytes=totals["object_bytes"],
            published_bytes=totals["published_bytes"],
            deduplicated_bytes=max(0, totals["published_bytes"] - totals["object_bytes"]),
        )
