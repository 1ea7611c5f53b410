"""`--select`: take only some of a package's Problems, by patterns on their slugs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..model.findings import quoted, suggestion
from ..model.task import decode_task
from .compiled import CompiledProblem, CompileResult


def split_results(
    results: Sequence[CompileResult], globs: Sequence[str]
) -> tuple[list[CompileResult], list[CompiledProblem]]:
    """The results to report on, and the valid Problems that the globs leave out.

    A Problem with errors is left out only if that is known to be safe: its slug is readable, and it seals nothing.
    """
    globs = [globs] if isinstance(globs, str) else globs
    if not globs:
        raise TfpCasError("usage", "The selection is empty. Give at least one slug or pattern, or select nothing.")
    slugs, chosen = {each.slug for each in results if each.slug}, set[str]()
    for glob in globs:
        matched = {glob} if glob in slugs else set(filter(re.compile(translate(glob)).match, slugs))
        # A Problem whose slug cannot be read may be the one that was meant, and its own errors say more.
        if not matched and not any(each.errors and not each.slug for each in results):
            cure = suggestion(glob, slugs) if slugs else "The package has no Problems."
            raise TfpCasError("not_found", f"--select {quoted(glob)} matches no Problem's slug. {cure}")
        chosen |= matched
    kept = [each for each in results if each.slug in chosen or (each.errors and (each.may_seal or not each.slug))]
    return kept, [each.problem for each in results if each.problem and each.slug not in chosen]


def sealing_problems(
    unselected: Iterable[CompiledProblem], selected: Sequence[CompiledProblem]
) -> Iterator[CompiledProblem]:
    """The unselected Problems with sealed files, which no selected Problem may give away.

    Only the store knows which slots a pinned Contract seals, so all the files of a Problem that pins one count as
    sealed. The exception is a file that a selected Problem binds to the same slot of the same Contract, since the two
    are then sealed, or open, together.
    """
    shared: set[tuple[str, str, str]] | None = None
    for problem in unselected:
        if problem.sealed and (contract := problem.pinned_contract):
            shared = _pinned_bindings(selected) if shared is None else shared
            own = {key: blob for key, blob in problem.sealed.items() if (contract, key, blob.address) not in shared}
            yield replace(problem, sealed=own)
        elif problem.sealed:
            yield problem


def _pinned_bindings(problems: Iterable[CompiledProblem]) -> set[tuple[str, str, str]]:
    return {
        (contract, binding.key, binding.content_hash)
        for problem in problems
        if (contract := problem.pinned_contract)
        for binding in decode_task(problem.task).bindings
    }
