"""The browser's pages in a large store, beside `show`."""

import json
from collections.abc import Iterator
from functools import partial

from bench import Bench, Figure, Timing, within
from programs.visitor import Visitor

from rows.million import LARGE, filled_with_a_million

_TABS = ("", "/history", "/blame", "/compare", "/submissions", "/leaderboard")
_SIGNED_IN = ["/manage", "/inbox", "/activity", "/activity/5", "/campaigns/corpus/activity", "/users"]


def pages(bench: Bench) -> Iterator[Figure]:
    def command(*arguments: str) -> Timing:
        return bench.run(bench.tfp_cas, *arguments, "--store", LARGE, "--json")

    def load(visitor: Visitor, address: str) -> Timing:
        return Timing(visitor.seconds_to_load(address), 0)

    def slowest(who: str, visitor: Visitor, addresses: list[str]) -> Figure:
        loads = [partial(load, visitor, each) for each in addresses]
        show, *timings = bench.in_turns(partial(command, "show", slug), *loads)
        seconds, address = max(zip((each.seconds for each in timings), addresses, strict=True))
        return within(f"the slowest page among 1,000,000, {who} (`{address[:44]}`)", seconds, "`show`", show.seconds, 1)

    filled_with_a_million(bench)
    slug = f"p-{bench.scaled(777_777):07d}"
    contract = "/mechanisms/" + json.loads(command("show", slug).output)["revision"]["verifier_contract_id"]
    lists = ["/", "/?q=absent", "/?status=archived", contract]
    public = [*lists, "/campaigns/corpus", f"/campaigns/corpus?after=corpus/{slug}"]
    public += [f"/problems/{slug}{tab}" for tab in _TABS]
    with bench.running(bench.tfp_cas, "serve", "--public", "--store", LARGE, "--port", 0, "--json") as server:
        assert server.stdout
        url = json.loads(server.stdout.readline())["url"]
        guest, owner = Visitor(url), Visitor(url)
        command("user", "grant", "local", "admin")
        owner.sign_in(json.loads(command("user", "invite", "local").output)["url"])
        command("visibility", "--campaign", "corpus", "listed")
        yield slowest("for their owner", owner, [*public, *_SIGNED_IN])
        yield slowest("for a guest", guest, public)
        command("visibility", "--campaign", "corpus", "private")
        yield slowest("all private, for a guest", guest, lists)
