"""Read the one Problem that a user proposes, before the store is locked."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from msgspec import Struct

from ...cas.blob import Blob
from ...cas.errors import usage_error
from ..decide.preparation import PlanOptions, prepare
from ..model.findings import Finding, counted
from ..package.compile import Package
from ..package.file_tree import FileTree, Source, refusal
from ..package.problem import compile_problems
from ..package.reader import Reader
from ..package.root import problem_folders
from ..state.session import Session
from .files import every_file

_BEGINNINGS = frozenset(("problem.json", "statement.md"))


class Candidate(Struct):
    """`errors` are those that the files have whatever the store holds."""

    package: Package
    slug: str | None
    errors: list[Finding]
    files: dict[str, Blob]


def read_candidate(session: Session, source: Source | FileTree, select: Sequence[str] | None) -> Candidate:
    prepared = prepare(session, source, PlanOptions(select), to_store=True)
    package = prepared.package
    if not prepared.errors:
        _require_one(len(package.problems))
        return Candidate(package, package.problems[0].slug, [], package.files)
    # A package lists only the Problems that compiled, and this one may not have.
    results = compile_problems(package.tree, package.root, problem_folders(Reader(package.tree), package.root))
    results = [each for each in results if each.slug or each.errors]
    if select is not None:
        named = [each for each in results if _matches(each.slug or "", select)]
        # A Problem whose slug cannot be read goes by its folder's name.
        results = named or [each for each in results if _matches(PurePosixPath(each.folder).name, select)]
    # A folder that was named by mistake must not be copied into the store.
    if not results or _BEGINNINGS.isdisjoint(package.tree.list(results[0].folder)):
        raise refusal(prepared.errors)
    _require_one(len(results))
    return Candidate(package, results[0].slug, prepared.errors, every_file(package.tree, results[0].folder))


def _matches(name: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def _require_one(problems: int) -> None:
    if problems != 1:
        cure = "Choose it with --select SLUG." if problems else "Add it under problems/."
        raise usage_error(f"A proposal is one Problem, and this is {counted(problems, 'Problem')}. {cure}")
