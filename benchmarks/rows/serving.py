"""Drafting to a server over loopback."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import PROGRAMS, Bench, Figure, Timing, memory, within
from inputs import standard


@contextmanager
def _serving(bench: Bench) -> Iterator[tuple[str, Callable[[], float]]]:
    """Gives the address of a server on a new store, and a function that gives its peak memory so far."""
    store = bench.settled("served")
    token = json.loads(bench.run(bench.tfp_cas, "user", "token", "local", "--store", store, "--json").output)
    bench.environment["TFP_CAS_TOKEN"] = token["token"]
    with bench.running(bench.tfp_cas, "serve", "--store", store, "--port", 0, "--json") as server:
        assert server.stdout

        def peak() -> float:
            [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            return int(kibibytes) * 1024 / 1e6

        yield json.loads(server.stdout.readline())["url"], peak


def large_archives(bench: Bench) -> Iterator[Figure]:
    for shape in ("statements", "references", "skills", "problems", "contracts"):
        with _serving(bench) as (url, peak):
            bench.run(bench.python, PROGRAMS / "send_archive.py", url, shape, bench.scale)
            yield memory(f"the server, given an archive that is full of {shape}", peak(), 400)


def remote(bench: Bench) -> Iterator[Figure]:
    package = standard(bench)

    def remote_draft() -> Timing:
        with _serving(bench) as (url, peak):
            timing = Timing(bench.run(bench.tfp_cas, "draft", package, "--remote", url, "--fresh").seconds, peak())
        bench.fresh(str(package / ".tfp"))
        return timing

    over_loopback, local = bench.in_turns(remote_draft, lambda: bench.draft(package))
    yield within("`draft --remote`, 10,000 Problems", over_loopback.seconds, "a local `draft`", local.seconds, 4)
    yield memory("the server, meanwhile", over_loopback.megabytes, 400)
