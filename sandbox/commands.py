"""What a sandbox holds: this Python for a script, or an unpacked image's files."""

import os
import sys
import zoneinfo
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from .bubblewrap import SandboxCommand

# -S leaves out the machine's packages, and with them exit(), which scripts expect.
_LAUNCH = "import runpy, site; site.setquit(); runpy.run_path('/checker/checker.py', run_name='__main__')"
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
_MADE_BY_THE_SANDBOX = ("dev", "input", "output", "proc", "sys", "tmp")
_TIME_ZONES = "/usr/share/zoneinfo"

_Argument = Annotated[str, Meta(pattern=r"^[^\0]*$")]


class _Process(Struct):
    args: list[_Argument]
    cwd: _Argument
    env: list[Annotated[str, Meta(pattern=r"^[^\0=]+=[^\0]*$")]] = []


class _Configuration(Struct):
    """The part of an OCI runtime configuration that says what to run."""

    process: _Process


def script_command(script: str) -> SandboxCommand:
    """Run the Python file at the path `script`, with the standard library only."""
    # Python is mounted away from where it is installed, which may be in a home folder.
    mounts = ["--ro-bind", os.path.realpath(sys.executable), "/runtime/bin/python3"]
    for folder in sorted({"lib", sys.platlibdir}):
        mounts += ["--ro-bind-try", os.path.join(sys.base_prefix, folder), f"/runtime/{folder}"]
    for path in _SYSTEM_LIBRARIES:
        mounts += ["--ro-bind-try", path, path]
    if time_zones := next(filter(os.path.isdir, zoneinfo.TZPATH), None):
        mounts += ["--ro-bind", time_zones, _TIME_ZONES]
    mounts += ["--ro-bind", script, "/checker/checker.py"]
    environment = {
        "PATH": "/runtime/bin",
        "LD_LIBRARY_PATH": "/runtime/lib",
        "PYTHONHOME": "/runtime",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONTZPATH": _TIME_ZONES,
        "HOME": "/tmp",
    }
    return SandboxCommand(mounts, environment, "/tmp", ["/runtime/bin/python3", "-S", "-B", "-P", "-u", "-c", _LAUNCH])


def image_command(bundle: Path) -> SandboxCommand:
    """Run an unpacked image's entrypoint. Raises DecodeError if no process could have its arguments or environment."""
    mounts = []
    for entry in sorted((bundle / "rootfs").iterdir()):
        if entry.name not in _MADE_BY_THE_SANDBOX:
            # A link is made again, never mounted: out here it would lead to the machine's own files.
            source = ["--symlink", os.readlink(entry)] if entry.is_symlink() else ["--ro-bind", str(entry)]
            mounts += [*source, f"/{entry.name}"]
    process = msgspec.json.decode((bundle / "config.json").read_bytes(), type=_Configuration).process
    environment = {name: value for name, _, value in (each.partition("=") for each in process.env)}
    return SandboxCommand(mounts, environment, process.cwd, process.args)
