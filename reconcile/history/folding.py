"""Reduce text to the form in which `search` compares it."""

from collections.abc import Iterable
from unicodedata import normalize


def folded(text: str) -> str:
    """The same for texts that differ only in case, in white space, or in how Unicode spells a character."""
    if text.isascii():
        return in_one_line(text.lower())
    # The Turkish dotted capital I folds to an i and a second dot, which nobody types.
    return in_one_line(normalize("NFKC", normalize("NFKC", text).casefold()).replace("i\u0307", "i"))


def in_one_line(text: str) -> str:
    return " ".join(text.split())


def searchable(slug: str, texts: Iterable[str]) -> bytes:
    """One line that holds a Problem's slug as it is, and then its folded texts. No match can span two of them."""
    return "\t".join([slug, *map(folded, (slug, *texts))]).encode() + b"\n"
