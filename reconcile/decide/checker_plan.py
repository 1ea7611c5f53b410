"""Which checkers a publication would replace, and whether the package may replace them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ...cas.refs import Ref, Swap
from ..model.findings import counted
from ..model.records import ProblemState
from ..package.compile import Package
from ..package.mechanism import Mechanism
from ..state.implementations import ImplementationLookup, Stages, choice_name, contract_of
from ..state.session import Session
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


def problems_using(
    problems: Iterable[Ref[ProblemState]], owner: str, contracts: Collection[str]
) -> Iterator[tuple[str, Ref[ProblemState]]]:
    """Each of the owner's Problems that has one of these Contracts, with that Contract's id."""
    for ref in problems:
        if ref.value.owner == owner and (contract := contract_of(ref.value.revision.task)) and contract in contracts:
            yield contract, ref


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
        # How many Problems go from the Implementations of a Contract to others.
        self._moves: Counter[tuple[str, tuple[tuple[str, str], ...]]] = Counter()
        self._after = dict(self.authored)
        # A Contract that the store lacks has no Problems yet, so an ordinary draft never reads them all.
        if stored := self.choices and session.tables.mechanisms.existing(self.choices):
            self._plan_replacements(set(stored), replaceable)
        self._plan_pins()
        self.changes = [
            change
            for (contract, before), count in sorted(self._moves.items())
            for change in stage_changes(contract, owner, dict(before), self._after[contract], count, package)
        ]

    def _plan_replacements(self, contracts: set[str], replaceable: Replaceable) -> None:
        planned = {step.problem.slug: (step, contract_of(step.problem.task)) for step in self._steps}
        allowed = set() if isinstance(replaceable, bool) else set(replaceable)
        campaign = self._package.campaign.slug if self._package.campaign else None
        at_root = {each for each in contracts if campaign and self._package.is_at_root(each)}
        others: dict[str, list[str]] = defaultdict(list)
        for contract, ref in problems_using(self._session.tables.problems.scan(), self._owner, contracts):
            step, next_contract = planned.pop(ref.name, (None, contract))
            if step:
                self.slugs_affected.add(ref.name)
            if next_contract != contract:
                assert step is not None
                planned[ref.name] = step, next_contract
            elif (before := self._lookup.of(ref).stages) != self.authored[contract]:
                self._moves[contract, tuple(before.items())] += 1
                spoken_for = (contract in at_root and ref.value.campaign == campaign) or (
                    step is not None and any(each.id == contract for each in step.problem.mechanisms)
                )
                if not (spoken_for or replaceable is True or ref.name in allowed):
                    others[contract].append(ref.name)
        joining = {slug: contract for slug, (_, contract) in planned.items() if contract in contracts}
        self.slugs_affected.update(joining)
        counts = Counter(joining.values())
        for contract in contracts:
            if replaced := self.choices[contract].expected:
                self._moves[contract, tuple(replaced.value.items())] += counts[contract]
        self.conflicts = {contract: _shared(contract, slugs) for contract, slugs in others.items()}

    def _plan_pins(self) -> None:
        """A Problem that pins another user's Contract takes that user's present checkers when it is published."""
        for step in self._steps:
            if not (step.problem.pins and step.problem.pins_contract):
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
                    self._moves[contract, tuple(before.items())] += 1


def _shared(contract: str, slugs: list[str]) -> Decision:
    named = ", ".join(slugs[:_NAMED_AT_MOST]) + (", ..." if slugs[_NAMED_AT_MOST:] else "")
    others = counted(len(slugs), "other Problem")
    return conflict(
        f"its checker would replace that of {others} with the same Contract, {contract} ({named})",
        "To keep the checkers apart, make the Contracts differ, if only in title. "
        "To change the checker of them all, pass --replace-checker.",
        code="checker_shared",
    )
