"""`status`: a summary of the store, or of the part that the caller may list."""

from collections import Counter

from msgspec import Struct

from ...cas.store import FORMAT_VERSION
from ..model.records import Ability, Visibility
from ..model.reports import Report
from ..model.task import decode_task
from ..state.access import Access, revisions_of
from ..state.published_bytes import PublishedBytes
from ..state.session import Session


class ListedCampaign(Struct):
    slug: str
    title: str
    owner: str
    status: str
    visibility: Visibility


class StatusReport(Report):
    """The totals cover the work that the caller may list.

    `published_bytes` is what the revisions would take if each had its own copy of all that it pins.
    """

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
        access = Access(session)
        caller, totals = access.caller, Counter(store.counters.totals())
        totals["operations"] = store.operations.last_id()
        campaigns = [
            ListedCampaign(ref.name, state.title, state.owner, state.status, state.visibility)
            for ref in session.tables.campaigns.scan()
            if access.sees_campaign(state := ref.value, listing=True)
        ]
    if not access.sees_whole_store:
        totals = _visible_totals(session, access)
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
        operations=totals["operations"],
        objects=totals["objects"],
        object_bytes=totals["object_bytes"],
        published_bytes=totals["published_bytes"],
        deduplicated_bytes=max(0, totals["published_bytes"] - totals["object_bytes"]),
    )


def _visible_totals(session: Session, access: Access) -> Counter[str]:
    """The store's running totals would reveal other people's private work, so these are counted afresh."""
    tables, totals = session.tables, Counter[str]()
    mechanisms = {ref.name: ref.value for ref in tables.mechanisms.scan()}
    shared = {address for each in mechanisms.values() for address in (each.content_hash, *each.files.values())}
    sizes = {address: stored.size for address, stored in session.store.objects.find(shared).items()}
    published, statements = PublishedBytes(session.store), set()
    for latest in access.problems(listing=True):
        totals["refs.problem"] += 1
        for ref in revisions_of(session, latest):
            published.add(task := decode_task(ref.value.revision.task))
            sizes.update((each.content_hash, each.size_bytes) for each in task.bindings if not each.url)
            statements.add(task.statement)
    sizes.update((address, each.size) for address, each in session.store.objects.find(statements).items())
    published.measure(sizes)
    totals["revisions"], totals["published_bytes"] = published.revisions, published.total()
    totals["objects"], totals["object_bytes"] = len(sizes), sum(sizes.values())
    totals["refs.mechanism"] = len(mechanisms)
    totals["refs.upload"] = sum(access.sees_upload(ref.value) for ref in tables.uploads.scan())
    totals["refs.cursor"] = sum(ref.name.startswith(f"{session.user}/") for ref in tables.cursors.scan())
    totals["operations"] = sum(map(access.sees_operation, session.store.operations.newest_first()))
    return totals
