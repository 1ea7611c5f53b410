"""Time tfp-cas beside its peers. A table that is run whole is recorded in docs/performance.md."""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import report
from bench import Bench
from rows import growth
from rows.checking import fixtures
from rows.comparing import unchanged
from rows.ingesting import ingest
from rows.million import million
from rows.publishing import first_draft, large_blobs
from rows.serving import remote

RACES = {race.__name__: race for race in (first_draft, unchanged, large_blobs, remote, fixtures, ingest, million)}
TABLES = ("targets", "commands", "shapes")


def shown(rows: Iterable[list[str]]) -> list[list[str]]:
    kept = []
    for row in rows:
        print(*row, sep=" | ", flush=True)
        kept.append(row)
    return kept


def run(bench: Bench, name: str) -> None:
    if name in RACES:
        shown(map(report.row_of, RACES[name](bench)))
    elif name == "targets":
        figures, rows = [], []
        for race in RACES.values():
            figures += race(bench)
            rows += shown(map(report.row_of, figures[len(rows) :]))
        report.record(name, ["work", "tfp-cas; the peer", "result", "target", "met"], rows)
        report.draw(figures)
    elif name == "commands":
        report.record(name, ["command", "CLI", "Python", "MCP", "worst growth"], shown(growth.commands(bench)))
    else:
        report.record(name, ["shape", "draft", "diff", "export", "fsck", "worst growth"], shown(growth.shapes(bench)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"tables ({', '.join(TABLES)}), or races: {', '.join(RACES)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scratch", type=Path, help="keep the inputs here, to use them again")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*RACES, *TABLES}:
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Bench((arguments.scratch or Path(temporary)).absolute(), arguments.rounds)
        scratch.folder.mkdir(exist_ok=True)
        scratch.install()
        for part in arguments.parts or TABLES:
            run(scratch, part)
