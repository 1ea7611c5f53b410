"""Campaigns of many shapes. The same arguments always give the same bytes."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import PROGRAMS, REPOSITORY, Bench

Files = Iterator[tuple[str, bytes | str | dict[str, object]]]

_TARGETS_GENERATOR = REPOSITORY.parent / "shared/bench/make_campaign.py"
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "er")]


def prose(seed: int, words: int) -> str:
    chosen = random.Random(seed).choices(_SYLLABLES, k=words * 3)
    return " ".join("".join(chosen[at : at + 3]) for at in range(0, len(chosen), 3))


def contract(title: str = "Reviewed", **slot: object) -> dict[str, object]:
    stage = {"key": "read", "kind": "review", "title": "Read", "reference_keys": []}
    return {"title": title, "stages": [stage], "reference_inputs": [{"key": "source", **slot}]}


def skill(body: str) -> str:
    return f"---\nname: work\ndescription: How to do the work.\n---\n\n{body}\n"


def root(**slot: object) -> Files:
    yield "campaign.json", {"slug": "corpus", "title": "A corpus", "summary": "One Problem for each record."}
    yield "verifier-contract.json", contract(**slot)
    yield "skills/work/SKILL.md", skill("Be exact.")


def problem(number: int, files: dict[str, bytes | str | dict[str, object]], **fields: object) -> Files:
    slug = f"p-{number:07d}"
    document = {"slug": slug, "title": prose(number, 5), "summary": prose(-number, 12), **fields}
    for path, content in (
        {"problem.json": document, "statement.md": f"Use source. {prose(number, 140)}"} | files
    ).items():
        yield f"problems/{slug}/{path}", content


def plain(count: int, source_bytes: int = 0) -> Files:
    yield from root()
    for n in range(count):
        source = random.Random(n).randbytes(source_bytes) if source_bytes else prose(n + count, 290)
        yield from problem(n, {"reference/source.txt": source})


def own_mechanisms(count: int) -> Files:
    yield from root()
    for n in range(count):
        own = {"skills/work/SKILL.md": skill(prose(n, 40)), "verifier-contract.json": contract(f"Contract {n}")}
        yield from problem(n, {"reference/source.txt": str(n), **own})


def large_skill(files: int) -> Files:
    yield from plain(10)
    yield from ((f"skills/work/notes/{n}.md", prose(n, 200)) for n in range(files - 1))


def long_cjk(count: int) -> Files:
    yield from root()
    for n in range(count):
        text = "".join(map(chr, random.Random(n).choices(range(0x4E00, 0x9FFF), k=10_000)))
        yield from problem(n, {"statement.md": f"source {text}", "reference/source.txt": str(n)})


def sealed(count: int) -> Files:
    limit = {"max_submissions": 5, "window_hours": 24}
    policy = {"sealed_until": "2099-01-01T00:00:00Z", "score_release": {"mode": "immediate"}, "submission_limit": limit}
    yield from root(sealed=True)
    for n in range(count):
        yield from problem(n, {"reference/source.txt": f"labels {n}\n{n:032x}\n"}, sealing=policy)


def linked(count: int) -> Files:
    yield from root()
    for n in range(count):
        stated = {"content_hash": _address(str(n)), "size_bytes": n, "media_type": "application/pdf"}
        yield from problem(n, {"reference/source.link.json": {"url": f"https://example.org/{n}.pdf", **stated}})


def with_fixtures(count: int) -> Files:
    item = {
        "type": "object",
        "required": ["id", "text"],
        "properties": {"id": {"type": "integer"}, "text": {"type": "string"}},
    }
    schema = json.dumps({"type": "array", "items": item})
    documents = [
        json.dumps([{"id": k if n % 2 else str(k), "text": prose(n, 8)} for k in range(20)]) for n in range(count)
    ]

    def named(filename: str, text: str) -> dict[str, object]:
        return {"filename": filename, "content_hash": _address(text), "size_bytes": len(text)}

    fixtures = [
        {
            "key": f"case-{n}",
            "stage_key": "shape",
            "expected_result": "verified" if n % 2 else "refuted",
            "inputs": {
                "reference": {"document_schema": named("document_schema.json", schema)},
                "artifacts": [{"role": "document", **named(f"{n}.json", text)}],
            },
        }
        for n, text in enumerate(documents)
    ]
    yield "problem.json", {"slug": "extract", "title": "Extract", "summary": "Write JSON."}
    yield "statement.md", "Satisfy document_schema."
    yield "reference/document_schema.json", schema
    yield from ((f"fixtures/{n}.json", text) for n, text in enumerate(documents))
    yield (
        "verifier-contract.json",
        {
            "title": "Shape",
            "reference_inputs": [{"key": "document_schema"}],
            "stages": [
                {
                    "key": "shape",
                    "kind": "sandbox",
                    "title": "Shape",
                    "implementation": "tfp-builtin/json-schema-check:1",
                }
            ],
            "submission_requirements": {"required_artifacts": [{"role": "document"}]},
            "conformance_fixtures": fixtures,
        },
    )


def contest(_: int = 1) -> Files:
    """One Problem, whose answers a builtin checker judges."""
    stage = {"key": "check", "kind": "sandbox", "title": "Check", "implementation": "tfp-builtin/json-schema-check:1"}
    yield "problem.json", {"slug": "contest", "title": "Name a number", "summary": "Any whole number will do."}
    yield "statement.md", "Name a number."
    yield "reference/document_schema.json", {"type": "integer"}
    yield (
        "verifier-contract.json",
        {
            "title": "A number",
            "stages": [stage],
            "reference_inputs": [{"key": "document_schema"}],
            "submission_requirements": {"required_artifacts": [{"role": "document"}]},
        },
    )


def written(bench: Bench, shape: Callable[[int], Files], count: int) -> Path:
    count = bench.scaled(count)
    return _once(bench.inputs / f"{shape.__name__}-{count}", lambda folder: _write(folder, shape(count)))


def corpora(bench: Bench, records: int) -> Path:
    """A folder with the same records in every format, and a Campaign whose template fits them."""
    records = bench.scaled(records)

    def make(folder: Path) -> None:
        subprocess.run([sys.executable, PROGRAMS / "corpora.py", "write", folder, str(records)], check=True)

    return _once(bench.inputs / f"corpora-{records}", make)


def standard(bench: Bench, count: int = 10_000, blob_kib: int = 0) -> Path:
    """The input that the targets were set on, if its generator is beside the repository. Otherwise one like it."""
    count = bench.scaled(count)

    def make(folder: Path) -> None:
        if _TARGETS_GENERATOR.exists():
            subprocess.run(
                [sys.executable, _TARGETS_GENERATOR, folder, str(count), f"--blob-kib={blob_kib}"], check=True
            )
        else:
            _write(folder, plain(count, blob_kib << 10))

    return _once(bench.inputs / f"standard-{count}-{blob_kib}", make)


def root_skill(package: Path) -> Path:
    return next(package.glob("skills/*/SKILL.md"))


@contextmanager
def edited(file: Path) -> Iterator[None]:
    original = file.read_bytes()
    file.write_bytes(original + b"More.\n")
    try:
        yield
    finally:
        file.write_bytes(original)


def _once(folder: Path, make: Callable[[Path], None]) -> Path:
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        make(partial)
        partial.rename(folder)
        # Neither git nor tfp-cas trusts the time stamps of a file that is brand new.
        time.sleep(2.1)
        os.sync()
    return folder


def _write(folder: Path, files: Files) -> None:
    for path, content in files:
        text = json.dumps(content, indent=2) if isinstance(content, dict) else content
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode() if isinstance(text, str) else text)


def _address(text: str) -> str:
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
