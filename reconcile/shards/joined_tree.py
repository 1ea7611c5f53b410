"""The uploaded shards of one package, read as the whole package again."""

import heapq
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import attrgetter

from ...cas.errors import usage_error
from ...cas.objects import Objects
from ...cas.trees import TreeEntry, stream_tree
from ..model.findings import quoted
from ..model.records import Upload
from ..publish.saved_files import SavedTree, saved_tree

_JOINED_MAX_FILES = 1_000_000


def joined_tree(objects: Objects, uploads: Mapping[str, Upload]) -> SavedTree:
    """A file that several shards hold, as all do the root's, must be the same in each. No file is read here."""
    shards: list[Iterator[TreeEntry]] = []
    for name, upload in uploads.items():
        if upload.tree is None:
            # This says what is wrong with a ZIP that cannot be read at all.
            saved_tree(objects, upload)
            raise usage_error(f"The upload {name} was not unpacked, so it cannot be a shard. Validate it to see why.")
        shards.append(stream_tree(objects.read(upload.tree)))
    return SavedTree(objects, _merged(shards))


def _merged(shards: list[Iterator[TreeEntry]]) -> Iterator[TreeEntry]:
    by_path = attrgetter("path")
    for count, (path, (first, *others)) in enumerate(groupby(heapq.merge(*shards, key=by_path), by_path), 1):
        if any(each != first for each in others):
            raise usage_error(f"These uploads are not shards of one package: they differ in {quoted(path)}.")
        if count > _JOINED_MAX_FILES:
            limit = f"the {_JOINED_MAX_FILES:,} files that a server compares at once"
            raise usage_error(f"This package is past {limit}. Send it in parts, with --select.")
        yield first
