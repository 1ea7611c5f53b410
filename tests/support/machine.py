"""What a test may need from outside the repository."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


def shared(relative):
    """A file of the public data or the specification, which are kept beside the repository and not in it."""
    path = REPOSITORY.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent")
    return path


def program(name, package=None):
    found = shutil.which(name)
    if found is None:
        pytest.skip(f"{name} is missing: apt-get install {package or name}")
    return found


def npm_install(package, folder):
    """Installs one package under `folder`, and gives that folder."""
    options = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    command = [program("npm"), "install", "--prefix", folder, *options, package]
    installed = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if re.search("ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH", installed.stderr):
        pytest.skip("npm cannot reach its registry")
    assert installed.returncode == 0, installed.stderr
    return folder
