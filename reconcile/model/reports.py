"""What every command's result has in common. A report's JSON is the command's `--json` document."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from ...cas.errors import ErrorCode, TfpCasError


class Failure(Struct):
    code: ErrorCode
    message: str


class Report(Struct, kw_only=True):
    ok: bool = True
    store: str | None = None
    error: Failure | UnsetType = UNSET

    def fail(self, error: TfpCasError | None) -> None:
        if error:
            self.ok, self.error = False, Failure(error.code, error.message)


def failure_document(error: TfpCasError, store: str | None) -> dict[str, Any]:
    return {"ok": False, "store": store, "error": Failure(error.code, error.message), **error.details}
