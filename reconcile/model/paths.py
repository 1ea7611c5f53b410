"""Paths as people type them."""

import os
from pathlib import Path

from ...cas.errors import usage_error


def typed_path(name: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`. No shell has done so if the name comes from a configuration file or another program."""
    if os.fspath(name).startswith(("postgresql:/", "postgres:/")):
        raise usage_error("That is a database's address, and a file or folder belongs here. Name a store with --store.")
    return Path(os.path.expanduser(name))
