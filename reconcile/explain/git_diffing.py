"""`diff --git`: compare a package at two commits, or at one commit and as it is now."""

import re
from pathlib import Path

from ...cas.errors import TfpCasError, usage_error
from ..model.findings import quoted
from ..package.compile import Package
from ..package.file_tree import FileTree
from ..package.root import CAMPAIGN_FILE, compile_root
from ..package.sources import open_tree
from ..state.session import Session
from .comparing import compare_compiled, compiled
from .git_repository import GitRepository, folder_of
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
    names = f"the merge base {start[:12]}" if dots == "..." else first, second if dots else "the working folder"
    if end:
        after = _package(repository.tree(end)) if repository.has(end, repository.prefix) else None
    else:
        after = _package(open_tree(folder)) if folder.is_dir() else None
    new, before, same = compiled(session, after), None, set[str]()
    if repository.has(start, repository.prefix):
        changed = repository.changed(start, end) if after else set()
        same = _same_folders(new, changed)
        checked_out = (lambda path: path not in changed) if after and not end else None
        before = _package(repository.tree(start, same, checked_out))
        # Under a root with other slots, the same files may compile to something else.
        if same and not (before and compile_root(before).terms == new.root.terms):
            before, same = _package(repository.tree(start, (), checked_out)), set()
    if before is None and after is None:
        cure = "Name the folder that holds problem.json or campaign.json."
        raise TfpCasError("not_found", f"Neither {names[0]} nor {names[1]} has a package in {folder}. {cure}")
    return compare_compiled(session, compiled(session, before), new, names, view, same)


def _same_folders(new: Package, changed: set[str]) -> set[str]:
    """The Problem folders whose files are the same on both sides, so that the earlier side can leave them out.

    One that seals, pins or has mechanisms stays, since it bears on the other Problems of its side.
    """
    touched = set(map(folder_of, changed))
    problems = new.problems if new.root.is_campaign else ()
    return {each.folder for each in problems if each.is_plain and each.folder not in touched}


def _package(tree: FileTree | None) -> FileTree | None:
    """None for a folder that is no package yet, such as a repository's top before its Campaign was added."""
    return tree if tree and tree.list("").keys() & {CAMPAIGN_FILE, "problem.json", "problems", "statement.md"} else None
