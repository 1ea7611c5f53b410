"""Read a package out of a git repository, through the `git` program and with no checkout."""

import os
import re
import subprocess
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from ...cas.blob import PACKED_MAX_BYTES
from ...cas.errors import TfpCasError, usage_error
from ..model.findings import quoted
from .deferred_tree import Deferred, DeferredTree

_FILE_MODES = (b"100644", b"100755")
_LFS_POINTER = b"version https://git-lfs."


class GitRepository:
    """The repository that `folder` is in. The folder need not be checked out, and the repository may be bare."""

    def __init__(self, folder: Path) -> None:
        self._folder = Path(os.path.realpath(folder))
        self._start = next(each for each in (self._folder, *self._folder.parents) if each.is_dir())
        # The bytes of small blobs, which two commits mostly share.
        self._blobs: dict[bytes, bytes] = {}
        try:
            above = os.fsdecode(self._git("rev-parse", "--show-prefix").removesuffix(b"\n"))
        except _GitFailed as error:
            raise usage_error(
                f"--git needs a folder in a git repository, and git says of {folder}: {error.cause}"
            ) from None
        # The folder's path from the top of the repository: empty, or with a final slash.
        self.prefix = above + "".join(f"{name}/" for name in self._folder.relative_to(self._start).parts)

    def commit(self, name: str) -> str:
        try:
            # In two steps, since a name such as :/message would take the suffix for part of itself.
            return self._object(f"{self._object(name)}^{{commit}}")
        except (_GitFailed, ValueError):
            cure = "Check its spelling, or fetch it: a shallow clone has only the latest commits."
            raise TfpCasError("not_found", f"git knows no commit {quoted(name)}. {cure}") from None

    def merge_base(self, one: str, other: str) -> str:
        try:
            return self._git("merge-base", self.commit(one), self.commit(other)).decode().strip()
        except _GitFailed:
            cure = "If this is a shallow clone, run `git fetch --unshallow`."
            raise TfpCasError("not_found", f"{quoted(one)} and {quoted(other)} have no merge base. {cure}") from None

    def has(self, commit: str, path: str) -> bool:
        """`path` starts at the top of the repository."""
        return not path or bool(self._git("ls-tree", "--full-tree", commit, "--", path.removesuffix("/")))

    def tree(self, commit: str, *, beside_checkout: bool = False) -> DeferredTree | None:
        """The folder at that commit, or None if it was not there.

        A checkout can differ from its blobs, in line ends or through a filter. So `beside_checkout` takes from the
        checkout each file that git calls unchanged.
        """
        if not self.has(commit, self.prefix):
            return None
        entries, special = {}, []
        for line in self._git("ls-tree", "--full-tree", "-rlz", f"{commit}:{self.prefix}").split(b"\0")[:-1]:
            facts, _, name = line.partition(b"\t")
            mode, _, blob, digits = facts.split()
            if mode not in _FILE_MODES:
                special.append(os.fsdecode(name))
            elif not digits.isdigit():
                raise TfpCasError("io_error", f"git has no content for {quoted(os.fsdecode(name))}. Run `git fsck`.")
            elif b"/." not in b"/" + name:
                entries[os.fsdecode(name)] = blob, int(digits)
        files: dict[str, bytes | Deferred] = {}
        if beside_checkout:
            files.update(self._checked_out(entries.keys() - self._changed_since(commit)))
        entries = {path: each for path, each in entries.items() if path not in files}
        self._fetch({blob for blob, size in entries.values() if size <= PACKED_MAX_BYTES} - self._blobs.keys())
        for path, (blob, size) in entries.items():
            if size > PACKED_MAX_BYTES:
                files[path] = Deferred(size, partial(self._spooled, "cat-file", "blob", blob.decode()))
            elif self._blobs[blob].startswith(_LFS_POINTER):
                files[path] = self._filtered(commit, path, self._blobs[blob])
            else:
                files[path] = self._blobs[blob]
        return DeferredTree(files, special)

    def _changed_since(self, commit: str) -> set[str]:
        listed = self._git("diff", "--name-only", "--no-renames", "--relative", "-z", commit, "--", ".")
        return set(map(os.fsdecode, listed.split(b"\0")))

    def _checked_out(self, paths: set[str]) -> dict[str, Deferred]:
        found, root = {}, os.path.join(self._folder, "")
        for path in paths:
            # A sparse checkout lacks files that git calls unchanged.
            with suppress(OSError):
                found[path] = Deferred(os.stat(root + path).st_size, partial(_open_file, root + path))
        return found

    def _fetch(self, blobs: set[bytes]) -> None:
        output = BytesIO(self._git("cat-file", "--batch", "--buffer", given=b"".join(each + b"\n" for each in blobs)))
        while header := output.readline().split():
            self._blobs[header[0]] = output.read(int(header[2]) + 1)[:-1]

    def _filtered(self, commit: str, path: str, pointer: bytes) -> Deferred:
        """The file that a Git LFS pointer stands for. Without LFS it is the pointer, which a package may not hold."""
        size = re.search(rb"^size (\d{1,18})$", pointer, re.MULTILINE)
        fetch = partial(self._spooled, "cat-file", "--filters", f"{commit}:{self.prefix}{path}")
        return Deferred(int(size[1]) if size else len(pointer), fetch)

    def _spooled(self, *arguments: str) -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115
        try:
            self._git(*arguments, into=file)
        except BaseException:
            file.close()
            raise
        file.seek(0)
        return file

    def _object(self, name: str) -> str:
        return self._git("rev-parse", "--verify", "--end-of-options", name).decode().strip()

    def _git(self, *arguments: str, given: bytes = b"", into: IO[bytes] | None = None) -> bytes:
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
        try:
            done = subprocess.run(
                command,
                cwd=self._start,
                input=given,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                check=False,
            )
        except FileNotFoundError:
            raise usage_error("--git needs the git program. Install it, and put it on PATH.") from None
        if done.returncode:
            raise _GitFailed(arguments[0], done.stderr.decode(errors="replace").strip())
        return done.stdout


class _GitFailed(TfpCasError):
    def __init__(self, command: str, cause: str) -> None:
        super().__init__("io_error", f"`git {command}` failed: {cause}")
        self.cause = cause


def _open_file(path: str) -> IO[bytes]:
    return open(path, "rb")
