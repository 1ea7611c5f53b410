"""Time tfp-cas beside its peers. A table that is run whole is recorded in docs/performance.md."""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import report
from bench import Bench
from rows import growth
from rows.checking import fixtures
from rows.cloning import clone
from rows.comparing import against_earlier, unchanged
from rows.crowd import crowd
from rows.ingesting import ingest
from rows.large_folders import folder_of_a_million, large_folder
from rows.million import batches, million
from rows.pages import pages
from rows.postgres import postgres
from rows.publishing import first_draft, large_blobs
from rows.searching import search
from rows.serving import large_archives, remote
from rows.solving import solving

_TARGETS = (first_draft, unchanged, against_earlier, large_blobs, remote, large_archives, fixtures)
_TARGETS += (large_folder, batches, million, ingest, search, solving, postgres)
_TARGETS += (clone, crowd, pages)
RACES = {race.__name__: race for race in (*_TARGETS, folder_of_a_million)}
TABLES = ("targets", "commands", "shapes")


def shown(rows: Iterable[list[str]]) -> list[list[str]]:
    kept = []
    for row in rows:
        print(*row, sep=" | ", flush=True)
        kept.append(row)
    return kept


def run(bench: Bench, name: str, with_huge_folder: bool) -> None:
    if name in RACES:
        shown(map(report.row_of, RACES[name](bench)))
    elif name == "targets":
        figures, rows = [], []
        for race in RACES.values() if with_huge_folder else _TARGETS:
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
    parser.add_argument("--earlier", type=Path, help="the tfp-cas program of the last release, to compare with")
    parser.add_argument("--huge", action="store_true", help="add a folder of a million Problems: it needs 30 GB")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*RACES, *TABLES}:
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Bench((arguments.scratch or Path(temporary)).absolute(), arguments.rounds, arguments.earlier)
        scratch.folder.mkdir(exist_ok=True)
        scratch.install()
        for part in arguments.parts or TABLES:
            run(scratch, part, arguments.huge)
