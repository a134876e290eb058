"""Finds the header and the separator of CSV text, and parses its rows. Only double quotes quote."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from facetlift.errors import InputError
from facetlift.files.headers import normalize_header

MAX_COLUMNS = 10_000
MAX_ROWS_ABOVE_HEADER = 50
_SEPARATORS = ",;\t|"
_BLOCK_BYTES = 16_000_000


@dataclass(frozen=True)
class CsvParser:
    """CSV text from its header on. Row numbers start at 1, as in a spreadsheet."""

    path: Path
    header: list[str]
    header_row_number: int
    separator: str
    body: bytes  # UTF-8

    @classmethod
    def from_text(cls, path: Path, text: str, expected_columns: Collection[str]) -> Self:
        """Skip the title lines above the header, which `expected_columns` identify."""
        lines = list(islice(io.StringIO(text[:_BLOCK_BYTES], newline=""), MAX_ROWS_ABOVE_HEADER + 1))
        if not "".join(lines).strip():
            raise InputError(f"{path} is empty.")
        header_index, separator = _find_header(lines, expected_columns)
        try:
            header = next(csv.reader(lines[header_index:], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"The header of {path} cannot be read: {error}.") from error
        if len(header) > MAX_COLUMNS:
            raise InputError(
                f"{path} has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}. Remove the unused "
                "columns, or transpose the table if it has a column for each unit."
            )
        body = text[sum(map(len, lines[:header_index])) :].encode()
        return cls(path, header, header_index + 1, separator, body)

    @cached_property
    def line_count(self) -> int:
        """The number of lines below the header's first."""
        line_breaks = self.body.count(b"\n")
        if b"\r" in self.body:
            line_breaks += self.body.count(b"\r") - self.body.count(b"\r\n")
        return line_breaks - self.body.endswith((b"\n", b"\r"))

    def read_columns(self, column_indexes: list[int], *, allow_short_rows: bool) -> pd.DataFrame:
        """Return the cells at `column_indexes`, indexed by row number. Raise if cells may have shifted."""
        width = len(self.header)
        named_width = max(
            (index + 1 for index, cell in enumerate(self.header) if cell.strip()), default=width
        )
        table, ragged_rows = self._parse_rows(sorted({*column_indexes, *range(named_width, width)}))
        row_numbers = np.delete(np.arange(len(table) + len(ragged_rows)), list(ragged_rows))
        table, row_numbers = table.slice(1), row_numbers[1:] + self.header_row_number

        if len(row_numbers) + len(ragged_rows) < self.line_count:
            self._check_quotes()
        for index in range(named_width, width):
            has_text = pc.not_equal(pc.utf8_trim_whitespace(table[str(index)]), "")
            if pc.any(has_text).as_py():
                row_number = row_numbers[pc.index(has_text, True).as_py()]
                raise self._build_width_error(row_number, index + 1, named_width)

        cells = pa.table({str(index): _strip_quotes(table[str(index)]) for index in column_indexes})
        frame = cells.to_pandas().reindex(range(len(row_numbers))).set_axis(row_numbers)
        if not ragged_rows:
            return frame
        padded_rows = {}
        for row_index, text in ragged_rows.items():
            row_number = self.header_row_number + row_index
            row = self._pad_row(row_number, text, min_width=1 if allow_short_rows else named_width)
            padded_rows[row_number] = [row[index] for index in column_indexes]
        padded = pd.DataFrame(padded_rows.values(), list(padded_rows), frame.columns, dtype="str")
        return pd.concat([frame, padded]).sort_index()

    def _parse_rows(self, column_indexes: list[int]) -> tuple[pa.Table, dict[int, str]]:
        """Return the rows that are as wide as the header, and the text of the others by row index."""
        ragged_rows: dict[int, str] = {}

        def record_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
            ragged_rows[row.number - 1] = row.text
            return "skip"

        names = [str(index) for index in column_indexes]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(self.body),
                pyarrow.csv.ReadOptions(
                    column_names=[str(index) for index in range(len(self.header))],
                    use_threads=False,  # with threads, InvalidRow.number is None
                    block_size=_BLOCK_BYTES,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=record_ragged_row,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=names, column_types=dict.fromkeys(names, pa.large_string())
                ),
            )
        except pa.ArrowInvalid as error:
            self._check_quotes()
            raise InputError(f"{self.path} cannot be read: {error}") from error
        if 0 in ragged_rows:
            raise self._build_quote_error(self.header_row_number)
        return table, ragged_rows

    def _check_quotes(self) -> None:
        """Raise for an unclosed quote, after which Arrow reads whole rows into one cell without an error."""
        lines = io.TextIOWrapper(io.BytesIO(self.body), encoding="utf-8", newline="")
        row_number = self.header_row_number
        try:
            for _ in csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True):
                row_number += 1
        except csv.Error as error:
            raise self._build_quote_error(row_number) from error

    def _pad_row(self, row_number: int, text: str, min_width: int) -> list[str]:
        """Add the trailing empty cells that some programs omit. A blank row may have any width."""
        width = len(self.header)
        try:
            row = next(csv.reader([text], delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise self._build_quote_error(row_number) from error
        if not min_width <= len(row) <= width and "".join(row).strip():
            raise self._build_width_error(row_number, len(row), width)
        return row + [""] * (width - len(row))

    def _build_quote_error(self, row_number: int) -> InputError:
        return InputError(f"Row {row_number} of {self.path} has an unclosed quote. Check its quotes.")

    def _build_width_error(self, row_number: int, cell_count: int, column_count: int) -> InputError:
        fix = (
            f"Put quotes around a value that contains {self.separator!r}, and name every column."
            if cell_count > column_count
            else "Give the row a cell for every column, or remove it."
        )
        return InputError(
            f"Row {row_number} of {self.path} has {cell_count} cells for {column_count} columns. {fix}"
        )


def _find_header(lines: list[str], expected_columns: Collection[str]) -> tuple[int, str]:
    """Return the index of the header's line, and the separator."""
    # With the wrong separator, a whole line is one cell, whose size the csv module limits.
    lines = [line[: csv.field_size_limit()] for line in lines]
    rows = {
        (index, separator): next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        for index, line in enumerate(lines)
        for separator in _SEPARATORS
    }
    expected = set(expected_columns)
    scores = {
        key: (match_count, len(row) > 1)
        for key, row in rows.items()
        if (match_count := len(expected.intersection(map(normalize_header, row))))
    }
    if scores:
        index, separator = max(scores, key=scores.__getitem__)
        # A single column needs no separator, so a comma in it is part of a number.
        return index, separator if len(rows[index, separator]) > 1 else "\t"

    # Without an expected column, the header is the first row that fills over half of the modal width.
    widths = {
        separator: mode(len(rows[index, separator]) for index, line in enumerate(lines) if line.strip())
        for separator in _SEPARATORS
    }
    separator = max(_SEPARATORS, key=widths.__getitem__)
    for index in range(len(lines)):
        if 2 * sum(bool(cell.strip()) for cell in rows[index, separator]) > widths[separator]:
            return index, separator
    return next(index for index, line in enumerate(lines) if line.strip()), separator


def _strip_quotes(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove the quotes that Arrow keeps as text when a space follows the separator."""
    if not pc.any(pc.starts_with(cells, " ")).as_py():
        return cells
    return pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")
