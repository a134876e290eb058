"""Reads a file with one or more rows for each unit, or a row for each outcome, into validated columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from facetlift import limits
from facetlift.errors import InputError
from facetlift.files import normalize_header, parse_numbers
from facetlift.files.numbers import NOT_AVAILABLE_WORDS, NULL_WORDS
from facetlift.inputs.columns import TextColumn
from facetlift.inputs.input_files import InputFiles
from facetlift.inputs.labels import find_confusable_labels, is_total_label, normalize_unicode
from facetlift.inputs.spelling import FALSE_WORDS, TRUE_WORDS, fold, listed, resolve_name
from facetlift.stats.arrays import Flags, Floats, Integers

MAX_UNIT_ROWS = 20_000_000
MAX_BLANK_SHARE = 0.1  # as in dbt, where this share of unusable rows is an error
# Usual names of a column that holds each row's number of units.
FREQUENCY_COLUMNS = ("count", "n", "freq", "frequency", "units", "users", "visitors", "customers")

MissingPolicy = Literal["zero", "skip"] | None


@dataclass(frozen=True)
class ColumnOptions:
    """The values of the command's options that name columns."""

    variation: str
    metrics: tuple[str, ...]  # each is COLUMN or COLUMN=VALUE
    dimensions: tuple[str, ...] = ()
    unit: str | None = None
    cluster: str | None = None
    covariate: str | None = None
    count: str | None = None


@dataclass(frozen=True)
class UnitRows:
    """A file's rows. Metrics and dimensions are keyed by their headers. A blank name is the empty string."""

    row_labels: pd.Index
    variation: TextColumn
    metrics: dict[str, Floats]  # NaN where the unit is excluded from the metric
    dimensions: dict[str, TextColumn]
    unit: Integers | None  # codes, with -1 for a blank
    cluster: Integers | None
    covariate: Floats | None
    frequency: Floats | None  # the number of units that each row stands for
    warnings: list[str]


def read_unit_rows(
    files: InputFiles, options: ColumnOptions, *, decimal: str | None = None, missing: MissingPolicy = None
) -> UnitRows:
    """Read the columns that `options` names. `missing` says what a blank metric value means."""
    metric_specs = [_split_metric(metric, files) for metric in options.metrics]
    names = _validate_columns(files, list(_list_columns(options, metric_specs)))
    may_be_aggregated = not (options.count or options.unit or options.cluster or options.covariate)
    frequency_name = next(
        (name for name in FREQUENCY_COLUMNS if may_be_aggregated and name in files.headers.keys() - names),
        None,
    )
    cells = files.read_cells({*names, *filter(None, [frequency_name])}, max_rows=MAX_UNIT_ROWS)
    if cells.empty:
        raise InputError(f"{files.label} has no rows below its header.")

    def get_column(name: str) -> pd.Series:
        return cells[normalize_header(name)].rename(files.headers[normalize_header(name)])

    variation = get_column(options.variation)
    labels = normalize_unicode(variation.drop_duplicates())
    warnings = list(find_confusable_labels(str(variation.name), labels, is_case_sensitive=False))
    number_columns = [name for name, value in metric_specs if value is None]
    number_columns += filter(None, [options.covariate])
    numbers = _parse_values([get_column(name) for name in number_columns], files.separator, decimal)
    metrics, has_variation = {}, variation.ne("").to_numpy()
    for name, value in metric_specs:
        column = get_column(name)
        label = str(column.name) if value is None else f"{column.name}={value}"
        values = numbers[label] if value is None else _match_outcome(column, value)
        metrics[label] = _fill_blanks(column, values, has_variation, missing, warnings)

    count = options.count
    if frequency_name:
        header = files.headers[frequency_name]
        # One row for each combination of variation, segments and binary outcomes cannot be unit-level data.
        if all(map(is_binary, metrics.values())) and not cells.duplicated(list(names)).any():
            count = frequency_name
            warnings.append(f"Each row stands for as many units as its column {header} says.")
        else:
            warnings.append(
                f"Each row is one unit. If {header} is its number of units, add --count {header}."
            )
    if count:
        _check_no_total_labels(files.read_cells(files.headers, max_rows=MAX_UNIT_ROWS))
    return UnitRows(
        row_labels=cells.index,
        variation=_encode_labels(variation),
        metrics=metrics,
        dimensions={
            str(column.name): _encode_labels(column) for column in map(get_column, options.dimensions)
        },
        unit=_encode_ids(get_column(options.unit)) if options.unit else None,
        cluster=_encode_ids(get_column(options.cluster)) if options.cluster else None,
        # A unit without a history has 0, as in dbt. Any value that the variation cannot affect is unbiased.
        covariate=np.nan_to_num(numbers[str(get_column(options.covariate).name)])
        if options.covariate
        else None,
        frequency=_parse_frequencies(get_column(count), files.separator, decimal) if count else None,
        warnings=warnings,
    )


