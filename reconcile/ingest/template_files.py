"""Read a Campaign's `template/` folder, and find the faults that show without any record."""

import re

from jinja2 import Environment, TemplateSyntaxError, nodes

from ...cas.blob import Blob
from ..package.conflict_markers import check_resolved
from ..package.file_tree import FILE, FOLDER, TooLarge
from ..package.limits import DOCUMENT_MAX_BYTES
from ..package.reader import Reader
from .rendering import FileTemplate

TEMPLATE, SUFFIX = "template/", ".j2"
PROBLEM_FILE = f"{TEMPLATE}problem.json"
_JINJA_TAG = re.compile(rb"\{\{[^{}\n]{1,500}\}\}|\{%[-+]?\s*(?:if|for|set)\s[^\n]{1,500}?%\}")


def is_filled_in(path: str) -> bool:
    """Whether this file of a Campaign folder is a Jinja template."""
    return path.startswith(TEMPLATE) and path.endswith(SUFFIX)


class TemplateFiles:
    """Its mappings are by the path that the file has in a Problem, which is without `.j2`. Errors go to `reader`."""

    def __init__(self, reader: Reader) -> None:
        self.copied: dict[str, Blob] = {}
        self.rendered: dict[str, FileTemplate] = {}
        self.parsed: dict[str, nodes.Template] = {}
        found = reader.expect(TEMPLATE[:-1], reader.list("").get(TEMPLATE[:-1]), FOLDER)
        files = dict(reader.walk(TEMPLATE)) if found else {}
        for name in ("problem.json", "statement.md"):
            if files.keys().isdisjoint((TEMPLATE + name, TEMPLATE + name + SUFFIX)):
                reader.error(TEMPLATE + name + SUFFIX, "", "missing_file", f"A template needs a {name}. Add it.")
        for path, kind in files.items():
            if reader.expect(path, kind, FILE):
                (self._add_rendered if is_filled_in(path) else self._add_copied)(reader, path)

    def _add_copied(self, reader: Reader, path: str) -> None:
        try:
            blob = reader.blob(path, DOCUMENT_MAX_BYTES, whole=True)
        except TooLarge:
            blob = reader.blob(path)
        if blob:
            self.copied[path] = blob
            if path.endswith(".md") and not path.startswith(f"{TEMPLATE}reference/"):
                check_resolved(reader, path, blob.data or b"")
            if line := _first_jinja_line(blob.data or b""):
                message = (
                    f"line {line}: This would be published as it stands, since only a file named *{SUFFIX} is filled "
                    f"in. Add {SUFFIX} to the name. To keep braces there, put them between {{% raw %}} and "
                    "{% endraw %}."
                )
                reader.error(path, "", "rule_violation", message)

    def _add_rendered(self, reader: Reader, path: str) -> None:
        if reader.kind_of("", target := path.removesuffix(SUFFIX)):
            reader.error(path, "", "rule_violation", f"This renders to {target}, which exists too. Keep one.")
        elif (data := reader.whole(path)) is not None and (text := reader.text(path, data)) is not None:
            check_resolved(reader, path, data)
            try:
                is_json = target.lower().endswith(".json")
                self.rendered[target] = FileTemplate(text.removeprefix("\ufeff"), is_json=is_json)
                self.parsed[target] = Environment().parse(text)
            except TemplateSyntaxError as error:
                reader.error(path, "", "rule_violation", f"line {error.lineno}: Jinja says: {error.message}")


def _first_jinja_line(data: bytes) -> int | None:
    if b"\0" in data:
        return None
    for tag in _JINJA_TAG.finditer(data):
        try:
            if tag[0].startswith(b"{{"):
                Environment().parse(tag[0].decode())
        except (TemplateSyntaxError, UnicodeDecodeError):
            continue
        return data.count(b"\n", 0, tag.start()) + 1
    return None
