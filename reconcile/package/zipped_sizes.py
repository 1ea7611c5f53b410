"""How large a file is once it is zipped: measured for a draft, and sampled for a forecast."""

import zlib
from collections import Counter
from io import BytesIO
from posixpath import splitext
from typing import IO

from ...cas.blob import CHUNK_BYTES, Blob
from .file_tree import FileTree

_SAMPLE_OF_A_FILE_BYTES = 32 << 10
_SAMPLE_OF_A_TYPE_BYTES = 256 << 10
_LARGE_BYTES = 4 << 20


class MeasuredSizes:
    def __init__(self, tree: FileTree) -> None:
        self._tree = tree
        self._known: dict[str, int] = {}

    def __call__(self, blob: Blob) -> int:
        if blob.address not in self._known:
            deflater, size = zlib.compressobj(wbits=-zlib.MAX_WBITS), 0
            with _open(self._tree, blob) as stream:
                while chunk := stream.read(CHUNK_BYTES):
                    size += len(deflater.compress(chunk))
            self._known[blob.address] = min(size + len(deflater.flush()), blob.size)
        return self._known[blob.address]


class SampledSizes:
    """Deflates a little of each large file, and takes the small files of one extension to shrink alike."""

    def __init__(self, tree: FileTree) -> None:
        self._tree = tree
        self._plain: Counter[str] = Counter()
        self._zipped: Counter[str] = Counter()

    @property
    def was_used(self) -> bool:
        return bool(self._plain)

    def __call__(self, blob: Blob) -> int:
        is_large = blob.size >= _LARGE_BYTES
        kind = blob.address if is_large else splitext(blob.location)[1]
        if self._plain[kind] < (1 if is_large else _SAMPLE_OF_A_TYPE_BYTES):
            with _open(self._tree, blob) as stream:
                stream.seek(max(0, (blob.size - _SAMPLE_OF_A_FILE_BYTES) // 2))
                sample = stream.read(_SAMPLE_OF_A_FILE_BYTES)
            self._plain[kind] += len(sample)
            self._zipped[kind] += min(len(zlib.compress(sample, wbits=-zlib.MAX_WBITS)), len(sample))
        return blob.size * self._zipped[kind] // max(self._plain[kind], 1)


def _open(tree: FileTree, blob: Blob) -> IO[bytes]:
    return tree.open(blob) if blob.data is None else BytesIO(blob.data)
