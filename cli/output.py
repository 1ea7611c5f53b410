"""With `--json`, stdout is exactly one document. Here too an error's code becomes an exit code."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from ..cas.errors import ErrorCode, TfpCasError
from ..reconcile.model.reports import failure_document

EXIT_CHANGES = 3
EXIT_INTERRUPTED = 130
# What a shell reports for a program that SIGPIPE ended.
EXIT_PIPE_CLOSED = 141
EXIT_CODES: dict[ErrorCode, int] = {
    "invalid_package": 1,
    "check_failed": 1,
    "not_found": 1,
    "forbidden": 1,
    "quota_exceeded": 1,
    "submissions_closed": 1,
    "usage": 2,
    "conflict": 4,
    "stale_server_state": 5,
    "stale_plan_hash": 5,
    "stale_cursor": 5,
    "corrupt_object": 6,
    "store_busy": 6,
    "newer_format": 6,
    "io_error": 6,
}


class JsonOutput:
    """A long list may be streamed first. The rest of the document follows it, so a failure can still be told."""

    def __init__(self) -> None:
        self._streamed: str | None = None

    def stream(self, key: str, items: Iterable[object]) -> None:
        write, encode = sys.stdout.buffer.write, msgspec.json.Encoder().encode
        self._streamed = key
        write(b"{" + encode(key) + b":[")
        for number, item in enumerate(items):
            write(b"," + encode(item) if number else encode(item))

    def finish(self, document: object) -> None:
        write = sys.stdout.buffer.write
        if self._streamed is None:
            write(msgspec.json.encode(document))
        else:
            rest = msgspec.to_builtins(document)
            rest.pop(self._streamed, None)
            write(b"]," + msgspec.json.encode(rest)[1:])
        write(b"\n")


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """Stop writing, with no error, if the pipe's reader has had enough, as `head` does."""
    try:
        yield
    except BrokenPipeError:
        discard_output()


def discard_output() -> None:
    # Otherwise Python tries the failed write again as it exits, and prints a traceback.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write_usage_error(message: str) -> None:
    JsonOutput().finish(failure_document(TfpCasError("usage", message), None))
