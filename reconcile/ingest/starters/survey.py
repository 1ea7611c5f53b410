"""Read a whole corpus once, to learn what its fields hold and which of them can tell records apart."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from ..sources.source import Entry
from ..values import NotFinite, RenderError, as_text, slug_of
from .answer_names import holds_answer, is_answer_field, is_answer_file

# The names under which a folder's files are surveyed. No template could reach a field by these.
FILE_PATH, FILE_TEXT, FILE_BYTES = "file.path", "file.text", "file.bytes"

_FIELDS_MAX, _ID_MAX_LENGTH = 500, 100
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uid|uuid|qid|slug|key))|.*[a-z]I[dD]|file\.path")
_EXTENSIONS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif", b"%PDF": "pdf", b"ID3": "mp3"}
_RIFF_EXTENSIONS = {b"WEBP": "webp", b"WAVE": "wav"}


class Field(Struct):
    name: str
    # How many records have a value for it that is neither null nor empty text, and how long those are.
    filled: int = 0
    characters: int = 0
    longest: int = 0
    is_scalar: bool = True
    # What the files would be called, if it holds bytes. `bytes_at` is the way to them, such as ".bytes".
    extensions: set[str] = set()
    bytes_at: str = ""
    # False if some value can be written neither as text nor as a file.
    is_writable: bool = True
    # The hashes of its slugs so far, while it could still be the id.
    slugs: set[int] | None = None
    may_be_answer: bool = False

    def add(self, value: Any) -> None:
        self.filled += 1
        if isinstance(value, dict) and isinstance(value.get("bytes"), bytes):
            # How Hugging Face stores an image or a sound.
            value, self.bytes_at = value["bytes"], ".bytes"
        if isinstance(value, bytes):
            known = (extension for start, extension in _EXTENSIONS.items() if value.startswith(start))
            self.extensions.add(next(known, None) or _RIFF_EXTENSIONS.get(value[8:12], "bin"))
            self.slugs = None
            return
        try:
            text = as_text(value)
        except NotFinite:
            return  # That one record will be rejected.
        except RenderError:
            self.is_writable, self.slugs = False, None
            return
        self.characters, self.longest = self.characters + len(text), max(self.longest, len(text))
        self.is_scalar &= not isinstance(value, list | dict)
        self.may_be_answer = self.may_be_answer or holds_answer(value)
        if self.slugs is not None:
            with suppress(RenderError):
                self.slugs.add(hash(slug_of(text)))
            if len(self.slugs) < self.filled or self.longest > _ID_MAX_LENGTH or not self.is_scalar:
                self.slugs = None


class Survey:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.records = 0
        self.fields: dict[str, Field] = {}
        self.first_fault: Entry | None = None
        files, with_fields = {name: _field(name) for name in (FILE_PATH, FILE_TEXT, FILE_BYTES)}, 0
        for entry in entries:
            if entry.fields is None:
                self.first_fault = self.first_fault or entry
                continue
            self.records += 1
            with_fields += bool(entry.fields)
            for name, value in entry.fields.items():
                if name not in self.fields and len(self.fields) < _FIELDS_MAX:
                    self.fields[name] = _field(name)
                if value is not None and value != "" and name in self.fields:
                    self.fields[name].add(value)
            for key, value in (entry.file or {}).items():
                if (name := f"file.{key}") in files:
                    files[name].add(value)
            if entry.path and is_answer_file(entry.path):
                files[FILE_TEXT].may_be_answer = files[FILE_BYTES].may_be_answer = True
        # A folder's records are its JSON objects, if most of its files hold one. Otherwise they are the files.
        self.is_of_files = files[FILE_PATH].filled > 2 * with_fields
        if self.is_of_files:
            content = FILE_TEXT if files[FILE_TEXT].filled * 2 > self.records else FILE_BYTES
            self.fields = {name: files[name] for name in (FILE_PATH, content)}
        else:
            self.records = with_fields

    def id_field(self, hidden: Collection[str]) -> Field | None:
        """A field that is named like an id, gives every record a slug of its own, and is not among `hidden`."""
        usable = (each for each in self.fields.values() if each.slugs and each.name not in hidden)
        unique = [each for each in usable if len(each.slugs or ()) == self.records]
        return min(unique, key=lambda each: each.name.lower() != "id", default=None)


def _field(name: str) -> Field:
    return Field(name, slugs=set() if _ID_NAME.fullmatch(name) else None, may_be_answer=is_answer_field(name))
