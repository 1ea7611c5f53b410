"""Real git repositories."""

import os
import shutil
import subprocess

from support.machine import program
from support.packages import write

_IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "init.defaultBranch=main")


def git(repository, *arguments):
    settings = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = [program("git"), *_IDENTITY, "-C", repository, *arguments]
    return subprocess.run(command, env=settings, check=True, capture_output=True, text=True).stdout.strip()


def commit(repository, files, folder="sets/maths"):
    """Make `files` all that the folder holds, and commit that. Gives the commit's id."""
    shutil.rmtree(repository / folder, ignore_errors=True)
    write(repository / folder, files)
    repository.mkdir(exist_ok=True)
    git(repository, "init", "-q")
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Edit", "--allow-empty")
    return git(repository, "rev-parse", "HEAD")
