"""Reads the files of `facetlift analyze`, of units or of counts, into counts."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from facetlift.cli.suggestion import suggest_command
from facetlift.errors import InputError
from facetlift.files import normalize_header
from facetlift.files.numbers import DecimalMarkError
from facetlift.files.tables import EncodingError
from facetlift.inputs.counts_file import Counts, has_counts, read_counts
from facetlift.inputs.input_files import InputFiles
from facetlift.inputs.unit_counts import aggregate_units
from facetlift.inputs.unit_file import ColumnOptions, MissingPolicy, read_unit_rows

_CONTROL_REQUIRED = "Name the control variation with --control NAME."


@contextmanager
def _suggest_format_options() -> Iterator[None]:
    """Add the command's own option to an error from the reader, which other callers share."""
    try:
        yield
    except EncodingError as error:
        raise InputError(
            f"{error} Or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error
    except DecimalMarkError as error:
        raise InputError(f"{error} To name the decimal mark, add --decimal '.' or --decimal ','.") from error


@_suggest_format_options()
def read_input(
    paths: Sequence[Path],
    *,
    control: str | None,
    declared_variations: Collection[str] | None,
    top_segments: int,
    variation: str | None,
    metrics: tuple[str, ...],
    by: tuple[str, ...],
    missing: MissingPolicy,
    decimal: str | None,
    encoding: str,
    **columns: str | None,
) -> Counts:
    """Read `paths` as the options say. `columns` are `--unit`, `--cluster`, `--covariate` and `--count`."""
    if columns["count"] and (columns["unit"] or columns["cluster"] or columns["covariate"]):
        raise click.UsageError("--unit, --cluster and --covariate need a row for each unit, and no --count.")
    metric_columns = [name for metric in metrics for name in (metric, metric.partition("=")[0])]
    files = InputFiles(
        paths,
        variation_column=normalize_header(variation or "variation"),
        expected_columns=list(map(normalize_header, metric_columns or ["successes", "sample_mean"])),
        encoding=encoding,
    )
    if metrics:
        options = ColumnOptions(variation or "variation", metrics, by, **columns)
        rows = read_unit_rows(files, options, decimal=decimal, missing=missing)
        if control is None:
            raise click.UsageError(_CONTROL_REQUIRED)
        return aggregate_units(
            rows, control=control, declared_variations=declared_variations, top_segments=top_segments
        )

    if not has_counts(files):
        raise InputError(suggest_command(files, paths, variation, control))
    for option, value in {"variation": variation, "missing": missing, **columns}.items():
        if value is not None:
            raise click.UsageError(f"--{option} is for a file with a row for each unit, and needs --metric.")
    if len(by) > 1:
        raise click.UsageError("Counts take one --by. For more, give them dimension and segment columns.")
    if control is None and "is_control" not in files.headers:
        raise click.UsageError(_CONTROL_REQUIRED)
    return read_counts(files, by=next(iter(by), None), decimal=decimal)
