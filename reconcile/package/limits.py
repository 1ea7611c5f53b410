"""The limits on a package."""

DOCUMENT_MAX_BYTES = 8 << 20
NESTING_MAX_LEVELS = 100
NAME_MAX_BYTES = 255
# Past this, not every integer has a canonical JSON form.
EXACT_INTEGER_MAX = 2**53 - 1
SKILL_MAX_FILES = 2000
SKILL_MAX_BYTES = 128 << 20
FRONTMATTER_MAX_LENGTH = 32 << 10
SCRIPT_MAX_BYTES = 256 << 10
LFS_POINTER_MAX_BYTES = 1024
BINDINGS_MAX = 10
ARCHIVE_MAX_BYTES = 64 << 20
ARCHIVE_MAX_FILES = 5000
UNPACKED_MAX_BYTES = 256 << 20


def mebibytes(size: int) -> str:
    return f"{size >> 20} MiB" if size >= 1 << 20 else f"{size >> 10} KiB"
