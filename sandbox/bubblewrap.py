"""Run a command under bubblewrap, which isolates it, and add the limits that bubblewrap lacks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO

from msgspec import Struct

from ..cas.errors import TfpCasError
from . import leave_root
from .limits import FOLDER_MAX_BYTES, LimitName, SandboxLimits
from .resources import is_full, passed_by_processes, set_kernel_limits
from .supervision import SandboxExit, collect_exit, supervise, tail_of
from .system_calls import system_call_filter

_WRITABLE = ("/output", "/tmp", "/dev/shm")
_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
    *("--uid", "65534", "--gid", "65534", "--cap-drop", "ALL", "--hostname", "checker"),
]
_START_SECONDS = 30


class SandboxCommand(Struct):
    """What runs in the sandbox."""

    # By its path in the sandbox, each file or folder of this machine that is shown there, read-only.
    files: dict[str, str]
    environment: dict[str, str]
    folder: str
    arguments: list[str]
    # By its path in the sandbox, where each symbolic link leads.
    links: dict[str, str] = {}


def find_bubblewrap() -> str:
    """The path of bwrap. Raises if this machine lacks any part of the sandbox."""
    if found := shutil.which("bwrap"):
        system_call_filter()
        return found
    cure = "On Linux, install bubblewrap (`apt-get install bubblewrap`). Elsewhere, use a Linux virtual machine."
    raise TfpCasError("io_error", f"An author's checker runs only in a sandbox, and there is none. {cure}")


def run_in_bubblewrap(command: SandboxCommand, inputs: Path, limits: SandboxLimits, stop: Event) -> SandboxExit:
    """Run the command with the folder `inputs` as its /input. Setting `stop` ends it early."""
    with TemporaryFile() as log, ExitStack() as stack:
        process, pid, go = _start(stack, command, inputs, log)
        root = _await_root(process, pid, inputs, log)
        # These keep the sandbox's own folders readable from here, even once it is gone.
        output, *others, processes = (_hold(stack, root + folder) for folder in (*_WRITABLE, "/proc"))
        set_kernel_limits(pid, limits)
        go.close()

        def passed_limit() -> LimitName | None:
            if any(map(is_full, (output, *others))):
                return "files"
            return passed_by_processes(f"/proc/self/fd/{processes}", limits)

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
    rules = stack.enter_context(TemporaryFile())  # noqa: SIM115
    rules.write(system_call_filter())
    rules.seek(0)
    descriptors = {"--info-fd": info_end.fileno(), "--block-fd": wait_end.fileno(), "--seccomp": rules.fileno()}
    process = subprocess.Popen(
        _command_line(command, inputs, descriptors),
        env={},
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=list(descriptors.values()),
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


def _command_line(command: SandboxCommand, inputs: Path, descriptors: dict[str, int]) -> list[str]:
    files = command.files | {"/input": str(inputs)}
    words = [find_bubblewrap(), *_ISOLATION]
    if leave_root.is_root():
        words = [sys.executable, "-I", "-S", leave_root.__file__, *files.values(), "--", *words]
        files = {path: leave_root.staged(position) for position, path in enumerate(files)}
    for path, source in files.items():
        words += ["--ro-bind", source, path]
    for path, target in command.links.items():
        words += ["--symlink", target, path]
    # /dev/full reads as zeros too, but cannot be mapped as shared memory, which would go uncounted.
    words += ["--proc", "/proc", "--dev", "/dev", "--dev-bind", "/dev/full", "/dev/zero"]
    for folder in _WRITABLE:
        words += ["--size", str(FOLDER_MAX_BYTES), "--tmpfs", folder]
    for folder in ("/proc", "/dev", "/"):
        words += ["--remount-ro", folder]
    for name, value in command.environment.items():
        words += ["--setenv", name, value]
    for option, descriptor in descriptors.items():
        words += [option, str(descriptor)]
    return [*words, "--chdir", command.folder, "--", *command.arguments]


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
    cure = "It needs bubblewrap 0.8 or later, and a system that allows unprivileged user namespaces."
    return TfpCasError("io_error", f"bubblewrap could not make a sandbox, so nothing ran ({tail_of(log)}). {cure}")
