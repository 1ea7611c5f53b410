"""A package in a ZIP, held to the hosted service's limits while it inflates."""

import stat
import struct
import zipfile
import zlib
from io import BytesIO
from typing import TypeVar

from ...cas.blob import hash_stream
from ...cas.errors import TfpCasError
from ..model.findings import Finding
from .archive_tree import ArchiveTree, Zipped
from .file_tree import is_relative_path, normal_name, refusal
from .limits import ARCHIVE_MAX_BYTES, ARCHIVE_MAX_FILES, UNPACKED_MAX_BYTES, mebibytes

# These bound the memory that names alone can take.
_DIRECTORY_MAX_BYTES, _PATH_MAX_BYTES, _FOLDERS_MAX = 4 << 20, 1024, 20_000
# A usual batch is inflated once. Entries past this are inflated again when they are needed.
_HELD_MAX_BYTES = 16 << 20
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_EXTRA_HEADER, _UNICODE_PATH = struct.Struct("<HH"), 0x7075
# A local header: signature, flags, method, CRC, both sizes, and the lengths of the name and the extra field.
_STORED_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_BROKEN = (zipfile.BadZipFile, struct.error, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)

T = TypeVar("T")


class _Archive(BytesIO):
    """zipfile reads and parses the whole directory of entries before they can be counted, so bound that read."""

    opening = True

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if self.opening and len(data) > _DIRECTORY_MAX_BYTES:
            raise _too_many_files()
        return data


def unpack(archive: bytes) -> ArchiveTree:
    check_archive_size(len(archive))
    stream = _Archive(archive)
    contents: dict[str, bytes | Zipped] = {}
    try:
        opened = zipfile.ZipFile(stream)
        stream.opening = False
        entries, room = _package_entries(opened), _HELD_MAX_BYTES
        _check_totals(entries, len(archive))
        for name, entry in entries.items():
            if held := entry.file_size <= room:
                room -= entry.file_size
            stored = _plainly_stored(archive, entry) if held else None
            contents[name] = _inflate(opened, name, entry, held=held) if stored is None else stored
    except _BROKEN as error:
        raise _refuse(".", "rule_violation", f"This is not a sound ZIP ({error}). Make it again.") from None
    return ArchiveTree(_unwrapped(contents))


def check_archive_size(size: int) -> None:
    if size > ARCHIVE_MAX_BYTES:
        message = f"The archive is past the limit of {mebibytes(ARCHIVE_MAX_BYTES)}. Send its Problems in batches."
        raise _refuse(".", "rule_violation", message)


