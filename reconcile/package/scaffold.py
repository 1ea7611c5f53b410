"""`init`: a package that lints clean, to start from."""

import os
import re
from pathlib import Path
from typing import Any

from ...cas.errors import TfpCasError
from ..model.reports import Report
from .file_schemas import FILE_TYPES, file_schema, pretty_json
from .root import RESERVED_PREFIX

# A dot-folder is no part of the package, and an editor can complete fields from it with no network.
_SCHEMAS = ".schemas"
_STATEMENT = "# {title}\n\nSay what a solver must produce, from which inputs, and in what form.\n"


class InitReport(Report):
    dir: str
    files: list[str]


def scaffold(folder: Path, *, campaign: bool) -> InitReport:
    slug = re.sub(r"[^A-Za-z0-9]+", "-", folder.resolve().name)[:180].strip("-") or "untitled"
    slug = f"my-{slug}" if f"{slug}-".startswith(RESERVED_PREFIX) else slug
    if campaign:
        files = {"campaign.json": _document("campaign", slug, "")} | _problem(f"{slug}-1", f"problems/{slug}-1/")
    else:
        files = _problem(slug, "")
    for name in ("problem.json", "campaign.json", *files):
        if os.path.lexists(folder / name):
            raise TfpCasError("usage", f"{folder / name} exists, and init overwrites nothing. Name a new folder.")
    schemas = {f"{_SCHEMAS}/{name}.schema.json": pretty_json(file_schema(name)) for name in FILE_TYPES}
    files |= {name: text for name, text in schemas.items() if not os.path.lexists(folder / name)}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as stream:
            stream.write(text.encode())
    return InitReport(str(folder).encode(errors="backslashreplace").decode(), list(files))


def _problem(slug: str, folder: str) -> dict[str, str]:
    return {
        f"{folder}problem.json": _document("problem", slug, "../" * folder.count("/")),
        f"{folder}statement.md": _STATEMENT.format(title=_title(slug)),
    }


def _document(kind: str, slug: str, way_up: str) -> str:
    document: dict[str, Any] = {
        "$schema": f"{way_up or './'}{_SCHEMAS}/{kind}.schema.json",
        "slug": slug,
        "title": _title(slug),
        "summary": f"Say in one sentence what this {kind.capitalize()} asks for.",
    }
    return pretty_json(document)


def _title(slug: str) -> str:
    return slug.replace("-", " ").capitalize()
