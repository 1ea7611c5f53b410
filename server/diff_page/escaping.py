"""Make visible the characters that could move a cursor or reorder a line."""

import re

# Control characters but the tab, line separators, and the marks that reorder text.
_UNSAFE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"


def escaped(text: str) -> str:
    # Most text is printable, and then the pattern need not even be compiled.
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda match: match[0].encode("unicode_escape").decode(), text)
