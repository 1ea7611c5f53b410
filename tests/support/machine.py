"""What a test may need from outside the repository."""

import shutil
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
