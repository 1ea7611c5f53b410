"""Cloning a server over loopback, and pulling from it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from bench import Bench, Figure, Timing, faster, within
from inputs import standard


@contextmanager
def served(bench: Bench, store: object) -> Iterator[str]:
    """The address of a server on this store. Commands that are run meanwhile have the token of a plain user."""
    token = json.loads(bench.run(bench.tfp_cas, "user", "token", "reader", "--store", store, "--json").output)
    bench.environment["TFP_CAS_TOKEN"] = token["token"]
    with bench.running(bench.tfp_cas, "serve", "--store", store, "--port", 0, "--json") as server:
        assert server.stdout
        yield json.loads(server.stdout.readline())["url"]


def clone(bench: Bench) -> Iterator[Figure]:
    package = standard(bench)
    bench.git_commit(package)

    def git_clone() -> Timing:
        return bench.run("git", "clone", "-q", "--no-local", "git", bench.settled("checkout"))

    with served(bench, _listed(bench, package)) as url:
        ours, git = bench.in_turns(lambda: _clone(bench, url), git_clone)
        yield faster("`clone` of a server, 10,000 Problems", ours.seconds, "`git clone --no-local`", git.seconds, 2)
        large = _pull_of_one_change(bench, package)
    package = standard(bench, 100)
    with served(bench, _listed(bench, package)) as url:
        _clone(bench, url)
        small = _pull_of_one_change(bench, package)
    yield within("`pull` of one change, among 10,000 Problems", large, "among 100", small, 1.2)


def _listed(bench: Bench, package: Path) -> Path:
    """A store in which another user may list the package. That is the slower case, since it is filtered for them."""
    bench.draft(package, "served")
    slug = json.loads((package / "campaign.json").read_bytes())["slug"]
    bench.run(bench.tfp_cas, "visibility", "--campaign", slug, "listed", "--store", "served")
    return bench.folder / "served"


def _clone(bench: Bench, url: str) -> Timing:
    return bench.run(bench.tfp_cas, "clone", url, bench.settled("clone"))


def _pull_of_one_change(bench: Bench, package: Path) -> float:
    slug = json.loads(next(package.glob("problems/*/problem.json")).read_bytes())["slug"]
    commands = cycle(("archive", "restore"))

    def pull() -> Timing:
        bench.run(bench.tfp_cas, next(commands), slug, "--store", "served")
        return bench.run(bench.tfp_cas, "pull", "--store", "clone")

    return bench.in_turns(pull)[0].seconds
