"""The rules that concern several Problems of a package at once, and so cannot be checked one folder at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import msgspec

from ..model.findings import Finding
from .compiled import CompileResult
from .mechanism import Mechanism
from .problem_list import ProblemList

# One note of each of these codes speaks for the whole package.
_SAID_ONCE = ("clutter", "line_ends")


def repeated_slugs(problems: ProblemList, invalid: Sequence[CompileResult]) -> Iterator[Finding]:
    """`invalid` are the results that gave no Problem, though they may have a slug."""
    slugs = sorted([*problems.slugs, *(each.slug for each in invalid if each.slug)])
    if not (repeated := {slug for slug, following in pairwise(slugs) if slug == following}):
        return
    valid = problems.pick(index for index, slug in enumerate(problems.slugs) if slug in repeated)
    holders = [(each.folder[:-1], each.slug) for each in valid]
    holders += [(each.folder[:-1], each.slug) for each in invalid if each.slug and each.slug in repeated]
    first_folder: dict[str, str] = {}
    for folder, slug in sorted(holders):
        if (first := first_folder.setdefault(slug, folder)) != folder:
            message = f"{first} and {folder} both have the slug {slug!r}. Change one."
            yield Finding(f"{folder}/problem.json", "/slug", "rule_violation", message)


def rival_checkers(mechanisms: Iterable[Mechanism]) -> Iterator[Finding]:
    """An error for each checker that differs from an earlier one for the same stage of the same Contract."""
    first: dict[tuple[str, str], Mechanism] = {}
    for each in mechanisms:
        if each.kind == "verifier_implementation":
            earlier = first.setdefault((each.uses[0], each.title), each)
            if earlier.id != each.id:
                message = (
                    f"This is the same Contract as {earlier.source}, but gives the stage {each.title!r} another "
                    "checker or other limits. A Contract has one checker for each stage. Make the two Contracts "
                    "differ, if only in title, or give both the same checker."
                )
                yield Finding(each.source, "/stages", "rule_violation", message)


def without_repeats(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once. Repeats arise where several Problems read one file."""
    unique: dict[object, Finding] = {}
    for finding in findings:
        unique.setdefault(finding.code if finding.code in _SAID_ONCE else msgspec.structs.astuple(finding), finding)
    return list(unique.values())
