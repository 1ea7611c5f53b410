"""Keep inputs in the page cache, from which the kernel may drop files that have been idle for a minute."""

import os
from pathlib import Path


def warmed(folder: Path) -> Path:
    """Read every file into the page cache, for a race that has no round to spare for that."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with open(os.path.join(parent, name), "rb", buffering=0) as file:
                file.read()
    return folder
