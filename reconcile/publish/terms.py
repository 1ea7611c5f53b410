"""What the decision on a whole package asks of each of its shards."""

from collections.abc import Sequence

from msgspec import Struct

from ...cas.operations import Operation
from ..decide.comparison import Comparison
from ..decide.diff_id import StateDigest, require_state
from ..decide.step import Step


class ShardTerms(Struct, omit_defaults=True):
    """`replace_checker` is true, or the slugs whose checkers the whole package was found free to replace.

    With a `diff_id`, the shard is published only if its own part of the store still has the digest `state`.
    """

    replace_checker: bool | list[str] = False
    diff_id: str | None = None
    state: str | None = None


def shard_state(comparison: Comparison, diff_id: str, steps: Sequence[Step] | None = None) -> str:
    digest = StateDigest(comparison.session, diff_id, with_judged=False)
    digest.add(comparison, steps)
    return digest.hexdigest()


def follow_terms(comparison: Comparison, operation: Operation, terms: ShardTerms | None) -> None:
    """Refuse a shard whose part of the store has changed, and record its diff id so that the run can resume."""
    if terms and terms.diff_id:
        require_state(terms.state or "", shard_state(comparison, terms.diff_id))
        operation.details["diff_id"] = terms.diff_id
