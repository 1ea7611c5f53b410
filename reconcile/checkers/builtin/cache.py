"""The results of builtins' fixtures, remembered by their Implementation's hash, which covers every input."""

from collections.abc import Set
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from blake3 import blake3

from ...model.run_result import RunResult
from ...package.memo import Memo
from ...state.session import Session
from ..checker import Checker
from ..conformance import meets
from ..inputs import fixture_run
from ..secrecy import saw_sealed

ByFixture = dict[str, RunResult]


def builtin_results(session: Session, checkers: list[Checker], sealed_files: Set[str]) -> dict[str, ByFixture]:
    """By Implementation id. Only a pass that is certain is remembered, so the cache quotes no input."""
    folder = session.cache_folder
    found = {each.id: _load(folder, each) if folder else {} for each in checkers}
    due = [(each, fixture) for each in checkers for fixture in each.fixtures if fixture.key not in found[each.id]]
    if not due:
        return found
    from ..running import run_all

    runs = [fixture_run(*each) for each in due]
    results = run_all(session, runs)
    kept = {name: dict(known) for name, known in found.items()}
    for (checker, fixture), result, sealed in zip(due, results, saw_sealed(session, sealed_files, runs), strict=True):
        found[checker.id][fixture.key] = result.without_output() if sealed else result
        if result.certain and meets(fixture, result):
            kept[checker.id][fixture.key] = result.without_output()
    if folder:
        for name in {checker.id for checker, _ in due}:
            _memo(folder, name).save(msgspec.msgpack.encode(kept[name]))
    return found


def _load(folder: Path, checker: Checker) -> ByFixture:
    remembered = _memo(folder, checker.id).load()
    return {} if remembered is None else msgspec.msgpack.decode(remembered, type=ByFixture)


def _memo(folder: Path, implementation_id: str) -> Memo:
    file = folder / f"conformance-{implementation_id.partition('_')[2]}"
    return Memo(file, _builtins_version()).depending_on(implementation_id.encode())


@cache
def _builtins_version() -> bytes:
    """Changes when our code does, or a library's."""
    modules = ("jsonschema", "referencing", "regress", "...package.strict_json", "...model.run_result")
    libraries = [Path(spec.origin) for name in modules if (spec := find_spec(name, __package__)) and spec.origin]
    statuses = [path.stat() for path in (*sorted(Path(__file__).parents[1].rglob("*.py")), *libraries)]
    return blake3(repr([(each.st_size, each.st_mtime_ns) for each in statuses]).encode()).digest()
