"""Templates and corpora to ingest, and what a store holds afterwards."""

import csv
import gzip
import json
from itertools import count
from pathlib import Path

from tfp_cas.reconcile.ingest.committing import Committer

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


FORMATS = ("jsonl", "json", "json.gz", "csv", "tsv", "csv.gz", "parquet", "folder")


def saved_as(kind, records, stem="data"):
    """The records as a source of this kind, by each format's usual writer."""
    path = Path(f"{stem}.{kind}")
    if kind == "folder":
        return write(path, {f"{number:05}.json": each for number, each in enumerate(records)})
    if kind == "parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path, row_group_size=500)
        return path
    with (gzip.open if kind.endswith(".gz") else open)(path, "wt", encoding="utf-8", newline="") as stream:
        if kind == "jsonl":
            stream.write(lines(*records).decode())
        elif kind.startswith("json"):
            json.dump(records, stream, indent=1)
        else:
            writer = csv.DictWriter(stream, list(records[0]), delimiter="\t" if kind == "tsv" else ",")
            writer.writeheader()
            writer.writerows(records)
    return path


def stop_before_batch(monkeypatch, number, instead=None):
    """Interrupt the next real ingest just before that batch, or do something else there."""
    commit, batches = Committer.commit, count(1)

    def interrupted(committer, batch):
        if not committer._report.dry_run and next(batches) == number:
            if instead is None:
                raise KeyboardInterrupt
            instead()
        commit(committer, batch)

    monkeypatch.setattr(Committer, "commit", interrupted)
