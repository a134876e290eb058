"""Reads a file of counts into the frame that `analyze_experiment_by_group` takes."""

from dataclasses import dataclass

import pandas as pd

from facetlift.errors import InputError
from facetlift.files import normalize_header, parse_numbers
from facetlift.inputs.input_files import InputFiles
from facetlift.inputs.known_columns import COUNT_COLUMNS, NUMBER_COLUMNS, WORD_COLUMNS
from facetlift.inputs.labels import find_confusable_labels, is_total_label, normalize_unicode
from facetlift.limits import MAX_INPUT_ROWS
from facetlift.schemas import KEY

# Below this sum of counts, a blank segment may equal the sum of the others by chance.
_MIN_BLANK_TOTAL = 100


@dataclass(frozen=True)
class Counts:
    """The input of an analysis, with warnings about how its file was read."""

    data: pd.DataFrame  # for a file of counts, indexed by row number, so that errors name the file's rows
    warnings: list[str]


def has_counts(files: InputFiles) -> bool:
    return "variation" in files.headers and not files.headers.keys().isdisjoint(("successes", "sample_mean"))


def read_counts(files: InputFiles, *, by: str | None = None, decimal: str | None = None) -> Counts:
    """Read and parse a file of counts. `by` names a column that holds the segments of one dimension."""
    names = {*WORD_COLUMNS, *NUMBER_COLUMNS, *([normalize_header(by)] if by else [])}
    unused_headers = [header for name, header in files.headers.items() if name not in names]
    cells = files.read_cells(names, max_rows=MAX_INPUT_ROWS)
    cells = cells[cells.ne("").any(axis=1)]
    if cells.empty:
        raise InputError(f"{files.label} has no rows of counts.")
    data = cells.apply(normalize_unicode)
    if by:
        data = _rename_segment_column(data, normalize_header(by), unused_headers)
    if {"dimension", "segment"} <= set(data):
        is_overall = data["dimension"].eq("") & data["segment"].eq("")
        data["dimension"] = data["dimension"].mask(is_overall, "overall")

    number_columns = [name for name in data if name in NUMBER_COLUMNS]
    data[number_columns] = parse_numbers(
        data[number_columns],
        count_columns=COUNT_COLUMNS,
        percent_columns=["weight"],
        separator=files.separator,
        decimal=decimal,
    )
    _check_no_totals(data)

    warnings = [f"Columns not used: {', '.join(unused_headers[:20])}."] if unused_headers else []
    for name in KEY:
        if name in data:
            warnings += find_confusable_labels(name, data[name], is_case_sensitive=name == "segment")
    return Counts(data, warnings)


def _rename_segment_column(data: pd.DataFrame, column: str, unused_headers: list[str]) -> pd.DataFrame:
    if column in WORD_COLUMNS or column in NUMBER_COLUMNS or column not in data:
        choices = ", ".join(unused_headers) or "none in this file"
        raise InputError(f"--by is {column!r}. It must name a column of segments: {choices}.")
    if {"dimension", "segment"} & set(data):
        raise InputError("The file has a dimension or segment column of its own, so leave out --by.")
    return data.rename(columns={column: "segment"}).assign(dimension=column)


def _check_no_totals(data: pd.DataFrame) -> None:
    """Raise for a row of totals, which would count every unit again as one more variation or segment."""
    counts = data[[name for name in ("units", "successes", "failures") if name in data]].fillna(0)
    key = [name for name in KEY if name in data]
    # The columns that a row may total: one of the two, or both in a grand total.
    for columns in (["variation"], ["segment"], ["variation", "segment"]):
        if not set(columns) <= set(data):
            continue
        labels = data[columns[0]].str.lower()
        is_candidate = is_total_label(labels) | (labels.eq("") & counts.sum(axis=1).ge(_MIN_BLANK_TOTAL))
        if columns == ["segment"] and "dimension" not in data:
            is_candidate &= labels.ne("all")  # the analysis takes it for the overall row
        if not is_candidate.any():
            continue
        groups = [data[name].str.lower() for name in key if name not in columns] or [labels.isna()]
        other_counts = counts.groupby(groups).transform("sum") - counts
        is_total = is_candidate & counts.eq(other_counts).all(axis=1) & other_counts.any(axis=1)
        if is_total.any():
            raise InputError(
                f"Row {is_total.idxmax()} is the total of other rows. Remove it: facetlift computes totals."
            )
    if (is_blank := data["variation"].eq("")).any():
        raise InputError(
            f"Row {is_blank.idxmax()} has no variation. Remove it if it is a row of totals or a note, "
            "or else fill in its variation."
        )
