"""With `--json`, stdout is exactly one document. Here too an error's code becomes an exit code."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from ..reconcile import ErrorCode, TfpCasError, failure_document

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
_ITEMS_AT_ONCE = 16
# Marks the place of a list. JSON never holds this byte.
_GAP = b"\0"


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
            sys.stdout.buffer.writelines(_json_pieces(document))
        else:
            rest = msgspec.to_builtins(document)
            rest.pop(self._streamed, None)
            write(b"]," + msgspec.json.encode(rest)[1:])
        write(b"\n")


def _json_pieces(document: object) -> Iterator[bytes]:
    """The document's JSON. Its long lists are encoded a little at a time, so that it is never in memory whole."""
    lists: list[Sequence[object]] = []

    def with_gaps(value: Any) -> Any:
        if isinstance(value, msgspec.Struct):
            fields = {name: with_gaps(each) for name, each in msgspec.structs.asdict(value).items()}
            return msgspec.structs.replace(value, **fields)
        if not isinstance(value, Sequence) or isinstance(value, str | bytes):
            return value
        if isinstance(value, list | tuple) and len(value) <= _ITEMS_AT_ONCE:
            return value
        lists.append(value)
        return msgspec.Raw(_GAP)

    first, *others = msgspec.json.encode(with_gaps(document)).split(_GAP)
    yield first
    for items, following in zip(lists, others, strict=True):
        yield b"["
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            yield (b"," if start else b"") + msgspec.json.encode(items[start : start + _ITEMS_AT_ONCE])[1:-1]
        yield b"]" + following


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
