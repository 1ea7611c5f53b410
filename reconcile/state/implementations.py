"""Which Implementations judge a Problem. A Contract's hash leaves them out, so no revision says.

Each owner has one Implementation for each stage of a Contract that they have published, and it judges all their
Problems with that Contract. A Problem that only pins another user's Contract keeps the Implementations that it was
published with, so that the other user cannot swap in code that reads its sealed files.
"""

from collections.abc import Iterable
from itertools import takewhile
from typing import TypeVar

import msgspec
from msgspec import Struct

from ...cas.refs import Ref, Refs
from ..model.records import ProblemState
from .session import Session

T = TypeVar("T")
# From a stage's key to an Implementation's id.
Stages = dict[str, str]


class InForce(Struct):
    """A Problem's Implementations, and the user who published them. `stages` is empty if it has none."""

    user: str
    stages: Stages


class _ContractOfTask(Struct, gc=False):
    verifier_contract: str | None


_decode_contract = msgspec.json.Decoder(_ContractOfTask).decode


def contract_of(task: bytes | msgspec.Raw) -> str | None:
    """The id of an encoded task's Contract."""
    return _decode_contract(task).verifier_contract


def choice_name(contract_id: str, owner: str) -> str:
    """The name of the ref that holds an owner's Implementations of a Contract."""
    return f"{contract_id}/{owner}"


def implementations_of(session: Session, problem: Ref[ProblemState], at_version: int | None = None) -> InForce:
    """What judges a stored Problem now, or did when the store's latest ref version was `at_version`."""
    return ImplementationLookup(session).of(problem, at_version)


class ImplementationLookup:
    """Answers for many Problems, and reads each Contract's records once. It does not see later writes."""

    def __init__(self, session: Session) -> None:
        self._tables = session.tables
        self._choices: dict[str, Ref[Stages] | None] = {}
        self._first_choices: dict[str, Ref[Stages] | None] = {}

    def of(self, problem: Ref[ProblemState], at_version: int | None = None) -> InForce:
        """What judges a stored Problem."""
        problem = _as_of(self._tables.problems, problem, at_version) or problem
        state = problem.value
        if (contract := contract_of(state.revision.task)) is None:
            return InForce(state.owner, {})
        if own := _as_of(self._tables.implementations, self.choice(contract, state.owner), at_version):
            return InForce(state.owner, own.value)
        if (first := self._first_choice(contract)) is None:
            return InForce(state.owner, {})
        if state.pinned_checkers is not None:
            return InForce(_user_of(first), state.pinned_checkers)
        # Format 1 did not record them, but the history shows which were in force when the revision was made.
        history = self._tables.problems.history(problem)
        *_, made = takewhile(lambda ref: ref.value.revision.id == state.revision.id, history)
        then = _as_of(self._tables.implementations, first, made.version)
        return InForce(_user_of(first), then.value if then else {})

    def for_new(self, contract_id: str, owner: str) -> InForce:
        """What would judge a Problem of `owner` that pins this Contract, if it were published now."""
        found = self.choice(contract_id, owner) or self._first_choice(contract_id)
        return InForce(_user_of(found), found.value) if found else InForce(owner, {})

    def choice(self, contract_id: str, owner: str) -> Ref[Stages] | None:
        """The Implementations that `owner` last published for this Contract."""
        if (name := choice_name(contract_id, owner)) not in self._choices:
            self._choices[name] = self._tables.implementations.get(name)
        return self._choices[name]

    def read_ahead(self, choice_names: Iterable[str]) -> None:
        """Read these choices in one query, so that `choice` needs none."""
        if unread := [name for name in choice_names if name not in self._choices]:
            self._choices |= dict.fromkeys(unread) | self._tables.implementations.get_many(unread)

    def lender_choice(self, contract_id: str, owner: str) -> Stages:
        """The Implementations that `owner` would take from another user, by pinning this Contract."""
        first = self._first_choice(contract_id)
        return first.value if first and _user_of(first) != owner else {}

    def _first_choice(self, contract_id: str) -> Ref[Stages] | None:
        """The latest Implementations of the first user to have had any for this Contract."""
        if contract_id not in self._first_choices:
            self._first_choices[contract_id] = self._find_first_choice(contract_id)
        return self._first_choices[contract_id]

    def _find_first_choice(self, contract_id: str) -> Ref[Stages] | None:
        table, contract = self._tables.implementations, self._tables.mechanisms.get(contract_id)
        if contract is None:
            return None

        def began(ref: Ref[Stages]) -> int:
            return min(each.operation for each in table.history(ref))

        creators = self.choice(contract_id, contract.value.created_by)
        if creators and began(creators) == contract.operation:
            return creators
        # An administrator's Contract is recorded under the owner of the work that it went into.
        prefix = choice_name(contract_id, "")
        return min(
            takewhile(lambda ref: ref.name.startswith(prefix), table.scan(after=prefix)), key=began, default=None
        )


def _user_of(choice: Ref[Stages]) -> str:
    return choice.name.partition("/")[2]


def _as_of(table: Refs[T], ref: Ref[T] | None, version: int | None) -> Ref[T] | None:
    if ref is None or version is None:
        return ref
    return next((each for each in table.history(ref) if each.version <= version), None)
