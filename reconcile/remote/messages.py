"""What a server answers, where that is not one of the Registry's reports."""

from msgspec import Struct

from ..decide.reconciliation import Reconciliation
from ..model.findings import Finding
from ..model.reports import Failure, Report


class UploadTicket(Report):
    upload_id: str
    upload_url: str
    expires_at: str
    max_bytes: int


class Refusal(Struct):
    error: Failure
    errors: list[Finding] = []
    reconciliation: Reconciliation | None = None


class Content(Struct):
    text: str = ""


class Result(Struct, rename="camel"):
    """Of a tool call, or of the handshake."""

    content: list[Content] = []
    is_error: bool = False
    protocol_version: str | None = None


class RpcError(Struct):
    message: str


class Answer(Struct):
    result: Result | None = None
    error: RpcError | None = None
