"""The outcomes that can matter to the standings, found without reading every one each time.

An answer that its sender had already beaten takes no place and sets no record, whatever is submitted later. So the
others are cached, for all but the newest pages of outcomes. The key is those pages' checksums, so that a withdrawal or
a rejudge has them read again.
"""

from collections.abc import Collection

import msgspec
from blake3 import blake3

from ..model.solving_records import Outcome
from ..package.memo import Memo
from ..state.session import Session
from .ranking import Standings, counted_among
from .storing import page_names, read_pages

# The cache is made again each time that the Problem has gained so many pages. At least as many are left out of it,
# since the newest answers may have yet to be judged.
_STEP = 64


def contenders(session: Session, slug: str, numbers: Collection[int], *, minimizes: bool) -> list[Outcome]:
    """They give the same standings as all of the outcomes that count for the revisions with these `numbers`."""
    names, folder = page_names(session, slug), session.cache_folder
    settled = max(0, len(names) // _STEP - 1) * _STEP if folder else 0
    older, newer = names[:settled], counted_among(read_pages(session, slug, names[settled:]), numbers)
    if folder is None or not older:
        return newer
    checksums = session.tables.outcomes.checksums(older)
    facts = Outcome.__struct_fields__, sorted(numbers), minimizes, list(map(checksums.get, older))
    memo = Memo(folder / f"standings-{slug}@{min(numbers)}", blake3(msgspec.msgpack.encode(facts)).digest())
    if (cached := memo.load()) is not None:
        return msgspec.msgpack.decode(cached, type=list[Outcome]) + newer
    found = Standings(counted_among(read_pages(session, slug, older), numbers), minimizes=minimizes).personal_bests
    memo.save(msgspec.msgpack.encode(found))
    return found + newer
