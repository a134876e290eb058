"""Reads the stored states, from ab__tallies in this format or an earlier one."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

from facetlift.config.project import OVERALL
from facetlift.errors import InputError
from facetlift.health import counts, source_rows, splits
from facetlift.health.findings import Finding
from facetlift.pipeline import records
from facetlift.pipeline.counts import measure_migrated_volumes
from facetlift.pipeline.state import FORMAT_VERSION, StoredExperiment, StoredMetric
from facetlift.refresh.sources import Record
from facetlift.refresh.variations import Variation
from facetlift.timestamps import DAY_US


def read_states(stored: pa.Table) -> dict[str, StoredExperiment]:
    """Return the state of each experiment in stg_ab__stored, by key. Raise InputError for a newer format."""
    newest = max(filter(None, stored["format_version"].unique().to_pylist()), default=0)
    if newest > FORMAT_VERSION:
        raise InputError(
            f"facetlift: ab__tallies has format {newest}, from a newer facetlift, and this version reads up "
            f"to format {FORMAT_VERSION}. It was left as it is. Install the newer version again, or restore "
            "a backup of the table."
        )
    if newest == FORMAT_VERSION:
        rows = stored.select(["experiment_key", "state"]).to_pylist()
        return {row["experiment_key"]: records.load_json(StoredExperiment, row["state"]) for row in rows}
    states = {
        key: _migrate_experiment(rows)
        for key, rows in records.group_records(stored, "experiment_key").items()
    }
    return {key: state for key, state in states.items() if state.metrics}


def _migrate_experiment(rows: list[Record]) -> StoredExperiment:
    """Convert an experiment of format 1 or 2, whose labels and diagnostics were rows of their own."""
    segments = [row for row in rows if row["grain"] == "segment"]
    cells = defaultdict(list)
    for row in segments:
        if row["dimension_b"] == OVERALL:
            cells[row["metric_key"]].append(row)
    if not cells:
        return StoredExperiment()
    metrics = {
        key: _migrate_metric(own, [row for row in rows if row["metric_key"] == key])
        for key, own in cells.items()
    }
    first_key, arms = next(iter(cells.items()))
    known_units: dict[str, int] = defaultdict(int)
    for row in segments:
        if row["metric_key"] == first_key and row["dimension_b"] != OVERALL:
            known_units[row["dimension_b"]] += (
                row["units"] + row["pending_units"] if row["segment_b"] != "unknown" else 0
            )
    # Totals can change with the counting rules, so they are compared only where a purge was already found.
    volumes = [
        measure_migrated_volumes(key, own, has_totals=bool(arms[0]["is_kept"])) for key, own in cells.items()
    ]
    primary_key = next((key for key, own in cells.items() if own[0]["is_primary"]), None)
    return StoredExperiment(
        metrics=metrics,
        variations={
            row["variation_key"]: Variation(
                row["variation_key"], row["variation"], row["is_control"], row["weight"]
            )
            for row in segments
        },
        dimensions={row["dimension_b"]: (row["dimension"], row["dimension_label"]) for row in segments},
        dimension_count=arms[0]["dimension_count"],
        primary_key=primary_key,
        has_unknown_attribute=arms[0]["has_unknown_attribute"],
        first_exposed_us=arms[0]["first_exposed_us"],
        exposed_units=sum(row["exposed_units"] for row in arms),
        counted_units=max(metric.units + metric.pending_units for metric in metrics.values()),
        known_units=known_units,
        findings=list(_migrate_findings(rows)),
        peak_volumes={key: count for own in volumes for key, count in own.items()},
    )


def _migrate_metric(cells: list[Record], rows: list[Record]) -> StoredMetric:
    first, findings = cells[0], []
    for row in rows:
        if row["grain"] == "uncovered":
            findings.append(counts.report_uncovered_units(first["metric"], row["first_us"], row["units"]))
        elif row["grain"] == "by_day":
            findings.append(source_rows.report_dated_events(first["metric"]))
    return StoredMetric(
        fingerprint="",
        definition_hash="",
        event_keys=[],
        **{
            name: first[name]
            for name in ("kind", "numerator", "denominator", "quantile", "window_hours", "cap")
        },
        measured_until_us=first["measured_until_us"],
        is_final=first["is_final"],
        final_day=min(
            (row["day_no"] for row in rows if row["grain"] == "day" and row["is_final"]), default=None
        ),
        units=sum(cell["units"] for cell in cells),
        pending_units=sum(cell["pending_units"] for cell in cells),
        nonzero_units=sum(cell["nonzero_units"] for cell in cells),
        null_value_units=sum(cell["null_value_units"] or 0 for cell in cells),
        findings=findings,
    )


def _migrate_findings(rows: list[Record]) -> Iterator[Finding]:
    for row in rows:
        variation, dimension = (
            row["variation"] or row["variation_key"],
            row["dimension"] or row["dimension_b"],
        )
        match row["grain"]:
            case "split_changed":
                yield splits.report_split_change(row["first_us"] // DAY_US, row["day_no"])
            case "early_events":
                yield splits.report_early_events(row["units"])
            case "unusable":
                yield source_rows.report_unusable_share(row["event_key"], row["units"])
            case "rolled_out" if variation:
                yield source_rows.report_inferred_rollout(row["first_us"], variation)
            case "unlisted":
                yield counts.report_unlisted_variation(variation, row["units"])
            case "tied":
                yield counts.report_tied_values(dimension, row["units"])
            case "unmatched_condition":
                yield counts.report_unmatched_condition(dimension, row["segment_b"], row["units"])
