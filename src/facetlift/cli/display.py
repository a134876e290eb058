"""Prints the output tables on a terminal."""

from typing import Any

import click
import pandas as pd

from facetlift import kinds, wording
from facetlift.cli.terminal import print_message, print_table
from facetlift.sources.ratios import add_ratio_parts
from facetlift.sources.results import select_split_rows

MAX_ROWS_SHOWN = 200
MAX_FINDINGS_SHOWN = 20


def print_analysis(table: pd.DataFrame, health: pd.DataFrame, *, assumed_final: bool) -> None:
    """Print the findings of `facetlift analyze`, then its results."""
    print_findings(health, include_experiment_id=table["experiment_id"].nunique() > 1)
    _warn_if_segments_do_not_sum(table)
    print_posteriors(table)
    if health["check_name"].eq("sample_ratio").any():
        print_message(
            "If the split was meant to be uneven, give it with --weights, as in --weights A=90,B=10."
        )
    elif assumed_final:
        print_message(
            "Verdicts assume that the experiment ran to its planned end. If it did not, add --running."
        )


def print_posteriors(table: pd.DataFrame) -> None:
    """Print a table for each metric: the overall rows, then each dimension's segments."""
    table = add_ratio_parts(table)
    table = pd.concat([table[table["dimension"] == "overall"], select_split_rows(table)])
    order = table.assign(is_split=table["dimension"] != "overall", is_variant=~table["is_control"])
    keys = ["experiment_id", "is_primary", "is_guardrail", "metric", "is_split", "dimension", "segment_rank"]
    keys += ["is_variant", "variation"]
    visible_rows = order.sort_values(keys, ascending=[key != "is_primary" for key in keys]).head(
        MAX_ROWS_SHOWN
    )
    has_several_experiments = table["experiment_id"].nunique() > 1
    for _, rows in visible_rows.groupby(["experiment_id", "metric"], sort=False):
        _print_metric(rows, has_several_experiments)
    if visible_rows["differs_from_rest"].eq(True).any():
        print_message("* This segment's lift differs from the other segments' by more than chance explains.")
    if visible_rows["variance_reduction"].notna().any():
        print_message(wording.ADJUSTED_TABLE)
    if len(table) > len(visible_rows):
        print_message(
            f"These are the first {len(visible_rows):,} of {len(table):,} rows. The full table has them all."
        )


def _print_metric(rows: pd.DataFrame, include_experiment_name: bool) -> None:
    first = rows.sort_values("is_control", kind="stable").iloc[0].to_dict()
    title = (
        f"{first['experiment_name']}: {first['metric_label']}"
        if include_experiment_name
        else first["metric_label"]
    )
    notes = wording.metric_notes(first)
    print_message(f"{title} ({notes})" if notes else title, bold=True)
    value = kinds.of(first["kind"]).value_name
    interval = f"{wording.level(first['credible_level'])} interval"
    header = [
        "segment",
        "variation",
        "units",
        value,
        "adjusted",
        "measured lift",
        interval,
        "P(beats)",
        "verdict",
        "numerator",
        "denominator",
    ]
    is_adjusted = rows["variance_reduction"].notna().any()
    sections = []
    for _, split in rows.groupby("dimension", sort=False):
        records = split.to_dict("records")
        heading = [[f"by {records[0]['dimension_label']}"]] if records[0]["is_split"] else []
        sections.append([*heading, *(_format_row(row, is_adjusted) for row in records)])
    print_table(header, sections, numeric_columns=["units", value, "adjusted", "measured lift", "P(beats)"])


def _format_row(row: dict[Any, Any], is_adjusted: bool) -> list[str]:
    data = [
        row["variation"],
        wording.count(row["units"]),
        wording.metric_value(wording.observed(row), row["kind"]),
        wording.metric_value(row["adjusted_mean"], row["kind"]) if is_adjusted else "",
    ]
    if row["is_control"]:
        return [f"  {row['segment']}" if row["is_split"] else row["segment"], *data]
    verdict = wording.verdict(row["verdict"], row["status"]).lower()
    if pd.notna(row["differs_from_rest"]) and row["differs_from_rest"]:
        verdict += " *"
    lift = [wording.signed_percent(row["lift"]), wording.lift_range(row["lift_lower"], row["lift_upper"])]
    probability = wording.probability(row["prob_beats_control"])
    return ["", *data, *lift, probability, verdict, *wording.parts(row)]


def print_findings(health: pd.DataFrame, *, include_experiment_id: bool) -> None:
    for row in health.sort_values(["severity", "experiment_id"]).head(MAX_FINDINGS_SHOWN).to_dict("records"):
        location = (
            f" in {row['experiment_id']}" if include_experiment_id and pd.notna(row["experiment_id"]) else ""
        )
        color = "red" if row["severity"] == "error" else "yellow"
        print_message(
            f"{row['severity'].capitalize()}{location} ({row['check_name']}): {row['message']}", color=color
        )
        click.echo()
    if len(health) > MAX_FINDINGS_SHOWN:
        print_message(f"These are the first {MAX_FINDINGS_SHOWN} of {len(health):,} findings.")


def _warn_if_segments_do_not_sum(table: pd.DataFrame) -> None:
    """Warn if a dimension's units differ from the overall units, which invalidates its shares."""
    totals = table.groupby(["experiment_id", "metric", "variation", "dimension"])["units"].sum().reset_index()
    overall = totals[totals["dimension"] == "overall"].drop(columns="dimension")
    totals = totals.merge(overall, on=["experiment_id", "metric", "variation"], suffixes=("", "_overall"))
    for row in totals[totals["units"] != totals["units_overall"]].head(1).to_dict("records"):
        print_message(
            f"Warning: in {row['metric']}, the segments of {row['dimension']} hold {row['units']:,} units of "
            f"{row['variation']}, and the whole experiment {row['units_overall']:,}. Each unit belongs in "
            "one segment of each dimension: look for a missing, misspelt or overlapping one.",
            color="yellow",
        )
        click.echo()
