"""Find the records whose public files hold what another record seals, by the rule for Problems of one package.

The whole corpus is searched before anything is published, so batches make no difference. The rendered files wait on
disk. A filter clears nearly all the public ones, and the others are compared with a part of the sealed ones at a time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO

import msgspec
from msgspec import Struct

from ...cas.blob import blob_of
from ..model.progress import Progress
from ..package.sealed_contents import SealedContents
from .batching import in_batches
from .copy_clues import SEARCH, ClueFilter, clues_of_public, clues_of_sealed, public_texts
from .position import Place
from .progress import with_progress
from .record_compiler import rendered
from .sources.corpus import Corpus
from .template import CampaignTemplate

_PART_MAX_FILES, _PART_MAX_BYTES = 20_000, 32 << 20
_CURE = "Take that text out. If it is meant to be public, start the sealed file with a heading line, such as `answer:`."


class _File(Struct, array_like=True, gc=False):
    """A rendered file. `record` is its record's number in the corpus."""

    record: int
    line: int
    source: int
    path: str
    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)


_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(_File).decode


def mark_cross_copies(progress: Progress | None, template: CampaignTemplate, corpus: Corpus) -> None:
    """Fill in `corpus.leaks`. The corpus must not have been read yet."""
    if not template.sealed_paths:
        return
    corpus.twice, clues, count = True, ClueFilter(), 0
    with TemporaryFile() as sealed, TemporaryFile() as public, TemporaryFile() as suspects:
        for place, entry in with_progress(progress, "Searching for answers", corpus, corpus.entries(Place())):
            count = place.records
            for path, data in rendered(template, place, entry).files.items():
                line = _encode(_File(count, place.line, place.source, path, data)) + b"\n"
                if path in template.public_paths:
                    public.write(line)
                if path in template.sealed_paths:
                    sealed.write(line)
                    for clue, _ in clues_of_sealed(data):
                        clues.add(clue)
        for file in _files_in(public):
            if clues.may_hold_any(clues_of_public(public_texts(file.path, file.data))):
                suspects.write(_encode(file) + b"\n")
        if suspects.tell():
            for part in in_batches(_files_in(sealed), _PART_MAX_FILES, _PART_MAX_BYTES):
                _mark_copies(part, _files_in(suspects), corpus)
                part.clear()
    # Records that a writer adds from now on were not searched, so they are left for the next run.
    corpus.last_record = count


def _mark_copies(sealed: list[_File], suspects: Iterable[_File], corpus: Corpus) -> None:
    leaks, by_clue = corpus.leaks, defaultdict[bytes, list[tuple[_File, bytes]]](list)
    for file in sealed:
        for clue, start in clues_of_sealed(file.data):
            by_clue[clue].append((file, start))
    for public in suspects:
        texts = public_texts(public.path, public.data)
        for secret, start in (each for clue in clues_of_public(texts) for each in by_clue.get(clue, ())):
            # If the public file comes first, a run over a shorter corpus may have published it already.
            is_later = secret.record > public.record
            is_news = public.record not in leaks or (is_later and secret.record not in leaks)
            if is_news and any(start in text for text in texts) and _is_copied(secret, public):
                cause = f"{corpus.where(secret.line, secret.source)} seals text that this record's {public.path} holds."
                leaks.setdefault(public.record, f"{cause} {_CURE}")
                if is_later:
                    cause = f"{corpus.where(public.line, public.source)} gives away this record's {secret.path}."
                    leaks.setdefault(secret.record, f"{cause} Correct that record, or if it is published, this one.")


def _is_copied(secret: _File, public: _File) -> bool:
    # A record's own files are searched when it is compiled, and the store refuses the very same bytes.
    if secret.record == public.record or secret.data == public.data:
        return False
    contents = SealedContents(SEARCH, [blob_of(secret.data, secret.path)])
    return contents.copy_in(blob_of(public.data, public.path), own=()) is not None


def _files_in(spool: IO[bytes]) -> Iterator[_File]:
    spool.seek(0)
    return map(_decode, spool)
