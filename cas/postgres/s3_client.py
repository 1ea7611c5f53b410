"""Read the S3 settings from the environment, and make a client from them."""

import os
import re
from datetime import timedelta
from typing import TYPE_CHECKING, cast

from obstore.store import S3Store

from ..errors import usage_error
from ..lock import patience

if TYPE_CHECKING:
    from obstore.store import S3Config

_BUCKET = re.compile(r"s3://([\w.-]+)((?:/[\w-][\w.-]*)*)/?", re.ASCII)
# Each group names one source of credentials: keys, a web identity, two kinds of container role, and a machine's role.
_CREDENTIALS = [
    ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ("AWS_METADATA_ENDPOINT",),
]
# In the client's order of precedence.
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
# The pauses between the retries come to a few seconds. The time limit is for requests that are slow to fail.
_RETRIES, _RETRY_SECONDS = 8, 180.0


def checked_bucket(url: str) -> str:
    if not _BUCKET.fullmatch(url):
        raise usage_error("TFP_CAS_OBJECTS cannot be read. Write s3://BUCKET or s3://BUCKET/PREFIX, with no password.")
    return url.rstrip("/")


def endpoint_given() -> str | None:
    for name in _ENDPOINTS:
        if endpoint := os.environ.get(name):
            if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", endpoint, re.ASCII):
                raise usage_error(f"{name} cannot be read. Write https://HOST or https://HOST:PORT, with no password.")
            return endpoint
    return None


def client_for(url: str, recorded_endpoint: str | None) -> S3Store:
    """The client reads the region and its other settings from the environment itself."""
    named = [name for names in _CREDENTIALS if all(map(os.environ.get, names)) for name in names]
    # With no source named it would ask the network for a machine's role, and fail slowly where there is none.
    if not named:
        raise usage_error(
            f"The store's large objects are in {url}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
            "or name a role as docs/teams-reference.md shows."
        )
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    config = {name.lower(): os.environ[name] for name in named}
    if endpoint := endpoint_given() or recorded_endpoint:
        config["endpoint"] = endpoint
    return S3Store(
        bucket,
        prefix=prefix,
        config=cast("S3Config", config),
        client_options={
            "allow_http": (endpoint or "").startswith("http:"),
            "timeout": timedelta(hours=6),
            "read_timeout": timedelta(minutes=2),
        },
        retry_config={"max_retries": _RETRIES, "retry_timeout": timedelta(seconds=min(patience(), _RETRY_SECONDS))},
    )
