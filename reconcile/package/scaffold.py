"""`init`: a package that lints clean, to start from."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...cas import durable
from ...cas.errors import TfpCasError
from ..model.reports import Report
from .file_schemas import FILE_TYPES, file_schema, pretty_json
from .root import RESERVED_PREFIX

# A dot-folder is no part of the package, and an editor can complete fields from it with no network.
_SCHEMAS = ".schemas"


class InitReport(Report):
    """The fields from `slug_from` on are filled by `init --from`."""

    dir: str
    files: list[str]
    # The Jinja expression that gives each Problem's slug.
    slug_from: str | None = None
    public_fields: list[str] = []
    sealed_fields: list[str] = []
    unused_fields: list[str] = []
    # Those of the unused fields that were left out because they may give away the answer.
    possible_answers: list[str] = []


def slug_for(folder: Path, most_characters: int = 180) -> str:
    slug = re.sub(r"[^A-Za-z0-9]+", "-", folder.resolve().name)[:most_characters].strip("-") or "untitled"
    return f"my-{slug}" if f"{slug}-".startswith(RESERVED_PREFIX) else slug


def title_for(name: str) -> str:
    return re.sub(r"[-_\s]+", " ", name).strip().capitalize()


def document(kind: str, slug: str, way_up: str = "./", **fields: Any) -> str:
    """A problem.json or a campaign.json. `way_up` leads from its folder to the package's."""
    summary = f"Say in one sentence what this {kind.capitalize()} asks for."
    schema = f"{way_up}{_SCHEMAS}/{kind}.schema.json"
    return pretty_json({"$schema": schema, "slug": slug, "title": title_for(slug), "summary": summary} | fields)


def require_unused(folder: Path, *names: str) -> None:
    for name in ("problem.json", "campaign.json", *names):
        if os.path.lexists(folder / name):
            raise TfpCasError("usage", f"{folder / name} exists, and init overwrites nothing. Name a new folder.")


def write_package(folder: Path, files: Mapping[str, str]) -> InitReport:
    """Write and sync the files. If that fails, none is left to stand in the way of another try."""
    require_unused(folder, *files)
    schemas = {f"{_SCHEMAS}/{name}.schema.json": pretty_json(file_schema(name)) for name in FILE_TYPES}
    files = {**files, **{name: text for name, text in schemas.items() if not os.path.lexists(folder / name)}}
    with ExitStack() as on_failure:
        for name, text in files.items():
            for parent in reversed((folder / name).parents):
                if not parent.is_dir():
                    parent.mkdir()
                    on_failure.callback(parent.rmdir)
            with (folder / name).open("xb") as stream:
                on_failure.callback((folder / name).unlink)
                stream.write(text.encode())
                stream.flush()
                durable.sync_file(stream.fileno())
        for inner in {parent for name in files for parent in Path(name).parents[:-1]}:
            durable.sync_folder(folder / inner)
        durable.sync_path(folder)
        on_failure.pop_all()
    return InitReport(str(folder).encode(errors="backslashreplace").decode(), list(files))


def plain_problem(slug: str, folder: str = "") -> dict[str, str]:
    statement = f"# {title_for(slug)}\n\nSay what a solver must produce, from which inputs, and in what form.\n"
    return {
        f"{folder}problem.json": document("problem", slug, "../" * folder.count("/") or "./"),
        f"{folder}statement.md": statement,
    }


def plain_campaign(slug: str) -> dict[str, str]:
    return {"campaign.json": document("campaign", slug)} | plain_problem(f"{slug}-1", f"problems/{slug}-1/")
