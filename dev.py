#!/usr/bin/env python3
"""Set up .venv from the lock file, then run a program in it.

python3 dev.py tfp-cas diff examples/review-campaign
python3 dev.py pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def set_up() -> None:
    inputs = [str(ROOT).encode(), *((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock"))]
    wanted = hashlib.sha256(b"".join(inputs)).hexdigest()
    installed = VENV / "installed"
    if installed.exists() and installed.read_text() == wanted:
        return
    print(f"Installing into {VENV}", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    python = str(PROGRAMS / "python")
    install = [python, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    for step in (
        [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv"],
        [*install, "--requirements", "requirements.lock"],
        [*install, "--no-deps", "--no-build-isolation", "--editable", "."],
    ):
        if subprocess.run(step, cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit("The set-up failed; the installer's message is above.")
    installed.write_text(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("tfp-cas needs Python 3.11 or newer.")
    set_up()
    if sys.argv[1:]:
        os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
        sys.exit(subprocess.run([PROGRAMS / sys.argv[1], *sys.argv[2:]]).returncode)
