"""Parses numbers in local formats, such as 1,234.5 and 1.234,5, and rejects ambiguous ones."""

import re
from collections.abc import Collection, Hashable

import pandas as pd
import pyarrow as pa

from facetlift.errors import InputError

NULL_WORDS = ("", "null", "\\n")  # in lowercase, as warehouses export a null
NOT_AVAILABLE_WORDS = ("na", "n/a", "nan", "#n/a", "none")

_THOUSANDS_MARKS = {".": ",", ",": "."}  # by decimal mark
_SPACES = " \u00a0\u2009\u202f"
_CURRENCY_SYMBOL = "[$€£¥₹₩₽₺₪]"
# A spreadsheet saves a number that is too long for its cell's format as 1.23E+11, and the rest is lost.
_ROUNDED_NUMBER = re.compile(r"\d[.,](\d+)E\+(\d+)")


class DecimalMarkError(InputError):
    """A number cannot be parsed until the caller names the decimal mark."""


def parse_numbers(
    cells: pd.DataFrame,
    *,
    count_columns: Collection[str] = (),
    percent_columns: Collection[str] = (),
    separator: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Convert columns of text to floats, with NaN for an empty or null cell.

    All cells share one decimal mark: `decimal`, or else the one under which every cell is a number. A column
    may have one currency symbol.

    Args:
        cells: Trimmed text. Errors name a cell by its index label and column.
        count_columns: Columns of non-negative integers, where 1,234 can only be 1234.
        percent_columns: Columns in which 50% is allowed, and is 0.5.
        separator: The file's separator; by default `cells.attrs["separator"]`, from `read_text_table`.
            If it is a comma or `None`, and no cell has a comma, the decimal mark is a point.
        decimal: "." or ",".

    Raises:
        InputError: A cell is not a number, or is a different one under each mark, as 1.234 is.
    """
    separator = separator or cells.attrs.get("separator")
    cells = cells.astype("str").fillna("")
    if cells.empty:
        return cells.astype(float)
    _check_not_rounded(cells[[name for name in cells if name in count_columns]])
    if decimal is not None:
        marks = [decimal]
    elif separator in (",", None) and not any(cells[name].str.contains(",").any() for name in cells):
        marks = ["."]
    else:
        marks = list(_THOUSANDS_MARKS)

    bare_cells = cells.apply(_strip_currency)
    results = {
        mark: bare_cells.apply(_parse_column, args=(mark, count_columns, percent_columns)) for mark in marks
    }
    is_invalid = {mark: numbers.isna() & cells.ne("") for mark, numbers in results.items()}
    mark = min(marks, key=lambda mark: is_invalid[mark].to_numpy().sum())
    if is_invalid[mark].any(axis=None):
        row, name = _find_first_cell(is_invalid[mark])
        expected = "an integer of 0 or more" if name in count_columns else "a number"
        message = f"Row {row} has {name} {cells.at[row, name]!r}, which is not {expected}"
        other_mark, cell = _THOUSANDS_MARKS[mark], bare_cells.loc[[row], name]
        if _parse_column(cell, other_mark, count_columns, percent_columns).notna().all():
            raise DecimalMarkError(f"{message} with the decimal mark {mark!r}. Use one format throughout.")
        raise InputError(f"{message}.")
    for other_mark, numbers in results.items():
        differs = results[mark].ne(numbers) & numbers.notna()
        if differs.any(axis=None) and not is_invalid[other_mark].any(axis=None):
            row, name = _find_first_cell(differs)
            meanings = " or ".join(f"{result.at[row, name]:g}" for result in results.values())
            raise DecimalMarkError(
                f"Row {row} has {name} {cells.at[row, name]!r}, which may mean {meanings}. "
                "Write it without a thousands separator, or with a fourth decimal digit."
            )
    return results[mark]


def has_formatted_numbers(texts: pd.Series, separator: str | None) -> bool:
    """Return whether `texts` are mostly numbers, of which a plain cast to float may misread at least one."""
    samples = texts[texts.str.fullmatch(r"[^A-Za-z:]*[0-9][^A-Za-z:]*")].drop_duplicates()
    bare_samples = _strip_currency(samples)
    with_point, with_comma = (_parse_column(bare_samples, mark, (), ()).notna() for mark in ".,")
    is_number = with_point | with_comma
    is_formatted = samples.str.contains("[^0-9.+-]") | (with_comma & ~with_point)
    if separator not in (",", None):
        is_formatted |= with_comma & samples.str.contains(".", regex=False)
    return bool((is_number & is_formatted).any()) and 2 * texts.isin(samples[is_number]).sum() > texts.count()


def _strip_currency(texts: pd.Series) -> pd.Series:
    """Remove the column's first currency symbol from every cell. Any other symbol stays, and is invalid."""
    amounts = texts[texts.str.contains(_CURRENCY_SYMBOL)]
    if amounts.empty:
        return texts
    symbol = re.findall(_CURRENCY_SYMBOL, amounts.iloc[0])[0]
    return texts.str.replace(f"^([+−-]?)[{symbol}][{_SPACES}]?|[{_SPACES}]?[{symbol}]$", r"\1", regex=True)


def _parse_column(
    texts: pd.Series, mark: str, count_columns: Collection[str], percent_columns: Collection[str]
) -> pd.Series:
    """Return the column's numbers under the decimal mark `mark`, with NaN where a cell is not one."""
    grouping = f"[{_THOUSANDS_MARKS[mark]}{_SPACES}'’]"
    # Groups of two before the last group are the Indian format: 12,34,567.
    leading_groups = f"[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{3}})*|[1-9][0-9]?(?:{grouping}[0-9]{{2}})+"
    integer = f"(?:[0-9]+|(?:{leading_groups}){grouping}[0-9]{{3}})"
    fraction, exponent = f"[{mark}][0-9]+", "[eE][+-]?[0-9]{1,3}"
    if texts.name in count_columns:
        # 12.0 is a count, but 12.000 is one only under the other mark.
        pattern = f"{integer}(?:[{mark}]00?)?|[0-9]+(?:{fraction})?{exponent}"
    else:
        pattern = f"[+−-]?(?:{integer}(?:[{mark}][0-9]*)?|{fraction})(?:{exponent})?"
    if texts.name in percent_columns:
        pattern = f"(?:{pattern})(?:[{_SPACES}]?%)?"
    digits = texts.where(texts.str.fullmatch(f"(?:{pattern})")).str.replace(f"{grouping}|%", "", regex=True)
    digits = digits.str.replace(",", ".").str.replace("−", "-")
    numbers = pa.array(digits, pa.large_string(), from_pandas=True).cast(pa.float64())
    values = pd.Series(numbers.to_numpy(zero_copy_only=False), texts.index)
    return values.mask(texts.str.endswith("%"), values / 100)


def _check_not_rounded(cells: pd.DataFrame) -> None:
    for name, texts in cells.items():
        for row, text in texts[texts.str.contains("E+", regex=False)].items():
            if (match := _ROUNDED_NUMBER.fullmatch(text)) and len(match[1]) < int(match[2]):
                raise InputError(
                    f"Row {row} has {name} {text!r}, which a spreadsheet has rounded. "
                    "Format the column as an integer, and save the file again."
                )


def _find_first_cell(mask: pd.DataFrame) -> tuple[Hashable, str]:
    row = mask.any(axis=1).idxmax()
    return row, mask.loc[row].idxmax()
