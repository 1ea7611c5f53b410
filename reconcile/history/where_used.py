"""`where-used`: the mechanisms and revisions that hold an object or pin a mechanism, directly or not."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ...cas.blob import PREFIX, is_address
from ...cas.errors import TfpCasError
from ..model.findings import quoted
from ..model.records import MechanismKind, MechanismState
from ..model.reports import Report
from ..model.task import Task, decode_task
from ..package.documents import ID_TAIL
from ..state.access import Access, revisions_of
from ..state.implementations import ImplementationLookup
from ..state.session import Session


class UsingMechanism(Struct, gc=False):
    """`via` is the file that holds the object or the id that it names, or null for the very mechanism asked about."""

    id: str
    kind: MechanismKind
    title: str
    via: str | None


class UsingRevision(Struct, gc=False):
    """`via` holds `statement.md`, `reference/<key>`, and the ids of the mechanisms through which it is used."""

    slug: str
    revision_number: int
    problem_revision_id: str
    current: bool
    via: list[str]


class WhereUsedReport(Report):
    """`aliases` maps each hosted id that leads here to its target, or to null if it is opaque."""

    subject: str
    aliases: dict[str, str | None]
    mechanisms: list[UsingMechanism]
    revisions: list[UsingRevision] = []
    revisions_total: int = 0
    current_total: int = 0


def where_used(session: Session, name: str) -> WhereUsedReport:
    report = using_mechanisms(session, name)
    report.revisions = list(using_revisions(session, report))
    return report


def using_mechanisms(session: Session, name: str) -> WhereUsedReport:
    """The report without its revisions, of which there may be millions."""
    subject, tables = _subject(name), session.tables
    aliases = {ref.name: ref.value.target for ref in tables.aliases.scan()}
    wanted = {subject, aliases.get(subject) or subject}
    found: dict[str, UsingMechanism] = {}
    # Each round climbs one level: from a file to its Skill, to a protocol, to a Contract.
    while reached := {
        ref.name: UsingMechanism(ref.name, ref.value.kind, ref.value.title, ways[0])
        for ref in tables.mechanisms.scan()
        if ref.name not in found and (ways := _ways(ref.name, ref.value, wanted))
    }:
        found |= reached
        wanted |= reached.keys() | {hosted for hosted, target in aliases.items() if target in reached}
    return WhereUsedReport(subject, {each: aliases[each] for each in aliases if each in wanted}, list(found.values()))


def using_revisions(session: Session, report: WhereUsedReport) -> Iterator[UsingRevision]:
    """The revisions that use the subject, by slug and newest first. It adds them to the report's totals."""
    wanted = {report.subject, *(each.id for each in report.mechanisms)}
    checkers = [each.id for each in report.mechanisms if each.kind == "verifier_implementation"]
    checked = {name for ref in session.tables.mechanisms.get_many(checkers).values() for name in ref.value.uses}
    lookup = ImplementationLookup(session)
    access = Access(session)
    for latest in access.problems(listing=True):
        for ref in revisions_of(session, latest):
            revision = ref.value.revision
            task = decode_task(revision.task)
            via = _places(task, wanted)
            if via and (hidden := access.hidden_keys(ref.value)):
                # Which Problems seal a given answer is the answer key.
                via = _places(task, wanted, hidden)
            if task.verifier_contract in checked:
                via += [each for each in lookup.of(ref).stages.values() if each in wanted]
            if via:
                report.revisions_total += 1
                report.current_total += ref is latest
                yield UsingRevision(ref.name, revision.number, revision.id, ref is latest, via)
    # A link's hash names no object, so only now can a name be called unknown.
    is_used = report.revisions_total or report.mechanisms or report.aliases
    if not is_used and not (is_address(report.subject) and access.sees_object(report.subject)):
        raise TfpCasError("not_found", f"The store has no {report.subject}. `tfp-cas show` gives hashes and ids.")


def _subject(name: str) -> str:
    if re.match(f"(skv|rpt|vct|vim){ID_TAIL}", name):
        return name
    if is_address(address := PREFIX + name.lower().removeprefix(PREFIX)):
        return address
    cure = "Write all 64 hex digits of a sha256, or a whole skv_, rpt_, vct_ or vim_ id."
    raise TfpCasError("usage", f"{quoted(name)} is no hash or mechanism id. {cure}")


def _ways(name: str, mechanism: MechanismState, wanted: set[str]) -> list[str | None]:
    if name in wanted or mechanism.content_hash in wanted:
        return [None]
    files = (path for path, address in mechanism.files.items() if address in wanted)
    return [*files, *(each for each in mechanism.uses if each in wanted)]


def _places(task: Task, wanted: set[str], hidden_keys: tuple[str, ...] = ()) -> list[str]:
    places = ["statement.md"] if task.statement in wanted else []
    keys = (each.key for each in task.bindings if each.content_hash in wanted)
    places += [f"reference/{key}" for key in keys if key not in hidden_keys]
    return places + [each for each in (*task.skills, task.verifier_contract or "") if each in wanted]
