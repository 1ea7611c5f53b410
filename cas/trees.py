"""Trees: objects that list other objects by path."""

from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct

from .blob import Blob, blob_of


class TreeEntry(Struct, gc=False):
    # In alphabetical order, which makes the encoding canonical JSON.
    content_hash: str
    path: str
    size_bytes: int


def tree_of(files: Mapping[str, Blob]) -> Blob:
    return blob_of(
        msgspec.json.encode([TreeEntry(files[path].address, path, files[path].size) for path in sorted(files)])
    )


def read_tree(data: bytes) -> list[TreeEntry]:
    return msgspec.json.decode(data, type=list[TreeEntry])


def stream_tree(data: bytes) -> Iterator[TreeEntry]:
    """Unlike `read_tree`, this decodes one entry at a time, since a large package's would fill the memory."""
    return map(msgspec.json.Decoder(TreeEntry).decode, msgspec.json.decode(data, type=list[msgspec.Raw]))
