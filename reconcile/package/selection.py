"""`--select`: take only some of a package's Problems, by patterns on their slugs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..model.findings import quoted, suggestion
from ..model.task import decode_task
from .compiled import CompiledProblem, CompileResult

_WILDCARD = re.compile(r"[*?\[]")


class Selection:
    """Shown each result in turn, it says which to report on. With no globs, that is all of them."""

    def __init__(self, globs: Sequence[str] | None) -> None:
        globs = [globs] if isinstance(globs, str) else globs
        if globs is not None and not globs:
            raise TfpCasError("usage", "The selection is empty. Give at least one slug or pattern, or select nothing.")
        self._globs = globs
        # Thousands of slugs may be named, so only true patterns are tried one by one.
        self._names = {glob for glob in globs or () if not _WILDCARD.search(glob)}
        self._patterns = {glob: re.compile(translate(glob)) for glob in globs or () if glob not in self._names}
        self._matched: set[str] = set()
        self._slugs: list[str] = []
        self._has_unreadable_slug = False

    def keeps(self, result: CompileResult) -> bool:
        """A Problem with errors is left out only if that is known to be safe: it has a slug, and it seals nothing."""
        if self._globs is None:
            return True
        if not result.slug:
            self._has_unreadable_slug |= bool(result.errors)
            return bool(result.errors)
        self._slugs.append(slug := result.slug)
        matching = [glob for glob, pattern in self._patterns.items() if pattern.match(slug)]
        matching += [slug] if slug in self._names else []
        self._matched.update(matching)
        return bool(matching or (result.errors and result.may_seal))

    def require_matches(self) -> None:
        """Once it has seen every result, refuse a glob that matched none."""
        for glob in self._globs or ():
            # A Problem whose slug cannot be read may be the one that was meant, and its own errors say more.
            if glob not in self._matched and not self._has_unreadable_slug:
                cure = suggestion(glob, set(self._slugs)) if self._slugs else "The package has no Problems."
                raise TfpCasError("not_found", f"--select {quoted(glob)} matches no Problem's slug. {cure}")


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
