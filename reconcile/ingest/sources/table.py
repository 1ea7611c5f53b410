"""CSV and TSV: a record for each row, under the header's names. Every value is text."""

import csv
from collections import deque
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, suppress
from io import TextIOWrapper
from itertools import islice
from typing import Any

import msgspec

from ....cas.errors import TfpCasError
from ...model.findings import counted
from .byte_stream import ByteStream
from .options import ReadOptions
from .source import PAST_THE_LIMIT, RECORD_MAX_BYTES, CountedSource, Entry
from .table_layout import SAMPLE_ROWS, AmbiguousLayout, Row, choose_layout, column_names, is_misnamed_tsv, is_spaced
from .table_notes import has_numbers_like_a_record, is_total, looks_like_a_header, units_line

_SAVE_AS_UTF_8 = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
_OR_ALL_ROWS = "Remove it, or take it as a record with --all-rows."


class Table(CountedSource):
    def __init__(
        self, stream: ByteStream, options: ReadOptions, expected_fields: Collection[str] | None, *, is_tsv: bool
    ) -> None:
        super().__init__(stream.name)
        self._stream, self._options = stream, options
        self._spaced: list[str] = []
        csv.field_size_limit(max(csv.field_size_limit(), RECORD_MAX_BYTES))
        header_line, columns = options.get("header_line"), options.get("columns")
        samples = {each: self._sample(each, header_line or 1) for each in options.get("delimiter") or ",;\t"}
        if is_tsv and len(samples) > 1 and not is_misnamed_tsv(samples):
            samples = {"\t": samples["\t"]}
        # Where every row has a space after the delimiter, that space is part of the delimiter.
        self._spaced = [each for each, rows in samples.items() if is_spaced(rows)]
        samples |= {each: self._sample(each, header_line or 1) for each in self._spaced}
        try:
            self._delimiter, header = choose_layout(samples, may_have_title=not (header_line or columns))
            self._names = column_names(header, columns)
        except AmbiguousLayout as error:
            raise self._fault(*error.args) from None
        # --columns alone is for a file with no header.
        self._header_line, self._header = (0, []) if columns and not header_line else header
        below = [row for row in samples[self._delimiter] if row[0] > self._header_line]
        if not (header_line or columns):
            self._require_header([header, *below], expected_fields)
        self._units_line = None if options.get("all_rows") else units_line(below)
        # One stray quote swallows the rows after it, so find any before a record is published.
        deque(self._rows(self._delimiter), maxlen=0)

    def progress(self) -> tuple[int, int]:
        return self._stream.progress()

    def read(self) -> Iterator[Entry]:
        names, pad, all_rows = self._names, self._options.get("pad_rows"), self._options.get("all_rows")
        for line, cells in self._rows(self._delimiter):
            if line <= self._header_line:
                continue
            fault = None
            if cells == self._header:
                fault = "This row repeats the header. Remove it, or give the files that were joined one by one."
            elif line == self._units_line:
                fault = f"This row has text above columns of numbers, like units or a second header. {_OR_ALL_ROWS}"
            elif not all_rows and is_total(cells):
                fault = f"This row looks like a total of the others. {_OR_ALL_ROWS}"
            elif len(cells) < len(names) and pad:
                cells += [""] * (len(names) - len(cells))
            elif len(cells) < len(names):
                fault = f"{self._widths(cells)} Add the missing cells, or take them as empty with --pad-rows."
            elif len(cells) > len(names) and "".join(cells[len(names) :]).strip():
                fault = (
                    f"{self._widths(cells)} Put quotes around a cell that holds the delimiter. If the header or the "
                    "delimiter is not the right one, give --header-line or --delimiter."
                )
            fields = None if fault else dict(zip(names, cells, strict=False))
            yield Entry(line, msgspec.json.encode(fields or cells), fields, fault)

    def _require_header(self, rows: list[Row], expected_fields: Collection[str] | None) -> None:
        """Raise if the first row may be a record, which would be lost."""
        line, is_expected = rows[0][0], any(name in self._names for name in expected_fields or ())
        cure = f"Name the columns with --columns A,B,..., or if this is the header, add --header-line {line}."
        if is_expected:
            return
        if has_numbers_like_a_record(rows):
            raise self._fault(line, f"This row has numbers where the rows below do, and may be a record. {cure}")
        if expected_fields is not None and rows[1:] and not looks_like_a_header(rows):
            raise self._fault(line, f"This row looks like the rows below it, and may be a record. {cure}")

    def _widths(self, cells: list[str]) -> str:
        header = f"the header on line {self._header_line:,}" if self._header_line else "--columns"
        return f"The row has {counted(len(cells), 'cell')}, and {header} names {len(self._names):,}."

    def _sample(self, delimiter: str, first_line: int) -> list[Row]:
        sample: list[Row] = []
        size = 0
        with closing(self._rows(delimiter, strict=False)) as rows, suppress(csv.Error):
            for row in islice((row for row in rows if row[0] >= first_line), SAMPLE_ROWS):
                sample.append(row)
                if (size := size + sum(map(len, row[1]))) > RECORD_MAX_BYTES:
                    break
        return sample

    def _rows(self, delimiter: str, *, strict: bool = True) -> Generator[Row]:
        """Each row that is not empty, with the line on which it starts."""
        quoting: Any = csv.QUOTE_NONE if self._options.get("no_quotes") else csv.QUOTE_MINIMAL
        with closing(self._lines()) as lines:
            spaced, line = delimiter in self._spaced, 1
            reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=spaced, strict=strict)
            try:
                for cells in reader:
                    if any(map(str.strip, cells)):
                        yield line, cells
                    line = reader.line_num + 1
            except csv.Error as error:
                if not strict:
                    raise
                cure = 'Write a quote inside a quoted cell as "". If quotes are ordinary text here, add --no-quotes.'
                raise self._fault(line, f"The row's quotes do not pair up ({error}). {cure}") from None

    def _lines(self) -> Generator[str]:
        encoding = self._options.get("encoding") or "utf-8"
        text = TextIOWrapper(self._stream.rewound(), encoding, "surrogateescape", newline="")  # type: ignore[type-var]
        number = 1
        try:
            with self._stream.decompressing():
                while line := text.readline(RECORD_MAX_BYTES + 1):
                    if len(line) > RECORD_MAX_BYTES:
                        raise self._fault(number, f"The line {PAST_THE_LIMIT} Shorten it.")
                    if "\0" in line:
                        raise self._fault(number, f"This holds a NUL, as UTF-16 does. {_SAVE_AS_UTF_8}")
                    if not line.isascii():
                        line.encode()  # Fails on what could not be decoded.
                        line = line.removeprefix("\ufeff")
                    yield line
                    number += 1
        except UnicodeError:
            raise self._fault(number, f"This is not {encoding.upper()} text. {_SAVE_AS_UTF_8}") from None
        finally:
            # Or it would close the file, which is read again.
            with suppress(ValueError):
                text.detach()

    def _fault(self, line: int, cause: str) -> TfpCasError:
        return TfpCasError("invalid_package", f"{self.name}, line {line:,}: {cause}")
