"""A proposal's own copy of its files. None of them is stored as public."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from shutil import copyfileobj

from ...cas.blob import Blob
from ...cas.errors import TfpCasError, usage_error
from ...cas.trees import TreeEntry, read_tree
from ..model.proposal_records import Proposal
from ..package.file_tree import FILE, FOLDER, FileTree, TooLarge
from ..package.limits import ARCHIVE_MAX_FILES, UNPACKED_MAX_BYTES, mebibytes
from ..publish.saved_files import SavedTree
from ..state.seals import under_seal
from ..state.session import Session


def every_file(tree: FileTree, problem_folder: str) -> dict[str, Blob]:
    """All files but those of a Campaign's other Problems. With errors, it is not known which of them are needed."""
    files: dict[str, Blob] = {}
    room = UNPACKED_MAX_BYTES
    for path in _paths(tree, problem_folder):
        try:
            files[path] = tree.read(path, room, whole=False)
        except TooLarge:
            raise _too_large() from None
        room -= files[path].size
        tree.release([files[path]])
        if len(files) > ARCHIVE_MAX_FILES:
            raise _too_large()
    return files


def _paths(tree: FileTree, problem_folder: str) -> Iterator[str]:
    folders = ["", problem_folder] if problem_folder else [""]
    while folders:
        folder = folders.pop()
        for name, kind in tree.list(folder).items():
            if kind is FILE:
                yield folder + name
            elif kind is FOLDER and folder + name != "problems":
                folders.append(f"{folder}{name}/")


def _too_large() -> TfpCasError:
    limits = f"{ARCHIVE_MAX_FILES:,} files or {mebibytes(UNPACKED_MAX_BYTES)}"
    message = f"The package has errors, and over {limits}, so it was not kept. `tfp-cas lint` shows the errors."
    return TfpCasError("invalid_package", message)


def size_of(files: Mapping[str, Blob]) -> int:
    return sum(blob.size for blob in files.values())


def entries_of(session: Session, proposal: Proposal) -> list[TreeEntry]:
    return read_tree(session.store.objects.read(proposal.tree)) if proposal.tree else []


def tree_of_proposal(session: Session, proposal: Proposal) -> FileTree:
    return SavedTree(session.store.objects, entries_of(session, proposal))


def write_files(session: Session, proposal: Proposal, folder: Path) -> None:
    """Write the files into a folder that is new or empty."""
    if not (entries := entries_of(session, proposal)):
        raise TfpCasError("not_found", f"The proposal is {proposal.status}, so the store no longer keeps its files.")
    if session.user != proposal.proposer and under_seal(session, [each.content_hash for each in entries]):
        raise TfpCasError("forbidden", "The proposal holds bytes that have been sealed since it was made. Decline it.")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise usage_error(f"{folder} is in use. Name a folder that is new or empty.")
    for each in entries:
        (folder / each.path).parent.mkdir(parents=True, exist_ok=True)
        with session.store.objects.open(each.content_hash) as source, (folder / each.path).open("xb") as target:
            copyfileobj(source, target)
