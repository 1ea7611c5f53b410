"""What a file would be if an editor, or git, had saved it in another way."""

from codecs import BOM_UTF8

from .text_search import without_bom


def resaved_statement(data: bytes) -> set[bytes]:
    """Fewer forms, since every Problem has a statement. Its BOM and CRLFs were dropped when it was read."""
    forms = {data.replace(b"\n", b"\r\n")}
    if b" \n" in data or b"\t\n" in data:
        forms |= resaved(data)
    return forms - {data}


def resaved(data: bytes) -> set[bytes]:
    """With LF or CRLF, with or without a BOM, a final line end, and spaces at the ends of lines. `data` is left out."""
    text = b"".join(without_bom(iter([data])))
    if b"\0" in text:
        return set()
    lines = text.splitlines()
    bodies = {b"\n".join(lines).rstrip(b"\n"), b"\n".join(map(bytes.rstrip, lines)).rstrip(b"\n")}
    forms = {*bodies, *(body + b"\n" for body in bodies), text.replace(b"\r\n", b"\n")}
    forms.update([each.replace(b"\n", b"\r\n") for each in forms])
    forms.update([BOM_UTF8 + each for each in forms])
    return forms - {data}
