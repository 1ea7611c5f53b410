"""Media types by extension. The table is fixed, and part of the store format: a type is in the fingerprint."""

from functools import lru_cache

_BY_EXTENSION = {
    "cnf": "text/plain",
    "csv": "text/csv",
    "dimacs": "text/plain",
    "gif": "image/gif",
    "gz": "application/gzip",
    "htm": "text/html",
    "html": "text/html",
    "jpeg": "image/jpeg",
    "jpg": "image/jpeg",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "lean": "text/plain",
    "markdown": "text/markdown",
    "md": "text/markdown",
    "mp3": "audio/mpeg",
    "mp4": "video/mp4",
    "ndjson": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "pdf": "application/pdf",
    "png": "image/png",
    "py": "text/x-python",
    "svg": "image/svg+xml",
    "tar": "application/x-tar",
    "tex": "application/x-tex",
    "toml": "application/toml",
    "tsv": "text/tab-separated-values",
    "txt": "text/plain",
    "wav": "audio/wav",
    "webp": "image/webp",
    "xml": "application/xml",
    "yaml": "application/yaml",
    "yml": "application/yaml",
    "zip": "application/zip",
}


@lru_cache(maxsize=256)
def media_type_of(filename: str) -> str:
    _, dot, extension = filename.rpartition(".")
    return (dot and _BY_EXTENSION.get(extension.lower())) or "application/octet-stream"
