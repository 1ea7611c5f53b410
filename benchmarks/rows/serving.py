"""Drafting to a server over loopback."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from bench import Bench, Figure, Timing, memory, within
from inputs import standard


def remote(bench: Bench) -> Iterator[Figure]:
    package = standard(bench)

    def remote_draft() -> Timing:
        store = bench.settled("served")
        token = json.loads(bench.run(bench.tfp_cas, "user", "token", "local", "--store", store, "--json").output)
        bench.environment["TFP_CAS_TOKEN"] = token["token"]
        with bench.running(bench.tfp_cas, "serve", "--store", store, "--port", 0, "--json") as server:
            assert server.stdout
            url = json.loads(server.stdout.readline())["url"]
            seconds = bench.run(bench.tfp_cas, "draft", package, "--remote", url, "--fresh").seconds
            [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
        bench.fresh(str(package / ".tfp"))
        return Timing(seconds, int(peak) * 1024 / 1e6)

    over_loopback, local = bench.in_turns(remote_draft, lambda: bench.draft(package))
    yield within("`draft --remote`, 10,000 Problems", over_loopback.seconds, "a local `draft`", local.seconds, 4)
    yield memory("the server, meanwhile", over_loopback.megabytes, 400)
