"""A diff id names one effect: a plan, and the state of the store that it was compared with."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256

import msgspec

from ...cas.blob import PREFIX
from ...cas.errors import TfpCasError
from ..model.findings import quoted
from ..state.session import Session
from .comparison import Comparison
from .observation import RunStart, observed_checkers
from .step import Step

_ID_PREFIX = "dif_"
_PART_DIGITS = 32
_encode = msgspec.json.Encoder().encode


class StateDigest:
    """A digest of all that a publication observes in the store.

    It is a sum of hashes, so the Problems may be added in any order and in pages of any size. With `run`, a diff id,
    the writes made under that id are looked through: a run that stopped part way sees the state that it began from.
    """

    def __init__(self, session: Session, run: str | None = None, *, with_judged: bool = True) -> None:
        """`with_judged` also covers which Problems a replaced checker judges, at the price of reading them all."""
        self._start, self._with_judged = RunStart(session, run), with_judged
        self._tables, self._sum = session.tables, 0
        self._has_campaign = False
        self._checkers: set[str] = set()

    def add(self, comparison: Comparison, steps: Sequence[Step] | None = None) -> None:
        """Add a page of Problems: all of the comparison's, or only `steps`."""
        steps, start = comparison.steps if steps is None else steps, self._start
        if not self._has_campaign:
            self._has_campaign = True
            campaign = start.value(self._tables.campaigns, comparison.campaign)
            self._sum += _sum_of([(comparison.owner, sorted(comparison.caller.abilities), campaign)])
        self._sum += self._sum_of_problems(steps)
        checkers = observed_checkers(comparison, steps, start, self._checkers, with_judged=self._with_judged)
        self._sum += _sum_of(checkers.items())

    def remove(self, steps: Iterable[Step]) -> None:
        """Take out Problems that were added, and that author and pin nothing."""
        self._sum -= self._sum_of_problems(steps)

    def hexdigest(self) -> str:
        return sha256(hex(self._sum).encode()).hexdigest()[:_PART_DIGITS]

    def _sum_of_problems(self, steps: Iterable[Step]) -> int:
        table, before = self._tables.problems, self._start.value
        # The plan fixes a plain Problem's task. What a pinned id stands for is the store's to say.
        return _sum_of(
            (each.slug, each.is_plain or each.problem.fingerprint, before(table, each.current)) for each in steps
        )


def _sum_of(facts: Iterable[object]) -> int:
    return sum(int.from_bytes(sha256(_encode(fact)).digest()) for fact in facts)


def state_of(comparison: Comparison, run: str | None = None) -> str:
    """The second part of a whole package's diff id."""
    digest = StateDigest(comparison.session, run)
    digest.add(comparison)
    return digest.hexdigest()


def diff_id_of(plan_hash: str, state: str) -> str:
    return _ID_PREFIX + plan_hash.removeprefix(PREFIX)[:_PART_DIGITS] + state[:_PART_DIGITS]


def is_diff_id(expect: str | None) -> bool:
    """Whether `expect` is a diff id, and not a plan hash. One that was cut short or mistyped is refused."""
    if expect is None or not expect.startswith(_ID_PREFIX):
        return False
    if not re.fullmatch(f"{_ID_PREFIX}[0-9a-f]{{{2 * _PART_DIGITS}}}", expect):
        shape = f"{_ID_PREFIX} and {2 * _PART_DIGITS} hex digits"
        raise TfpCasError("usage", f"{quoted(expect)} is not a diff id, which is {shape}. Copy it whole from diff.")
    return True


def require_plan(expect: str, plan_hash: str | None) -> None:
    """Refuse a package whose plan is not the one that a plan hash or a diff id names."""
    if not is_diff_id(expect):
        if expect != plan_hash:
            cure = "Look at it again with diff or validate."
            raise TfpCasError("stale_plan_hash", f"The package's plan hash is {plan_hash}, not the one given. {cure}")
    elif plan_hash is None or expect != diff_id_of(plan_hash, expect[-_PART_DIGITS:]):
        message = "The files, or the selection, are not the ones that this diff was made from. Run diff again."
        raise TfpCasError("stale_plan_hash", message)


def require_state(expect: str, state: str) -> None:
    """Refuse a store whose `state` is not the one in `expect`, a diff id or its second part."""
    if expect[-_PART_DIGITS:] != state[:_PART_DIGITS]:
        message = (
            "The store has changed since this diff was made, or you made it as another user. "
            "Run diff again, and read what publishing would do now."
        )
        raise TfpCasError("stale_server_state", message)
