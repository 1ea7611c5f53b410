"""The lines of a file, a gzip file or stdin, from where a cursor left off."""

import gzip
import os
import shutil
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase, BufferedRandom, BufferedReader
from tempfile import TemporaryFile

from blake3 import blake3

from ...cas.blob import CHUNK_BYTES
from ...cas.errors import TfpCasError
from .parsing import RECORD_MAX_BYTES, BadRecord, other_format, parse_record
from .position import Place, needs_restart

STDIN = "-"
_DIGEST_BYTES = 16

Line = tuple[Place, bytes]


class Source:
    def __init__(self, name: str, raw: BufferedReader | BufferedRandom) -> None:
        self.name, self._raw = name, raw
        self._first_byte = raw.tell() if raw.seekable() else None
        self._is_gzip = raw.peek(1).startswith(b"\x1f")
        # Why the last read ended early, if it did.
        self.cut_short: str | None = None
        if self._is_gzip and raw.seekable():
            # Its checksum comes last, which is too late once altered text has been published.
            with self._decompressing(), suppress(EOFError), self._rewound() as stream:
                while stream.read(CHUNK_BYTES):
                    pass

    def progress(self) -> tuple[int, int]:
        """Bytes read and bytes in all. A pipe tells neither."""
        return (self._raw.tell(), os.fstat(self._raw.fileno()).st_size) if self._raw.seekable() else (0, 0)

    def lines(self, start: Place) -> Iterator[Line]:
        """Each record's line after `start`. What comes before it is checked at once."""
        stream, digest, left, last = self._rewound(), blake3(), start.offset, b"\n"
        with self._decompressing(), suppress(EOFError):
            while left and (chunk := stream.read(min(left, CHUNK_BYTES))):
                digest.update(chunk)
                left, last = left - len(chunk), chunk[-1:]
        if left:
            raise needs_restart(f"{self.name} is shorter than the {start.line:,} lines that the cursor has passed.")
        if start.offset and digest.hexdigest(_DIGEST_BYTES) != start.consumed:
            raise needs_restart(f"{self.name} has changed in the {start.line:,} lines that the cursor has passed.")
        return self._read(stream, digest, start, in_line=last != b"\n")

    def _read(self, stream: BufferedIOBase, digest: blake3, start: Place, *, in_line: bool) -> Iterator[Line]:
        number, records, offset, self.cut_short = start.line - in_line, start.records, start.offset, None
        with self._decompressing():
            try:
                while data := stream.readline(RECORD_MAX_BYTES + 1):
                    digest.update(data)
                    number, offset, ended = number + 1, offset + len(data), data.endswith(b"\n")
                    if len(data) > RECORD_MAX_BYTES:
                        # The rest is passed over. What is in hand is long enough to be refused.
                        while not ended and (rest := stream.readline(CHUNK_BYTES)):
                            digest.update(rest)
                            offset, ended = offset + len(rest), rest.endswith(b"\n")
                    else:
                        data = data.removeprefix(BOM_UTF8).rstrip()
                    if data:
                        if number == start.line:
                            raise needs_restart(f"Line {number:,} of {self.name} had no newline, and has grown since.")
                        if not records and (advice := other_format(data)):
                            raise TfpCasError("invalid_package", f"{self.name} {advice}")
                        if not ended and self._is_unfinished(number, data):
                            return
                        records += 1
                        yield Place(number, records, offset, digest.hexdigest(_DIGEST_BYTES)), data
                    if not ended:
                        return  # Whatever a writer adds now would be taken for a line of its own.
            except EOFError:
                self.cut_short = f"{self.name} is cut short: its gzip data ends after line {number:,}."

    def _is_unfinished(self, number: int, data: bytes) -> bool:
        try:
            parse_record(data)
        except BadRecord as fault:
            if not fault.is_whole:
                self.cut_short = (
                    f"{self.name} may be cut short: line {number:,} has no newline and does not parse, "
                    f"so it is left for the next run. {fault.reason}"
                )
        return self.cut_short is not None

    def _rewound(self) -> BufferedIOBase:
        if self._first_byte is not None:
            self._raw.seek(self._first_byte)
        return gzip.GzipFile(fileobj=self._raw, mode="rb") if self._is_gzip else self._raw

    @contextmanager
    def _decompressing(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, zlib.error) as error:
            cause = str(error).partition(" (")[0]  # What follows quotes the file.
            raise TfpCasError("check_failed", f"{self.name} is damaged ({cause}). Get a sound copy.") from None


@contextmanager
def open_source(file: str, *, twice: bool) -> Iterator[Source]:
    """To be read `twice`, a pipe is first copied to a temporary file."""
    name = "stdin" if file == STDIN else os.fsencode(file).decode(errors="backslashreplace")
    if file != STDIN and (not os.path.exists(file) or os.path.isdir(file)):
        raise TfpCasError("not_found", f"There is no file {name}. Name a JSON Lines file, or - for stdin.")
    with ExitStack() as stack:
        raw: BufferedReader | BufferedRandom
        raw = stack.enter_context(open(sys.stdin.fileno() if file == STDIN else file, "rb", closefd=file != STDIN))
        if twice and not raw.seekable():
            pipe, raw = raw, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, raw)
            raw.seek(0)
        yield Source(name, raw)
