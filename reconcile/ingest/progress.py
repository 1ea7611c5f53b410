"""Tell how far through a corpus a run is, and how fast it goes."""

import time
from collections.abc import Iterator

from ..model.progress import Progress
from .position import Place
from .sources.corpus import Corpus
from .sources.source import Entry

_SECONDS_BETWEEN = 0.1


def with_progress(
    progress: Progress | None, doing: str, corpus: Corpus, entries: Iterator[tuple[Place, Entry]]
) -> Iterator[tuple[Place, Entry]]:
    began = due = time.monotonic()
    for count, each in enumerate(entries):
        if progress and (now := time.monotonic()) > due:
            due, (done, total) = now + _SECONDS_BETWEEN, corpus.progress()
            # Never quite all, since the records in hand are still to be dealt with.
            done = min(done, total - 1) if total else 0
            progress(f"{doing}: record {each[0].records:,}, {count / (now - began):,.0f}/s", done, total)
        yield each