def is_binary(values: Floats) -> bool:
    """Return whether every value is 0, 1 or NaN."""
    return bool(np.isin(np.nan_to_num(values), (0, 1)).all())


def _split_metric(metric: str, files: InputFiles) -> tuple[str, str | None]:
    """Return the column and, for COLUMN=VALUE, the value. A header may itself contain `=`."""
    if normalize_header(metric) in files.headers or "=" not in metric:
        return metric, None
    name, _, value = metric.partition("=")
    return name, value.strip()


def _list_columns(
    options: ColumnOptions, metric_specs: list[tuple[str, str | None]]
) -> Iterator[tuple[str, str]]:
    """Yield each option with the column that it names."""
    yield "--variation", options.variation
    yield from (("--metric", name) for name in dict.fromkeys(name for name, _ in metric_specs))
    yield from (("--by", name) for name in options.dimensions)
    for option in ("unit", "cluster", "covariate", "count"):
        if (name := getattr(options, option)) is not None:
            yield f"--{option}", name


def _validate_columns(files: InputFiles, columns: list[tuple[str, str]]) -> set[str]:
    """Return the normalized names of `columns`, each of which must exist and have one role."""
    option_by_name: dict[str, str] = {}
    for option, argument in columns:
        name = normalize_header(argument)
        if name not in files.headers:
            headers = ", ".join(list(files.headers.values())[:50])
            raise InputError(
                f"{option} is {argument!r}, and {files.label} has no such column. It has: {headers}."
            )
        if option == "--by" and name == "overall":
            raise InputError(
                "A dimension cannot be called overall, which means all units. Rename the column."
            )
        # A pre-exposure attribute may be both a dimension and the covariate.
        if name in option_by_name and {option, option_by_name[name]} != {"--by", "--covariate"}:
            raise InputError(
                f"Column {argument!r} is given to {option_by_name[name]} and again to {option}. Use it once."
            )
        option_by_name[name] = option
    return set(option_by_name)


def _encode_labels(cells: pd.Series) -> TextColumn:
    codes, labels = pd.factorize(cells)
    return TextColumn.from_codes(codes, normalize_unicode(pd.Series(labels)).tolist())


def _encode_ids(ids: pd.Series) -> Integers:
    """Return a code for each id, and -1 for a blank. Ids match as exact text, so 7 is not 007."""
    if (is_rounded := ids.str.fullmatch(r"\d[.,]\d+E\+\d+")).any():
        row = is_rounded.idxmax()
        raise InputError(
            f"Row {row} has {ids.name} {ids[row]!r}, which a spreadsheet has rounded, so that different ids "
            "have become one. Export the file again, with that column as text."
        )
    return pd.factorize(ids.mask(ids.eq("")))[0]


def _match_outcome(cells: pd.Series, value: str) -> Floats:
    """Return 1 where a cell is `value`, NaN where it is missing, and 0 elsewhere."""
    outcomes = _encode_labels(cells)
    is_match = outcomes.matches(resolve_name(value, outcomes.names))
    if not is_match.any():
        raise InputError(
            f"No row has {cells.name} {value!r}. Its values are {listed(outcomes.names.tolist())}."
        )
    # Among words, `none` is an outcome and not a missing value.
    missing_words = {*NULL_WORDS, *NOT_AVAILABLE_WORDS} - {"none"}
    return np.where(
        outcomes.match_names(lambda name: fold(name) in missing_words) & ~is_match, np.nan, is_match
    )


