"""What the counting models found for one stale experiment, turned into a state that may be stored."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facetlift.config.metrics import Metric
from facetlift.config.project import OVERALL, Experiment, Project
from facetlift.health import counts as count_findings
from facetlift.health import source_rows, splits
from facetlift.health.defects import find_defects
from facetlift.health.findings import Finding
from facetlift.health.stalled_segments import check_stalled_segments
from facetlift.pipeline.layout import Layout, Slot
from facetlift.pipeline.plan import ExperimentPlan
from facetlift.pipeline.retention import Refresh
from facetlift.pipeline.state import StoredExperiment, StoredMetric
from facetlift.refresh.sources import Record
from facetlift.refresh.summaries import MetricSummary, SegmentSummary, VariationSummary
from facetlift.refresh.volumes import create_volume_key
from facetlift.stats.arrays import Floats
from facetlift.timestamps import CURRENT_DAY, DAY_US, HOUR_US

# The columns of `history`, after slot_index, variation_index and day_index.
HISTORY_MEASURES = ("units", "nonzero_units", "sample_mean", "sample_variance")


@dataclass(frozen=True)
class Counts:
    """One experiment's rows of the counting models. None has a row for each unit or segment's cell."""

    slots: dict[str, Slot]  # by metric key
    enrollment: list[Record]
    segments: list[Record]
    unit_diagnostics: list[Record]
    variation_totals: list[Record]
    event_diagnostics: list[Record]
    cells: list[Record]  # the current overall ones
    history: Floats


class ExperimentCounts:
    def __init__(self, project: Project, plan: ExperimentPlan, layout: Layout, counts: Counts) -> None:
        self.project, self.plan, self.layout, self.counts = project, plan, layout, counts
        self.experiment: Experiment = project.experiments[plan.key]
        current = [row for row in counts.enrollment if row["day_index"] == CURRENT_DAY]
        self.arms = {
            row["variation_index"]: row for row in sorted(current, key=lambda row: row["variation_index"])
        }
        self.totals = defaultdict(dict, {row["variation_index"]: row for row in counts.variation_totals})
        self.cells = {(row["slot_index"], row["variation_index"]): row for row in counts.cells}
        self.days = np.unique([row["day_index"] for row in counts.enrollment])
        self.counted_units = sum(row["counted_units"] for row in current)
        self.diagnostics = defaultdict(list)
        for row in sorted(counts.event_diagnostics, key=lambda row: row["magnitude"] or 0):
            self.diagnostics[row["subject"], row["slot_index"], row["variation_index"]].append(row)

    def create_refresh(self, stored: StoredExperiment | None) -> Refresh:
        """Return the state that these counts give, with the stored metrics that they do not replace."""
        plan, experiment, stored = self.plan, self.experiment, stored or StoredExperiment()
        findings = [*plan.stored_findings, *self._check_units(), *self._check_enrollment()]
        # After a changed split the variations cover different periods, so their differences show no defect.
        is_comparable = all(finding.check_name != "split_changed" for finding in findings)
        compared_keys = plan.stale_keys if is_comparable else []
        defects = find_defects([self._summarize_metric(experiment.metrics[key]) for key in compared_keys])
        metrics = {key: self._create_metric(experiment.metrics[key], defects) for key in plan.stale_keys}
        dimension_keys = {dimension.index: dimension.key for dimension in experiment.dimensions}
        known_units = {
            dimension_keys[row["dimension_index"]]: int(row["known_units"]) for row in self.counts.segments
        }
        first_exposures = [
            row["first_exposed_us"] for row in self.arms.values() if row["first_exposed_us"] is not None
        ]
        state = replace(
            stored,
            metrics=stored.metrics | metrics,
            dimension_count=len(experiment.dimensions) - 1,
            has_unknown_attribute=bool(experiment.unknown_attributes),
            first_exposed_us=min(first_exposures, default=None),
            until_us=plan.window.until_us,
            exposed_units=sum(row["exposed_units"] for row in self.arms.values()),
            counted_units=self.counted_units,
            known_units={key: known_units.get(key, 0) for key in dimension_keys.values() if key != OVERALL},
            findings=findings,
        )
        unit_volumes = {"units": self.counted_units} | {
            f"units with a known {key}": count for key, count in state.known_units.items()
        }
        volumes = {
            create_volume_key(name, plan.definition_hash): count for name, count in unit_volumes.items()
        }
        final_keys = set(volumes) if any(state.metrics[key].is_final for key in plan.metrics) else set()
        for key, metric in metrics.items():
            own = {
                create_volume_key(name, metric.definition_hash): count
                for name, count in self._count_events(key)
            }
            volumes |= own
            final_keys |= set(own) if metric.is_final or plan.metrics[key].has_timed_out else set()
            if key in stored.metrics and not stored.metrics[key].definition_hash:
                volumes |= measure_migrated_volumes(key, self._get_cells(self.counts.slots[key]))
        assert plan.sources
        return Refresh(
            state, volumes, final_keys, plan.sources, plan.fingerprint, self.project.settings.as_of
        )

    def _get_cells(self, slot: Slot) -> list[Record]:
        return [self.cells[slot.index, index] for index in self.arms]

    def _get_statistic(self, column: str | None, variation_index: int) -> float:
        return self.totals[variation_index].get(column) or 0

    def _sum_statistics(self, slot: Slot, prefix: str) -> int:
        columns = [column for name, column in slot.statistics.items() if name.startswith(prefix)]
        return round(sum(self._get_statistic(column, index) for column in columns for index in self.arms))

    def _count_events(self, key: str) -> Iterator[tuple[str, int]]:
        slot = self.counts.slots[key]
        yield f"events for '{key}'", self._sum_statistics(slot, "events_")
        yield (
            f"events with a value for '{key}'",
            self._sum_statistics(slot, "events_") - self._sum_statistics(slot, "null_events"),
        )
        yield f"events before exposure for '{key}'", self._sum_statistics(slot, "covariate_events_")

    def _create_metric(self, metric: Metric, defects: list[Finding]) -> StoredMetric:
        plan, slot, name = self.plan.metrics[metric.key], self.counts.slots[metric.key], metric.row.metric
        window, cells = self.plan.window, self._get_cells(slot)
        units, pending_units, nonzero_units = (
            sum(cell[column] for cell in cells) for column in ("units", "pending_units", "nonzero_units")
        )
        findings = [finding for finding in defects if finding.metric == name]
        if uncovered_units := self.counted_units - units - pending_units:
            findings.append(
                count_findings.report_uncovered_units(name, plan.window.first_clock_us, uncovered_units)
            )
        if plan.window.dated_events:
            findings.append(source_rows.report_dated_events(name))
        if window.is_rolled_out and pending_units and not units:
            findings.append(count_findings.report_open_windows(name, window.as_of_us, pending_units))
        if metric.key == self.experiment.primary_key and self.layout.early_statistics:
            event_units = [
                [self._get_statistic(column, index) for index in self.arms]
                for column in self.layout.early_statistics
            ]
            unit_counts = [row["units_past_start"] for row in self.arms.values()]
            findings.extend(splits.check_early_events(*np.array([unit_counts, *event_units], float)))

        # A result is final once the experiment has ended and no unit is pending, or none can ever count.
        final_us = window.ended_us
        if units + pending_units:
            complete_us = (
                max(row["last_clock_us"] or 0 for row in self.arms.values() if row["counted_units"])
                + metric.span_us
            )
            final_us = max(
                final_us, -(-complete_us // DAY_US) * DAY_US if plan.window.dated_events else complete_us
            )
        final_us = min(final_us, window.as_of_us) if window.is_rolled_out else final_us
        is_final = final_us <= plan.window.measured_until_us
        numerator, denominator = metric.part_names
        return StoredMetric(
            fingerprint=plan.fingerprint,
            definition_hash=plan.definition_hash,
            event_keys=[part.event_key for part in metric.components],
            kind=metric.row.kind,
            numerator=numerator,
            denominator=denominator,
            quantile=metric.row.quantile,
            window_hours=metric.window_end_us and metric.window_end_us / HOUR_US,
            cap=max(
                (self._get_statistic(slot.statistics.get("cap"), index) for index in self.arms), default=0
            )
            or None,
            measured_until_us=plan.window.measured_until_us,
            is_final=is_final,
            final_day=(final_us - 1) // DAY_US if is_final else None,
            units=units,
            pending_units=pending_units,
            nonzero_units=nonzero_units,
            null_value_units=self._sum_statistics(slot, "null_value_units"),
            findings=findings,
        )

    def _summarize_metric(self, metric: Metric) -> MetricSummary:
        slot, history = self.counts.slots[metric.key], self.counts.history
        history = history[history[:, 0] == slot.index]
        # The current result stands for the day after the last complete one.
        days = np.arange(len(self.days)) + (
            self.days[0] if len(self.days) > 1 else self.plan.window.last_history_day + 1
        )
        return MetricSummary(
            metric=metric.row.metric,
            kind=metric.row.kind,
            event_name=None if metric.parts else metric.row.event_name,
            parts=tuple(part.row.metric for part in metric.parts),
            delay_us=metric.delay_us,
            window_us=metric.window_us,
            is_clustered=self.plan.window.is_clustered,
            days=days,
            variations=tuple(
                self._summarize_variation(slot, index, history[history[:, 1] == index]) for index in self.arms
            ),
        )

    def _summarize_variation(self, slot: Slot, index: int, history: Floats) -> VariationSummary:
        cell, variation = self.cells[slot.index, index], self.plan.variations[index]
        daily = np.zeros((len(self.days), len(HISTORY_MEASURES)))
        daily[np.searchsorted(self.days, history[:, 2])] = history[:, 3:]
        daily[-1] = [cell[name] or 0 for name in HISTORY_MEASURES]
        units, nonzero_units, mean, variance = daily.T
        magnitudes = self.diagnostics["magnitude", slot.index, index]
        sample, repeats = (
            (self.diagnostics[name, slot.index, index] or [{}])[0] for name in ("sample", "repeats")
        )
        return VariationSummary(
            variation=variation.name,
            is_control=variation.is_control,
            units=cell["units"],
            nonzero_units=cell["nonzero_units"],
            mean=mean[-1],
            variance=variance[-1],
            denominator_mean=(cell["denominator_mean"] or 0) if "events_1" in slot.statistics else np.nan,
            event_count=round(self._get_statistic(slot.statistics["events_0"], index)),
            null_event_count=round(self._get_statistic(slot.statistics.get("null_events"), index)),
            null_value_units=round(self._get_statistic(slot.statistics.get("null_value_units"), index)),
            sampled_units=sample.get("unit_count", 0),
            sampled_events=round(sample.get("total", 0)),
            repeating_units=repeats.get("unit_count", 0),
            repeated_events=round(repeats.get("total", 0)),
            magnitude_units=np.array([row["unit_count"] for row in magnitudes], float),
            magnitude_sums=np.array([row["total"] for row in magnitudes], float),
            magnitude_squares=np.array([row["squares"] for row in magnitudes], float),
            daily_units=units,
            daily_nonzero_units=nonzero_units,
            daily_sums=units * mean,
            daily_squares=np.maximum(units - 1, 0) * variance + units * mean**2,
        )

    def _check_units(self) -> Iterator[Finding]:
        rows = defaultdict(list)
        for row in sorted(self.counts.unit_diagnostics, key=lambda row: row["item_index"] or 0):
            rows[row["subject"]].append(row)
        names = {dimension.index: dimension.name for dimension in self.experiment.dimensions}
        for row in rows["tied_value"]:
            if row["item_index"] in names:
                yield count_findings.report_tied_values(names[row["item_index"]], row["unit_count"])
        for row in rows["unlisted_variation"]:
            yield count_findings.report_unlisted_variation(
                self.plan.variations[row["item_index"]].name, row["unit_count"]
            )
        # An allowed value that no unit has, while units are left out, may be misspelt.
        matched = {(row["item_index"], row["item_key"]) for row in rows["allowed_value"]}
        for row in rows["excluded_by_conditions"]:
            for condition in {
                (each.attribute_key, each.value_keys): each for each in self.experiment.conditions
            }.values():
                dimension = self.project.dimensions.get(condition.attribute_key)
                if not dimension or not dimension.index or "unknown" in condition.value_keys:
                    continue
                if not any((dimension.index, key) in matched for key in condition.value_keys):
                    yield count_findings.report_unmatched_condition(
                        dimension.name, condition.value, row["unit_count"]
                    )

    def _check_enrollment(self) -> Iterator[Finding]:
        window, arm_indexes = self.plan.window, {index: position for position, index in enumerate(self.arms)}
        days = np.minimum(self.days, window.until_us // DAY_US)
        randomised, counted = np.zeros((2, len(self.arms), len(days)))
        day_indexes = {day: index for index, day in enumerate(self.days.tolist())}
        for row in self.counts.enrollment:
            position = arm_indexes[row["variation_index"]], day_indexes[row["day_index"]]
            randomised[position] = row["exposed_clusters"] if window.is_clustered else row["exposed_units"]
            counted[position] = row["counted_units"]
        yield from splits.check_split_change(days, randomised)
        names = {dimension.index: dimension.name for dimension in self.experiment.dimensions}
        segments = {
            SegmentSummary(
                names[row["dimension_index"]],
                row["segment"],
                int(row["units"]),
                row["first_day"],
                row["last_day"],
            )
            for row in self.counts.segments
        }
        is_open = self.days * DAY_US < window.cutoff_us
        daily_units = np.diff(counted.sum(axis=0), prepend=0)
        ordered = sorted(segments, key=lambda each: (each.dimension, each.segment))
        yield from check_stalled_segments(ordered, self.days[is_open], daily_units[is_open])


def measure_migrated_volumes(
    metric_key: str, cells: list[Record], *, has_totals: bool = True
) -> dict[str, int]:
    """Return the volumes that every stored format shows, from a metric's overall `cells`."""
    volumes = {
        "units": sum(cell["units"] + cell["pending_units"] for cell in cells),
        "units with an event": sum(cell["nonzero_units"] for cell in cells),
    }
    for name, column in (
        {"in total": "sample_mean", "before exposure": "covariate_mean"}.items() if has_totals else ()
    ):
        volumes[name] = round(sum(abs(cell[column] or 0) * cell["units"] for cell in cells))
    return {create_volume_key(f"{name} for '{metric_key}'", ""): count for name, count in volumes.items()}
