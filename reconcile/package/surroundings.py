"""A Problem's folder inside a Campaign folder, given by itself, is a lone Problem. Say what that leaves behind."""

import os
from pathlib import Path

from msgspec import Struct

from ..findings import Finding
from .contract import CONTRACT_FILE
from .folder_tree import FolderTree
from .problem import CompiledProblem
from .reader import Reader
from .root import CAMPAIGN_FILE

INSIDE_CAMPAIGN = "inside_campaign"


class LeftBehind(Struct):
    campaign: bool
    mechanisms: list[str]

    def finding(self, code: str) -> Finding:
        lost = " and ".join(["its place in the Campaign"] * self.campaign + self.mechanisms)
        cause = f"This folder is part of a Campaign folder. By itself it lacks {lost}."
        cure = "Name the Campaign's folder, two levels up. To publish it alone, copy it elsewhere."
        return Finding("problem.json", "", code, f"{cause} {cure}")


def campaign_above(folder: Path) -> Path | None:
    """The Campaign folder that holds this one among its Problems."""
    parent = Path(os.path.abspath(folder)).parent
    return parent.parent if parent.name == "problems" and os.path.isfile(parent.parent / CAMPAIGN_FILE) else None


def left_behind(tree: FolderTree, problem: CompiledProblem | None) -> LeftBehind | None:
    """`problem` is None if it has errors."""
    home = campaign_above(tree.folder)
    if home is None:
        return None
    lacking = _inheritable(FolderTree(home)) - _inheritable(tree)
    if problem and problem.pins_contract:
        lacking.discard(CONTRACT_FILE)
    left = LeftBehind(not (problem and problem.campaign), [f"the root's {name}" for name in sorted(lacking)])
    return left if left.campaign or left.mechanisms else None


def _inheritable(tree: FolderTree) -> set[str]:
    reader = Reader(tree)
    return {CONTRACT_FILE} & reader.list("").keys() | ({"skills/"} if any(reader.walk("skills/")) else set())
