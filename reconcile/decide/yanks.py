"""A yanked mechanism may not be used anew. Revisions that already use it stand, and stay noops."""

from collections.abc import Iterable, Iterator
from functools import cache

from ..model.findings import Finding, quoted
from ..model.task import decode_task
from ..package.compile import Package
from ..package.mechanism import Mechanism
from ..state.session import Session
from .checker_plan import authored_stages
from .reconciliation import CheckerChange
from .step import Step


def yank_errors(
    session: Session, package: Package, steps: Iterable[Step], new: Iterable[Mechanism], changes: list[CheckerChange]
) -> list[Finding]:
    """An error for each yanked id that a new revision, a `new` mechanism or a checker change would use."""
    tables = session.tables
    if tables.yanks.is_empty():
        return []
    checkers = authored_stages(package.mechanisms.values())

    @cache
    def reached_from(name: str) -> frozenset[str]:
        """This id and those that it names: a Contract names protocols, and a protocol names Skills."""
        if (alias := tables.aliases.value(name)) and alias.target:
            return reached_from(alias.target)
        found = package.mechanisms.get(name) or tables.mechanisms.value(name)
        return frozenset([name]).union(*map(reached_from, found.uses if found else ()))

    def uses() -> Iterator[tuple[Iterable[str], str]]:
        for step in steps:
            if step.decision.action in ("create", "revise"):
                task = decode_task(step.problem.task)
                for name in filter(None, (*task.skills, task.verifier_contract)):
                    yield (*reached_from(name), *checkers.get(name, {}).values()), step.problem.file
        # A new checker for a yanked Contract is allowed, since it mends the revisions that stand.
        yield from ((reached_from(each.id), each.source) for each in new if each.kind != "verifier_implementation")
        yield from (([each.after], each.file or "problem.json") for each in changes)

    first_use: dict[str, str] = {}
    for names, file in uses():
        for name in names:
            first_use.setdefault(name, file)
    errors = []
    for name, ref in sorted(tables.yanks.get_many(first_use).items()):
        authored = package.mechanisms.get(name)
        cure = "Change it, so that it gets a new id." if authored else "Pin another id."
        message = f"{name} was yanked by {ref.value.user} ({quoted(ref.value.reason)}), so nothing new may use it."
        errors.append(Finding(authored.source if authored else first_use[name], "", "yanked", f"{message} {cure}"))
    return errors
