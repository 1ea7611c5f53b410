"""Read a package out of a git repository, through the `git` program and with no checkout."""

import os
import re
import subprocess
from collections.abc import Callable, Container, Iterator
from functools import partial
from io import FileIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from ...cas.blob import PACKED_MAX_BYTES
from ...cas.errors import TfpCasError, usage_error
from ..model.findings import quoted
from ..package.file_tree import normal_name, problem_folder_of
from .deferred_tree import Deferred, DeferredTree

_FILE_MODES = (b"100644", b"100755")
# Past this many files and folders, it is quicker to list them all than to name them to git.
_NAMED_AT_MOST = 200
_LFS_POINTER = b"version https://git-lfs."


class GitRepository:
    """The repository that `folder` is in. The folder need not be checked out, and the repository may be bare."""

    def __init__(self, folder: Path) -> None:
        self._folder = Path(os.path.realpath(folder))
        self._start = next(each for each in (self._folder, *self._folder.parents) if each.is_dir())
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

    def changed(self, start: str, end: str | None) -> set[str]:
        """The folder's paths that differ between two commits or, with no `end`, between one and the checkout."""
        if end:
            trees = (f"{commit}:{self.prefix}" for commit in (start, end))
            listed = self._git("diff", "--name-only", "--no-renames", "--no-relative", "-z", *trees, "--")
        else:
            listed = self._git("diff", "--name-only", "--no-renames", "--relative", "-z", start, "--", ".")
            listed += self._git("ls-files", "--others", "-z")
        return {os.fsdecode(name) for name in listed.split(b"\0") if name and b"/." not in b"/" + name}

    def tree(
        self, commit: str, left_out: Container[str] = (), checked_out: Callable[[str], bool] | None = None
    ) -> DeferredTree:
        """The folder at that commit, without the Problem folders in `left_out`.

        Paths that are `checked_out` are read from the checkout. That is for the files that git calls unchanged, whose
        blobs may still differ in line ends or through a filter.
        """
        files: dict[str, bytes | Deferred] = {}
        small, special = {}, []
        for facts, path in self._listed(commit, "-rlz", self._all_but(commit, left_out) if left_out else []):
            if "/." in f"/{path}" or (left_out and folder_of(path) in left_out):
                continue
            mode, _, blob, size = facts.split()
            if mode not in _FILE_MODES:
                special.append(path)
            # A sparse checkout lacks files that git calls unchanged.
            elif checked_out and checked_out(path) and (file := self._folder / path).is_file():
                files[path] = Deferred(file.stat().st_size, partial(FileIO, file))
            elif not size.isdigit():
                raise TfpCasError("io_error", f"git has no content for {quoted(path)}. Run `git fsck`.")
            elif int(size) > PACKED_MAX_BYTES:
                files[path] = Deferred(int(size), partial(self._spooled, "cat-file", "blob", blob.decode()))
            else:
                small[path] = blob + b"\n"
        with self._spooled("cat-file", "--batch", "--buffer", given=b"".join(small.values())) as output:
            for path in small:
                data = output.read(int(output.readline().split()[2]) + 1)[:-1]
                files[path] = self._filtered(commit, path, data) if data.startswith(_LFS_POINTER) else data
        return DeferredTree(files, special)

    def _all_but(self, commit: str, left_out: Container[str]) -> list[str]:
        """A few files and folders that hold all that is not left out, so that git need not open the rest. Or none."""
        top = [path for _, path in self._listed(commit, "-z", []) if path != "problems"]
        inside = [
            path for _, path in self._listed(commit, "-z", ["problems/"]) if folder_of(f"{path}/") not in left_out
        ]
        return top + inside if len(top) + len(inside) <= _NAMED_AT_MOST else []

    def _listed(self, commit: str, options: str, paths: list[str]) -> Iterator[tuple[bytes, str]]:
        for line in self._git("ls-tree", "--full-tree", options, f"{commit}:{self.prefix}", "--", *paths).split(b"\0")[
            :-1
        ]:
            facts, _, name = line.partition(b"\t")
            yield facts, os.fsdecode(name)

    def _filtered(self, commit: str, path: str, pointer: bytes) -> Deferred:
        """The file that a Git LFS pointer stands for. Without LFS it is the pointer, which a package may not hold."""
        size = re.search(rb"^size (\d{1,18})$", pointer, re.MULTILINE)
        fetch = partial(self._spooled, "cat-file", "--filters", f"{commit}:{self.prefix}{path}")
        return Deferred(int(size[1]) if size else len(pointer), fetch)

    def _spooled(self, *arguments: str, given: bytes = b"") -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115
        try:
            self._git(*arguments, given=given, into=file)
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


def folder_of(path: str) -> str:
    """The Problem folder that a Campaign's file is in, as a package spells it. It is empty for a file of the root."""
    return normal_name(problem_folder_of(path))[0]


class _GitFailed(TfpCasError):
    def __init__(self, command: str, cause: str) -> None:
        super().__init__("io_error", f"`git {command}` failed: {cause}")
        self.cause = cause
