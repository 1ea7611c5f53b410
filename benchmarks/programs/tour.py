"""Use each command once on a new store, from an empty folder, and print its seconds by each way in, as JSON.

tour.py cli|api|mcp STORE PACKAGE PROBLEMS GIT_REPOSITORY CONTEST

The tour through the API also loads the page that goes with a command, after the command.
"""

import asyncio
import gc
import importlib
import json
import os
import pkgutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

import steps
from visitor import Visitor

import tfp_cas.reconcile
from tfp_cas.reconcile import Registry

way, store, package, size, repository, contest = sys.argv[1:]
TFP_CAS = str(Path(sys.executable).with_name("tfp-cas"))
# A clone keeps no password of its source.
os.environ["PGPASSWORD"] = urlsplit(store).password or ""


def all_steps(registry: Registry) -> Iterator[steps.Step]:
    return chain(
        steps.publishing(registry, package),
        steps.reading(registry),
        steps.revising(registry, package, store),
        steps.history(registry, package, repository),
        steps.solving(registry, contest, store, int(size)),
        steps.judging(registry),
        steps.proposing(registry, contest),
        steps.managing(registry, int(size)),
    )


def run_command(arguments: list[str]) -> None:
    environment = os.environ if arguments[0] == "clone" else os.environ | {"TFP_CAS_STORE": store}
    done = subprocess.run([TFP_CAS, *arguments, "--json"], capture_output=True, env=environment, check=False)
    assert done.returncode == 0, (arguments, done.stdout[-500:], done.stderr[-500:])


@contextmanager
def signed_in(registry: Registry) -> Iterator[Visitor]:
    serve = [TFP_CAS, "serve", "--store", store, "--port", "0", "--json", "--no-request-log"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            visitor = Visitor(json.loads(server.stdout.readline())["url"])
            visitor.sign_in(registry.invite("local").url)
            yield visitor
        finally:
            server.terminate()


async def tour(stack: AsyncExitStack) -> dict[str, dict[str, float]]:
    registry = stack.enter_context(Registry.open(store))
    registry.grant("local", "admin")
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    if way == "api":
        visitor = stack.enter_context(signed_in(registry))
        # Modules are imported on first use, which belongs to start-up.
        for module in pkgutil.walk_packages(tfp_cas.reconcile.__path__, "tfp_cas.reconcile."):
            importlib.import_module(module.name)
    elif way == "mcp":
        from mcp import Client, StdioServerParameters

        arguments = ["serve", "--stdio", "--store", store]
        server = StdioServerParameters(command=TFP_CAS, args=arguments, env=dict(os.environ))
        client = await stack.enter_async_context(Client(server))
    # A pass of the garbage collector over the modules takes 70 ms, and would fall in one step or another by chance.
    gc.freeze()
    for step in all_steps(registry):
        gc.collect()
        started = time.perf_counter()
        if way == "cli":
            run_command(step.arguments)
        elif way == "api":
            step.call()
        elif step.tool:
            answer = await client.call_tool(*step.tool)
            assert not answer.is_error, (step.name, answer.content[0].text[:500])
        else:
            continue
        seconds[way][step.name] = time.perf_counter() - started
        if way == "api" and step.page:
            # The first load compiles the page's template.
            visitor.seconds_to_load(step.page)
            seconds["pages"][step.name] = visitor.seconds_to_load(step.page)
    return seconds


async def main() -> None:
    async with AsyncExitStack() as stack:
        print(json.dumps(await tour(stack)))


if __name__ == "__main__":
    asyncio.run(main())
