"""The one exception that tfp-cas raises on purpose."""

import re
from typing import Any, Literal

ErrorCode = Literal[
    "invalid_package",
    "check_failed",
    "not_found",
    "forbidden",
    "quota_exceeded",
    "submissions_closed",
    "usage",
    "conflict",
    "stale_server_state",
    "stale_plan_hash",
    "stale_cursor",
    "corrupt_object",
    "store_busy",
    "newer_format",
    "io_error",
]


class TfpCasError(Exception):
    """A refusal or failure. `details` holds whatever had been computed by then."""

    def __init__(self, code: ErrorCode, message: str, **details: Any) -> None:
        message = _without_passwords(message)
        super().__init__(code, message)
        self.code = code
        # It may name a path whose bytes are not UTF-8, and must still be fit for JSON.
        self.message = message.encode(errors="backslashreplace").decode()
        self.details = details

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    @property
    def errors(self) -> list[Any]:
        return list(self.details.get("errors", ()))

    @property
    def reconciliation(self) -> Any:
        return self.details.get("reconciliation")


def _without_passwords(message: str) -> str:
    """A database's address may have been typed where another name belongs, and be quoted."""

    def shown(address: re.Match[str]) -> str:
        user_only = re.sub(r"^([^/]*/+[^:/@]*):.*@", r"\1@", address[0])
        return re.sub(r"password=[^&]*", "password=...", user_only)

    return re.sub(r"postgres[\w+]{0,20}:/\S*", shown, message, flags=re.IGNORECASE)


def usage_error(message: str) -> TfpCasError:
    return TfpCasError("usage", message)


def damaged(what: str) -> TfpCasError:
    return TfpCasError("corrupt_object", f"{what} is damaged. Run `tfp-cas fsck` to see what is affected.")


def damaged_database(file: object, cause: object) -> TfpCasError:
    cure = "Restore it from a backup, or see Recovery in docs/backups.md."
    return TfpCasError("corrupt_object", f"{file} is damaged ({cause}). {cure}")
