"""Which checkers a publication would replace, and whether the package may replace them."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence

from ...cas.refs import Swap
from ..model.findings import counted
from ..package.compile import Package
from ..package.mechanism import Mechanism
from ..state.implementations import ImplementationLookup, Stages, choice_name, contract_of
from ..state.session import Session
from .contract_users import FrozenStages, Replacement, frozen, replaced_by
from .decision import Decision, conflict
from .reconciliation import CheckerChange
from .step import Step

# Whose checkers may be replaced though the package does not speak for them: anyone's, no one's, or these slugs'.
Replaceable = bool | Collection[str]

_NAMED_AT_MOST = 3


def authored_stages(mechanisms: Iterable[Mechanism]) -> dict[str, Stages]:
    """The Implementations among `mechanisms`, by their Contract's id."""
    authored: dict[str, Stages] = {}
    for each in mechanisms:
        if each.kind == "verifier_implementation":
            authored.setdefault(each.uses[0], {})[each.title] = each.id
    return authored


def changed_choices(session: Session, owner: str, authored: Mapping[str, Stages]) -> dict[str, Swap[Stages]]:
    """By Contract, the write that makes `authored` the owner's Implementations, where they are not already."""
    names = {contract: choice_name(contract, owner) for contract in authored}
    current = session.tables.implementations.get_many(names.values()) if names else {}
    swaps = {contract: Swap(name, current.get(name), authored[contract]) for contract, name in names.items()}
    return {
        contract: each for contract, each in swaps.items() if not each.expected or each.expected.value != each.value
    }


def stage_changes(
    contract: str, owner: str, before: Stages, after: Stages, problems: int, package: Package
) -> Iterator[CheckerChange]:
    for stage, name in after.items():
        if before.get(stage, name) != name:
            file = package.mechanisms[name].source if name in package.mechanisms else None
            yield CheckerChange(contract, stage, owner, before[stage], name, problems, file)


class CheckerPlan:
    """The checker changes of one package. Making it sets `pinned_checkers` on the steps that need them.

    A checker at a Campaign's root speaks for that Campaign, and one in a Problem's folder for that Problem.
    """

    def __init__(
        self, session: Session, package: Package, owner: str, steps: Sequence[Step], replaceable: Replaceable
    ) -> None:
        self._session, self._package, self._owner = session, package, owner
        self._steps = [step for step in steps if step.decision.action != "conflict"]
        self._lookup = ImplementationLookup(session)
        self.authored = authored_stages(package.mechanisms.values())
        self.choices = changed_choices(session, owner, self.authored)
        # By Contract, the conflict that keeps the package from replacing its checker.
        self.conflicts: dict[str, Decision] = {}
        # The package's Problems that have, or will have, a Contract whose checker changes.
        self.slugs_affected: set[str] = set()
        # By Contract and the Implementations being replaced, how many Problems the new ones would judge.
        self._moves: Counter[tuple[str, FrozenStages]] = Counter()
        self._after = dict(self.authored)
        # A Contract that the store lacks has no Problems yet, so an ordinary draft never reads them all.
        if stored := self.choices and session.tables.mechanisms.existing(self.choices):
            self._plan_replacements(stored, replaceable)
        self._plan_pins()
        # An owner's replaced choice is a change even if no Problem has the Contract at present.
        replaced = {(name, frozen(each.expected.value)) for name, each in self.choices.items() if each.expected}
        self.changes = [
            change
            for contract, before in sorted(replaced.union(+self._moves))
            for change in stage_changes(
                contract, owner, dict(before), self._after[contract], self._moves[contract, before], package
            )
        ]

    def _plan_replacements(self, contracts: list[str], replaceable: Replaceable) -> None:
        package = self._package
        campaign = package.campaign.slug if package.campaign else None
        replacements = {
            each: Replacement(self.authored[each], campaign if package.is_at_root(each) else None) for each in contracts
        }
        replaced = replaced_by(self._session, self._owner, replacements)
        for contract, found in replaced.items():
            self._moves.update({(contract, before): count for before, count in found.counts.items()})
        allowed = self._follow_steps(replacements)
        if replaceable is not True:
            allowed.update(replaceable or ())
            for contract, found in replaced.items():
                if others := [slug for slug in found.outside if slug not in allowed]:
                    self.conflicts[contract] = _shared(contract, others)

    def _follow_steps(self, contracts: Container[str]) -> set[str]:
        """Count the Problems that the package moves onto or off these Contracts. Gives the slugs that it speaks for."""
        spoken_for = set()
        for step in self._steps:
            slug, after = step.problem.slug, contract_of(step.problem.task) or ""
            before = (step.current and contract_of(step.current.value.revision.task)) or ""
            if before in contracts or after in contracts:
                self.slugs_affected.add(slug)
            if before != after or any(each.id == after for each in step.problem.mechanisms):
                spoken_for.add(slug)
            if before != after and before in contracts and step.current:
                self._moves[before, frozen(self._lookup.of(step.current).stages)] -= 1
            if before != after and after in contracts and (choice := self.choices[after].expected):
                self._moves[after, frozen(choice.value)] += 1
        return spoken_for

    def _plan_pins(self) -> None:
        """A Problem that pins another user's Contract takes that user's present checkers when it is published."""
        for step in self._steps:
            if step.is_plain or not step.problem.pins_contract:
                continue
            contract = contract_of(step.problem.task) or ""
            if contract in self.authored or self._lookup.choice(contract, self._owner):
                continue
            after = self._after[contract] = self._lookup.lender_choice(contract, self._owner)
            step.pinned_checkers = after or None
            if step.current and contract_of(step.current.value.revision.task) == contract:
                before = self._lookup.of(step.current).stages
                if before != after:
                    step.takes_other_checkers = True
                    self._moves[contract, frozen(before)] += 1


def _shared(contract: str, slugs: list[str]) -> Decision:
    named = ", ".join(slugs[:_NAMED_AT_MOST]) + (", ..." if slugs[_NAMED_AT_MOST:] else "")
    others = counted(len(slugs), "other Problem")
    return conflict(
        f"its checker would replace that of {others} with the same Contract, {contract} ({named})",
        "To keep the checkers apart, make the Contracts differ, if only in title. "
        "To change the checker of them all, pass --replace-checker.",
        code="checker_shared",
    )
