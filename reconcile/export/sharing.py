"""Choose the mechanisms for a Campaign's root.

A Problem inherits each kind that it lacks, and cannot ask for none. A protocol finds a Skill beside it or at the root.
"""

from collections import Counter
from typing import TypeVar

from msgspec import Struct

from ..model.task import Task
from .catalogue import Catalogue

_COUNTED_AT_MOST = 1024

T = TypeVar("T")


class Shared(Struct, frozen=True):
    """The ids of the mechanisms that go at a Campaign's root."""

    skills: tuple[str, ...] = ()
    contract: str | None = None


class MechanismUse:
    """Counts the Skills and Contracts that one Campaign's Problems use."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.problems = 0
        self._catalogue = catalogue
        self._skill_sets: Counter[tuple[str, ...]] = Counter()
        self._contracts: Counter[str] = Counter()
        # Named by a Problem's protocol and not pinned by the Problem, so only the root can hold them.
        self._review_only: set[str] = set()
        self._all_have_skills = self._all_have_contracts = True

    def count(self, task: Task) -> None:
        catalogue, contract = self._catalogue, task.verifier_contract
        skills = catalogue.held(task.skills)
        self.problems += 1
        self._all_have_skills &= bool(skills)
        self._all_have_contracts &= contract is not None
        _tally(self._skill_sets, skills)
        if contract and catalogue.find(contract):
            _tally(self._contracts, contract)
            self._review_only.update(each for each in catalogue.review_skills(contract) if each not in skills)

    def shared(self) -> Shared:
        contract = next(iter(self._common(self._contracts)), None) if self._all_have_contracts else None
        needed = set(self._catalogue.review_skills(contract))
        if not self._all_have_skills:
            return Shared((), None if needed else contract)
        needed |= self._review_only
        enough = (skills for skills in self._common(self._skill_sets) if needed.issubset(skills))
        return Shared(next(enough, tuple(sorted(needed))), contract)

    def _common(self, tally: Counter[T]) -> list[T]:
        """The items that several Problems use, or that the only Problem does, most used first."""
        return [each for each, count in tally.most_common() if count > 1 or self.problems == 1]


def _tally(tally: Counter[T], item: T) -> None:
    # Bounded, for a Campaign in which every Problem has its own. A poor choice costs copies, never correctness.
    if item in tally or len(tally) < _COUNTED_AT_MOST:
        tally[item] += 1
