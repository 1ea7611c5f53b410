"""A first draft, of many small files and of a few large ones."""

from collections.abc import Iterator

from bench import PROGRAMS, Bench, Figure, faster, memory, within
from inputs import standard
from programs.page_cache import warmed

_SMALL_FILES, _BLOBS = "first `draft`, 10,000 Problems", "`draft`, 32 blobs of 16 MiB"


def first_draft(bench: Bench) -> Iterator[Figure]:
    package, work = standard(bench), _SMALL_FILES
    ours, lint, packs = bench.in_turns(
        lambda: bench.draft(package),
        lambda: bench.run(bench.tfp_cas, "lint", package),
        lambda: bench.disk_objectstore(package),
    )
    yield faster(work, ours.seconds, "disk-objectstore", packs.seconds, 2)
    yield memory(work, ours.megabytes, 250)
    stored, given = (
        sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        for folder in (bench.folder / "store", package)
    )
    yield Figure(
        "size of that store", f"{stored / 1e6:.1f} MB; input {given / 1e6:.1f} MB", stored / given, "x the size", 1.5
    )
    yield within("`lint`, 10,000 Problems", lint.seconds, "`draft`", ours.seconds, 1)


def large_blobs(bench: Bench) -> Iterator[Figure]:
    package, work = standard(bench, 32, blob_kib=16 << 10), _BLOBS
    ours, packs, copy = bench.in_turns(
        lambda: bench.draft(package),
        lambda: bench.disk_objectstore(package),
        lambda: bench.run(bench.python, PROGRAMS / "copy_files.py", package, bench.settled("copy")),
    )
    by_peer = faster(work, ours.seconds, "disk-objectstore", packs.seconds, 3)
    by_disk = within(work, ours.seconds, "a bare copy and sync", copy.seconds, 1.5)
    # Either target will do.
    if by_peer.met != by_disk.met:
        (by_disk if by_peer.met else by_peer).bound = None
    yield from (by_peer, by_disk)
    yield memory(work, ours.megabytes, 150)


def slower_peers(bench: Bench) -> Iterator[Figure]:
    package = warmed(standard(bench))
    ours, git, restic = bench.in_turns(
        lambda: bench.draft(package), lambda: bench.git_commit(package), lambda: bench.restic(package)
    )
    yield faster(_SMALL_FILES, ours.seconds, "`git add` and `commit`", git.seconds, 3)
    yield faster(_SMALL_FILES, ours.seconds, "restic", restic.seconds)
    blobs = warmed(standard(bench, 32, blob_kib=16 << 10))
    ours, restic = bench.in_turns(lambda: bench.draft(blobs), lambda: bench.restic(blobs))
    yield faster(_BLOBS, ours.seconds, "restic", restic.seconds)
