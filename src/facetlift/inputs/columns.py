"""Reads typed columns from a frame. Every error names the row, the value and the fix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facetlift import limits
from facetlift.errors import InputError
from facetlift.files import normalize_header
from facetlift.inputs.known_columns import FROM_DBT
from facetlift.inputs.spelling import FALSE_WORDS, TRUE_WORDS, fold
from facetlift.stats.arrays import Flags, Floats, Integers


@dataclass(frozen=True)
class TextColumn:
    """A text column as codes into its sorted, distinct names, so that sorting codes sorts the text."""

    codes: Integers
    names: NDArray[np.object_]

    @staticmethod
    def from_codes(codes: Integers, names: Sequence[str]) -> TextColumn:
        """Build a column from `codes` into `names`, which may be unsorted and have duplicates."""
        # Arrow orders by code point as Python does, and many times faster.
        new_codes = (
            pc.rank(pa.array(names, pa.large_string()), tiebreaker="dense").to_numpy().astype(np.int64) - 1
        )
        unique_names = np.empty(new_codes.max(initial=-1) + 1, dtype=object)
        unique_names[new_codes] = np.array(names, dtype=object)
        return TextColumn(new_codes[codes], unique_names)

    @staticmethod
    def from_constant(name: str, row_count: int) -> TextColumn:
        return TextColumn.from_codes(np.zeros(row_count, np.int64), [name])

    def __getitem__(self, rows: Integers | slice) -> TextColumn:
        return TextColumn(self.codes[rows], self.names)

    def at(self, row: int | np.integer) -> str:
        return self.names[self.codes[row]]

    def equals(self, name: str) -> Flags:
        return (self.names == name)[self.codes]

    def match_names(self, predicate: Callable[[str], bool]) -> Flags:
        return np.array([predicate(name) for name in self.names], dtype=bool)[self.codes]

    def matches(self, name: object) -> Flags:
        """Return which rows equal `name`, ignoring letter case and outer spaces."""
        normalized_name = fold(name)
        return self.match_names(lambda candidate: fold(candidate) == normalized_name)

    def normalize_case(self) -> TextColumn:
        return TextColumn.from_codes(self.codes, [fold(name) for name in self.names])

    def where(self, condition: Flags, other: TextColumn | str) -> TextColumn:
        if condition.all():
            return self
        if isinstance(other, str):
            other = TextColumn.from_constant(other, len(self.codes))
        return TextColumn.from_codes(
            np.where(condition, self.codes, other.codes + len(self.names)), [*self.names, *other.names]
        )

    def to_arrow(self) -> pa.Array:
        """Return an Arrow array, with null for the empty string."""
        return pa.array(self.names, type=pa.string(), mask=self.names == "").take(self.codes)


class ColumnReader:
    """Reads and validates a frame's columns by their normalized names."""

    def __init__(self, data: pd.DataFrame) -> None:
        self._data = data
        self._headers = [normalize_header(header) for header in data.columns]

    def __len__(self) -> int:
        return len(self._data)

    def __contains__(self, name: str) -> bool:
        return name in self._headers

    @property
    def is_from_dbt(self) -> bool:
        """Whether the rows are from ab__moments: their names are normalized, and they may be a subset."""
        return all(name in self for name in FROM_DBT)

    def _get_column(self, name: str) -> pd.Series:
        if self._headers.count(name) > 1:
            raise InputError(f"There is more than one column named {name}. Keep one.")
        return self._data[self._data.columns[self._headers.index(name)]]

    def require_column(self, name: str, hint: str) -> None:
        if name not in self:
            raise InputError(
                f"Column {name} is missing: {hint}. The columns are: {', '.join(self._headers)}."
            )

    def describe_row(self, position: int | np.integer) -> str:
        """Return the row's index label for a message, with its position if labels are not unique."""
        label = self._data.index[position]
        return f"row {label}" if self._data.index.is_unique else f"row {label} (position {position})"

    def reject_rows(self, is_invalid: Flags, name: str, hint: str) -> None:
        """Raise `InputError` for the first row where `is_invalid`, with its value of `name` and `hint`."""
        if not is_invalid.any():
            return
        position = int(is_invalid.argmax())
        value = self._get_column(name).iloc[position] if name in self else None
        formatted_value = (
            "missing" if pd.isna(value) is True else repr(value) if isinstance(value, str) else str(value)
        )
        suffix = f" {is_invalid.sum() - 1:,} more rows have this error." if is_invalid.sum() > 1 else ""
        raise InputError(f"In {self.describe_row(position)}, {name} is {formatted_value}: {hint}.{suffix}")

    def read_text(self, name: str, default: str | TextColumn = "", *, trim: bool = True) -> TextColumn:
        """Return the column as text, with `default` where it or a value is missing or empty."""
        if name not in self:
            return (
                default if isinstance(default, TextColumn) else TextColumn.from_constant(default, len(self))
            )
        codes, values = pd.factorize(self._get_column(name))
        names = [str(value).strip() if trim else str(value) for value in values.tolist()]
        text = TextColumn.from_codes(codes, [*names, ""])  # a null has the code -1
        return text.where(~text.equals(""), default)

    def read_choice(self, name: str, options: Sequence[str], default: str | TextColumn) -> TextColumn:
        text = self.read_text(name, default).normalize_case()
        self.reject_rows(~np.isin(text.names, options)[text.codes], name, f"use one of {', '.join(options)}")
        return text

    def read_boolean(self, name: str, default: bool) -> Flags:
        if name not in self:
            return np.full(len(self), default)
        if (column := self._get_column(name)).dtype == bool:
            return column.to_numpy()
        text = self.read_text(name, str(default)).normalize_case()
        self.reject_rows(
            ~np.isin(text.names, TRUE_WORDS + FALSE_WORDS)[text.codes], name, "use true or false"
        )
        return np.isin(text.names, TRUE_WORDS)[text.codes]

    def read_number(self, name: str, default: float = np.nan) -> Floats:
        """Return the column as finite floats, with `default` where it or a value is missing."""
        if name not in self:
            return np.broadcast_to(float(default), len(self))
        column = self._get_column(name)
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            text = self.read_text(name)
            numbers = pd.to_numeric(text.names, errors="coerce").astype(float)[text.codes]
            self.reject_rows(np.isnan(numbers) & ~text.equals(""), name, "use a plain number")
        max_value = limits.MAX_MAGNITUDE ** (2 if "variance" in name else 1)
        self.reject_rows(
            np.abs(numbers) > max_value, name, f"use a finite number no larger than {max_value:g}"
        )
        return np.where(np.isnan(numbers), default, numbers)

    def read_count(self, name: str, default: float = np.nan) -> Floats:
        numbers = self.read_number(name, default)
        self.reject_rows(
            (numbers < 0) | (np.floor(numbers) < numbers), name, "a count must be an integer of 0 or more"
        )
        self.reject_rows(numbers > limits.MAX_UNITS, name, f"the limit is {limits.MAX_UNITS:,}")
        return numbers
