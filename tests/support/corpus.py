"""Templates and JSON Lines files to ingest, and what a store holds afterwards."""

import json
from pathlib import Path

from .packages import campaign, contract, write

PROBLEM = '{"slug": {{ id | slug }}, "title": "A title", "summary": "A summary."}'


def template(folder="campaign", root=None, **files):
    """By default a record needs `id` and `text`. `problem` and `statement` replace those two files' templates."""
    own = {"problem.json.j2": files.pop("problem", PROBLEM), "statement.md.j2": files.pop("statement", "{{ text }}\n")}
    own |= files.pop("extra", {})
    shared = contract(slots=["source"]) if root is None else root
    return write(Path(folder), campaign(files=shared) | {f"template/{name}": each for name, each in own.items()})


def record(number, text=None, **fields):
    return {"id": f"p{number}", "text": f"Solve {number}." if text is None else text} | fields


def lines(*records):
    """Bytes stand as they are, so that a line can be broken."""
    return b"".join((each if isinstance(each, bytes) else json.dumps(each).encode()) + b"\n" for each in records)


def corpus(*records, name="data.jsonl"):
    Path(name).write_bytes(lines(*records))
    return Path(name)


def append(file, data):
    with file.open("ab") as stream:
        stream.write(data)


def rejects_in(store):
    files = sorted(Path(store, "rejects").glob("*"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def published(registry):
    """Each Problem's title and revision. A revision's id covers its number and its whole task."""
    return {ref.name: (ref.value.title, ref.value.revision.id) for ref in registry.session.tables.problems.scan()}


def statement_of(registry, slug):
    return registry.show(slug).revision.statement_md


def changes(report):
    return {action: count for action, count in report.counts.items() if count}
