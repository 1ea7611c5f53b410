"""Choose the buildx builder that builds a checker image."""

import os
import re

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..engine import is_running
from .programs import output_of

TOKEN_VARIABLE = "DOCKER_ACCESS_TOKEN"
LOGIN = ["docker", "login", "--password-stdin"]
_CLOUD_SINCE = (0, 37)
# A builder's row starts at the margin, and its nodes' rows do not. A star marks the current one.
_ROW = re.compile(r"^([^\s*]+) ?(\*?)[ \t]+(\S+)", re.MULTILINE)
_NO_BUILDER = (
    "There is no builder. Start Docker, or set DOCKER_ACCESS_TOKEN, DOCKER_ACCOUNT and CLOUD_BUILDER_NAME for "
    'Docker Build Cloud. See "Building an image" in docs/checker-reference.md.'
)


class Builder(Struct):
    name: str
    # The commands that make it usable.
    setup: list[list[str]] = []


def choose_builder(named: str | None) -> Builder:
    """Asks Docker, and changes nothing. `named` is ACCOUNT/NAME, and rules out every other builder."""
    if named is not None and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", named):
        raise TfpCasError("usage", f"{named!r} names no cloud builder. Write ACCOUNT/NAME.")
    rows = sorted(_ROW.findall(output_of(["docker", "buildx", "ls"])), key=lambda row: not row[1])
    for name, _, driver in rows:
        if driver == "cloud" and (named is None or name == _local_name(named)):
            return Builder(name)
    token, account, name = map(os.environ.get, (TOKEN_VARIABLE, "DOCKER_ACCOUNT", "CLOUD_BUILDER_NAME"))
    if endpoint := named or (f"{account}/{name}" if token and account and name else None):
        _require_cloud_driver()
        login = [[*LOGIN, "--username", account or endpoint.partition("/")[0]]] if token else []
        return Builder(
            _local_name(endpoint), [*login, ["docker", "buildx", "create", "--driver", "cloud", "--use", endpoint]]
        )
    if is_running("docker"):
        return Builder(next((name for name, current, _ in rows if current), "default"))
    raise no_builder()


def no_builder(cause: str = "") -> TfpCasError:
    return TfpCasError("io_error", f"{cause} {_NO_BUILDER}".strip())


def _local_name(endpoint: str) -> str:
    return f"cloud-{endpoint.replace('/', '-').lower()}"


def _require_cloud_driver() -> None:
    found = re.search(r"\bv?(\d+)\.(\d+)\.\d", output_of(["docker", "buildx", "version"]))
    if found and (int(found[1]), int(found[2])) < _CLOUD_SINCE:
        message = f"The cloud driver needs Buildx 0.37 or later, and this is {found[1]}.{found[2]}. Upgrade Buildx."
        raise TfpCasError("io_error", message)
