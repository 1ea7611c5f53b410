#!/usr/bin/env python3
"""Turn a JSON Lines file of `question` and `answer` records into a Campaign folder.

python3 examples/qa_campaign.py examples/questions.jsonl arithmetic
"""

import argparse
import json
import sys
from pathlib import Path

CONTRACT = {
    "title": "Matches the worked answer",
    "reference_inputs": [{"key": "answer", "media_types": ["text/plain"], "description": "The worked answer."}],
    "stages": [{"key": "compare", "kind": "review", "title": "Compare the final results"}],
    "submission_requirements": {"accepts_text_only": True, "answer_format_md": "End with the result alone on a line."},
}


def write(path: Path, content: str | dict[str, object]) -> None:
    text = content if isinstance(content, str) else json.dumps(content, indent=2, ensure_ascii=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{text}\n".encode())


def read_records(source: Path) -> list[tuple[str, str]]:
    records = []
    # Split as bytes: str.splitlines() would also split on U+2028, which real corpora hold.
    for number, line in enumerate(source.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                record = json.loads(line)
                records.append((str(record["question"]), str(record["answer"])))
        except (ValueError, KeyError, TypeError):
            sys.exit(f'{source}:{number}: each line must be a JSON object with a "question" and an "answer".')
    return records


def generate(source: Path, folder: Path, slug: str) -> int:
    records = read_records(source)
    write(folder / "campaign.json", {"slug": slug, "title": f"Questions: {slug}", "summary": "Answer each question."})
    write(folder / "verifier-contract.json", CONTRACT)
    for number, (question, answer) in enumerate(records, 1):
        # The slug comes from the record's place, so an edited question revises its Problem and makes no new one.
        problem = folder / "problems" / f"{slug}-{number:04d}"
        fields = {"slug": problem.name, "title": f"Question {number}", "summary": "Work out the result."}
        write(problem / "problem.json", dict(fields))
        write(problem / "statement.md", f"{question}\n\nA reviewer compares your result with `answer`.")
        write(problem / "reference" / "answer.txt", answer)
    return len(records)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--slug", help="the Campaign's slug; by default, the folder's name")
    arguments = parser.parse_args()
    try:
        count = generate(arguments.source, arguments.folder, arguments.slug or arguments.folder.resolve().name)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    print(f"Wrote {count:,} Problems to {arguments.folder}")
