"""What a sandbox holds: this Python for a script, or an unpacked image's files."""

import os
import stat
import sys
import zoneinfo
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ..cas.errors import TfpCasError
from .bubblewrap import SandboxCommand
from .leave_root import SANDBOX_USER, is_root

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
    python = os.path.realpath(sys.executable)
    if is_root() and not os.stat(python).st_mode & stat.S_IXOTH:
        cure = f"Run `chmod -R o+rX {sys.base_prefix}`, or run tfp-cas as an ordinary user."
        raise TfpCasError("io_error", f"Under root a checker runs as another user, who may not run {python}. {cure}")
    # Python is mounted away from where it is installed, which may be in a home folder.
    wanted = {f"/runtime/{each}": os.path.join(sys.base_prefix, each) for each in ("lib", sys.platlibdir)}
    wanted |= {path: path for path in _SYSTEM_LIBRARIES}
    wanted[_TIME_ZONES] = next(filter(os.path.isdir, zoneinfo.TZPATH), "")
    files = {path: source for path, source in wanted.items() if os.path.exists(source)}
    files |= {"/runtime/bin/python3": python, "/checker/checker.py": script}
    environment = {
        "PATH": "/runtime/bin",
        "LD_LIBRARY_PATH": "/runtime/lib",
        "PYTHONHOME": "/runtime",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONTZPATH": _TIME_ZONES,
        "HOME": "/tmp",
    }
    return SandboxCommand(files, environment, "/tmp", ["/runtime/bin/python3", "-S", "-B", "-P", "-u", "-c", _LAUNCH])


def image_command(bundle: Path) -> SandboxCommand:
    """Run an unpacked image's entrypoint. Raises DecodeError if no process could have its arguments or environment."""
    entries = [each for each in sorted((bundle / "rootfs").iterdir()) if each.name not in _MADE_BY_THE_SANDBOX]
    files = {f"/{each.name}": str(each) for each in entries if not each.is_symlink()}
    # A link is made again, never mounted: out here it would lead to the machine's own files.
    links = {f"/{each.name}": os.readlink(each) for each in entries if each.is_symlink()}
    if is_root():
        _give_to_sandbox_user(bundle / "rootfs")
    process = msgspec.json.decode((bundle / "config.json").read_bytes(), type=_Configuration).process
    environment = {name: value for name, _, value in (each.partition("=") for each in process.env)}
    return SandboxCommand(files, environment, process.cwd, process.args, links)


def _give_to_sandbox_user(root: Path) -> None:
    """An image may have files that only their owner can read."""
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            os.lchown(os.path.join(folder, name), SANDBOX_USER, SANDBOX_USER)
