"""A Problem's folder inside a Campaign folder, given by itself, is a lone Problem. Say what that leaves behind."""

import os
from pathlib import Path

from ..model.findings import Finding
from .compiled import CompiledProblem
from .contract import CONTRACT_FILE
from .folder_tree import FolderTree
from .reader import Reader
from .root import CAMPAIGN_FILE


def campaign_above(folder: Path) -> Path | None:
    """The Campaign folder that holds this one among its Problems."""
    parent = Path(os.path.abspath(folder)).parent
    return parent.parent if parent.name == "problems" and os.path.isfile(parent.parent / CAMPAIGN_FILE) else None


def left_behind(tree: FolderTree, problem: CompiledProblem | None) -> list[Finding]:
    """A note, if there is anything to say. `problem` is None if it has errors."""
    home = campaign_above(tree.folder)
    if home is None:
        return []
    lacking = _inheritable(FolderTree(home)) - _inheritable(tree)
    if problem and problem.pins_contract:
        lacking.discard(CONTRACT_FILE)
    lost = [] if problem and problem.campaign else ["its place in the Campaign"]
    lost += [f"the root's {name}" for name in sorted(lacking)]
    cause = f"This folder is part of a Campaign folder. By itself it lacks {' and '.join(lost)}."
    cure = "Name the Campaign's folder, two levels up, unless you mean to publish it alone."
    return [Finding("problem.json", "", "inside_campaign", f"{cause} {cure}")] if lost else []


def _inheritable(tree: FolderTree) -> set[str]:
    reader = Reader(tree)
    return {CONTRACT_FILE} & reader.list("").keys() | ({"skills/"} if any(reader.walk("skills/")) else set())
