"""Files that editors and operating systems leave in a folder. They are never part of a package."""

import re
from collections.abc import Collection

_ALWAYS = re.compile(
    r"""
    .+~ | \#.+\#            # backups and auto-saves of Emacs, Vim and others
    | ~\$.+                 # Microsoft Office's lock files
    | Icon\r | __MACOSX     # macOS
    | (eh)?thumbs\.db | desktop\.ini | \$RECYCLE\.BIN | .+[:\uf03a]Zone\.Identifier  # Windows, and WSL
    | @eaDir | __pycache__  # Synology, and Python
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# Real data may have these endings too, so such a file is clutter only beside the file that it is a copy of.
_COPY_ENDINGS = frozenset(("bak", "orig", "rej", "swp", "swo", "save", "tmp"))


def clutter_among(names: Collection[str]) -> set[str]:
    """Those of one folder's names that are clutter."""
    found = set()
    for name in names:
        original, _, ending = name.rpartition(".")
        if _ALWAYS.fullmatch(name) or (ending in _COPY_ENDINGS and "." in original and original in names):
            found.add(name)
    return found
