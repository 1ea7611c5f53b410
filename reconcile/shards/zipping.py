"""A shard as a ZIP."""

import zipfile
from io import BytesIO

from ...cas.blob import Blob, address_of
from ...cas.large_objects import changed_while_read
from ..model.findings import Finding
from ..package.file_tree import FileTree, refusal
from ..package.limits import ARCHIVE_MAX_BYTES, ARCHIVE_MAX_FILES, UNPACKED_MAX_BYTES, mebibytes
from ..package.zipped_sizes import MeasuredSizes
from .shard import Shard

# Deflating a smaller file costs both ends more time than sending it whole.
_WORTH_DEFLATING_BYTES = 4096
# An entry's two headers, each of which holds its path too.
_HEADER_BYTES = 76


def require_sendable(shard: Shard) -> None:
    """Only a shard of one Problem, or of the root's files, can be past the server's limits."""
    files = shard.files
    unpacked = sum([blob.size for blob in files.values()])
    zipped = unpacked
    if ARCHIVE_MAX_BYTES // 2 < unpacked <= UNPACKED_MAX_BYTES:
        sizes = MeasuredSizes(shard.package.tree)
        zipped = sum(_HEADER_BYTES + 2 * len(path.encode()) + sizes(blob) for path, blob in files.items())
    if len(files) > ARCHIVE_MAX_FILES or zipped > ARCHIVE_MAX_BYTES:
        limits = (
            f"{ARCHIVE_MAX_FILES:,} files, {mebibytes(ARCHIVE_MAX_BYTES)} zipped and {mebibytes(UNPACKED_MAX_BYTES)}"
        )
        message = f"With the root's files, this is past one upload's {limits} unpacked. Bind large inputs by link."
        file = next((problem.file for problem in shard.package.problems), "campaign.json")
        raise refusal([Finding(file, "", "rule_violation", message)])


def zipped(shard: Shard) -> bytes:
    """The same files always give the same bytes, so a server stores a shard that is sent again only once."""
    buffer, tree = BytesIO(), shard.package.tree
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, blob in shard.files.items():
            method = zipfile.ZIP_DEFLATED if blob.size >= _WORTH_DEFLATING_BYTES else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(path), bytes_of(tree, blob), method)
    return buffer.getvalue()


def bytes_of(tree: FileTree, blob: Blob) -> bytes:
    if blob.data is not None:
        return blob.data
    with tree.open(blob) as stream:
        data = stream.read(blob.size + 1)
    if address_of(data) != blob.address:
        raise changed_while_read(blob)
    return data
