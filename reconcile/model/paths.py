"""Paths as people type them."""

import os
from pathlib import Path

from ...cas.errors import usage_error
from ...cas.location import is_meant_as_address


def typed_path(name: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`. No shell has done so if the name comes from a configuration file or another program."""
    if is_meant_as_address(os.fspath(name)):
        raise usage_error("That is an address, and a file or folder belongs here. Name a store with --store.")
    return Path(os.path.expanduser(name))
