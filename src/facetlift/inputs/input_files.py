"""The files given to `facetlift analyze`, read as one table."""

import math
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from facetlift.errors import InputError
from facetlift.files.tables import TableFile
from facetlift.inputs.labels import is_total_label
from facetlift.inputs.spelling import fold


class InputFiles:
    """One file, or several with the same columns. If several lack a variation column, their names fill it.

    Attributes:
        label: The paths, for messages.
        headers: Each column's header as written, by normalized name.
        separator: As `parse_numbers` takes it.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        *,
        variation_column: str = "variation",
        expected_columns: Collection[str] = (),
        encoding: str = "utf-8-sig",
    ) -> None:
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("A FILE is given more than once, which would count its units twice.")
        expected_columns = {variation_column, *expected_columns}
        self._files = [
            TableFile(path, expected_columns=expected_columns, encoding=encoding) for path in paths
        ]
        self.label = ", ".join(map(str, paths))
        self.headers = {name: header for file in self._files for name, header in file.headers.items()}
        self.separator = next(
            (file.separator for file in self._files if file.separator not in (",", None)), None
        )
        self._is_file_per_variation = (
            len(paths) > 1 and variation_column == "variation" and "variation" not in self.headers
        )
        if self._is_file_per_variation:
            self.headers["variation"] = "variation"
            if len({fold(_strip_suffixes(path)) for path in paths}) < len(paths):
                raise InputError(f"Each file's name is its variation, so these must differ: {self.label}.")

    def read_cells(self, names: Collection[str], *, max_rows: int) -> pd.DataFrame:
        """Return those of `names` that are columns. With several files, row labels are like `7 of a.csv`."""
        if len(self._files) == 1:
            return self._files[0].read_cells(names, max_rows=max_rows)
        names = [name for name in names if name in self.headers]
        tables = []
        for file in self._files:
            if self._is_file_per_variation:
                cells = _read_variation_file(file, [name for name in names if name != "variation"], max_rows)
            else:
                file.require_columns(names)
                cells = file.read_cells(names, max_rows=max_rows)
            tables.append(cells.set_axis(cells.index.astype("str") + f" of {file.path}"))
            if sum(map(len, tables)) > max_rows:
                raise InputError(
                    f"The files have more than {max_rows:,} rows, the limit. Aggregate them first."
                )
        return pd.concat(tables)


def _read_variation_file(file: TableFile, names: list[str], max_rows: int) -> pd.DataFrame:
    """Read one variation's file. With no variation cell to leave blank, a row of totals would be a unit."""
    file.require_columns(names)
    first_column = next(iter(file.headers))
    cells = file.read_cells({first_column, *names}, max_rows=max_rows)
    if cells.empty:
        raise InputError(f"{file.path} has no rows below its header.")
    is_total = is_total_label(cells[first_column])
    if (is_total.iloc[-1] and is_total.sum() == 1) or any(_ends_with_sum(cells[name]) for name in names):
        raise InputError(f"Row {cells.index[-1]} of {file.path} is a row of totals. Remove it.")
    return cells[names].assign(variation=_strip_suffixes(file.path))


def _ends_with_sum(cells: pd.Series) -> bool:
    """Return whether the last cell is the sum of the others, of which too many are positive for chance."""
    values = pd.to_numeric(cells, errors="coerce")
    others = values.iloc[:-1]
    return others.min() >= 0 and others.gt(0).sum() >= 5 and math.isclose(values.iloc[-1], others.sum())


def _strip_suffixes(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2|zst)$", "", path.name)).stem
