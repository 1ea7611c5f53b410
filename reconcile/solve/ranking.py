"""Ranks and records, from the outcomes of a Problem's answers."""

from collections.abc import Collection, Iterable
from math import inf
from operator import attrgetter

from ..model.solving_records import Outcome


def counted_among(outcomes: Iterable[Outcome], numbers: Collection[int]) -> list[Outcome]:
    """The verified answers to the revisions with these `numbers`, apart from those that were withdrawn."""
    return [each for each in outcomes if each.verified and not each.withdrawn and each.revision_number in numbers]


class Standings:
    """`best` holds each user's best answer with its rank, best first.

    `records` are the answers that beat all earlier ones, and `personal_bests` those that beat their sender's. Both are
    oldest first. Of answers that were received together, the first in `outcomes` is the earlier.
    """

    def __init__(self, outcomes: Iterable[Outcome], *, minimizes: bool) -> None:
        sign, record = 1 if minimizes else -1, None
        best: dict[str, tuple[float, int, Outcome]] = {}
        self.records: list[Outcome] = []
        self.personal_bests: list[Outcome] = []
        for each in sorted(outcomes, key=attrgetter("received")):
            # Lower is better, and any score beats none.
            cost = inf if each.score is None else sign * each.score
            if (own := best.get(each.user)) is None or cost < own[0]:
                best[each.user] = cost, len(self.personal_bests), each
                self.personal_bests.append(each)
                if record is None or cost < record:
                    record = cost
                    self.records.append(each)
        ranks: dict[float, int] = {}
        self.best = [
            (ranks.setdefault(cost, place), each) for place, (cost, _, each) in enumerate(sorted(best.values()), 1)
        ]
