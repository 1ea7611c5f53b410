"""Check a Problem's folder that is given by itself, although it sits inside a Campaign's folder."""

import os
from pathlib import Path

from ..model.findings import Finding
from .compiled import CompileResult
from .contract import CONTRACT_FILE
from .file_tree import FILE
from .folder_tree import FolderTree
from .reader import Reader
from .root import CAMPAIGN_FILE


def campaign_above(folder: Path) -> Path | None:
    """The Campaign folder that holds this one among its Problems, by the path as written or with symlinks followed."""
    for path in (os.path.abspath(folder), os.path.realpath(folder)):
        parent = Path(path).parent
        if parent.name == "problems" and os.path.isfile(parent.parent / CAMPAIGN_FILE):
            return parent.parent
    return None


def check_enclosing_campaign(tree: FolderTree, result: CompileResult) -> tuple[list[Finding], list[Finding]]:
    """Errors and notes. Losing the Campaign's Contract or Skills is an error, and only leaving the Campaign a note."""
    home, problem = campaign_above(tree.folder), result.problem
    if home is None:
        return [], []
    lost = _inheritable(FolderTree(home)) - _inheritable(tree)
    if problem and problem.pins_contract:
        lost.discard(CONTRACT_FILE)
    cause = "This folder is part of a Campaign folder. By itself it would lose"
    select = f"--select {result.slug or 'SLUG'}"
    cure = f"Name the Campaign's folder, two levels up. To diff or publish only this Problem, add {select}."
    if lost:
        message = f"{cause} the Campaign's {' and '.join(sorted(lost))}. {cure}"
        return [Finding("problem.json", "", "rule_violation", message)], []
    if problem and problem.campaign:
        return [], []
    return [], [Finding("problem.json", "", "inside_campaign", f"{cause} its place in the Campaign. {cure}")]


def _inheritable(tree: FolderTree) -> set[str]:
    reader = Reader(tree)
    found = {CONTRACT_FILE} & reader.list("").keys()
    entries = reader.walk("skills/") if "skills" in reader.list("") else ()
    # As in a compile, files directly in skills/ are no Skill. A folder that cannot be listed may hold one.
    if any(path.count("/") > 1 or kind is not FILE for path, kind in entries) or reader.errors:
        found.add("skills/")
    return found
