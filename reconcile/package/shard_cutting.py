"""Cut a package into shards. Each cut falls between Problems, before the one that would pass a limit on a shard."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from ...cas.blob import Blob
from ...cas.errors import TfpCasError
from .compile import Package
from .compiled import CompiledProblem
from .problem_list import ProblemList

# The server's limit, less room for a ZIP's own headers.
_ZIPPED_MAX_BYTES = 60 << 20

ZippedSize = Callable[[Blob], int]


class Ceilings(Struct, frozen=True):
    problems: int = 300
    zipped_bytes: int = 24 << 20
    files: int = 3000
    unpacked_bytes: int = 100 << 20


def ceilings_of(problems: int | None, zipped_bytes: int | None) -> Ceilings:
    if any(each is not None and each < 1 for each in (problems, zipped_bytes)):
        raise TfpCasError("usage", "A shard's ceiling must be at least 1.")
    usual = Ceilings()
    return Ceilings(problems or usual.problems, min(zipped_bytes or usual.zipped_bytes, _ZIPPED_MAX_BYTES))


def cut(package: Package, ceilings: Ceilings, zipped_size: ZippedSize) -> Iterator[ProblemList]:
    """Each shard's Problems. `zipped_size` is asked only where the plain sizes pass the ceiling on zipped bytes."""
    problems, root, start = package.problems, package.root.files, 0
    if not problems:
        yield problems
    while start < len(problems):
        # A Problem has two files at the least, which bounds the work when the ceiling on Problems is huge.
        run = problems.run(start, start + min(ceilings.problems, ceilings.files // 2))
        if not _plainly_fits(root, run, ceilings):
            run = run.run(0, _how_many_fit(root, run, ceilings, zipped_size))
        yield run
        start += len(run)


def _plainly_fits(root: list[Blob], run: Sequence[CompiledProblem], ceilings: Ceilings) -> bool:
    """A quick test that errs on the high side, since it may count a file twice."""
    blobs = root.copy()
    for problem in run:
        blobs.append(problem.statement)
        blobs += problem.references
        blobs += problem.sources
        if problem.sealed:
            blobs += problem.sealed.values()
    size = sum([blob.size for blob in blobs])
    return len(blobs) <= ceilings.files and size <= min(ceilings.zipped_bytes, ceilings.unpacked_bytes)


def _how_many_fit(root: list[Blob], run: Sequence[CompiledProblem], ceilings: Ceilings, zipped_size: ZippedSize) -> int:
    """One at the least: a Problem is never split."""
    held, unmeasured = {blob.location for blob in root}, root.copy()
    unpacked, zipped = sum(blob.size for blob in root), 0
    for count, problem in enumerate(run):
        added = [blob for path, blob in problem.files.items() if path not in held]
        held.update(blob.location for blob in added)
        unmeasured += added
        unpacked += sum(blob.size for blob in added)
        if len(held) > ceilings.files or unpacked > ceilings.unpacked_bytes:
            return max(count, 1)
        if count and unpacked > ceilings.zipped_bytes:
            zipped += sum(map(zipped_size, unmeasured))
            unmeasured.clear()
            if zipped > ceilings.zipped_bytes:
                return count
    return len(run)
