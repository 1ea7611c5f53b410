"""Score predictions by their accuracy. The evidence holds counts only, so that it gives away no label."""

import csv
import json
from pathlib import Path


def read_rows(folder):
    [file] = Path("/input", folder).iterdir()
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        return [(row.get("id"), row.get("label")) for row in csv.DictReader(stream)]


labels, rows = dict(read_rows("reference/labels")), read_rows("artifacts/predictions")
predictions = dict(rows)
complete = len(rows) == len(labels) and predictions.keys() == labels.keys()
correct = sum(predictions.get(name) == label for name, label in labels.items())
result = {
    "result": "verified" if complete else "refuted",
    "score": correct / len(labels) if complete else None,
    "evidence": {"expected_rows": len(labels), "rows": len(rows)},
}
Path("/output/result.json").write_text(json.dumps(result))
