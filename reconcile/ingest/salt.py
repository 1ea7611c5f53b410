"""`salt()`: a value that only the author can work out, so that a short sealed answer cannot be found from its hash."""

import os
import secrets
from codecs import BOM_UTF8
from pathlib import Path

from blake3 import blake3

from ...cas import durable
from ...cas.errors import TfpCasError

KEY_FILE, KEY_VARIABLE = ".tfp-salt", "TFP_CAS_SALT"
_KEY_MIN_LENGTH = 16
_HOW_TO_MAKE = "python3 -c 'import secrets; print(secrets.token_hex(32))'"


def make_key(campaign_folder: Path) -> list[str]:
    """Keep the key file out of Git, and then make it unless there is a key. Returns the names of the files written."""
    ignored, file = campaign_folder / ".gitignore", campaign_folder / KEY_FILE
    with ignored.open("ab") as stream:
        stream.write(b"\n" * bool(stream.tell()) + f"{KEY_FILE}\n".encode())
        stream.flush()
        durable.sync_file(stream.fileno())
    is_needed = not (file.exists() or os.environ.get(KEY_VARIABLE, "").strip())
    if is_needed:
        with open(file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as key:
            key.write(f"{secrets.token_hex(32)}\n")
            key.flush()
            durable.sync_file(key.fileno())
    durable.sync_folder(campaign_folder)
    return [ignored.name, KEY_FILE] if is_needed else [ignored.name]


class Salts:
    """The way in which a salt is derived is fixed: another way would revise every Problem that has one."""

    def __init__(self, campaign_folder: Path) -> None:
        file = campaign_folder / KEY_FILE
        if key := os.fsencode(os.environ.get(KEY_VARIABLE, "")).strip():
            origin = KEY_VARIABLE
        elif file.exists():
            origin, key = str(file), file.read_bytes().removeprefix(BOM_UTF8).strip()
        else:
            message = (
                f"The template uses salt(), which needs a secret key, and there is no {file}. If this Campaign was "
                f"published before, put its key in that file or in {KEY_VARIABLE}. If not, make one, and keep it out "
                f"of version control: {_HOW_TO_MAKE} > {file}"
            )
            raise TfpCasError("invalid_package", message)
        if len(key) < _KEY_MIN_LENGTH:
            cause = f"The key in {origin} has under {_KEY_MIN_LENGTH} characters, so it could be guessed."
            raise TfpCasError("invalid_package", f"{cause} Make a longer one: {_HOW_TO_MAKE}")
        self._key = blake3(key).digest()

    def of(self, slug: str) -> str:
        return blake3(slug.encode(), key=self._key).hexdigest(16)

    @property
    def key_id(self) -> str:
        """Tells one key from another, and is no Problem's salt, since no slug is empty."""
        return self.of("")
