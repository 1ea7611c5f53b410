"""Bound and measure what a sandbox uses. `system_calls` refuses the ways of holding memory that this cannot see."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from .limits import EMPTY_FILE_BYTES, FOLDER_MAX_BYTES, PROCESSES_MAX, LimitName, SandboxLimits

_OPEN_FILES_MAX = 256
# In a thread's `status`, in KiB: resident memory, swap, page tables and huge pages.
_MEMORY_FIELDS = (b"VmRSS", b"VmSwap", b"VmPTE", b"HugetlbPages")
# An open file is counted as a full pipe.
_PIPE_PAGES = 16
# About what the kernel spends on one mapping, file lock or epoll watch. Each is a line in `maps` or `fdinfo`.
_KERNEL_RECORD_BYTES = 256


def set_kernel_limits(pid: int, limits: SandboxLimits) -> None:
    """Bound what can happen between two measurements. These limits are looser, since reserved memory counts too."""
    import resource

    for kind, most in (
        (resource.RLIMIT_DATA, min(2 * limits.memory_mb + 1024, 1 << 40) << 20),
        (resource.RLIMIT_NPROC, 2 * PROCESSES_MAX),
        (resource.RLIMIT_FSIZE, FOLDER_MAX_BYTES),
        (resource.RLIMIT_NOFILE, _OPEN_FILES_MAX),
        (resource.RLIMIT_SIGPENDING, 1024),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.prlimit(pid, kind)[1]
        if hard == resource.RLIM_INFINITY or hard > most:
            resource.prlimit(pid, kind, (most, most))


def is_full(folder: int) -> bool:
    """Whether a writable folder, given by its descriptor, has reached its limit."""
    status = os.fstatvfs(folder)
    return status.f_bavail == 0 or (status.f_files - status.f_ffree) * EMPTY_FILE_BYTES >= FOLDER_MAX_BYTES


def passed_by_processes(proc: str, limits: SandboxLimits) -> LimitName | None:
    """The limit that the sandbox's processes have passed, if any. `proc` is the path of the sandbox's own /proc."""
    # The first process is bubblewrap's own.
    threads, memory = -1, _socket_memory(proc)
    for process in (f"{proc}/{name}" for name in os.listdir(proc) if name.isdecimal()):
        # A process may end at any moment.
        with suppress(OSError):
            names = os.listdir(f"{process}/task")
            threads += len(names)
            if threads > PROCESSES_MAX:
                return "processes"
            # Threads share their memory, but one that has ended shows none, even the first.
            memory += next(filter(None, (_memory_of(f"{process}/task/{name}") for name in names)), 0)
        if memory > limits.memory_mb << 20:
            return "memory"
    return None


def _memory_of(thread: str) -> int:
    total = 0
    with suppress(OSError):
        fields = (line.partition(b":") for line in _lines(f"{thread}/status"))
        total = sum(int(value.split()[0]) << 10 for name, _, value in fields if name in _MEMORY_FIELDS)
        if total:
            files = os.listdir(f"{thread}/fdinfo")
            total += len(files) * _PIPE_PAGES * os.sysconf("SC_PAGE_SIZE")
            for name in ("maps", *(f"fdinfo/{each}" for each in files)):
                total += len(_lines(f"{thread}/{name}")) * _KERNEL_RECORD_BYTES
    return total


def _socket_memory(proc: str) -> int:
    """Every socket is counted as full. The count includes those that are closed while their data waits to be read."""
    # The first line is "sockets: used N".
    return sum(int(line.split()[2]) for line in _lines(f"{proc}/1/net/sockstat")[:1]) * _socket_max_bytes()


@cache
def _socket_max_bytes() -> int:
    # A buffer that is not quite full takes one more message, which may be as large as the buffer.
    return 2 * int(next(iter(_lines("/proc/sys/net/core/wmem_default")), 256 << 10))


def _lines(path: str) -> list[bytes]:
    """No lines, if the process or the open file that it describes has gone."""
    try:
        return Path(path).read_bytes().split(b"\n")[:-1]
    except OSError:
        return []
