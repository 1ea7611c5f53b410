"""Find the edits behind each Problem's changes, and gather them into causes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import UNSET

from ..decide.changes import TASK_FIELDS, Change, Field
from ..model.task import Binding
from ..package.compiled import CompiledProblem
from ..package.root import CAMPAIGN_FILE
from .checker_causes import checker_causes
from .deltas import value_changes
from .edits import Edit, Editor
from .merging import joined
from .report import Cause
from .sides import Side, Version
from .tracing import Tracer

USUAL_LINES = 200
FULL_LINES = 5000
_EXPLAINED_TOGETHER = 200
_LINK_FIELDS = ("url", "content_hash", "size_bytes", "media_type", "filename")


class Explainer:
    def __init__(self, before: Side, after: Side, most_lines: int = USUAL_LINES) -> None:
        self._editor = Editor(before, after, most_lines)
        self._traced: dict[tuple[str, ...], list[Edit]] = {}
        self._inherited: dict[tuple[str, str, str], list[Edit]] = {}
        self._by_slug: dict[str, list[tuple[Field, Edit]]] = {}

    def explain(self, slug: str, changes: list[Change], old: Version, new: Version) -> None:
        """Give each change its causes. What was known of `slug` before is forgotten."""
        found = self._by_slug[slug] = []
        for change in changes:
            edits = self._edits(change, old, new)
            change.causes = list({edit.id: None for edit in edits})
            found += [(change.field, edit) for edit in edits]

    def explain_many(self, problems: Sequence[tuple[str, list[Change], Version, Version]]) -> None:
        for start in range(0, len(problems), _EXPLAINED_TOGETHER):
            some = problems[start : start + _EXPLAINED_TOGETHER]
            pairs = [pair for _, changes, _, _ in some for pair in _replaced_files(changes)]
            with self._editor.expecting({before for before, _ in pairs}, {after for _, after in pairs}):
                for problem in some:
                    self.explain(*problem)

    def forget(self, slug: str) -> None:
        self._by_slug.pop(slug, None)

    def causes(self, of: str | None = None) -> list[Cause]:
        """The widest first. With `of`, only that slug's, in its own files' words."""
        slugs: dict[str, list[str]] = defaultdict(list)
        # Most Problems share the very same Edit objects, so each distinct one is looked at once.
        found: dict[int, tuple[Field, Edit]] = {}
        for slug in sorted(self._by_slug):
            for pair in self._by_slug[slug]:
                changed = slugs[pair[1].id]
                if not changed or changed[-1] is not slug:
                    changed.append(slug)
                if of is None or slug == of:
                    found.setdefault(id(pair[1]), pair)
        causes: dict[str, Cause] = {}
        for field, edit in found.values():
            cause, first = _cause(field, edit, len(slugs[edit.id])), causes.get(edit.id)
            causes[edit.id] = joined(first, cause, cause.count) if first else cause
        return sorted(causes.values(), key=lambda cause: cause.rank)

    def campaign_causes(self, changes: list[Change]) -> list[Cause]:
        causes = [_cause(change.field, self._value(CAMPAIGN_FILE, change), 0) for change in changes]
        for change, cause in zip(changes, causes, strict=True):
            change.causes = [cause.id]
        return causes

    def checker_causes(self, before_id: str, after_id: str, count: int) -> list[Cause]:
        """The edits that make one Implementation into another, which would judge `count` Problems."""
        return checker_causes(self._editor.before, self._editor.after, before_id, after_id, count)

    def _edits(self, change: Change, old: Version, new: Version) -> list[Edit]:
        editor, folder = self._editor, new.folder if isinstance(new, CompiledProblem) else ""
        if change.field == "statement_md":
            contents = editor.before.statement(old, change.before), editor.after.statement(new, change.after)
            return [editor.of_file(f"{folder}statement.md", *contents)]
        if change.field == "reference_inputs":
            return list(self._references(change, old, new, f"{folder}reference/"))
        if change.field not in ("skills", "verifier_contract"):
            return [self._value(f"{folder}problem.json", change)]
        key = (change.field, str(change.before), str(change.after))
        is_shared = _only_inherits(old) and _only_inherits(new)
        if is_shared and key in self._inherited:
            return self._inherited[key]
        tracer = Tracer(editor, self._traced, old, new, f"{folder}problem.json")
        if change.field == "skills":
            edits = tracer.skills(change.before, change.after)
        else:
            edits = tracer.mechanism("/verifier_contract", change.before, change.after)
        if is_shared and not any(edit.file.startswith("problems/") for edit in edits):
            self._inherited[key] = edits
        return edits

    def _value(self, file: str, change: Change) -> Edit:
        before, after = msgspec.to_builtins((change.before, change.after))
        return self._editor.of_values(file, before, after, value_changes(before, after, f"/{change.field}"))

    def _references(self, change: Change, old: Version, new: Version, folder: str) -> Iterator[Edit]:
        editor = self._editor
        befores: dict[str, Binding] = {each.key: each for each in change.before}
        afters: dict[str, Binding] = {each.key: each for each in change.after}
        for key in sorted(befores.keys() | afters.keys()):
            before, after = befores.get(key), afters.get(key)
            if before == after:
                continue
            named = after or befores[key]
            file = folder + (f"{key}.link.json" if named.url else named.filename or key)
            hashes = before.content_hash if before else None, after.content_hash if after else None
            if before and after and (before.url or after.url or hashes[0] == hashes[1]):
                yield editor.of_values(file, *hashes, value_changes(_stated(before), _stated(after)))
            elif named.url:
                yield editor.of_whole(file, *hashes)
            else:
                old_file = editor.before.reference(old, before) if before else None
                yield editor.of_file(file, old_file, editor.after.reference(new, after) if after else None)


def _replaced_files(changes: list[Change]) -> Iterator[tuple[str, str]]:
    """The addresses, before and after, of a Problem's own stored files that have other content now."""
    for change in changes:
        if change.field == "statement_md":
            yield change.before, change.after
        elif change.field == "reference_inputs":
            befores = {each.key: each.content_hash for each in change.before if not each.url}
            for each in change.after:
                if not each.url and befores.get(each.key, each.content_hash) != each.content_hash:
                    yield befores[each.key], each.content_hash


def _only_inherits(version: Version) -> bool:
    return not isinstance(version, CompiledProblem) or not (version.mechanisms or version.pins)


def _stated(binding: Binding) -> dict[str, Any]:
    return {name: UNSET if (value := getattr(binding, name)) is None else value for name in _LINK_FIELDS}


def _cause(field: Field, edit: Edit, count: int) -> Cause:
    return Cause(
        edit.id,
        field,
        edit.file,
        edit.status,
        edit.before,
        edit.after,
        count,
        field in TASK_FIELDS,
        list(edit.through),
        edit.delta,
    )
