"""32 clients use some servers for a bounded time. Prints the seconds that each kind of call took, as JSON.

Usage: crowd.py SECONDS STORE URL...
Each client has its own user, and keeps to one server. One call in five publishes a revision, and the others read.
"""

import json
import random
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, repeat
from threading import Barrier

from tfp_cas.reconcile import Registry

CLIENTS = 32
ALL_READY = Barrier(CLIENTS)


def package(slug: str, turn: int) -> dict[str, str]:
    document = {"slug": slug, "title": "A title", "summary": "A summary."}
    return {"problem.json": json.dumps(document), "statement.md": f"Solve {slug}, in turn {turn}.\n"}


def client(number: int, url: str, token: str, seconds: float) -> list[tuple[str, float]]:
    chance, slug, timings, revisions = random.Random(number), f"crowd-{number}", [], 0
    with Registry.connect(url, token=token) as team:

        def publish() -> None:
            nonlocal revisions
            saved = team.upload(package(slug, revisions := revisions + 1))
            team.apply(saved.upload_id, saved.plan_hash)

        reads = {"show": lambda: team.show(slug), "ls": lambda: team.ls(limit=20), "log": lambda: team.log(slug)}
        try:
            publish()
        finally:
            ALL_READY.wait(120)
        end = time.monotonic() + seconds
        while (started := time.monotonic()) < end:
            name, call = ("publish", publish) if chance.random() < 0.2 else chance.choice(list(reads.items()))
            call()
            timings.append((name, time.monotonic() - started))
        if len(team.log(slug).revisions) != revisions:
            sys.exit(f"{slug} was published {revisions} times, and has another number of revisions.")
    return timings


def main(seconds: str, store: str, *urls: str) -> None:
    with Registry.open(store) as operator:
        for number in range(CLIENTS):
            operator.grant(f"user{number}", "author")
        tokens = [operator.issue_token(f"user{number}").token for number in range(CLIENTS)]
    by_name = defaultdict(list)
    with ThreadPoolExecutor(CLIENTS) as pool:
        for timings in pool.map(client, range(CLIENTS), cycle(urls), tokens, repeat(float(seconds))):
            for name, taken in timings:
                by_name[name].append(taken)
    print(json.dumps(by_name))


if __name__ == "__main__":
    main(*sys.argv[1:])
