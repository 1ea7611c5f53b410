"""Lay an earlier state out as a package, so that it is compiled and decided like any other."""

from functools import partial
from itertools import islice

from msgspec.structs import replace

from ...cas.database import PAGE_ROWS
from ...cas.errors import damaged
from ..explain.deferred_tree import Deferred, DeferredTree
from ..export.catalogue import Catalogue
from ..export.destination import Files, Link, Stored
from ..export.documents import campaign_json, problem_json
from ..export.mechanism_files import MechanismFiles
from ..export.packages import content_files
from ..model.findings import Finding
from ..model.task import decode_task
from ..package.root import CAMPAIGN_FILE
from ..state.implementations import ImplementationLookup, InForce
from ..state.session import Session
from .target import Target


def earlier_package(session: Session, target: Target, note: str) -> tuple[DeferredTree, list[Finding]]:
    """The package, and notes on it. Skills and Contracts are pinned by their ids, since the store has them.

    A pin takes today's checkers. Where others are wanted, one Problem's folder holds the Contract with those.
    """
    lookup, mechanisms = ImplementationLookup(session), MechanismFiles(Catalogue(session))
    files: Files = {CAMPAIGN_FILE: campaign_json(*target.campaign)} if target.campaign else {}
    written, notes = set(), []
    for each in target.problems:
        slug, task = each.current.name, decode_task(each.earlier.revision.task)
        own, pinned = content_files(task, each.earlier.revision), task.verifier_contract
        wanted = pinned, *each.checkers.values()
        is_todays = not pinned or not each.checkers or each.checkers == lookup.for_new(pinned, target.owner).stages
        if pinned and not is_todays and wanted not in written:
            written.add(wanted)
            own |= mechanisms.contract(pinned, target.owner, InForce(target.owner, each.checkers), {}, own)
            if not lookup.choice(pinned, target.owner):
                message = (
                    f"The author of {pinned} has replaced its checker. The earlier one is published as "
                    f"{target.owner}'s own, so a later pin of that Contract no longer takes its author's."
                )
                notes.append(Finding(slug, "", "checker_taken_over", message))
            pinned = None
        state = replace(each.earlier, revision=replace(each.earlier.revision, note=note))
        campaign = None if target.campaign else state.campaign
        pins = {"campaign": campaign, "verifier_contract": pinned, "skills": task.skills}
        own["problem.json"] = problem_json(replace(each.current, value=state), task, pins)
        folder = f"problems/{slug}/" if target.campaign else ""
        files.update((folder + path, content) for path, content in own.items())
    return DeferredTree(_contents(session, files)), notes


def _contents(session: Session, files: Files) -> dict[str, bytes | Deferred]:
    """A reference file is known by its hash, and is read only if a rule needs its bytes."""
    objects, entries = session.store.objects, iter(files.items())
    contents: dict[str, bytes | Deferred] = {}
    while page := dict(islice(entries, PAGE_ROWS)):
        stored = {path: each.address for path, each in page.items() if isinstance(each, Stored)}
        small = objects.read_small({address for path, address in stored.items() if not _is_reference(path)})
        found = objects.find(set(stored.values()) - small.keys())
        for path, each in page.items():
            if not isinstance(each, Stored):
                contents[path] = each.document if isinstance(each, Link) else each
            elif each.address in small:
                contents[path] = small[each.address]
            elif each.address in found:
                contents[path] = Deferred(found[each.address].size, partial(objects.open, each.address), each.address)
            else:
                raise damaged(f"Object {each.address}")
    return contents


def _is_reference(path: str) -> bool:
    return path.split("/")[-2:-1] == ["reference"]
