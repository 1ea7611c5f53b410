"""Submitting to a contest as it grows, and reading its standings."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench import PROGRAMS, Bench, Figure, within

_PROGRAM, _SLUG = PROGRAMS / "solve.py", "contest"
# So many answers are timed around the 100th, and as many around the 10,000th.
_TIMED = 40


def _contest(bench: Bench, name: str, submissions: int) -> Path:
    stage = {"key": "check", "kind": "sandbox", "title": "Check", "implementation": "tfp-builtin/json-schema-check:1"}
    files = {
        "problem.json": {"slug": _SLUG, "title": "Name a number", "summary": "Any whole number will do."},
        "statement.md": "Name a number.",
        "reference/document_schema.json": {"type": "integer"},
        "verifier-contract.json": {
            "title": "A number",
            "stages": [stage],
            "reference_inputs": [{"key": "document_schema"}],
            "submission_requirements": {"required_artifacts": [{"role": "document"}]},
        },
    }
    package = bench.fresh("contest")
    (package / "reference").mkdir(parents=True)
    for path, content in files.items():
        (package / path).write_text(json.dumps(content))
    bench.draft(package, name)
    bench.run(bench.python, _PROGRAM, "fill", name, submissions)
    return bench.folder / name


def _seconds_to_submit(bench: Bench, around: int) -> float:
    store = _contest(bench, "submitted", around - _TIMED // 2)
    token = json.loads(bench.run(bench.tfp_cas, "user", "token", "local", "--store", store, "--json").output)["token"]
    with bench.running(bench.tfp_cas, "serve", "--store", store, "--port", 0, "--json") as server:
        assert server.stdout
        url = json.loads(server.stdout.readline())["url"]
        seconds: list[float] = json.loads(bench.run(bench.python, _PROGRAM, "submit", url, token, _TIMED).output)
    return statistics.median(seconds)


def solving(bench: Bench) -> Iterator[Figure]:
    early, late = _seconds_to_submit(bench, 100), _seconds_to_submit(bench, 10_000)
    yield within("`submit` over MCP, builtin checker, the 10,000th", late, "the 100th", early, 1)
    store = _contest(bench, "standings", 100_000)
    board, show = bench.in_turns(
        lambda: bench.run(bench.tfp_cas, "leaderboard", _SLUG, "--store", store),
        lambda: bench.run(bench.tfp_cas, "show", _SLUG, "--store", store),
    )
    yield within("`leaderboard`, 100,000 Submissions by 1,000 users", board.seconds, "`show`", show.seconds, 3)
