"""A JSON array of records, read an item at a time by the decoder that reads JSON Lines."""

import json
import re
from codecs import getincrementaldecoder
from collections import deque
from collections.abc import Iterator

from ....cas.blob import CHUNK_BYTES
from ....cas.errors import TfpCasError
from .byte_stream import ByteStream
from .json_records import DECODER, NOT_AN_OBJECT, TOO_DEEP, BadRecord
from .source import PAST_THE_LIMIT, RECORD_MAX_BYTES, CountedSource, Entry

_BLANK = re.compile(r"[ \t\r\n]*")
# Finds where an item ends, whatever is wrong inside it.
_LENIENT = json.JSONDecoder(parse_int=str, parse_float=str)


class JsonArray(CountedSource):
    def __init__(self, stream: ByteStream) -> None:
        super().__init__(stream.name)
        self._stream = stream
        # Nothing after a fault of syntax can be trusted, so find any before a record is published.
        deque(self._items(_LENIENT), maxlen=0)

    def progress(self) -> tuple[int, int]:
        return self._stream.progress()

    def read(self) -> Iterator[Entry]:
        return self._items(DECODER)

    def _items(self, decoder: json.JSONDecoder) -> Iterator[Entry]:
        with self._stream.decompressing():
            text = _Text(self._stream)
            text.take("[")
            if text.peek() == "]":
                text.take("]")
            else:
                yield text.item(decoder)
                while text.take(",]") == ",":
                    yield text.item(decoder)
            if text.peek():
                raise text.fault("More follows the array's closing ]. Keep one array in a file.")


class _Text:
    """A window that moves along the file's text."""

    def __init__(self, stream: ByteStream) -> None:
        self._name, self._bytes = stream.name, stream.rewound()
        self._decoder = getincrementaldecoder("utf-8-sig")()
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self._advance(_BLANK.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        if not (found := self.peek()):
            raise self.fault("The file ends before its array does. Get a whole copy.")
        if found not in expected:
            raise self.fault(f"This is not a JSON array: {' or '.join(expected)} should come next.")
        self._at += 1
        return found

    def item(self, decoder: json.JSONDecoder) -> Entry:
        self.peek()
        fault = None
        while True:
            try:
                value, end = decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_long = len(self._text) - self._at > RECORD_MAX_BYTES
                if not is_long and self._extend():
                    continue
                self._advance(error.pos)
                cause = f"This is not JSON: {error.msg.removesuffix(' at').removesuffix(' starting')}."
                raise self.fault(f"{cause} Or else the item {PAST_THE_LIMIT}" if is_long else cause) from None
            except (BadRecord, ValueError) as error:
                decoder, fault = _LENIENT, error.reason if isinstance(error, BadRecord) else TOO_DEEP
                continue
            except RecursionError:
                raise self.fault(TOO_DEEP) from None
            # A number may go on past the window: what is left of 1e+5 could be just 1e+.
            if isinstance(value, dict) or end + 2 < len(self._text) or not self._extend():
                break
        fault = fault or (None if isinstance(value, dict) else NOT_AN_OBJECT)
        entry = Entry(self._line, self._text[self._at : end].encode(), None if fault else value, fault)
        self._advance(end)
        return entry

    def fault(self, cause: str) -> TfpCasError:
        return TfpCasError("invalid_package", f"{self._name}, line {self._line:,}: {cause}")

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _extend(self) -> bool:
        chunk = self._bytes.read(max(CHUNK_BYTES, len(self._text) - self._at))
        try:
            more = self._decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            self._advance(len(self._text))
            self._line += error.object.count(b"\n", 0, error.start)
            raise self.fault("This is not UTF-8 text. Save the file as UTF-8.") from None
        if chunk:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(chunk)
