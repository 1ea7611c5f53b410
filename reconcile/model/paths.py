"""Paths as people type them."""

import os
from pathlib import Path


def typed_path(name: str | os.PathLike[str]) -> Path:
    """Expand a leading `~`. No shell has done so if the name comes from a configuration file or another program."""
    return Path(os.path.expanduser(name))
