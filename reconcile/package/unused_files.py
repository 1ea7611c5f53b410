"""Notes on files that a package holds but does not publish."""

from collections.abc import Collection
from functools import lru_cache

from .file_tree import FOLDER
from .reader import Reader

UNUSED_FILE = "unknown_file"
_REASONS = {
    "context.md": "Put background in the statement, a reference file or a Skill.",
    "changelog.md": "Give a revision's reason in problem.json, as revision_note.",
    "verifier-implementation.json": "An Implementation is derived from its stage's implementation field.",
    "template": "Only `tfp-cas ingest` reads it.",
}
# Optional parts. With one misspelt, a package is still valid, and silently lacks it.
_OPTIONAL = ("problems", "reference", "review-protocol.json", "skills", "verifier-contract.json")


def note_unused_files(reader: Reader, folder: str, used: Collection[str], skip: Collection[str]) -> None:
    """Note what is in `folder` and not among the `used` files. A wholly unused folder gets one note."""
    used_folders = {path[: end + 1] for path in used for end, letter in enumerate(path) if letter == "/"}
    _visit(reader, folder, used, used_folders, skip)


def _visit(reader: Reader, folder: str, used: Collection[str], used_folders: set[str], skip: Collection[str]) -> None:
    for name, kind in sorted(reader.list(folder).items()):
        path = folder + name
        if name in skip or path in used:
            continue
        if f"{path}/" in used_folders:
            _visit(reader, f"{path}/", used, used_folders, ())
        # A folder that cannot be listed matters no more than any other unused file, so its errors are not ours.
        elif kind is not FOLDER or any(Reader(reader.tree).walk(f"{path}/")):
            note_unused_file(reader, path)


def note_unused_file(reader: Reader, path: str) -> None:
    reader.note(path, "", UNUSED_FILE, f"This is not published. {_advice(path.rpartition('/')[2])}".strip())


@lru_cache(maxsize=256)
def _advice(name: str) -> str:
    from difflib import get_close_matches

    if name.lower() in _REASONS or name in _OPTIONAL:
        return _REASONS.get(name.lower(), "")
    nearest = get_close_matches(name.lower(), _OPTIONAL, n=1, cutoff=0.8)
    return f"Did you mean {nearest[0]!r}?" if nearest else ""
