"""Compile the folder that `test` or `verify` was given."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..package.compile import Package, compile_package
from ..package.compiled import CompiledProblem
from ..package.enclosing_campaign import campaign_above
from ..package.file_tree import Source, normal_name, refusal
from ..package.sources import open_tree
from ..state.session import Session


def compile_for_checking(session: Session, source: Source) -> tuple[Package, CompiledProblem | None]:
    """For a Problem's folder inside a Campaign: the whole Campaign, whose Contract it may inherit, and that Problem.

    For any other source: its package, and None.
    """
    folder = None
    if not isinstance(source, Mapping):
        path = Path(os.path.abspath(source))
        if path.is_dir() and (home := campaign_above(path)):
            source, folder = home, f"problems/{normal_name(path.name)[0]}/"
    tree = open_tree(source, to_store=True)
    package = compile_package(tree, cache_folder=session.cache_folder, progress=session.progress)
    if package.errors:
        raise refusal(package.errors)
    return package, next((each for each in package.problems if each.folder == folder), None)
