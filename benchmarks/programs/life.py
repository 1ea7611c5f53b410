"""Fill a new store, use it through Python, and print each call's seconds as JSON.

life.py STORE folder PACKAGE
life.py STORE revisions|campaigns COUNT
"""

import gc
import json
import sys
import time
from collections.abc import Callable

from tfp_cas.reconcile import Registry

SLUG = "p-0000000"
store, kind, source = sys.argv[1:]


def document(slug: str) -> str:
    return json.dumps({"slug": slug, "title": "A title", "summary": "A summary."})


def revision(number: int) -> dict[str, str]:
    return {"problem.json": document(SLUG), "statement.md": f"The first line stays.\n\nRevision {number}.\n"}


def campaign(number: int) -> dict[str, str]:
    slug = f"p-{number:07d}"
    problem = {f"problems/{slug}/problem.json": document(slug), f"problems/{slug}/statement.md": f"Solve {slug}.\n"}
    return {"campaign.json": document(f"campaign-{number}"), **problem}


def life(registry: Registry, packages: list[str] | list[dict[str, str]], suffix: str = "") -> dict[str, float]:
    calls: dict[str, Callable[[], object]] = {
        "draft": lambda: [registry.draft(each) for each in packages],
        "diff": lambda: registry.diff(packages[0]),
        "export": lambda: registry.export(f"exported{suffix}", include_sealed=True),
        "blame": lambda: registry.blame(SLUG),
        "search": lambda: registry.search("absent"),
        "clone": lambda: registry.clone(f"cloned{suffix}", include_sealed=True),
        "fsck": registry.fsck,
    }
    seconds = {}
    for name, call in calls.items():
        gc.collect()
        started = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - started
    return seconds


# Modules are imported on first use, which would flatter the growth from the smaller size.
with Registry.open("warming") as warming:
    life(warming, [revision(0)], "-warming")
gc.freeze()
with Registry.open(store) as opened:
    make = revision if kind == "revisions" else campaign
    print(json.dumps(life(opened, [source] if kind == "folder" else list(map(make, range(int(source)))))))
