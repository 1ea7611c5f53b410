"""Run an image through Docker or Podman."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event

from .images.programs import ProgramFailed, output_of
from .limits import EMPTY_FILE_BYTES, FOLDER_MAX_BYTES, PROCESSES_MAX, LimitName, SandboxLimits
from .supervision import SandboxExit, collect_exit, supervise, tail_of

PLATFORM = "linux/amd64"
_ENGINE_FAILED, _KILLED = 125, 137


def is_running(engine: str) -> bool:
    try:
        output_of([engine, "info"])
    except ProgramFailed:
        return False
    return True


def find_engine() -> str | None:
    return next((engine for engine in ("docker", "podman") if shutil.which(engine) and is_running(engine)), None)


def run_in_engine(engine: str, image: str, inputs: Path, limits: SandboxLimits, stop: Event) -> SandboxExit:
    """Run an image that has been pulled, with the folder `inputs` as its /input. Setting `stop` ends it early."""
    name, output = f"tfp-cas-{os.urandom(8).hex()}", inputs.with_name("output")
    output.mkdir()
    output.chmod(0o777)
    options = {
        "name": name,
        "platform": PLATFORM,
        "pull": "never",
        "network": "none",
        "cap-drop": "ALL",
        "security-opt": "no-new-privileges",
        "log-driver": "none",
        "user": _container_user(engine),
        "memory": f"{limits.memory_mb}m",
        "memory-swap": f"{limits.memory_mb}m",
        "cpus": f"{min(limits.cores, os.cpu_count() or 1):g}",
        "pids-limit": PROCESSES_MAX,
        "shm-size": FOLDER_MAX_BYTES,
        "ulimit": f"fsize={FOLDER_MAX_BYTES}",
        "tmpfs": f"/tmp:size={FOLDER_MAX_BYTES}",
    }
    command = [engine, "run", "--rm", "--read-only", *(f"--{option}={value}" for option, value in options.items())]
    command += [f"--volume={inputs}:/input:ro", f"--volume={output}:/output", image]
    with TemporaryFile() as log, subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
        try:
            limit = supervise(process, log, limits.seconds, stop, lambda: _passed_limit(output))
        finally:
            # Killing the client would leave the container running.
            if process.poll() is None:
                with suppress(ProgramFailed):
                    output_of([engine, "rm", "--force", name])
                process.kill()
        status, tail = process.wait(), tail_of(log)
    if status == _ENGINE_FAILED and not limit:
        return SandboxExit(None, tail)
    return collect_exit(status, tail, limit or ("memory" if status == _KILLED else None), str(output))


def _container_user(engine: str) -> str:
    """A user whose files in /output we can read."""
    # Rootless Podman maps a container's root onto us.
    if engine == "podman":
        return "0:0"
    # On Windows a mounted folder's files have no Unix owner, so "nobody" will do.
    return f"{os.getuid()}:{os.getgid()}" if hasattr(os, "getuid") else "65534:65534"


def _passed_limit(output: Path) -> LimitName | None:
    size = 0
    for folder, folders, files in os.walk(output):
        for name in folders + files:
            with suppress(OSError):
                size += max(os.lstat(os.path.join(folder, name)).st_size, EMPTY_FILE_BYTES)
        if size >= FOLDER_MAX_BYTES:
            return "files"
    return None
