"""JSON Lines: a record on each line. A file that is still being written can be read as far as it goes."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase

from blake3 import blake3

from ....cas.blob import CHUNK_BYTES
from ..position import Place, needs_restart
from .byte_stream import ByteStream
from .json_records import NOT_AN_OBJECT, BadRecord, parse_value
from .source import DIGEST_BYTES, PAST_THE_LIMIT, RECORD_MAX_BYTES, Entry, Source

# What a file is instead, where its first line settles that.
_OTHER_FORMATS = (
    (rb"\s*\[\s*(\{|$)", "is a JSON array, not JSON Lines. Add --format json."),
    (
        rb"\s*\{\s*$",
        "is a JSON object spread over several lines. Write one record on each line, as `jq -c .` does, "
        "or as `jq -c '.KEY[]'` does if the records are listed under KEY.",
    ),
    (rb"\xff\xfe|\xfe\xff|.{0,64}\x00", "is not UTF-8 text. Save it as UTF-8, plain or compressed with gzip."),
    (rb"[^\r]*\}\r+\{", "ends its lines with CR alone. Save it with LF or CRLF line ends."),
)


class JsonLines(Source):
    """Its `offset` counts bytes, so it resumes without parsing what it has passed."""

    def __init__(self, stream: ByteStream) -> None:
        super().__init__(stream.name)
        self._stream = stream

    def progress(self) -> tuple[int, int]:
        return self._stream.progress()

    def entries(self, start: Place) -> Iterator[Entry]:
        stream, digest, left, last = self._stream.rewound(), blake3(), start.offset, b"\n"
        with self._stream.decompressing(), suppress(EOFError):
            while left and (chunk := stream.read(min(left, CHUNK_BYTES))):
                digest.update(chunk)
                left, last = left - len(chunk), chunk[-1:]
        if left:
            raise needs_restart(f"{self.name} is shorter than the {start.line:,} lines that the cursor has passed.")
        if start.offset and digest.hexdigest(DIGEST_BYTES) != start.consumed:
            raise needs_restart(f"{self.name} has changed in the {start.line:,} lines that the cursor has passed.")
        return self._read(stream, digest, start, in_line=last != b"\n")

    def _read(self, stream: BufferedIOBase, digest: blake3, start: Place, *, in_line: bool) -> Iterator[Entry]:
        number, offset, is_first, self.cut_short = start.line - in_line, start.offset, not start.offset, None
        with self._stream.decompressing():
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
                        if is_first:
                            is_first = False
                            self._refuse_other_formats(data)
                        entry = self._entry(number, data, ended=ended)
                        if self.cut_short:
                            return
                        entry.offset, entry.consumed = offset, digest.hexdigest(DIGEST_BYTES)
                        yield entry
                    if not ended:
                        return  # Whatever a writer adds now would be taken for a line of its own.
            except EOFError:
                self.cut_short = f"{self.name} is cut short: its gzip data ends after line {number:,}."

    def _entry(self, number: int, data: bytes, *, ended: bool) -> Entry:
        try:
            if len(data) > RECORD_MAX_BYTES:
                raise BadRecord(f"The line {PAST_THE_LIMIT} Shorten it.", is_whole=False)
            value = parse_value(data)
        except BadRecord as fault:
            if not (ended or fault.is_whole):
                self.cut_short = (
                    f"{self.name} may be cut short: line {number:,} has no newline and does not parse, "
                    f"so it is left for the next run. {fault.reason}"
                )
            if re.match(rb"[^{\[]*[,;\t]", data):
                return Entry(number, data, fault=f"{fault.reason} It looks like CSV, which needs --format csv.")
            return Entry(number, data, fault=fault.reason)
        return Entry(number, data, value) if isinstance(value, dict) else Entry(number, data, fault=NOT_AN_OBJECT)

    def _refuse_other_formats(self, first_line: bytes) -> None:
        for pattern, advice in _OTHER_FORMATS:
            if re.match(pattern, first_line):
                raise self.unreadable(advice)
