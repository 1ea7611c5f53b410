"""What a server answers, where that is not one of the Registry's reports."""

import re
from typing import Any, get_args

import msgspec
from msgspec import Struct

from ...cas.errors import ErrorCode, TfpCasError
from ..decide.reconciliation import Reconciliation
from ..model.findings import Finding
from ..model.reports import Failure


class UploadTicket(Struct):
    upload_id: str
    upload_url: str


class Refusal(Struct):
    """A tfp-cas server's account of why it refused."""

    error: Failure
    errors: list[Finding] = []
    reconciliation: Reconciliation | None = None
    # What an ingest had done before it stopped.
    counts: dict[str, int] | None = None
    rejected: int | None = None

    def as_error(self) -> TfpCasError:
        given = {key: each for key, each in msgspec.structs.asdict(self).items() if each not in (None, [])}
        failure = given.pop("error")
        return TfpCasError(failure.code, failure.message, **given)


def tool_error(tool: str, text: str) -> TfpCasError:
    """The spec names a refusal's codes, but not how they are written. So another server's is sought in its text."""
    try:
        return msgspec.json.decode(text, type=Refusal).as_error()
    except (ValueError, RecursionError):
        codes = [word for word in re.findall(r"\w+", text[:1000]) if word in get_args(ErrorCode)]
        code: Any = codes[0] if codes else "io_error"
        return TfpCasError(code, f"The server refused {tool}: {text[:1000]}")
