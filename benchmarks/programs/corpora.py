"""Write one corpus in every format, or publish its Problems through `Registry.draft` in batches of 1,000.

corpora.py write FOLDER RECORDS
corpora.py draft STORE RECORDS
"""

import csv
import json
import random
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

STAGE = {"key": "read", "kind": "review", "title": "Read"}
ROOT = {
    "campaign.json": json.dumps({"slug": "corpus", "title": "A corpus", "summary": "One Problem for each record."}),
    "verifier-contract.json": json.dumps({"title": "Read", "stages": [STAGE], "reference_inputs": [{"key": "answer"}]}),
}
TEMPLATE = {
    "template/problem.json.j2": '{"slug": {{ id }}, "title": {{ title }}, "summary": "Work it out."}',
    "template/statement.md.j2": "{{ question }}\n\nSee answer.\n",
    "template/reference/answer.txt.j2": "{{ answer }}\n",
}


def records(count: int) -> Iterator[dict[str, str]]:
    """About as long as GSM8K's, and cheap to make, so that making them adds little to the time of `draft`."""
    noise = random.Random(0).randbytes(5000).hex(" ", 3)
    for n in range(count):
        text = noise[n % 9000 : n % 9000 + 540]
        yield {"id": f"p-{n:07d}", "title": text[:30], "question": f"{n} {text[30:270]}", "answer": f"{n} {text[270:]}"}


def write(folder: Path, count: int) -> None:
    import pyarrow.parquet

    for path, text in (ROOT | TEMPLATE).items():
        (folder / "campaign" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "campaign" / path).write_text(text)
    rows = list(records(count))
    (folder / "corpus.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))
    (folder / "corpus.json").write_text(json.dumps(rows))
    with (folder / "corpus.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([list(rows[0]), *(each.values() for each in rows)])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "corpus.parquet")
    for each in rows:
        file = folder / "corpus" / each["id"][:-3] / f"{each['id']}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(each))


def draft(store: Path, count: int) -> None:
    from tfp_cas.reconcile import CursorMove, Registry

    rest, done = records(count), 0
    with Registry.open(store) as registry:
        while batch := list(islice(rest, 1000)):
            files = {path: text.encode() for path, text in ROOT.items()}
            for each in batch:
                folder = f"problems/{each['id']}/"
                document = {"slug": each["id"], "title": each["title"], "summary": "Work it out."}
                files[folder + "problem.json"] = json.dumps(document).encode()
                files[folder + "statement.md"] = f"{each['question']}\n\nSee answer.\n".encode()
                files[folder + "reference/answer.txt"] = f"{each['answer']}\n".encode()
            registry.draft(files, cursor=CursorMove("corpus", done or None, done + len(batch)))
            done += len(batch)


{"write": write, "draft": draft}[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
