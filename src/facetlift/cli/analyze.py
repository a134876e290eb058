"""`facetlift analyze`."""

import codecs
import csv
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facetlift import limits
from facetlift.cli.options import FRACTION, OUTPUT_FILE, check_output_path
from facetlift.cli.terminal import escape_controls, print_message, show_progress
from facetlift.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def _normalize_argument(text: str) -> str:
    """Return `text` trimmed and in NFC, like the names read from a file."""
    return unicodedata.normalize("NFC", text.strip())


def _parse_weights(ctx: click.Context, param: click.Parameter, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    entries = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    pairs = [entry.rpartition("=") for entry in entries]
    names = [_normalize_argument(name) for name, _, _ in pairs]
    if not names or not all(names) or len({name.lower() for name in names}) < len(names):
        raise click.BadParameter("give each variation once, with its weight, as in A=90,B=10.")
    if len({weight.strip().endswith("%") for _, _, weight in pairs}) > 1:
        raise click.BadParameter("write all the weights as percentages, or none.")
    return {name: FRACTION.convert(pair[2], param, ctx) for name, pair in zip(names, pairs, strict=True)}


def _parse_encoding(ctx: click.Context, param: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError, UnicodeError:
        raise click.BadParameter(f"{name!r} is not an encoding. Try cp1252 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


@click.command()
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option("--variation", metavar="COLUMN", help="The column that says which variation a unit got.")
@click.option("--control", metavar="NAME", help="The control variation, unless FILE has is_control.")
@click.option(
    "--metric",
    "metrics",
    metavar="COLUMN[=VALUE]",
    multiple=True,
    help="An outcome, or the word in it that is a conversion. Can be repeated.",
)
@click.option("--by", metavar="COLUMN", multiple=True, help="Segments. With --metric, can be repeated.")
@click.option("--unit", metavar="COLUMN", help="The unit's id, if a unit can have several rows.")
@click.option(
    "--cluster", metavar="COLUMN", help="What was randomised, if not the unit: a school, a company."
)
@click.option("--covariate", metavar="COLUMN", help="A number from before the experiment, for CUPED.")
@click.option("--count", metavar="COLUMN", help="The number of units that each row stands for.")
@click.option(
    "--missing", type=click.Choice(["zero", "skip"]), help="What a blank in a --metric column means."
)
@click.option(
    "--weights",
    metavar="A=90,B=10",
    callback=_parse_weights,
    help="The intended split. Without this or a weight column, an equal split is expected.",
)
@click.option("--running", is_flag=True, help="The experiment is not over: allow for a look every day.")
@click.option("--direction", type=click.Choice(["increase", "decrease"]), help="Which way is better.")
@click.option(
    "--top-segments",
    type=click.IntRange(min=1),
    default=limits.DEFAULT_TOP_SEGMENTS,
    help="Segments that keep their name.",
)
@click.option("--credible-level", type=FRACTION, help="The width of intervals, if not 95%.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if FILE leaves it unclear.")
@click.option("--encoding", default="utf-8", callback=_parse_encoding, help="The encoding of a CSV file.")
@click.option("--output", "-o", type=OUTPUT_FILE, help="Write the full table to this .csv or .parquet file.")
@click.option("--report", type=OUTPUT_FILE, help="Write the report, with charts, to this .html file.")
def analyze(
    files: tuple[Path, ...],
    control: str | None,
    weights: dict[str, float] | None,
    running: bool,
    direction: str | None,
    top_segments: int,
    credible_level: float | None,
    output: Path | None,
    report: Path | None,
    **input_options: Any,
) -> None:
    """Analyse a CSV or Parquet file of units, or of counts.

    With --metric, FILE has a row for each unit, or several with --unit. A column of 0 and 1, or true and
    false, is a conversion, and any other number is a mean. With --count, a row stands for several units.

    Without it, FILE has a row for each variation, with the columns variation, successes, and units or
    failures. For a mean, they are variation, units, sample_mean and sample_variance. Add experiment_id,
    metric, dimension and segment as needed.

    Several files are read as one. If they have no variation column, each file's name is its variation.

    \b
    Examples:
      facetlift analyze users.csv --variation arm --control A --metric bought --metric spend --by country
      facetlift analyze old.csv new.csv --control old --metric action=click
      facetlift analyze counts.csv --control A --by platform --report result.html
    """
    for path, suffixes in ((output, (".csv", ".parquet")), (report, (".html", ".htm"))):
        if path is not None:
            check_output_path(path, *suffixes)
            if path.exists() and any(map(path.samefile, files)):
                raise InputError(f"{path} is the file to analyse. Name another file to write.")

    control = None if control is None else _normalize_argument(control)
    with show_progress(f"Reading {', '.join(map(str, files))}"):
        from facetlift.cli import display
        from facetlift.cli.analyze_input import read_input
        from facetlift.notebook.analysis import analyze_experiment_by_group

        counts = read_input(
            files, control=control, declared_variations=weights, top_segments=top_segments, **input_options
        )
    for warning in counts.warnings:
        print_message(warning, color="yellow", err=True)
    data = counts.data
    if running:
        data = data.assign(is_final=False)
    if direction:
        data = data.assign(direction=direction)
    if "weight" in data:
        data = data.assign(weight=_fill_equal_weights(data))

    with show_progress(f"Analysing {len(data):,} rows"):
        analysis = analyze_experiment_by_group(
            data,
            control=control,
            weights=weights or (None if "weight" in data else "equal"),
            credible_level=credible_level,
            top_segments=top_segments,
        )
        table, health = analysis.table, analysis.health
    if input_options["metrics"]:
        table["pending_units"] *= 0  # skipped units were passed as pending only for the sample ratio test
    display.print_analysis(table, health, assumed_final="is_final" not in data)

    if output is not None:
        _write_table(table, output)
        click.echo(f"Wrote {escape_controls(output)}.")
    if report is not None:
        with show_progress("Drawing the report"):
            from facetlift.report import write_analysis_report

            title = None if "experiment_id" in data else ", ".join(path.stem for path in files)
            write_analysis_report(analysis, report, title=title)
        click.echo(f"Wrote {escape_controls(report)}.")


def _fill_equal_weights(data: pd.DataFrame) -> pd.Series:
    """Return `weight`, with 1 for every row of an experiment that declares none, as in dbt."""
    experiments = data["experiment_id"].str.lower() if "experiment_id" in data else data["weight"].isna() * 0
    return data["weight"].where(data["weight"].notna().groupby(experiments).transform("any"), 1.0)


def _write_table(table: pd.DataFrame, path: Path) -> None:
    from facetlift.pages.spreadsheets import to_csv

    with show_progress(f"Writing {path}"):
        path.write_bytes(to_csv(table) if path.suffix.lower() == ".csv" else table.to_parquet(index=False))
