"""The compile cache's file: pages of results, each with its evidence, and at the end an index of the pages."""

import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from blake3 import blake3
from msgspec import Raw, Struct

from .compiled import CompileResult
from .memo import DIGEST_BYTES, writing_cache

_PAGE_RESULTS, _PAGE_BYTES = 100, 1 << 20
_SIZE_BYTES = 8
_encode = msgspec.msgpack.Encoder().encode


class Evidence(Struct, array_like=True, gc=False):
    """What a result was compiled from, and how each of those files and folders looked."""

    places: list[str]
    stamps: list[tuple[int, int, int, int]]
    # The Problem has no mechanisms or pins of its own, so its result can be brought up to date with another root.
    only_inherits: bool


class Compiled(Struct, array_like=True, gc=False):
    """With no `evidence`, the result is not to be used again."""

    result: CompileResult
    evidence: Evidence | None = None


class _Span(Struct, array_like=True):
    offset: int
    size: int
    digest: bytes


class Page(Struct, array_like=True):
    first_folder: str
    evidence: _Span
    results: _Span


class _Index(Struct, array_like=True):
    inherited: bytes = b""
    pages: list[Page] = []


class CacheFile:
    """A file that is missing, or was written under another key, has no pages. A damaged page is empty.

    `inherited` names the root that its results were compiled with, and `digest` all that it holds.
    """

    def __init__(self, file: Path, key: bytes) -> None:
        index, self.digest = _Index(), b""
        # A cache file is replaced, never rewritten, so what is open stays as it is.
        with suppress(OSError, ValueError):
            self._descriptor = os.open(file, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)
            end = os.fstat(self._descriptor).st_size - DIGEST_BYTES - _SIZE_BYTES
            footer = os.pread(self._descriptor, DIGEST_BYTES + _SIZE_BYTES, end)
            digest, size = footer[:DIGEST_BYTES], min(int.from_bytes(footer[DIGEST_BYTES:]), end)
            if blake3(body := os.pread(self._descriptor, size, end - size), key=key).digest() == digest:
                index, self.digest = msgspec.msgpack.decode(body, type=_Index), digest
        self.inherited, self.pages = index.inherited, index.pages

    def evidence(self, page: Page) -> dict[str, Evidence]:
        return self._read(page.evidence, _EVIDENCE)

    def results(self, page: Page) -> dict[str, CompileResult]:
        return self._read(page.results, _RESULTS)

    def _read(self, span: _Span, decoder: msgspec.msgpack.Decoder[dict[str, Any]]) -> dict[str, Any]:
        with suppress(OSError):
            if blake3(body := os.pread(self._descriptor, span.size, span.offset)).digest() == span.digest:
                return decoder.decode(body)
        return {}


_EVIDENCE, _RESULTS = msgspec.msgpack.Decoder(dict[str, Evidence]), msgspec.msgpack.Decoder(dict[str, CompileResult])


def saving(file: Path, key: bytes, inherited: bytes, compiled: Iterable[Compiled]) -> Iterator[Compiled]:
    """Passes on all of `compiled`, and writes those that have evidence to a new cache file."""
    with ExitStack() as stack:
        writer = _Writer(stack, file)
        for each in compiled:
            if each.evidence:
                writer.add(each.result, each.evidence)
            yield each
        writer.finish(key, inherited)


class _Writer:
    """It gives up quietly on an OSError: a read-only or full store only makes the next run slower."""

    def __init__(self, stack: ExitStack, file: Path) -> None:
        self._stack, self._pages, self._size = stack, list[Page](), 0
        self._evidence: dict[str, Evidence] = {}
        self._results: dict[str, Raw] = {}
        self._stream: IO[bytes] | None = None
        with suppress(OSError):
            self._stream = stack.enter_context(writing_cache(file))

    def add(self, result: CompileResult, evidence: Evidence) -> None:
        self._evidence[result.folder], self._results[result.folder] = evidence, Raw(encoded := _encode(result))
        self._size += len(encoded)
        if len(self._results) >= _PAGE_RESULTS or self._size >= _PAGE_BYTES:
            self._end_page()

    def finish(self, key: bytes, inherited: bytes) -> None:
        self._end_page()
        index = _encode(_Index(inherited, self._pages))
        self._write(index + blake3(index, key=key).digest() + len(index).to_bytes(_SIZE_BYTES))
        with suppress(OSError):
            self._stack.close()

    def _end_page(self) -> None:
        if self._results:
            spans = self._write(_encode(self._evidence)), self._write(_encode(self._results))
            self._pages.append(Page(next(iter(self._results)), *spans))
        self._evidence, self._results, self._size = {}, {}, 0

    def _write(self, body: bytes) -> _Span:
        offset = 0
        if self._stream:
            try:
                offset = self._stream.tell()
                self._stream.write(body)
            except OSError as error:
                self._stream = None
                # Leaving with the error removes the unfinished file.
                with suppress(OSError), self._stack:
                    raise error
        return _Span(offset, len(body), blake3(body).digest())
