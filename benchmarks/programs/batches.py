"""Store Problems of three 300-byte files in durable batches of 1,000, and print each batch's seconds.

batches.py tfp-cas|disk-objectstore STORE BATCHES
"""

import json
import os
import sys
import time

CAMPAIGN = {"slug": "corpus", "title": "A corpus", "summary": "One Problem for each record."}
STAGE = {"key": "read", "kind": "review", "title": "Read"}
CONTRACT = {"title": "Reviewed", "stages": [STAGE], "reference_inputs": [{"key": "source"}]}
ROOT = {"campaign.json": json.dumps(CAMPAIGN).encode(), "verifier-contract.json": json.dumps(CONTRACT).encode()}


def batch(number: int) -> dict[str, bytes]:
    files, noise = dict(ROOT), os.urandom(450_000).hex().encode()
    for n in range(1000):
        slug, text = f"p-{number * 1000 + n:07d}", noise[n * 900 : n * 900 + 900]
        document = b'{"slug": "%s", "title": "%s", "summary": "%s"}' % (slug.encode(), text[:51], text[51:251])
        files[f"problems/{slug}/problem.json"] = document
        files[f"problems/{slug}/statement.md"] = b"source " + text[300:593]
        files[f"problems/{slug}/reference/source.txt"] = text[600:]
    return files


contender, store, count = sys.argv[1:]
if contender == "tfp-cas":
    from tfp_cas.reconcile import CursorMove, Registry

    registry = Registry.open(store)

    def save(number: int, files: dict[str, bytes]) -> None:
        assert registry.draft(files, cursor=CursorMove("corpus", number or None, number + 1)).counts["create"] == 1000
else:
    from disk_objectstore import Container

    container = Container(store)
    container.init_container()

    def save(number: int, files: dict[str, bytes]) -> None:
        container.add_objects_to_pack(list(files.values()))


for number in range(int(count)):
    files = batch(number)
    started = time.perf_counter()
    save(number, files)
    print(time.perf_counter() - started)
