"""A definitions input as text cells, from a relation or a seed's file, and its validated rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from facetlift.config.names import normalize_name, trim_text
from facetlift.config.rows import Row
from facetlift.errors import InputError
from facetlift.files import normalize_header, read_text_table

# A header that shares one of these with a missing column can hardly mean anything else.
_DISTINCTIVE_WORDS = {
    *("started", "ended", "planned", "primary", "activation", "kind"),
    *("window", "direction", "guardrail", "cap", "cuped"),
}
# If one of these goes missing, no number changes.
_DESCRIPTIVE_COLUMNS = {"name", "label", "owner", "decision"}


@dataclass(frozen=True)
class TextTable:
    """The non-blank cells of each row, by column name."""

    label: str = ""  # the relation and its var, for messages
    rows: list[dict[str, str]] = field(default_factory=list)
    separator: str = ","

    def create_error(self, message: str) -> InputError:
        return InputError(f"facetlift: {self.label} {message}")

    def validate_rows[T: Row](self, row_type: type[T]) -> list[T]:
        """Return the rows as `row_type`. Raise InputError for the first invalid or duplicate one."""
        rows = [self._validate_row(row_type, cells) for cells in self.rows]
        seen = set()
        for cells in self.rows if row_type.unique_columns else ():
            names = [cells[column] for column in row_type.unique_columns]
            if (key := tuple(map(normalize_name, names))) in seen:
                raise self.create_error(
                    f"has a duplicate: it defines '{', '.join(names)}' more than once "
                    "(letter case and outer spaces do not count). Keep one row."
                )
            seen.add(key)
        return rows

    def _validate_row[T: Row](self, row_type: type[T], cells: dict[str, str]) -> T:
        try:
            return row_type.model_validate(cells, context={"separator": self.separator})
        except ValidationError as invalid:
            error = invalid.errors()[0]
        if error["type"] == "missing":
            raise self.create_error(
                f"has no {error['loc'][0]} in the row '{', '.join(cells.values())}'. "
                "Fill it in, or remove the row."
            )
        cause = error["ctx"]["error"]
        if not error["loc"]:
            raise self.create_error(str(cause))
        raise self.create_error(f"has the value '{error['input']}' in {error['loc'][0]}. Write {cause}.")


def read_seed_file(label: str, row_type: type[Row], path: str) -> TextTable:
    """Read a seed's own file. In the table that dbt loads from it, `007` may have become 7."""
    try:
        frame = read_text_table(path, _list_required_columns(row_type))
    except InputError as error:
        raise TextTable(label).create_error(f"cannot be read: {error}") from None
    rows = frame.itertuples(index=False, name=None)
    return create_text_table(label, row_type, list(frame.columns), rows, frame.attrs["separator"])


def create_text_table(
    label: str,
    row_type: type[Row],
    headers: Sequence[str],
    rows: Iterable[Sequence[str | None]],
    separator: str = ",",
) -> TextTable:
    """Match `headers` with the columns of `row_type`, and keep the cells of those columns."""
    table, required = TextTable(label, [], separator), _list_required_columns(row_type)
    columns = [normalize_header(header) for header in headers]
    _check_headers(table, row_type, columns)
    known_columns = set(row_type.model_fields)
    for row in rows:
        cells = {
            column: text
            for column, cell in zip(columns, row, strict=False)
            # As in dbt's own loader, the word null is a blank.
            if column in known_columns
            and (text := trim_text(cell))
            and (column in required or text not in ("null", "NULL"))
        }
        if cells:
            table.rows.append(cells)
    return table


def _list_required_columns(row_type: type[Row]) -> list[str]:
    return [name for name, column in row_type.model_fields.items() if column.is_required()]


def _check_headers(table: TextTable, row_type: type[Row], columns: list[str]) -> None:
    for name in row_type.model_fields:
        if columns.count(name) > 1:
            raise table.create_error(f"has more than one column named {name}. Keep one.")
    for name in _list_required_columns(row_type):
        if name not in columns:
            raise table.create_error(
                f"has no column '{name}'. Its columns are: {', '.join(columns)}. Add or rename one."
            )
    absent = [name for name in row_type.model_fields if name not in {*columns, *_DESCRIPTIVE_COLUMNS}]
    unread = [column for column in columns if column and column not in row_type.model_fields]
    for column in unread:
        for name in absent:
            if _is_misspelling(column, name):
                raise table.create_error(
                    f"has a column '{column}', which is not read, and none named {name}. If that is what you "
                    f"meant, rename it. If not, add an empty column {name}."
                )
    notes = [
        next(
            (f"{column} (did you mean {name}?)" for name in absent if _get_shared_word(column, name)), column
        )
        for column in unread
    ]
    if notes:
        print(f"facetlift: {table.label} has columns that are not read: {', '.join(notes)}")


def _is_misspelling(column: str, name: str) -> bool:
    """Return whether `column` has nearly the letters of `name`, or shares a distinctive word with it."""
    letters, expected_letters = Counter(column), Counter(name)
    difference = (letters - expected_letters).total() + (expected_letters - letters).total()
    return difference <= len(name) // 4 or _get_shared_word(column, name) in _DISTINCTIVE_WORDS


def _get_shared_word(column: str, name: str) -> str | None:
    word = name.removeprefix("is_").split("_")[0]
    return word if {word, re.sub("ed$", "", word)} & set(column.split("_")) else None
