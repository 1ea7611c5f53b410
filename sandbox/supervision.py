"""Watch a sandbox until it ends or passes a limit, and read what it left behind."""

import os
import stat
import subprocess
import time
from collections.abc import Callable
from threading import Event
from typing import IO

from msgspec import Struct

from .limits import OUTPUT_MAX_BYTES, LimitName

LOG_TAIL_BYTES = 2000
_POLL_SECONDS = 0.02


class SandboxExit(Struct):
    """How a sandboxed command ended. What that means is for the caller to say."""

    # None if the command never started, or was still running when it passed a limit.
    status: int | None
    # The end of its stdout and stderr.
    log: str
    passed_limit: LimitName | None = None
    # The bytes of /output/result.json, if it exited with status 0 and left a regular file there.
    result_file: bytes | None = None


def supervise(
    process: subprocess.Popen[bytes],
    log: IO[bytes],
    seconds: float,
    stop: Event,
    passed_limit: Callable[[], LimitName | None],
) -> LimitName | None:
    """Wait for the process, and give the limit that it passed, if any. The caller kills what is left.

    Setting `stop` ends the wait as if the time were up.
    """
    deadline = time.monotonic() + seconds
    while True:
        ended = process.poll() is not None
        if os.fstat(log.fileno()).st_size > OUTPUT_MAX_BYTES:
            return "output"
        if (limit := passed_limit()) or ended:
            return limit
        if time.monotonic() > deadline or stop.wait(_POLL_SECONDS):
            return "time"


def tail_of(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
    return log.read(LOG_TAIL_BYTES).decode(errors="replace").strip()


def collect_exit(status: int | None, log: str, limit: LimitName | None, output_folder: str) -> SandboxExit:
    data = None if limit or status else _read_regular_file(os.path.join(output_folder, "result.json"))
    if data and len(data) > OUTPUT_MAX_BYTES:
        return SandboxExit(status, log, "output")
    return SandboxExit(status, log, limit, data)


def _read_regular_file(path: str) -> bytes | None:
    # The command chose what this is: a symlink would be followed out here, and a pipe waited on.
    # The flags, which Windows lacks, cover a process that swaps the file after the first check.
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        with open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags)) as stream:
            return stream.read(OUTPUT_MAX_BYTES + 1)
    except OSError:
        return None
