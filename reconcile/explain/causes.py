"""Find the edits behind each Problem's changes, and gather them into causes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from ...cas.pages import in_pages
from ..decide.changes import METADATA_FIELDS, TASK_FIELDS, Change, Field, task_changes
from ..decide.reconciliation import ProblemEntry
from ..model.task import Binding, Task, decode_task
from ..package.compiled import CompiledProblem
from ..package.root import CAMPAIGN_FILE
from .checker_causes import checker_causes
from .deltas import FULL_LINES, USUAL_LINES, value_changes
from .edits import Edit, EditFinder
from .merging import joined
from .report import Cause
from .sides import Side, Version
from .tracing import Tracer

_EXPLAINED_TOGETHER = 200
_NO_TASK = Task(None, [], None, [], "", None)
_DESCRIBING_FIELDS: tuple[Field, ...] = ("structure", *METADATA_FIELDS)
# The fields that come from files of their own, and not from problem.json.
_FILE_FIELDS = ("statement_md", "reference_inputs", "skills", "verifier_contract")
_LINK_FIELDS = ("url", "content_hash", "size_bytes", "media_type", "filename")


class Explainer:
    """Finds the causes of Problems' changes. `most_lines` is how many changed lines a cause may show."""

    def __init__(self, before: Side, after: Side, most_lines: int = USUAL_LINES, *, in_folders: bool = False) -> None:
        """`in_folders` names the files of a stored Problem in a Campaign as if they were under problems/SLUG/."""
        self._in_folders = in_folders
        # Every Problem is compared within the usual limit. Only those asked for are compared again with a higher one.
        self._finder, self._most_lines = EditFinder(before, after, USUAL_LINES), most_lines
        self._versions: dict[str, tuple[list[Change], Version, Version]] = {}
        self._traced: dict[tuple[str, ...], list[Edit]] = {}
        # For a change that Problems inherit from the root: the ids of its causes, and its edits.
        self._inherited: dict[Hashable, tuple[list[str], list[tuple[Field, Edit]]]] = {}
        self._by_slug: dict[str, list[tuple[Field, Edit]]] = {}
        # The changes and the edits of the last Problem that had only changes which it inherits.
        self._last_of_root: tuple[list[Change], list[tuple[Field, Edit]]] = [], []

    def explain(self, slug: str, changes: list[Change], old: Version, new: Version) -> None:
        """Give each change its causes. What was known of `slug` before is forgotten."""
        if self.explain_as_before(slug, changes):
            return
        found = self._by_slug[slug] = []
        if self._most_lines > USUAL_LINES:
            self._versions[slug] = changes, old, new
        if isinstance(new, CompiledProblem):
            folder = new.folder
        else:
            folder = f"problems/{slug}/" if self._in_folders and new.campaign else ""
        is_of_root = only_inherits = _only_inherits(old) and _only_inherits(new)
        for change in changes:
            key = _inherited_key(change) if only_inherits else None
            if (known := self._inherited.get(key)) is None:
                edits = self._edits(change, old, new, folder)
                known = list({edit.id: None for edit in edits}), [(change.field, edit) for edit in edits]
                if key and not any(edit.file.startswith("problems/") for edit in edits):
                    self._inherited[key] = known
            change.causes = known[0].copy()
            found += known[1]
            is_of_root = is_of_root and key in self._inherited
        if is_of_root and self._most_lines == USUAL_LINES:
            self._last_of_root = changes, found

    def explain_as_before(self, slug: str, changes: list[Change]) -> bool:
        """If a Problem shares its very list of changes with one that was just explained, give it the same edits."""
        if changes is not self._last_of_root[0]:
            return False
        self._by_slug[slug] = self._last_of_root[1]
        return True

    def explain_many(self, problems: Iterable[tuple[str, list[Change], Version, Version]]) -> None:
        for some in in_pages(problems, _EXPLAINED_TOGETHER):
            pairs = [pair for _, changes, _, _ in some for pair in _replaced_files(changes)]
            with self._finder.reading_ahead({before for before, _ in pairs}, {after for _, after in pairs}):
                for problem in some:
                    self.explain(*problem)

    def forget(self, slug: str) -> None:
        self._by_slug.pop(slug, None)
        self._versions.pop(slug, None)

    def causes(self, of: str | None = None) -> list[Cause]:
        """The causes, those of the most Problems first. With `of`, only that Problem's, quoting its own files."""
        fuller = self._with_more_lines(self._versions.keys() if of is None else self._versions.keys() & {of})
        counts: Counter[str] = Counter()
        # Most Problems share the very same Edit objects, so each distinct one is looked at once.
        found: dict[int, tuple[Field, Edit]] = {}
        for _, run in groupby(sorted(self._by_slug), key=lambda slug: id(self._by_slug[slug])):
            slugs = list(run)
            pairs = self._by_slug[slugs[0]]
            for name in {edit.id for _, edit in pairs}:
                counts[name] += len(slugs)
            if of is None or of in slugs:
                for pair in fuller.get(slugs[0]) or pairs:
                    found.setdefault(id(pair[1]), pair)
        causes: dict[str, Cause] = {}
        for field, edit in found.values():
            cause, first = _cause(field, edit, counts[edit.id]), causes.get(edit.id)
            causes[edit.id] = joined(first, cause, cause.count) if first else cause
        return sorted(causes.values(), key=lambda cause: cause.rank)

    def created_causes(self, entry: ProblemEntry, problem: CompiledProblem) -> list[Cause]:
        """All that a new Problem would publish, as additions. They become the changes of its entry."""
        entry.changes = task_changes(_NO_TASK, decode_task(problem.task))
        entry.changes += [Change(name, False, None, getattr(problem, name)) for name in _DESCRIBING_FIELDS]
        alone = Explainer(self._finder.before, self._finder.after, self._most_lines)
        alone.explain(entry.slug, [each for each in entry.changes if each.field in _FILE_FIELDS], problem, problem)
        values = [each for each in entry.changes if each.field not in _FILE_FIELDS]
        document = msgspec.to_builtins({each.field: each.after for each in values})
        edit = EditFinder(self._finder.before, self._finder.after, FULL_LINES).of_values(
            problem.file, None, document, value_changes({}, document)
        )
        for change in values:
            change.causes = [edit.id]
        return [replace(cause, status="added", creates=True) for cause in (_cause("title", edit, 1), *alone.causes())]

    def campaign_causes(self, changes: list[Change]) -> list[Cause]:
        """The edits to campaign.json, with no line left out."""
        finder = EditFinder(self._finder.before, self._finder.after, FULL_LINES)
        causes = [_cause(change.field, _value_edit(finder, CAMPAIGN_FILE, change), 0) for change in changes]
        for change, cause in zip(changes, causes, strict=True):
            change.causes = [cause.id]
        return causes

    def checker_causes(self, before_id: str, after_id: str, count: int) -> list[Cause]:
        """The edits that make one Implementation into another, which would judge `count` Problems."""
        return checker_causes(self._finder.before, self._finder.after, before_id, after_id, count)

    def _with_more_lines(self, slugs: Iterable[str]) -> dict[str, list[tuple[Field, Edit]]]:
        """The edits of those of these Problems that had lines left out, found again within `most_lines`."""
        cut = [slug for slug in slugs if any(edit.delta.truncated for _, edit in self._by_slug[slug])]
        fuller = Explainer(self._finder.before, self._finder.after, in_folders=self._in_folders)
        fuller._finder = EditFinder(self._finder.before, self._finder.after, self._most_lines)
        for slug in cut:
            fuller.explain(slug, *self._versions[slug])
        return fuller._by_slug

    def _edits(self, change: Change, old: Version, new: Version, folder: str) -> list[Edit]:
        finder = self._finder
        if change.field == "statement_md":
            before = finder.before.statement(old, change.before) if change.before else None
            return [finder.of_file(f"{folder}statement.md", before, finder.after.statement(new, change.after))]
        if change.field == "reference_inputs":
            return list(self._references(change, old, new, f"{folder}reference/"))
        if change.field not in _FILE_FIELDS:
            return [_value_edit(finder, f"{folder}problem.json", change)]
        tracer = Tracer(finder, self._traced, old, new, f"{folder}problem.json")
        if change.field == "skills":
            return tracer.skills(change.before, change.after)
        return tracer.mechanism("/verifier_contract", change.before, change.after)

    def _references(self, change: Change, old: Version, new: Version, folder: str) -> Iterator[Edit]:
        finder = self._finder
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
                yield finder.of_values(file, *hashes, value_changes(_stated(before), _stated(after)))
            elif after and after.url:
                yield replace(finder.of_values(file, *hashes, value_changes({}, _stated(after))), status="added")
            elif named.url:
                yield finder.of_whole(file, *hashes)
            else:
                old_file = finder.before.reference(old, before) if before else None
                yield finder.of_file(file, old_file, finder.after.reference(new, after) if after else None)
                # The lines show the new content, but not a new name or media type that came with it.
                if before and after and (before.filename, before.media_type) != (after.filename, after.media_type):
                    renamed = replace(before, filename=after.filename, media_type=after.media_type)
                    yield finder.of_values(file, *hashes, value_changes(_stated(before), _stated(renamed)))


def _value_edit(finder: EditFinder, file: str, change: Change) -> Edit:
    before, after = msgspec.to_builtins((change.before, change.after))
    old, new = (UNSET if each is None else each for each in (before, after))
    return finder.of_values(file, before, after, value_changes(old, new, f"/{change.field}"))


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


def _inherited_key(change: Change) -> Hashable:
    """The same for all Problems whose Skills, or whose Contracts, change in this way. None for any other field."""
    if change.field == "skills":
        return change.field, tuple(change.before), tuple(change.after)
    return (change.field, change.before, change.after) if change.field == "verifier_contract" else None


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
