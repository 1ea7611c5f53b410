"""The tools that hand out signed URLs."""

from ..reconcile import ARCHIVE_MAX_BYTES, Report, TfpCasError
from .arguments import Address, Number
from .tool import Call, Tools

request_tools, toolkit_tools = Tools(), Tools()


class UploadTicket(Report):
    upload_id: str
    upload_url: str
    expires_at: str
    max_bytes: int


class ToolkitOffer(Report):
    version: str
    content_hash: str
    platforms: list[str]
    download_url: str
    expires_at: str


@request_tools.add("adds")
def request_authoring_upload(call: Call, size_bytes: Number, content_hash: Address) -> Report:
    """Begin an upload. Describe a ZIP of the package folder, then PUT exactly those bytes to upload_url within
    15 minutes, with no Authorization header. Then call validate_authoring_upload or diff_authoring_upload."""
    assert call.site is not None
    upload_id = call.registry.reserve_upload(size_bytes)
    terms = {"user": call.registry.user, "size_bytes": str(size_bytes), "content_hash": content_hash}
    target, expires_at = call.site.signer.sign(f"/uploads/{upload_id}", terms)
    return UploadTicket(upload_id, call.base_url + target, expires_at, ARCHIVE_MAX_BYTES)


@toolkit_tools.add("reads")
def get_authoring_toolkit(call: Call) -> Report:
    """A short-lived link to the tfp-cas wheel. Check its hash, then install it with pip."""
    if call.site is None:
        raise TfpCasError("not_found", "Over stdio there is nothing to download: tfp-cas is installed here already.")
    if (toolkit := call.site.toolkit) is None:
        raise TfpCasError(
            "not_found",
            "This server offers no wheel. Install tfp-cas by running `pip install .` in a checkout of it, "
            "or ask the operator to start the server with --toolkit WHEEL.",
        )
    target, expires_at = call.site.signer.sign(f"/toolkit/{toolkit.filename}", {})
    return ToolkitOffer(toolkit.version, toolkit.content_hash, ["python>=3.11"], call.base_url + target, expires_at)
