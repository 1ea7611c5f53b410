#!/usr/bin/env python3
"""Publish a paged source into a Campaign, one page to a transaction. Stop it at any moment, and run it again.

python3 examples/paged_generator.py STORE [--total 250] [--page-size 100]
"""

import argparse
import json
import sys
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import TypedDict

from tfp_cas.reconcile import CursorMove, Registry, TfpCasError

CURSOR = "factoring"
CAMPAIGN = {"slug": "factoring", "title": "Factoring", "summary": "Split each number into its primes."}


class Item(TypedDict):
    id: int
    number: int


def fetch_page(token: str | None, size: int, total: int) -> tuple[list[Item], str]:
    """Stands in for a web API: a page of items, and an opaque token for whatever follows them."""
    start = int(urlsafe_b64decode(token).removeprefix(b"after:")) if token else 0
    items = [Item(id=n, number=n * n + 10**9) for n in range(start + 1, min(start + size, total) + 1)]
    return items, urlsafe_b64encode(b"after:%d" % (start + len(items))).decode()


def package_of(items: list[Item]) -> dict[str, bytes]:
    files = {"campaign.json": json.dumps(CAMPAIGN).encode()}
    for item in items:
        # From the source's own id, so that an item which comes twice is the same Problem.
        slug = f"factor-{item['id']}"
        fields = {"slug": slug, "title": f"Factor {item['number']}", "summary": "Give its prime factors."}
        files[f"problems/{slug}/problem.json"] = json.dumps(fields).encode()
        files[f"problems/{slug}/statement.md"] = f"Write {item['number']} as a product of primes.\n".encode()
    return files


def generate(registry: Registry, page_size: int, total: int) -> int:
    created = 0
    while True:
        token = registry.cursor(CURSOR)
        items, following = fetch_page(token, page_size, total)
        if not items:
            return created
        try:
            result = registry.draft(package_of(items), cursor=CursorMove(CURSOR, expected=token, to=following))
            created += result.counts["create"]
        except TfpCasError as error:
            # Another worker took this page, so go on from where it got to.
            if error.code != "stale_cursor":
                raise


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--total", type=int, default=250, help="how many items the source holds")
    parser.add_argument("--page-size", type=int, default=100)
    arguments = parser.parse_args()
    try:
        with Registry.open(arguments.store) as opened:
            print(f"Created {generate(opened, arguments.page_size, arguments.total):,} Problems")
    except TfpCasError as refusal:
        sys.exit(str(refusal))
