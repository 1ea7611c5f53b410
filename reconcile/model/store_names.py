"""The few names from `cas` that programs need beside the Registry, passed on so that they can be public."""

from ...cas.blob import CHUNK_BYTES, PREFIX, Blob, address_of
from ...cas.database import io_error
from ...cas.errors import ErrorCode, TfpCasError, usage_error
from ...cas.location import DatabaseAddress, location_of
from ...cas.store import is_store

__all__ = [
    "CHUNK_BYTES",
    "PREFIX",
    "Blob",
    "DatabaseAddress",
    "ErrorCode",
    "TfpCasError",
    "address_of",
    "io_error",
    "is_store",
    "location_of",
    "usage_error",
]