def _parse_values(columns: list[pd.Series], separator: str | None, decimal: str | None) -> dict[str, Floats]:
    """Return numbers by header, with booleans as 1 and 0, and NaN for no value."""
    if not columns:
        return {}
    codes, distinct_cells = {}, {}
    for cells in columns:
        codes[cells.name] = pd.factorize(cells)[0]
        # Each distinct cell is parsed once, in its first row.
        texts = cells[np.diff(np.maximum.accumulate(codes[cells.name]), prepend=-1) > 0]
        words = texts.str.lower()
        is_true, is_false = words.isin(TRUE_WORDS), words.isin(FALSE_WORDS)
        is_missing = words.isin(NULL_WORDS + NOT_AVAILABLE_WORDS)
        if (is_true | is_false | is_missing).all():
            texts = texts.mask(is_true, "1").mask(is_false, "0")
        elif not words.str.contains(r"\d").any():
            raise InputError(
                f"Column {cells.name} has the words {listed(texts.tolist())}, and no numbers. Name the one "
                f"that is a conversion, as in --metric {cells.name}=VALUE."
            )
        distinct_cells[cells.name] = texts.mask(is_missing, "")
    numbers = parse_numbers(
        pd.concat(distinct_cells, axis=1, sort=True), separator=separator, decimal=decimal
    )
    values = {}
    for name, texts in distinct_cells.items():
        distinct_values = numbers.loc[texts.index, name]
        if (exceeds_limit := distinct_values.abs() > limits.MAX_MAGNITUDE).any():
            row = exceeds_limit.idxmax()
            raise InputError(f"Row {row} has {name} {texts[row]!r}. The limit is {limits.MAX_MAGNITUDE:g}.")
        values[str(name)] = distinct_values.to_numpy()[codes[name]]
    return values


def _check_no_total_labels(cells: pd.DataFrame) -> None:
    """Raise for a pivot table's row of totals, whose units are also counted in other rows."""
    for name, texts in cells.items():
        if (is_total := is_total_label(texts)).any():
            row = is_total.idxmax()
            raise InputError(
                f"Row {row} has {name} {texts[row]!r}, which marks a total of other rows. Each unit must be "
                "in one row: remove the totals, or rename the value if it is not one."
            )


def _parse_frequencies(cells: pd.Series, separator: str | None, decimal: str | None) -> Floats:
    name = str(cells.name)
    counts = parse_numbers(cells.to_frame(), count_columns=[name], separator=separator, decimal=decimal)[name]
    if (is_invalid := ~counts.le(limits.MAX_UNITS)).any():
        row = is_invalid.idxmax()
        raise InputError(f"Row {row} has {name} {cells[row]!r}. Use a count from 0 to {limits.MAX_UNITS:,}.")
    return counts.to_numpy()


def _fill_blanks(
    cells: pd.Series, values: Floats, has_variation: Flags, missing: MissingPolicy, warnings: list[str]
) -> Floats:
    """Apply `missing`. By default a blank is 0, as in dbt, or an error if it may mean an unknown value."""
    is_blank = np.isnan(values) & has_variation
    if not is_blank.any():
        return values
    if np.isnan(values).all():
        raise InputError(f"Column {cells.name} has no values.")
    blanks = cells[is_blank]
    summary = (
        f"{cells.name} has no value in {len(blanks):,} of {len(cells):,} rows, first in row {blanks.index[0]}"
    )
    has_explicit_zeros = (values == 0).any() and is_blank.mean() >= MAX_BLANK_SHARE
    if missing is None and (has_explicit_zeros or blanks.str.lower().isin(NOT_AVAILABLE_WORDS).any()):
        raise InputError(
            f"{summary}. If that means that nothing happened, add --missing zero. "
            "If the value is not known, add --missing skip."
        )
    if missing == "skip":
        warnings.append(
            f"{summary}. They are left out of it, which misleads if the variation decides who has one."
        )
        return values
    warnings.append(f"{summary}. They count as 0. To leave them out instead, add --missing skip.")
    return np.nan_to_num(values)
