"""`LONG_RUN=1 pytest tests/durability` runs every fault and many more steps. Otherwise a seeded share runs."""

import os

IS_LONG = os.environ.get("LONG_RUN") == "1"


def report(capsys, text):
    if IS_LONG:
        with capsys.disabled():
            print(f"\n{text}")
