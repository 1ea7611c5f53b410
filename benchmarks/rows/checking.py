"""Builtin fixtures."""

from collections.abc import Iterator

from bench import PROGRAMS, Bench, Figure, within
from inputs import with_fixtures, written


def fixtures(bench: Bench) -> Iterator[Figure]:
    package = written(bench, with_fixtures, 500)
    test, lint, loop = bench.in_turns(
        lambda: bench.run(bench.tfp_cas, "test", package),
        lambda: bench.run(bench.tfp_cas, "lint", package),
        lambda: bench.run(bench.python, PROGRAMS / "validate_fixtures.py", package),
    )
    yield within(
        "`test`, 500 builtin fixtures", test.seconds, "`lint` and a jsonschema loop", lint.seconds + loop.seconds, 2
    )
