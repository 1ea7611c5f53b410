"""Bound and measure what a sandbox's processes use."""

import os
from contextlib import suppress

from .limits import FOLDER_MAX_BYTES, PROCESSES_MAX, SandboxLimits

_OPEN_FILES_MAX = 256


def set_kernel_limits(pid: int, limits: SandboxLimits) -> None:
    """Bound what can happen between two measurements. These limits are looser, since reserved memory counts too."""
    import resource

    for kind, most in (
        (resource.RLIMIT_DATA, min(2 * limits.memory_mb + 1024, 1 << 40) << 20),
        (resource.RLIMIT_NPROC, 4 * PROCESSES_MAX),
        (resource.RLIMIT_FSIZE, FOLDER_MAX_BYTES),
        (resource.RLIMIT_NOFILE, _OPEN_FILES_MAX),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.prlimit(pid, kind)[1]
        if hard == resource.RLIM_INFINITY or hard > most:
            resource.prlimit(pid, kind, (most, most))


def usage(processes: int) -> tuple[int, int]:
    """How many threads and bytes of memory the sandbox has, by a descriptor of its own /proc."""
    threads = pages = 0
    for name in os.listdir(processes):
        if name.isdecimal() and name != "1" and threads <= PROCESSES_MAX:
            with suppress(OSError), open(os.open(f"{name}/stat", os.O_RDONLY, dir_fd=processes), "rb") as stream:
                # The fields of proc_pid_stat(5), from the third on.
                fields = stream.read().rpartition(b")")[2].split()
                threads, pages = threads + int(fields[17]), pages + int(fields[21])
    return threads, pages * os.sysconf("SC_PAGE_SIZE")
