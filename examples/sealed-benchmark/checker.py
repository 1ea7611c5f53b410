"""Both stages. The first sees only the reviews, so it can say what is wrong. The second sees the sealed labels."""

import csv
import json
from pathlib import Path


def read_rows(folder):
    [file] = Path("/input", folder).iterdir()
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        rows = [[cell.strip().lower() for cell in row] for row in csv.reader(stream)]
    return [row for row in rows if any(row)]


def flaws_of(rows, ids):
    if rows[:1] != [["id", "label"]]:
        yield "The first line must be id,label with a comma between."
    for row in rows[1:]:
        if row[1:] not in (["positive"], ["negative"]):
            yield f"{','.join(row)!r} must be an id, and then positive or negative."
    if sorted(row[0] for row in rows[1:]) != sorted(ids):
        yield f"Each of the {len(ids)} reviews must be labelled once."


rows = read_rows("artifacts/predictions")
if Path("/input/reference/labels").exists():
    # The line with one cell is the salt, which keeps anyone from guessing the labels from their hash.
    labels = dict(row for row in read_rows("reference/labels")[1:] if len(row) == 2)
    predictions = dict(rows[1:])
    correct = sum(predictions.get(name) == label for name, label in labels.items())
    result = {"result": "verified", "score": correct / len(labels), "evidence": {"rows": len(labels)}}
else:
    flaw = next(flaws_of(rows, [row[0] for row in read_rows("reference/reviews")[1:]]), None)
    result = {"result": "refuted", "evidence": {"flaw": flaw}} if flaw else {"result": "verified"}
Path("/output/result.json").write_text(json.dumps(result))
