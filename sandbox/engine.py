"""Run an image through Docker or Podman."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event

from ..reconcile.checkers.run_result import RunResult, fault
from ..reconcile.package.contract_document import Limits
from .images.programs import ProgramFailed, output_of
from .supervision import FOLDER_MAX_BYTES, PROCESSES_MAX, TOO_MANY_FILES, conclude, supervise, tail_of, too_much_memory

PLATFORM = "linux/amd64"
_ENGINE_FAILED, _KILLED = 125, 137


def answers(engine: str) -> bool:
    try:
        output_of([engine, "info"])
    except ProgramFailed:
        return False
    return True


def find_engine() -> str | None:
    return next((engine for engine in ("docker", "podman") if shutil.which(engine) and answers(engine)), None)


def run_in_engine(engine: str, image: str, inputs: Path, limits: Limits, stop: Event) -> RunResult:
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
        # Either way the output is ours to read: rootless Podman maps a container's root onto us.
        "user": "0:0" if engine == "podman" else f"{os.getuid()}:{os.getgid()}",
        "memory": f"{limits.memory_mb}m",
        "memory-swap": f"{limits.memory_mb}m",
        "cpus": f"{min(limits.vcpu, os.cpu_count() or 1):g}",
        "pids-limit": PROCESSES_MAX,
        "ulimit": f"fsize={FOLDER_MAX_BYTES}",
        "tmpfs": f"/tmp:size={FOLDER_MAX_BYTES}",
    }
    command = [engine, "run", "--rm", "--read-only", *(f"--{option}={value}" for option, value in options.items())]
    command += [f"--volume={inputs}:/input:ro", f"--volume={output}:/output", image]
    with TemporaryFile() as log, subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
        try:
            limit = supervise(process, log, limits, stop, lambda: _excess(output))
        finally:
            # Killing the client would leave the container running.
            if process.poll() is None:
                with suppress(ProgramFailed):
                    output_of([engine, "rm", "--force", name])
                process.kill()
        status, tail = process.wait(), tail_of(log)
    if status == _ENGINE_FAILED and not limit:
        return fault(f"{engine} could not run the image.", tail, certain=False)
    folder = os.open(output, os.O_RDONLY)
    try:
        return conclude(limit or (too_much_memory(limits) if status == _KILLED else None), status, tail, folder)
    finally:
        os.close(folder)


def _excess(output: Path) -> str | None:
    size = 0
    for folder, folders, files in os.walk(output):
        for name in folders + files:
            with suppress(OSError):
                # An empty file still takes room.
                size += max(os.lstat(os.path.join(folder, name)).st_size, 4096)
        if size >= FOLDER_MAX_BYTES:
            return TOO_MANY_FILES
    return None
