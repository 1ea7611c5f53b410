"""`diff --git`: compare a package at two commits, or at one commit and as it is now."""

import re
from pathlib import Path

from ...cas.errors import TfpCasError, usage_error
from ..model.findings import quoted
from ..package.file_tree import FileTree
from ..package.root import CAMPAIGN_FILE
from ..package.sources import open_tree
from ..state.session import Session
from .comparing import compare_trees
from .git_repository import GitRepository
from .narrowing import View
from .report import DiffReport

_RANGE = re.compile(r"(.*?)(?:(\.\.\.?)(.*))?", re.DOTALL)
_PROBLEM_FOLDER = re.compile(r"(.*/|)problems/[^/]+/", re.DOTALL)


def diff_git(session: Session, folder: Path, commits: str, view: View) -> DiffReport:
    """`commits` is `A`, `A..B` or `A...B`. As in git, a side of a range that is left empty is HEAD."""
    parts = _RANGE.fullmatch(commits)
    # An empty name is usually an unset shell variable.
    if parts is None or not commits.strip("."):
        raise usage_error(f"{quoted(commits)} names no commit. Write A, A..B or A...B, such as main...HEAD.")
    first, dots, second = parts[1] or "HEAD", parts[2], parts[3] or "HEAD"
    repository = GitRepository(folder)
    start = repository.merge_base(first, second) if dots == "..." else repository.commit(first)
    end = repository.commit(second) if dots else None
    inside = _PROBLEM_FOLDER.fullmatch(repository.prefix)
    if inside and repository.has(end or start, inside[1] + CAMPAIGN_FILE):
        cure = "Name the Campaign's folder, two levels up, and add --problem SLUG to see only this Problem."
        raise usage_error(f"{folder} is part of a Campaign folder, whose Skills and Contract it would lose. {cure}")
    after: FileTree | None = repository.tree(end) if end else open_tree(folder) if folder.is_dir() else None
    before: FileTree | None = repository.tree(start, beside_checkout=end is None and after is not None)
    names = f"the merge base {start[:12]}" if dots == "..." else first, second if dots else "the working folder"
    before, after = _package(before), _package(after)
    if before is None and after is None:
        cure = "Name the folder that holds problem.json or campaign.json."
        raise TfpCasError("not_found", f"Neither {names[0]} nor {names[1]} has a package in {folder}. {cure}")
    return compare_trees(session, before, after, names, view)


def _package(tree: FileTree | None) -> FileTree | None:
    """None for a folder that is no package yet, such as a repository's top before its Campaign was added."""
    return tree if tree and tree.list("").keys() & {CAMPAIGN_FILE, "problem.json", "problems", "statement.md"} else None
