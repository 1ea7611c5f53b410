"""Choose the Problems to list when there is room for only a few."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from ...reconcile import ACTIONS, Action, ProblemEntry, Reconciliation


def listed(reconciliation: Reconciliation, room: int | None) -> Iterator[tuple[Action, list[ProblemEntry], int]]:
    """For each action, the entries to show and how many are left out. With no limit on `room`, noops are listed too."""
    for action in ACTIONS:
        if reconciliation.counts[action] and (room is None or action != "noop"):
            entries = [entry for entry in reconciliation.problems if entry.action == action]
            shown = entries if room is None or len(entries) <= room else _varied(entries, room)
            yield action, shown, len(entries) - len(shown)


def _varied(entries: list[ProblemEntry], room: int) -> list[ProblemEntry]:
    """The rarest first, so that one Problem with an edit of its own is not lost among thousands that share one."""
    alike: dict[object, list[ProblemEntry]] = defaultdict(list)
    for (reason, changes), run in groupby(entries, key=attrgetter("reason", "changes")):
        alike[reason or tuple(change.field for change in changes or ())].extend(run)
    groups = sorted(alike.values(), key=len)[:room]
    shown: list[ProblemEntry] = []
    for number, group in enumerate(groups):
        shown += group[: (room - len(shown)) // (len(groups) - number)]
    return shown
