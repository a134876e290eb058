"""Reads the data files of a project from `facetlift init`, for its Python models to return."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from facetlift.errors import InputError
from facetlift.files.numbers import (
    NOT_AVAILABLE_WORDS,
    NULL_WORDS,
    DecimalMarkError,
    has_formatted_numbers,
    parse_numbers,
)
from facetlift.files.tables import TableFile


def read_data_file(
    path: str | Path,
    required_columns: Collection[str] = (),
    *,
    parse_amounts: bool = False,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> pd.DataFrame:
    """Read a CSV or Parquet file as text columns, with nulls for empty cells. A short row is an error.

    Args:
        path: The file.
        required_columns: Normalized names that the header must have. They also identify the header's row.
        parse_amounts: Convert `value` to floats, and any other column of numbers that SQL would misread,
            such as 22,54. A cell in them that is not a number is an error.
        decimal: The decimal mark, "." or ",", if the file leaves it ambiguous.
        encoding: The encoding of a CSV file.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', got {decimal!r}.")
    file = TableFile(Path(path), expected_columns=required_columns, encoding=encoding)
    file.require_columns(required_columns)
    cells = file.read_cells(file.headers, allow_short_rows=False).astype("str")
    cells = cells.mask(cells.eq(""))
    id_columns = [name for name in cells if name.endswith("_id")]
    for name in id_columns:
        # pandas writes a column of integers that has a null as floats.
        if name != "experiment_id":
            cells[name] = cells[name].str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if parse_amounts:
        names = [
            name
            for name in cells.columns.drop(id_columns)
            if name == "value" or has_formatted_numbers(cells[name], file.separator)
        ]
        cells[names] = _parse_amounts(cells[names], file, decimal)
    # A header that is already a SQL name, such as utm__source, keeps its underscores.
    return cells.rename(
        columns={name: header.lower() for name, header in file.headers.items() if header.isidentifier()}
    )


def _parse_amounts(cells: pd.DataFrame, file: TableFile, decimal: str | None) -> pd.DataFrame:
    cells = cells.apply(lambda texts: texts.mask(texts.str.lower().isin(NULL_WORDS + NOT_AVAILABLE_WORDS)))
    try:
        return parse_numbers(cells, separator=file.separator, decimal=decimal)
    except InputError as error:
        hint = " To name the decimal mark, pass decimal='.' or decimal=',' to read_data_file."
        raise InputError(
            f"{file.path}: {error}{hint if isinstance(error, DecimalMarkError) else ''}"
        ) from None
