"""Call docker, podman, skopeo and umoci."""

import subprocess
from collections.abc import Sequence

_QUICK_SECONDS = 60
_SLOW_SECONDS = 900


class ProgramFailed(Exception):
    pass


def output_of(command: Sequence[str], *, secret: str = "", slow: bool = False) -> str:
    """A `secret` goes to its stdin, and into no message."""
    name, seconds = " ".join(command[:2]), _SLOW_SECONDS if slow else _QUICK_SECONDS
    try:
        done = subprocess.run(command, input=secret, capture_output=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        raise ProgramFailed(f"`{name}` did not finish in {seconds} s.") from None
    except OSError as error:
        raise ProgramFailed(f"`{name}` could not be started: {error.strerror}.") from None
    if done.returncode:
        complaint = done.stderr.replace(secret, "***") if secret else done.stderr
        raise ProgramFailed(f"`{name}` failed: {complaint.strip()[-500:] or f'status {done.returncode}'}")
    return done.stdout
