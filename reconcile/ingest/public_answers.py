"""Find a public template file that uses what a sealed one holds.

A short answer such as "C" cannot be sought in the rendered text, where it turns up by chance. So the templates are
compared instead: each value that a sealed file writes must depend on a field that no public file uses.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise

from jinja2 import nodes

from ..model.findings import Finding
from ..package.bindings import Slots
from .field_use import PUBLIC, Field, FieldUse, shows
from .secrecy import sealed_paths
from .template_files import PROBLEM_FILE, SUFFIX, TemplateFiles

_BEFORE_SLUG = re.compile(r'"slug"\s*:\s*\Z')


def public_answers(files: TemplateFiles, slots: Slots | None) -> list[Finding]:
    """`slots` are those of the Contract in force, if it is known."""
    sealed = sealed_paths(files, slots)
    uses = {path: FieldUse(tree) for path, tree in files.parsed.items()} if sealed else {}
    public = {path: use.used for path, use in uses.items() if path not in sealed}
    found: dict[tuple[str, str], set[Field]] = {}
    for path in sealed:
        values = [fields for _, fields in uses[path].written if fields]
        shown = [fields for fields in values if all(any(_users(each, public)) for each in fields)]
        # An answer key may give the record's id beside the answer.
        if len(shown) < len(values) and PROBLEM_FILE in uses:
            id_field = _id_field(files.parsed[PROBLEM_FILE], uses[PROBLEM_FILE])
            shown = [fields for fields in shown if fields != {id_field}]
        for field in set[Field]().union(*shown):
            for user in _users(field, public):
                found.setdefault((user, path), set()).add(field)
    return [_error(user, path, fields) for (user, path), fields in sorted(found.items())]


def _users(field: Field, public: Mapping[str, set[Field]]) -> Iterator[str]:
    return (path for path, used in public.items() if any(shows(each, field) for each in used))


def _id_field(tree: nodes.Template, use: FieldUse) -> Field | None:
    """The field that the slug is made from, if it is made from just one."""
    for output in tree.find_all(nodes.Output):
        for before, value in pairwise(output.nodes):
            if isinstance(before, nodes.TemplateData) and _BEFORE_SLUG.search(before.data):
                fields = next((fields for node, fields in use.written if node is value), set())
                return min(fields) if len(fields) == 1 else None
    return None


def _error(public: str, sealed: str, fields: Collection[Field]) -> Finding:
    names = " and ".join(sorted(".".join(each).removeprefix("record.") for each in fields))
    message = (
        f"This file is public, and uses {names}, so it could give away what {sealed}{SUFFIX} seals. Take that out of "
        f"this file. If solvers are meant to see it, write `| {PUBLIC}` after the value, as in "
        f"{{{{ hint | {PUBLIC} }}}}. If this file is sealed too, give it a salt()."
    )
    return Finding(public + SUFFIX, "", "rule_violation", message)
