"""`alias`: say what a hosted mechanism id stands for, so that packages which pin it can be reconciled."""

import re
from pathlib import Path

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Ref
from ..checkers.conformance import check_conformance
from ..decide.pins import Pins
from ..decide.sealing import leaks
from ..model.findings import quoted
from ..model.records import Alias, MechanismKind
from ..model.reports import Report
from ..package.compile import Package
from ..package.documents import ID_TAIL
from ..package.file_tree import refusal
from ..package.mechanism import ID_PREFIXES
from ..publish.mechanisms import choose_implementations, register_mechanisms
from ..state.session import Session
from .locating import locate


class AliasReport(Report):
    """`target` is the store's own id for the content, or null for an opaque alias."""

    id: str
    kind: MechanismKind
    target: str | None
    title: str | None
    changed: bool


def alias(session: Session, name: str, path: Path | None, *, opaque: bool) -> AliasReport:
    kind = _kind_of(name)
    if opaque == (path is not None):
        raise TfpCasError("usage", "Give either the PATH of the mechanism, or --opaque if you lack its content.")
    mechanism, package = locate(path, kind) if path else (None, None)
    target = mechanism.id if mechanism else None
    if package and (errors := check_conformance(session, package).errors):
        raise refusal(errors)
    session.caller().require_author()
    with session.transaction("alias", creating=True) as operation:
        current = session.tables.aliases.get(name)
        # Content needs no alias to be found by its own id.
        meaning = None if target == name else target
        repointing = current.value.target != meaning if current else target != name
        if repointing:
            _require_free(session, name, current)
            session.tables.aliases.set(operation, name, current, Alias(meaning, session.user))
        registered = package is not None and _register(session, operation, package)
        operation.details.update(id=name, target=target)
    return AliasReport(name, kind, target, mechanism.title if mechanism else None, repointing or registered)


def _kind_of(name: str) -> MechanismKind:
    for kind, prefix in ID_PREFIXES.items():
        if kind != "verifier_implementation" and re.match(prefix[:-1] + ID_TAIL, name):
            return kind
    cure = "Write skv_, rpt_ or vct_, then 10 to 32 of a-z and digits."
    raise TfpCasError("usage", f"{quoted(name)} is no id that a package can pin. {cure}")


def _require_free(session: Session, name: str, current: Ref[Alias] | None) -> None:
    if session.tables.mechanisms.get(name):
        raise TfpCasError("conflict", f"{name} is the store's own id for a mechanism, and can stand for nothing else.")
    if current is None:
        return
    target, creator = current.value.target, current.value.created_by
    if current.value.used or any(name in ref.value.uses for ref in session.tables.mechanisms.scan()):
        now = f"stands for {target}" if target else "is opaque"
        cure = f"`tfp-cas where-used {name}` lists its uses. To change it, start a new store."
        raise TfpCasError("conflict", f"{name} {now} and is in use, so it cannot be repointed. {cure}")
    if not session.caller().manages(creator):
        raise TfpCasError("forbidden", f"Only {creator}, who made it, or an administrator may repoint {name}.")


def _register(session: Session, operation: Operation, package: Package) -> bool:
    """Publish the mechanisms that the store lacks, under the rules of a draft, and say whether there were any."""
    stored = session.tables.mechanisms.get_many(package.mechanisms)
    new = [each for name, each in package.mechanisms.items() if name not in stored]
    if errors := Pins(session, package).errors:
        raise refusal(errors)
    if any(each.plan.get("custom") for each in new) and "custom_verifier" not in session.caller().abilities:
        raise session.caller().lacks("custom_verifier", "use a custom image")
    for leak in leaks(session, [], new).values():
        raise TfpCasError("conflict", f"{leak.reason}. {leak.resolution}")
    register_mechanisms(session, operation, new, package.tree.open)
    # An alias names a Contract. It does not change the checkers of one that is already published.
    unpublished = [each for each in new if stored.keys().isdisjoint(each.uses)]
    choose_implementations(session, operation, session.user, unpublished)
    return bool(new)
