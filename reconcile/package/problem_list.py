"""A package's compiled Problems."""

from bisect import bisect_left
from collections.abc import Iterable
from copy import copy
from itertools import islice
from operator import gt

from .compiled import CompiledProblem
from .file_tree import usual_folder
from .spool import Spool

# Roughly what a compiled Problem takes in memory, beside its entry in the plan and the bytes of its files.
_PROBLEM_BYTES = 2000


class ProblemList(Spool[CompiledProblem]):
    """Problems in the order of their slugs. There may be a million, so go through them without keeping them all.

    `slugs` and `special` answer without reading every Problem. One that is assigned must keep its slug, its
    folder and `is_plain`.
    """

    def __init__(self, problems: Iterable[CompiledProblem] = ()) -> None:
        super().__init__(CompiledProblem, _weight)
        slugs, are_plain = [], []
        # By slug, the few folders that are not named after it.
        self._other_folders: dict[str, str] = {}
        for problem in problems:
            self.append(problem)
            slugs.append(problem.slug)
            are_plain.append(problem.is_plain)
            if problem.folder != usual_folder(problem.slug):
                self._other_folders[problem.slug] = problem.folder
        self.came_in_order = not any(map(gt, slugs, islice(slugs, 1, None)))
        if not self.came_in_order:
            order = sorted(range(len(slugs)), key=slugs.__getitem__)
            self._entries = [self._entries[index] for index in order]
            slugs, are_plain = [slugs[index] for index in order], [are_plain[index] for index in order]
        self.slugs = slugs
        self.special_indexes = [index for index, is_plain in enumerate(are_plain) if not is_plain]

    @property
    def special(self) -> Spool[CompiledProblem]:
        """Those that seal files, pin ids or have mechanisms of their own."""
        return self.pick(self.special_indexes)

    def by_folder(self) -> Spool[CompiledProblem]:
        """The same Problems, in the order of their folders. It reads none of them."""
        folders = [self._other_folders.get(slug, usual_folder(slug)) for slug in self.slugs]
        return self.pick(sorted(range(len(folders)), key=folders.__getitem__))

    def run(self, start: int, stop: int) -> "ProblemList":
        """The Problems from one index up to another. It reads none of them."""
        run, special = copy(self), self.special_indexes
        run._entries, run.slugs = self._entries[start:stop], self.slugs[start:stop]
        within = special[bisect_left(special, start) : bisect_left(special, stop)]
        run.special_indexes = [index - start for index in within]
        return run


def new_spool() -> Spool[CompiledProblem]:
    return Spool(CompiledProblem, _weight)


def _weight(problem: CompiledProblem) -> int:
    weight = _PROBLEM_BYTES + len(problem.plan)
    for blob in (problem.statement, *problem.references, *problem.sources, *problem.sealed.values()):
        if blob.data:
            weight += blob.size
    return weight
