"""Run a command under bubblewrap, which isolates it, and add the limits that bubblewrap lacks."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO

from msgspec import Struct

from ..cas.errors import TfpCasError
from .limits import FOLDER_MAX_BYTES, PROCESSES_MAX, LimitName, SandboxLimits
from .resources import set_kernel_limits, usage
from .supervision import SandboxExit, collect_exit, supervise, tail_of

WRITABLE = ("/output", "/tmp", "/dev/shm")
_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
    *("--uid", "65534", "--gid", "65534", "--cap-drop", "ALL", "--hostname", "checker"),
]
_START_SECONDS = 30


class SandboxCommand(Struct):
    """What runs in the sandbox. `mounts` are bubblewrap's arguments for its read-only files."""

    mounts: list[str]
    environment: dict[str, str]
    folder: str
    arguments: list[str]


def find_bubblewrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    cure = "On Linux, install bubblewrap (`apt-get install bubblewrap`). Elsewhere, use a Linux virtual machine."
    raise TfpCasError("io_error", f"An author's checker runs only in a sandbox, and there is none. {cure}")


def run_in_bubblewrap(command: SandboxCommand, inputs: Path, limits: SandboxLimits, stop: Event) -> SandboxExit:
    """Run the command with the folder `inputs` as its /input. Setting `stop` ends it early."""
    with TemporaryFile() as log, ExitStack() as stack:
        process, pid, go = _start(stack, command, inputs, log)
        root = _await_root(process, pid, inputs, log)
        # These keep the sandbox's own folders readable from here, even once it is gone.
        output, *others, processes = (_hold(stack, root + folder) for folder in (*WRITABLE, "/proc"))
        set_kernel_limits(pid, limits)
        go.close()

        def passed_limit() -> LimitName | None:
            if any(os.fstatvfs(folder).f_bavail == 0 for folder in (output, *others)):
                return "files"
            threads, memory = usage(processes)
            if memory > limits.memory_mb << 20:
                return "memory"
            return "processes" if threads > PROCESSES_MAX else None

        limit, tail = supervise(process, log, limits.seconds, stop, passed_limit), tail_of(log)
        # One large allocation or write meets the kernel's limit before it can be measured.
        if process.returncode and tail.endswith("MemoryError"):
            limit = limit or "memory"
        elif process.returncode == 128 + signal.SIGXFSZ or (process.returncode and "File too large" in tail):
            limit = limit or "files"
        return collect_exit(process.returncode, tail, limit, f"/proc/self/fd/{output}")


def _start(
    stack: ExitStack, command: SandboxCommand, inputs: Path, log: IO[bytes]
) -> tuple[subprocess.Popen[bytes], int, IO[bytes]]:
    """Bubblewrap, the id of the sandbox's first process, and a pipe that holds the command back until it is closed."""
    (info, info_end), (wait_end, go) = _pipe(stack), _pipe(stack)
    arguments = [find_bubblewrap(), *_ISOLATION, *command.mounts, "--ro-bind", str(inputs), "/input"]
    arguments += ["--proc", "/proc", "--dev", "/dev"]
    for folder in WRITABLE:
        arguments += ["--size", str(FOLDER_MAX_BYTES), "--tmpfs", folder]
    for folder in ("/proc", "/dev", "/"):
        arguments += ["--remount-ro", folder]
    for name, value in command.environment.items():
        arguments += ["--setenv", name, value]
    arguments += ["--info-fd", str(info_end.fileno()), "--block-fd", str(wait_end.fileno()), "--chdir", command.folder]
    process = subprocess.Popen(
        [*arguments, "--", *command.arguments],
        env={},
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=(info_end.fileno(), wait_end.fileno()),
    )
    stack.callback(process.wait)
    stack.callback(process.kill)
    info_end.close()
    described = info.read()
    if not described:
        raise _cannot_start(log)
    pid = json.loads(described)["child-pid"]
    stack.callback(_end_sandbox, process, pid)
    return process, pid, go


def _pipe(stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return stack.enter_context(os.fdopen(reading, "rb")), stack.enter_context(os.fdopen(writing, "wb"))


def _end_sandbox(process: subprocess.Popen[bytes], pid: int) -> None:
    """Every process in the sandbox dies with its first."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        process.wait()


def _await_root(process: subprocess.Popen[bytes], pid: int, inputs: Path, log: IO[bytes]) -> str:
    root, deadline = f"/proc/{pid}/root", time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if inputs.samefile(f"{root}/input"):
                return root
        time.sleep(0.002)
    raise _cannot_start(log)


def _hold(stack: ExitStack, folder: str) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    stack.callback(os.close, descriptor)
    return descriptor


def _cannot_start(log: IO[bytes]) -> TfpCasError:
    cure = "It needs version 0.8 or later, and a system that allows unprivileged user namespaces."
    return TfpCasError("io_error", f"bubblewrap could not make a sandbox, so nothing ran ({tail_of(log)}). {cure}")
