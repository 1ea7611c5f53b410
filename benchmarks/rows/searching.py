"""`search` beside ripgrep, which reads the same statements as files."""

import json
import os
from collections.abc import Iterator

import inputs
from bench import Bench, Figure, Timing, faster


def search(bench: Bench) -> Iterator[Figure]:
    package = inputs.standard(bench, 100_000)
    bench.draft(package)
    statement = package / "problems" / min(os.listdir(package / "problems")) / "statement.md"
    phrase = " ".join(statement.read_text().splitlines()[-1].split()[20:23]).upper()

    def searched() -> Timing:
        return bench.run(bench.tfp_cas, "search", phrase, "--store", "store", "--json")

    def first_search() -> Timing:
        bench.fresh("store/cache/search")
        return searched()

    first, later, ripgrep = bench.in_turns(
        first_search, searched, lambda: bench.run("rg", "-ilF", "--no-ignore", "-g", "statement.md", phrase, package)
    )
    slugs = [each["slug"] for each in json.loads(later.output)["problems"]]
    assert slugs == sorted(path.split("/")[-2] for path in ripgrep.output.decode().splitlines()) != []
    yield faster("`search`, 100,000 Problems", later.seconds, "`rg -il`", ripgrep.seconds, 5)
    yield faster("the first `search`, which fills its cache", first.seconds, "`rg -il`", ripgrep.seconds)
