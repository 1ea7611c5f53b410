"""The options that say how to read a corpus, for `ingest` and `init --from`."""

from typing import Annotated

import typer

from ..reconcile import Format, ReadOptions

FormatOption = Annotated[Format | None, typer.Option("--format", help="By default, the one that the extension names.")]
Delimiter = Annotated[str | None, typer.Option(metavar="CHAR", help="CSV: what separates cells, or the word tab.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="CSV: the encoding, if it is not UTF-8.")]
HeaderLine = Annotated[int | None, typer.Option(metavar="N", help="CSV: the header is on this line.")]
Columns = Annotated[
    str | None,
    typer.Option(metavar="A,B,...", help="CSV: the columns' names. Without --header-line, no row is skipped."),
]
PadRows = Annotated[bool, typer.Option("--pad-rows", help="CSV: take a short row's missing cells as empty.")]
NoQuotes = Annotated[bool, typer.Option("--no-quotes", help="CSV: quotes are ordinary text.")]
AllRows = Annotated[bool, typer.Option("--all-rows", help="CSV: take rows that look like units or totals too.")]


def read_options(
    file_format: Format | None,
    delimiter: str | None,
    encoding: str | None,
    header_line: int | None,
    columns: str | None,
    pad_rows: bool,
    no_quotes: bool,
    all_rows: bool,
) -> ReadOptions:
    return ReadOptions(
        format=file_format,
        delimiter=delimiter,
        encoding=encoding,
        header_line=header_line,
        columns=columns.split(",") if columns else None,
        pad_rows=pad_rows,
        no_quotes=no_quotes,
        all_rows=all_rows,
    )
