"""Compile `skills/<name>/` folders."""

import re
from collections.abc import Iterable
from itertools import islice

from ...cas.trees import tree_of
from ..model.findings import quoted
from .conflict_markers import check_resolved
from .file_tree import FILE, FOLDER, TooLarge
from .frontmatter import read_frontmatter
from .limits import SKILL_MAX_BYTES, SKILL_MAX_FILES, mebibytes
from .mechanism import Mechanism
from .reader import Reader

# A Skill that is there but broken maps to None, so that those who name it add no error of their own.
Skills = dict[str, Mechanism | None]

_NAME = re.compile(r"[a-z0-9-]{1,64}")
_DESCRIPTION_MAX_LENGTH = 1024


def compile_skills(reader: Reader, folder: str) -> Skills:
    skills: Skills = {}
    if reader.expect(f"{folder}skills", reader.list(folder).get("skills"), FOLDER):
        for name, kind in sorted(reader.list(f"{folder}skills/").items()):
            path = f"{folder}skills/{name}"
            if kind is FILE:
                continue
            if not reader.expect(path, kind, FOLDER):
                skills[name] = None
            # A folder with no files counts as absent, as it is once it has been through git or a ZIP.
            elif any(reader.walk(f"{path}/")):
                skills[name] = compile_skill(reader, path)
    return skills


def compile_skill(reader: Reader, source: str) -> Mechanism | None:
    errors_before, folder, manifest = len(reader.errors), f"{source}/", f"{source}/SKILL.md"
    entries = list(islice(reader.walk(folder), SKILL_MAX_FILES + 1))
    files, room = {}, SKILL_MAX_BYTES
    try:
        if len(entries) > SKILL_MAX_FILES:
            raise TooLarge(0)
        for path, kind in entries:
            if reader.expect(path, kind, FILE) and (blob := reader.blob(path, room, whole=path == manifest)):
                files[path.removeprefix(folder)] = blob
                room -= blob.size
                # Its other files may be samples of anything, a conflict included.
                if blob.data and (path.endswith(".md") or path.startswith(f"{folder}scripts/")):
                    check_resolved(reader, path, blob.data)
    except TooLarge:
        limits = f"{SKILL_MAX_FILES:,} files and {mebibytes(SKILL_MAX_BYTES)}"
        reader.error(source, "", "rule_violation", f"The Skill is past the limit of {limits}. Make it smaller.")
        return None
    if all(path != manifest for path, _ in entries):
        reader.error(manifest, "", "missing_file", "A Skill needs a file named SKILL.md, in capitals. Add it.")
    name = _skill_name(reader, manifest) if "SKILL.md" in files else None
    if name is None or len(reader.errors) > errors_before:
        return None
    if name != source.rpartition("/")[2]:
        reader.note(manifest, "", "skill_name", f"The Skill is named {name!r}, unlike its folder.")
    if "" in name.split("-"):
        message = f"Some agents refuse the name {name!r}. Put hyphens only between letters or digits, one at a time."
        reader.note(manifest, "", "skill_name", message)
    _note_case_clashes(reader, folder, files)
    tree = tree_of(files)
    plan = {"dir": source, "name": name, "content_hash": tree.address, "files": len(files)}
    return Mechanism("skill", tree, source, name, plan, files)


def _note_case_clashes(reader: Reader, folder: str, files: Iterable[str]) -> None:
    paths = {path[:end] for path in files for end, letter in enumerate(f"{path}/") if letter == "/"}
    first_spelling: dict[tuple[str, str], str] = {}
    for path in sorted(paths):
        parent, _, name = path.rpartition("/")
        if (first := first_spelling.setdefault((parent, name.casefold()), path)) != path:
            message = f"This differs from {first} only in case, so macOS and Windows cannot hold both. Rename one."
            reader.note(folder + path, "", "skill_file_case", message)


def _skill_name(reader: Reader, path: str) -> str | None:
    text = reader.text(path, reader.files[path].data or b"")
    fields = None if text is None else read_frontmatter(reader, path, text)
    if fields is None:
        return None
    name, description = fields.get("name"), fields.get("description")
    if not isinstance(description, str) or not description.strip():
        reader.error(path, "", "schema_violation", "The frontmatter needs a description, as text. Add one.")
    elif len(description) > _DESCRIPTION_MAX_LENGTH:
        message = f"The description has over {_DESCRIPTION_MAX_LENGTH:,} characters, which some agents refuse."
        reader.note(path, "", "skill_description", message)
    if isinstance(name, str) and _NAME.fullmatch(name):
        return name
    found = f"The name {quoted(name)} is not allowed." if isinstance(name, str) else "The frontmatter needs a name."
    reader.error(path, "", "schema_violation", f"{found} Use 1 to 64 of a-z, digits and hyphens.")
    return None
