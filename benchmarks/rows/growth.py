"""How time grows with the input: each command by each way in, and Campaigns of unusual shapes."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import inputs
from bench import PROGRAMS, REPOSITORY, Bench, duration

SIZES = (1, 10_000, 100_000)
WAYS = ("cli", "api", "mcp")
_SHAPES = {
    "Problems, each with its own Skill and Contract": (inputs.own_mechanisms, 1000),
    "files in one Skill": (inputs.large_skill, 200),
    "statements of 10,000 CJK characters": (inputs.long_cjk, 500),
    "sealed Problems": (inputs.sealed, 1000),
    "linked Problems": (inputs.linked, 1000),
}
_REVISE = """
import json, sys
from tfp_cas.reconcile import Registry
document = json.dumps({"slug": "one", "title": "One", "summary": "Revised often."}).encode()
with Registry.open(sys.argv[1]) as registry:
    for number in range(int(sys.argv[2])):
        registry.draft({"problem.json": document, "statement.md": b"Revision %d." % number})
"""


def commands(bench: Bench) -> Iterator[list[str]]:
    template = bench.fresh("template")
    shutil.copytree(REPOSITORY / "examples/ingest-questions", template)
    tours = {}
    for size in SIZES:
        package, records = inputs.written(bench, inputs.plain, size), bench.folder / "records.jsonl"
        lines = (json.dumps({"question": inputs.prose(n, 40), "answer": str(n)}) for n in range(size))
        records.write_text("\n".join(lines) + "\n")
        for way in WAYS:
            for leftover in ("store", "exported", "forked"):
                bench.settled(leftover)
            tour = bench.run(bench.python, PROGRAMS / "tour.py", way, package, records, template)
            tours[way, size] = json.loads(tour.output)
    for name in tours["cli", 1]:
        times = [[tours[way, size][name] for size in SIZES] if name in tours[way, 1] else [] for way in WAYS]
        growth = max(each[-1] / each[-2] for each in times if each)
        yield [name, *(" / ".join(map(duration, each)) for each in times), _growth(growth)]


def shapes(bench: Bench) -> Iterator[list[str]]:
    def timed(*arguments: object) -> float:
        return bench.run(bench.tfp_cas, *arguments, "--store", "store").seconds

    def exported() -> float:
        return timed("export", bench.settled("exported"), "--include-sealed")

    def life_of(package: Path) -> list[float]:
        bench.run(bench.tfp_cas, "lint", package)
        first = bench.draft(package).seconds
        return [first, timed("diff", package), exported(), timed("fsck")]

    def revised(count: int) -> list[float]:
        drafts = bench.run(bench.python, "-c", _REVISE, bench.settled("store"), count).seconds
        return [drafts, timed("diff", "one@1", f"one@{count}"), exported(), timed("fsck")]

    for name, (shape, count) in _SHAPES.items():
        yield _compared(name, count, *(life_of(inputs.written(bench, shape, size)) for size in (count, count * 10)))
    yield _compared("revisions of one slug", 100, revised(100), revised(1000))


def _compared(name: str, count: int, small: list[float], large: list[float]) -> list[str]:
    pairs = list(zip(small, large, strict=True))
    cells = (f"{duration(one)} / {duration(ten)}" for one, ten in pairs)
    return [f"{count:,} / {count * 10:,} {name}", *cells, _growth(max(ten / one for one, ten in pairs))]


def _growth(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio <= 12 else f"**{ratio:.1f}x**"
