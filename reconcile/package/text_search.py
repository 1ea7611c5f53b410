"""Find one file's content in another, whatever the line ends, the BOM and the white space at the ends of lines.

Both files are reduced to a plain form: their lines, trimmed, with no blank one, joined by LF. Files are read in
chunks, and the time to search one does not grow with the number of contents that are sought.
"""

import codecs
import mmap
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from io import BytesIO
from itertools import chain

from msgspec import Struct

from ...cas.backend import Opener
from ...cas.blob import CHUNK_BYTES, Blob

# A content is first sought by its two ends, cut to the largest of these sizes that fits.
_END_SIZES = (128, 64, 32, 16)
SHORTEST_SOUGHT = _END_SIZES[-1]
# Up to this many ends, one quick search for each is faster than one slow pass for all.
_SOUGHT_ONE_BY_ONE = 100
# Many contents of this length or more are first sought at every eighth byte only, which rules out most files.
LONG = 32
_STRIDE = 8
_SAMPLE = re.compile(rb"(?s)(?=(.{%d})).{%d}" % (LONG - _STRIDE + 1, _STRIDE))
_SAMPLED_FROM = 10
# A line of random hex digits, which may be marked as a comment or a salt, with the line end before it.
_SALT_LINE = re.compile(rb"\n[#/ ]*(?:salt[:=, ]*)?[0-9a-f]{32,128},*(?=\n|\Z)", re.IGNORECASE)
_SALT_LINE_MAX_BYTES = 256


class Content(Struct, gc=False):
    """What is remembered of a file's plain form."""

    blob: Blob
    length: int
    digest: bytes
    head: bytes
    tail: bytes
    has_several_lines: bool
    without_salt: bool


def plain(data: bytes) -> bytes:
    return b"\n".join(filter(None, map(bytes.strip, data.splitlines())))


class TextSearch:
    def __init__(self, opener: Opener) -> None:
        self._open = opener

    def loaded(self, blob: Blob) -> Blob:
        """With its bytes, if it is small, so that it is read only once."""
        if blob.data is not None or blob.size > CHUNK_BYTES:
            return blob
        with self._open(blob) as stream:
            return Blob(blob.address, blob.size, blob.location, stream.read(blob.size))

    def pieces(self, blob: Blob) -> Iterator[bytes]:
        """The file's plain form, in order."""
        if blob.size <= CHUNK_BYTES:
            yield plain(b"".join(without_bom(iter([self.loaded(blob).data or b""]))))
            return
        with self._open(blob) if blob.data is None else BytesIO(blob.data) as stream:
            # White space at the end of a chunk is held until it is known whether a line ends after it.
            held, started = b"", False
            for chunk in without_bom(iter(partial(stream.read, CHUNK_BYTES), b"")):
                text = held + chunk
                body = text.rstrip()
                held = text[len(body) :]
                held = b"\n" if b"\n" in held or b"\r" in held else held[-CHUNK_BYTES:]
                if body:
                    # The dot stands for the text before, so that the space or line end after that is kept.
                    yield plain(b"." + body)[1:] if started else plain(body)
                    started = True

    def _pieces_without_salt(self, blob: Blob) -> Iterator[bytes]:
        # Each piece's last line may go on in the next, so it is held back unless it is too long to be a salt.
        held, to_skip = b"\n", 1
        for piece in chain(self.pieces(blob), [None]):
            text = held + (piece or b"")
            cut = -1 if piece is None else text.rfind(b"\n", -_SALT_LINE_MAX_BYTES)
            text, held = (text, b"") if cut < 0 else (text[:cut], text[cut:])
            if text := _SALT_LINE.sub(b"", text):
                yield text[to_skip:]
                to_skip = 0

    def content(self, blob: Blob, longest: int | None = None, *, without_salt: bool = False) -> Content:
        """Reading stops early once the plain form is longer than `longest`."""
        digest, length, head, tail, most = sha256(), 0, b"", b"", _END_SIZES[0]
        has_several_lines = False
        for piece in self._pieces_without_salt(blob) if without_salt else self.pieces(blob):
            digest.update(piece)
            has_several_lines = has_several_lines or b"\n" in piece
            length += len(piece)
            head, tail = (head + piece[:most])[:most], (tail + piece[-most:])[-most:]
            if longest is not None and length > longest:
                break
        size = next((each for each in _END_SIZES if each <= length), 0)
        return Content(
            blob, length, digest.digest(), head[:size], tail[len(tail) - size :], has_several_lines, without_salt
        )

    def first_within(self, blob: Blob, sought: "Sought") -> Content | None:
        """The first of the sought contents that this file holds whole."""
        if sought.samples and all(sought.lacks_samples(window) for window in self._windows(blob)):
            return None
        found = {end for window in self._windows(blob) for end in sought.ends_in(window)}
        if likely := [each for head in sorted(found) for each in sought.by_head.get(head, ()) if each.tail in found]:
            with self._whole(blob, self.pieces) as text:
                for each in likely:
                    pieces = self._pieces_without_salt if each.without_salt else self.pieces
                    with self._whole(each.blob, pieces) as content:
                        if text.find(content, 0) >= 0:
                            return each
        return None

    def _windows(self, blob: Blob) -> Iterator[bytes]:
        """The plain form in pieces that overlap, so that one of them holds any content's end whole."""
        window = b""
        for piece in self.pieces(blob):
            yield (window := window[-_END_SIZES[0] :] + piece)

    @contextmanager
    def _whole(self, blob: Blob, pieces: Callable[[Blob], Iterator[bytes]]) -> Iterator[bytes | mmap.mmap]:
        """The plain form in one piece: in memory if the file is small, or else in a file that has no name."""
        if blob.size <= CHUNK_BYTES:
            yield b"".join(pieces(blob))
            return
        from tempfile import TemporaryFile

        with TemporaryFile() as file:
            file.writelines(pieces(blob))
            file.flush()
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                yield mapped


class Sought:
    """Contents, indexed by their ends. Each must be at least SHORTEST_SOUGHT long."""

    def __init__(self, contents: Iterable[Content]) -> None:
        self.by_head: dict[bytes, list[Content]] = defaultdict(list)
        self._ends: dict[int, set[bytes]] = defaultdict(set)
        for each in contents:
            self.by_head[each.head].append(each)
            self._ends[len(each.head)].update((each.head, each.tail))
        tails = [each.tail for same in self.by_head.values() for each in same]
        # The hashes of the pieces of each content's last bytes. Wherever it starts in a text, one is at an eighth byte.
        self.samples: set[int] = set()
        if len(tails) >= _SAMPLED_FROM and min(self._ends) >= LONG:
            cuts = [slice(at - LONG, at + 1 - _STRIDE or None) for at in range(_STRIDE)]
            self.samples = {hash(tail[cut]) for tail in tails for cut in cuts}

    def lacks_samples(self, text: bytes) -> bool:
        return self.samples.isdisjoint(map(hash, _SAMPLE.findall(text)))

    def ends_in(self, text: bytes) -> Iterator[bytes]:
        for size, ends in self._ends.items():
            if len(ends) <= _SOUGHT_ONE_BY_ONE:
                yield from (end for end in ends if end in text)
            else:
                yield from ends.intersection(text[at : at + size] for at in range(len(text) - size + 1))


def without_bom(chunks: Iterator[bytes]) -> Iterable[bytes]:
    first = next(chunks, b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return map(str.encode, codecs.iterdecode(chain([first], chunks), "utf-16", "backslashreplace"))
    return chain([first.removeprefix(codecs.BOM_UTF8)], chunks)
