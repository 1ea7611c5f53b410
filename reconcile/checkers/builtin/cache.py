"""The results of builtins' fixtures, remembered by their Implementation's hash, which covers every input."""

from collections.abc import Set
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from blake3 import blake3

from ....cas.durable import replacing
from ...model.run_result import RunResult
from ...state.session import Session
from ..checker import Checker
from ..conformance import meets
from ..inputs import fixture_run
from ..secrecy import saw_sealed

_DIGEST_BYTES = 32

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
            _save(folder, name, kept[name])
    return found


def _load(folder: Path, checker: Checker) -> ByFixture:
    with suppress(OSError):
        content = _file(folder, checker.id).read_bytes()
        if content[:_DIGEST_BYTES] == _checksum(checker.id, body := content[_DIGEST_BYTES:]):
            return msgspec.msgpack.decode(body, type=ByFixture)
    return {}


def _save(folder: Path, implementation_id: str, results: ByFixture) -> None:
    body = msgspec.msgpack.encode(results)
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        with replacing(_file(folder, implementation_id), sync=False) as stream:
            stream.write(_checksum(implementation_id, body) + body)


def _file(folder: Path, implementation_id: str) -> Path:
    return folder / f"conformance-{implementation_id.partition('_')[2]}"


def _checksum(implementation_id: str, body: bytes) -> bytes:
    return blake3(implementation_id.encode() + body, key=_builtins_version()).digest()


@cache
def _builtins_version() -> bytes:
    """Changes when our code does, or a library's."""
    modules = ("jsonschema", "referencing", "regress", "...package.strict_json", "...model.run_result")
    libraries = [Path(spec.origin) for name in modules if (spec := find_spec(name, __package__)) and spec.origin]
    statuses = [path.stat() for path in (*sorted(Path(__file__).parents[1].rglob("*.py")), *libraries)]
    return blake3(repr([(each.st_size, each.st_mtime_ns) for each in statuses]).encode()).digest()
