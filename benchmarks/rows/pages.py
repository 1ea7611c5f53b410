"""The browser's pages in a large store, beside `show`."""

import json
import time
from collections.abc import Iterator
from functools import partial
from urllib.parse import parse_qs, urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, OpenerDirector, ProxyHandler, build_opener

from bench import PROGRAMS, Bench, Figure, Timing, within

_PROBLEM = "p-0077777"
_FOR_GUESTS = [
    "/",
    "/?q=absent",
    "/?status=archived",
    "/campaigns/corpus",
    "/campaigns/corpus?after=corpus/p-0090000",
    *(f"/problems/{_PROBLEM}{tab}" for tab in ("", "/history", "/blame", "/compare", "/submissions", "/leaderboard")),
]
_SIGNED_IN = [*_FOR_GUESTS, "/manage", "/inbox", "/activity", "/activity/50", "/campaigns/corpus/activity", "/users"]


def pages(bench: Bench) -> Iterator[Figure]:
    bench.run(bench.python, PROGRAMS / "batches.py", "tfp-cas", bench.settled("browsed"), 100)
    yield from pages_of(bench, "browsed", "100,000")


def pages_of(bench: Bench, store: str, size: str) -> Iterator[Figure]:
    """`store` was made by batches.py."""

    def command(*arguments: str) -> Timing:
        return bench.run(bench.tfp_cas, *arguments, "--store", store, "--json")

    def slowest(who: str, visitor: OpenerDirector, addresses: list[str]) -> Figure:
        loads = [partial(_load, visitor, base + each) for each in addresses]
        show, *timings = bench.in_turns(partial(command, "show", _PROBLEM), *loads)
        seconds, address = max(zip((each.seconds for each in timings), addresses, strict=True))
        return within(f"the slowest page among {size}, {who} (`{address}`)", seconds, "`show`", show.seconds, 1)

    contract = "/mechanisms/" + json.loads(command("show", _PROBLEM).output)["revision"]["verifier_contract_id"]
    with bench.running(bench.tfp_cas, "serve", "--public", "--store", store, "--port", 0, "--json") as server:
        assert server.stdout
        base = json.loads(server.stdout.readline())["url"].removesuffix("/mcp")
        guest, owner = (build_opener(ProxyHandler({}), HTTPCookieProcessor()) for _ in range(2))
        command("user", "grant", "local", "admin")
        [code] = parse_qs(urlsplit(json.loads(command("user", "invite", "local").output)["url"]).query)["code"]
        owner.open(f"{base}/sign-in", urlencode({"do": "sign_in", "code": code}).encode()).close()
        command("visibility", "--campaign", "corpus", "listed")
        yield slowest("for their owner", owner, [*_SIGNED_IN, contract])
        yield slowest("for a guest", guest, [*_FOR_GUESTS, contract])
        command("visibility", "--campaign", "corpus", "private")
        yield slowest("all private, for a guest", guest, ["/", "/?q=absent", contract])


def _load(visitor: OpenerDirector, url: str) -> Timing:
    started = time.perf_counter()
    with visitor.open(url) as response:
        response.read()
    return Timing(time.perf_counter() - started, 0)
