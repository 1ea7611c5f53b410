"""How to read a corpus, where its files do not say."""

import codecs
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, get_args

from ....cas.errors import usage_error
from ...model.findings import quoted

Format = Literal["jsonl", "json", "csv", "tsv", "parquet"]
# A path, several paths, or the records themselves.
Sources = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Iterable[Mapping[str, Any]]


class ReadOptions(TypedDict, total=False):
    """All but `format` are for CSV and TSV. Each is the command-line option of the same name."""

    format: Format | None
    delimiter: str | None
    encoding: str | None
    header_line: int | None
    columns: Sequence[str] | None
    pad_rows: bool
    no_quotes: bool
    all_rows: bool


def checked_options(options: ReadOptions) -> ReadOptions:
    """Only those that were given, with a tab as a tab however it was typed."""
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise usage_error(f"There is no option {quoted(min(unknown))}.")
    given: Any = {name: value for name, value in options.items() if value is not None and value is not False}
    if given.get("format", "json") not in get_args(Format):
        raise usage_error(f"--format takes {', '.join(get_args(Format))}, not {quoted(given['format'])}.")
    if given.get("delimiter") in ("tab", r"\t"):
        given["delimiter"] = "\t"
    if len(delimiter := given.get("delimiter", ",")) != 1 or delimiter in '"\r\n':
        raise usage_error(f"--delimiter takes one character, such as ';', or the word tab, not {quoted(delimiter)}.")
    if given.get("header_line", 1) < 1:
        raise usage_error("--header-line counts from 1. For a file with no header, name its columns with --columns.")
    try:
        "".encode(codecs.lookup(given.get("encoding", "utf-8")).name)
    except LookupError:
        raise usage_error(f"{quoted(given['encoding'])} is not an encoding. Try cp1252 or utf-16.") from None
    return given  # type: ignore[no-any-return]