def _package_entries(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    entries: dict[str, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        name = _name_of(entry)
        if name == "":
            continue
        if len(name.encode(errors="surrogateescape")) > _PATH_MAX_BYTES:
            raise _refuse(
                f"{name[:80]}...", "rule_violation", f"This path is past {_PATH_MAX_BYTES:,} bytes. Shorten it."
            )
        if "\\" in name:
            raise _refuse(name, "unsafe_path", "This entry's name has a backslash. Use a zip tool that writes slashes.")
        if not is_relative_path(name.removesuffix("/")):
            raise _refuse(name, "unsafe_path", "This entry points outside the package. Zip the folder itself.")
        if name.endswith("/") or "/." in f"/{name}" or "/__MACOSX/" in f"/{name}/":
            continue
        if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
            raise _refuse(name, "unsafe_path", "This entry is a symlink or special file. Put the file itself there.")
        if name in entries:
            raise _refuse(name, "unsafe_path", "The archive has two entries of this name. Make it again.")
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _refuse(name, "rule_violation", "Only stored and deflated entries are read, with no password.")
        entries[name] = entry
    return entries


def _check_totals(entries: dict[str, zipfile.ZipInfo], archive_size: int) -> None:
    if len(entries) > ARCHIVE_MAX_FILES:
        raise _too_many_files()
    if sum(entry.file_size for entry in entries.values()) > UNPACKED_MAX_BYTES:
        message = f"The archive unpacks to more than {mebibytes(UNPACKED_MAX_BYTES)}. Send its Problems in batches."
        raise _refuse(".", "rule_violation", message)
    # Entries that share their bytes could have the whole archive inflated once for each of them.
    if sum(entry.compress_size for entry in entries.values()) > archive_size:
        raise zipfile.BadZipFile("its entries overlap")
    folders: set[str] = set()
    for name in entries:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
        if len(folders) > _FOLDERS_MAX:
            raise _refuse(".", "rule_violation", f"The archive is past {_FOLDERS_MAX:,} folders. Flatten it.")


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.orig_filename
    if not entry.flag_bits & _UTF8_NAMES and (entry.extra or not name.isascii()):
        written = name.encode("cp437")
        # Finder writes UTF-8 without setting the flag that says so. Nothing says which code page any other name is
        # in, so its bytes stay undecoded, and it is refused if it would be published.
        name = (_unicode_path(entry.extra, written) or written).decode(errors="surrogateescape")
    return name.removeprefix("./")


def _unicode_path(extra: bytes, written: bytes) -> bytes | None:
    """The UTF-8 name that Windows tools add to one in a local code page (APPNOTE 4.6.9). Python 3.11 ignores it."""
    start, version_and_check = 0, struct.pack("<BI", 1, zlib.crc32(written))
    while start + _EXTRA_HEADER.size <= len(extra):
        tag, size = _EXTRA_HEADER.unpack_from(extra, start)
        start += _EXTRA_HEADER.size + size
        if tag == _UNICODE_PATH and (field := extra[start - size : start]).startswith(version_and_check):
            return field.removeprefix(version_and_check)
    return None


def _plainly_stored(archive: bytes, entry: zipfile.ZipInfo) -> bytes | None:
    """The bytes of an entry that is not compressed, if it passes the checks that zipfile would make more slowly.

    A shard is thousands of these. Any other entry is left to zipfile, which also says what is wrong with it.
    """
    if entry.compress_type != zipfile.ZIP_STORED or entry.flag_bits or entry.header_offset < 0:
        return None
    name, size = entry.orig_filename.encode(), entry.file_size
    header = _STORED_HEADER.unpack_from(archive, entry.header_offset)
    start = entry.header_offset + _STORED_HEADER.size + len(name)
    is_sound = (
        header == (b"PK\3\4", 0, zipfile.ZIP_STORED, entry.CRC, size, size, len(name), 0)
        and entry.compress_size == size
        and name.isascii()
        and archive[start - len(name) : start] == name
    )
    data = archive[start : start + size]
    return data if is_sound and len(data) == size and zlib.crc32(data) == entry.CRC else None


def _inflate(archive: zipfile.ZipFile, name: str, entry: zipfile.ZipInfo, *, held: bool) -> bytes | Zipped:
    declared = entry.file_size
    # zipfile stops at the declared size. One byte more shows whether the entry really ends there.
    entry.file_size += 1
    content: bytes | Zipped
    with archive.open(entry) as stream:
        if held:
            content = stream.read(entry.file_size)
        else:
            blob = hash_stream(stream)
            content = Zipped(archive, entry, blob.address, blob.size)
    if (content.size if isinstance(content, Zipped) else len(content)) != declared:
        raise _refuse(name, "rule_violation", "This entry is not the size that the archive says. Make it again.")
    return content


def _unwrapped(files: dict[str, T]) -> dict[str, T]:
    """Finder and Explorer put the zipped folder itself at the top."""
    if len({name.partition("/")[0] for name in files}) == 1:
        inner = {name.partition("/")[2]: data for name, data in files.items()}
        if "problem.json" in inner or "campaign.json" in inner:
            return inner
    return files


def _too_many_files() -> TfpCasError:
    message = f"The archive is past the limit of {ARCHIVE_MAX_FILES:,} files. Send its Problems in batches."
    return _refuse(".", "rule_violation", message)


def _refuse(name: str, code: str, message: str) -> TfpCasError:
    return refusal([Finding(normal_name(name)[0], "", code, message)])
