"""Reads a CSV or Parquet file as text cells, without type inference."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from facetlift.errors import InputError
from facetlift.files.csv_parser import CsvParser
from facetlift.files.headers import normalize_header

MAX_BYTES = 500_000_000
_SUPPORTED_FORMATS = "facetlift reads CSV files, plain or compressed as .gz, .bz2 or .zst, and Parquet files"
_WORKBOOK_SUFFIXES = {".xls", ".xlsx", ".xlsm", ".ods", ".numbers"}
_ARCHIVE_SUFFIXES = {".zip", ".7z", ".rar", ".tar", ".tgz", ".xz"}
_OTHER_TABLE_SUFFIXES = {
    *(".dta", ".sav", ".sas7bdat", ".rds", ".rda", ".rdata", ".pkl", ".feather", ".arrow"),
    *(".json", ".jsonl", ".duckdb", ".sqlite", ".db"),
}


class EncodingError(InputError):
    """The file is not text in the requested encoding."""


def read_text_table(
    path: str | Path, required_columns: Collection[str] = (), *, encoding: str = "utf-8-sig"
) -> pd.DataFrame:
    """Read every named column of a CSV or Parquet file as text.

    The separator may be a comma, a semicolon, a tab or a bar, and line ends may be mixed. Title lines above
    the header, blank rows and unnamed columns are skipped.

    Args:
        path: The file.
        required_columns: Normalized names that the header must have. They also identify the header's row.
        encoding: The encoding of a CSV file.

    Returns:
        A frame of trimmed `str` cells, with `None` for an empty cell. Its columns are normalized headers, and
        its index holds row numbers as a spreadsheet shows them. `attrs["separator"]` is for `parse_numbers`.

    Raises:
        InputError: The file cannot be read, or lacks a required column. The message names the file and row.
    """
    file = TableFile(Path(path), expected_columns=required_columns, encoding=encoding)
    file.require_columns(required_columns)
    cells = file.read_cells(file.headers)
    has_text = cells.ne("")
    table = cells.astype(object).where(has_text, None)[has_text.any(axis=1)]
    table.attrs["separator"] = file.separator
    return table


class TableFile:
    """A file whose header has been read. In a CSV file, it is the row with the most `expected_columns`.

    Attributes:
        headers: Each named column's header as written, by normalized name.
        separator: The CSV separator, or `None` for Parquet.
    """

    def __init__(self, path: Path, *, expected_columns: Collection[str], encoding: str = "utf-8-sig") -> None:
        _check_format(path)
        self.path = path
        self._parser = None
        if path.suffix.lower() in {".parquet", ".pq"}:
            with _open_parquet(path) as file:
                fields = file.schema_arrow
            self._raw_headers = [field.name for field in fields if not pa.types.is_nested(field.type)]
        else:
            self._parser = CsvParser.from_text(path, _read_text(path, encoding), expected_columns)
            self._raw_headers = self._parser.header
        self.separator = self._parser.separator if self._parser else None
        self.headers = {normalize_header(cell): cell.strip() for cell in self._raw_headers if cell.strip()}

    def require_columns(self, names: Collection[str]) -> None:
        """Raise for the first of `names` that is not a column."""
        for name in names:
            if name not in self.headers:
                headers = ", ".join(list(self.headers.values())[:50])
                raise InputError(f"{self.path} has no column named {name}. Its columns are: {headers}.")

    def read_cells(
        self, names: Collection[str], *, max_rows: int | None = None, allow_short_rows: bool = True
    ) -> pd.DataFrame:
        """Return those of `names` that are columns, as trimmed text indexed by row number.

        A row is skipped only if it is blank in every column of the file. In a file of one column, a blank
        row above the last value is an empty cell.
        """
        all_names = [normalize_header(cell) for cell in self._raw_headers]
        for name, count in Counter(all_names).items():
            if count > 1 and name in names:
                raise InputError(f"{self.path} has more than one column named {name}. Keep one.")
        indexes = [index for index, name in enumerate(all_names) if name in names]
        cells = self._read_columns(indexes, max_rows, allow_short_rows)
        cells.columns = [all_names[index] for index in indexes]

        has_text = cells.ne("").any(axis=1)
        if len(all_names) == 1:
            has_text = has_text[::-1].cummax()[::-1]
        elif not has_text.all() and (others := sorted(set(range(len(all_names))) - set(indexes))):
            has_text |= self._read_columns(others, max_rows, allow_short_rows).ne("").any(axis=1)
        return cells if has_text.all() else cells[has_text]

    def _read_columns(self, indexes: list[int], max_rows: int | None, allow_short_rows: bool) -> pd.DataFrame:
        if self._parser:
            self._check_row_count(self._parser.line_count, max_rows)
            cells = self._parser.read_columns(indexes, allow_short_rows=allow_short_rows)
        else:
            with _open_parquet(self.path) as file:
                self._check_row_count(file.metadata.num_rows, max_rows)
                table = file.read(columns=[self._raw_headers[index] for index in indexes])
                columns = [column.cast(pa.large_string()).fill_null("") for column in table.columns]
            cells = pa.table(columns, names=table.column_names).to_pandas()
            cells.index += 1
        return cells.apply(lambda texts: texts.str.strip()) if len(cells) else cells

    def _check_row_count(self, row_count: int, max_rows: int | None) -> None:
        if max_rows is not None and row_count > max_rows:
            raise InputError(f"{self.path} has more than {max_rows:,} rows, the limit. Aggregate it first.")


def _check_format(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOK_SUFFIXES:
        raise InputError(f"{path} is a workbook. Save the sheet as CSV UTF-8, and name that file.")
    if suffix in _ARCHIVE_SUFFIXES or path.stem.lower().endswith(".tar"):
        raise InputError(f"{path} is an archive. {_SUPPORTED_FORMATS}. Unpack it, and name the file inside.")
    if suffix in _OTHER_TABLE_SUFFIXES:
        raise InputError(
            f"{path} is a {suffix} file. {_SUPPORTED_FORMATS}. Export the table as one of those."
        )


def _read_text(path: Path, encoding: str) -> str:
    data = b""
    try:
        if (size := path.stat().st_size) <= MAX_BYTES:
            with pa.input_stream(path) as stream:
                data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
    if max(len(data), size) > MAX_BYTES:
        raise InputError(
            f"{path} has too much text: the limit is {MAX_BYTES / 1e6:,.0f} MB. Save it as Parquet."
        )
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise EncodingError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8."
        ) from error


@contextmanager
def _open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except pa.ArrowException as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from error
