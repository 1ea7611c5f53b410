"""Canonical JSON (RFC 8785), and the ids derived from hashes."""

from functools import lru_cache
from hashlib import sha256
from typing import Any

import msgspec


def canonical_json(value: Any) -> bytes:
    import rfc8785

    return rfc8785.dumps(msgspec.to_builtins(value))


def embedded(value: Any) -> Any:
    """`value` in canonical form, for a field of a record that msgspec encodes.

    msgspec is far quicker than rfc8785, and agrees with it on our own records, whose fields are declared in
    alphabetical order. It differs on floats and on users' keys, so those go through here.
    """
    return None if value is None else msgspec.Raw(canonical_json(value))


embedded_number = lru_cache(maxsize=1024)(embedded)


def derived_id(prefix: str, text: str) -> str:
    """The same text gives the same id in every store, so a simulation can be repeated exactly."""
    return f"{prefix}_{sha256(f'{prefix} {text}'.encode()).hexdigest()[:26]}"
