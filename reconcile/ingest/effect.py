"""An ingest's diff id: the records and the template, and what each record did or would do to the store."""

from collections.abc import Mapping, Sequence
from typing import IO

from ...cas.errors import TfpCasError
from ..decide.comparison import Comparison
from ..decide.diff_id import StateDigest, require_state
from ..decide.observation import digest_of
from .options import IngestOptions
from .position import Place
from .records import Record

# The run that a dry run's writes to its copy of the store are filed under.
DRY_RUN = "dry run"
_HASH_BYTES = 32


def plan_of(template: str, options: IngestOptions, start: Place, end: Place) -> str:
    return digest_of((template, options.on_repeat, options.replace_checker, start, end))


class Effect:
    """A running hash of the records' outcomes, which is the same for any batch size.

    With a `trail`, the hash after each record is written there, for a `CheckedEffect` to be held to.
    """

    def __init__(self, run: str, start: Place, so_far: str, trail: IO[bytes] | None = None) -> None:
        """`run` is the diff id whose own writes are looked through, and `start` is where that run began."""
        self.run, self.start, self.so_far, self._trail = run, start, so_far, trail

    def observe(self, comparison: Comparison, records: Mapping[str, Record]) -> None:
        """Note what each of these records, by slug, was decided from."""
        shared = self._state(comparison, [])
        for index, step in enumerate(comparison.steps):
            problem = step.problem
            state = self._state(comparison, [index]) if problem.mechanisms or problem.pins else shared
            records[problem.slug].observed = digest_of(
                (state, problem.fingerprint, step.current and step.current.value)
            )

    def add(self, records: Sequence[Record]) -> None:
        """Add a batch, before it is committed."""
        for record in records:
            self.so_far = digest_of((self.so_far, record.action, record.fault and record.fault[0], record.observed))
            if self._trail:
                self._trail.write(f"{digest_of(record.place)}{self.so_far}".encode())

    def end(self) -> None:
        """Called once the corpus has been read."""

    def _state(self, comparison: Comparison, indexes: list[int]) -> str:
        digest = StateDigest(comparison.session, self.run, with_judged=False)
        digest.add(comparison, [comparison.steps[index] for index in indexes])
        return digest.hexdigest()


class CheckedEffect(Effect):
    """Refuses a batch that would do something other than it did in the dry run that wrote `trail`."""

    def __init__(self, run: str, start: Place, so_far: str, trail: IO[bytes]) -> None:
        super().__init__(run, start, so_far)
        self._expected = trail
        trail.seek(0)

    def add(self, records: Sequence[Record]) -> None:
        super().add(records)
        expected = self._expected.read(2 * _HASH_BYTES * len(records))[-2 * _HASH_BYTES :].decode()
        if records:
            if expected[:_HASH_BYTES] != digest_of(records[-1].place):
                raise _changed_meanwhile()
            require_state(expected, self.so_far)

    def end(self) -> None:
        if self._expected.read(1):
            raise _changed_meanwhile()


def _changed_meanwhile() -> TfpCasError:
    return TfpCasError("stale_plan_hash", "The corpus changed while it was being read. Run --dry-run again.")
