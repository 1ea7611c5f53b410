"""Where a list goes on, in the form that a reader is given.

A place is a letter, the number of a ref version and `/SLUG`, each of which may be absent. Nobody is shown that number,
since how many versions were written between two of their own could tell a solver what a protected stage found. It is
given as `OPERATION.N` instead, for the Nth version that the operation wrote.
"""

import re

from msgspec import Struct

from ...cas.ref_pages import operation_of
from ..state.session import Session


class Place(Struct, frozen=True, gc=False):
    """`part` tells apart the parts of one list. With no field set, it is the start."""

    part: str = ""
    version: int = 0
    slug: str = ""


def written(session: Session, place: Place | None) -> str | None:
    if place is None:
        return None
    operation = session.store.operations.get(operation_of(session.store, place.version)) if place.version else None
    version = f"{operation.id}.{place.version - operation.after_version}" if operation else ""
    return place.part + version + (place.slug and f"/{place.slug}")


def read_place(session: Session, text: str) -> Place:
    """Text that names no place is the start of the list."""
    head, _, slug = text.partition("/")
    slug = slug if re.fullmatch("[!-~]*", slug) else ""
    store, found = session.store, re.fullmatch(r"([a-z]?)([0-9]{1,18})\.([0-9]{1,18})", head)
    if not found or not 1 <= (number := int(found[2])) <= (last := store.operations.last_id()):
        return Place(slug=slug)
    end = store.operations.get(number + 1).after_version if number < last else store.last_version()
    return Place(found[1], min(end, store.operations.get(number).after_version + int(found[3])), slug)
