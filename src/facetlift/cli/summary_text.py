"""The text output of `facetlift summary`."""

from typing import Any

import click
import pandas as pd

from facetlift import wording
from facetlift.cli.display import print_findings, print_posteriors
from facetlift.cli.terminal import print_message, print_table
from facetlift.sources.listing import Listing


def print_overview(listing: Listing, selected: pd.DataFrame, rollouts: pd.DataFrame) -> None:
    """Print a line for each of the `selected` experiments, then their rollouts and health errors."""
    click.echo()
    if listing.as_of is None:
        print_message("No experiment is defined yet.")
    else:
        count = int(listing.experiments["needs_action"].sum())
        print_message(
            f"As of {wording.instant(listing.as_of)}. Experiments that need action: {count:,}.", bold=True
        )
    click.echo()
    print_findings(listing.shared_findings, include_experiment_id=False)
    if selected.empty:
        return
    sections = [
        [[f"{wording.STATES[str(state)]}:"], *map(_format_experiment_row, rows.to_dict("records"))]
        for state, rows in selected.groupby("state", sort=False)
    ]
    header = ["experiment", "advice", "evidence", "expected lift", "interval", "", "owner", "decided"]
    print_table(header, sections, numeric_columns=["expected lift"])
    for experiment, rollout in rollouts.groupby("experiment_id"):
        groups = rollout.groupby("variation", sort=False)["segment"].agg(", ".join)
        parts = "; ".join(f"{variation} for {segments}" for variation, segments in groups.items())
        print_message(f"Plan for {experiment}, by {rollout['dimension_label'].iloc[0]}: {parts}.")
        click.echo()
    health = listing.health[listing.health["experiment_id"].isin(selected["experiment_id"])]
    print_findings(health[health["severity"] == "error"], include_experiment_id=True)
    if warnings := int(health["severity"].eq("warning").sum()):
        print_message(f"Warnings about these experiments in ab__health: {warnings:,}.")
    print_message("Expected lifts are on the primary metric, allowing for luck.")
    print_message("For reasons and segments: facetlift summary EXPERIMENT")


def _format_experiment_row(row: dict[Any, Any]) -> list[str]:
    lift, interval, subject = wording.expected_lift(row)
    return [
        row["experiment_id"],
        wording.action(row),
        row["evidence"].replace("_", " ") if wording.evidence(row) else "",
        lift,
        interval,
        subject + (" (lower is better)" if subject and row["direction"] == "decrease" else ""),
        *("" if pd.isna(row[name]) else row[name] for name in ("owner", "decision")),
    ]


def print_experiment(
    listing: Listing, row: dict[Any, Any], rollout: pd.DataFrame, posteriors: pd.DataFrame
) -> None:
    print_findings(
        listing.health[listing.health["experiment_id"] == row["experiment_id"]], include_experiment_id=False
    )
    print_message(f"{row['experiment_name']}: {wording.action(row)}", bold=True)
    print_message(row["reason"])
    click.echo()
    lift, interval, subject = wording.expected_lift(row)
    if subject:
        estimate = f"{lift} ({interval})" if interval else lift
        print_message(f"Expected lift in {row['metric_label']} {subject}, allowing for luck: {estimate}.")
    if pd.notna(row["decision"]):
        print_message(f"The team decided: {row['decision']}")
    owner = "" if pd.isna(row["owner"]) else f" Owner: {row['owner']}."
    print_message(f"As of {wording.instant(row['as_of'])}. {wording.STATES[row['state']]}.{owner}")
    click.echo()
    if not rollout.empty:
        header = [rollout["dimension_label"].iloc[0], "gets", "share", "expected lift", "interval"]
        print_table(
            header,
            [map(_format_rollout_row, rollout.to_dict("records"))],
            numeric_columns=["share", "expected lift"],
        )
    print_posteriors(posteriors)


def _format_rollout_row(row: dict[Any, Any]) -> list[str]:
    line = [row["segment"], row["variation"], wording.percent(row["segment_share"])]
    if row["is_control"]:
        return [*line, "no change"]
    interval = wording.lift_range(row["expected_lift_lower"], row["expected_lift_upper"])
    return [*line, wording.signed_percent(row["expected_lift"]), interval]
