"""Runs the checks of each event once, and hands their findings to the experiments that read it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from facetlift.config.metrics import Metric
from facetlift.config.project import Experiment
from facetlift.health import event_gaps, source_rows
from facetlift.health.findings import Finding
from facetlift.refresh.completeness import EventCoverage, compute_event_coverage, find_source_span
from facetlift.refresh.sources import Sources, sum_daily_rows
from facetlift.refresh.windows import ExperimentWindow
from facetlift.timestamps import DAY_US

WARNING_DELAY_US = 2 * DAY_US
# How long a result waits for an event or a segment that has stopped.
TIMEOUT_US = 14 * DAY_US


class EventHealth:
    def __init__(self, sources: Sources) -> None:
        project, exposures = sources.project, sources.all_exposures
        self.as_of_us = project.settings.as_of
        self.exposures_span = find_source_span(exposures)
        self.coverages = compute_event_coverage(sources.event_relations, exposures, self.as_of_us)
        active_days = np.unique(
            np.concatenate([exposures.days, *(each.all_events.days for each in sources.event_relations)])
        )
        daily_rows = {
            key: sum_daily_rows(
                sources.events[key].usable, has_hours=True, value_columns=project.value_columns
            )
            for key in self.coverages
        }
        self._gaps = {
            key: event_gaps.find_event_gaps(rows, self.coverages[key], active_days)
            for key, rows in daily_rows.items()
        }
        self._find_changes = cache(
            lambda key, column: event_gaps.find_tracking_changes(
                daily_rows[key], column, exposures, self.coverages[key]
            )
        )

    def get_coverage(self, event_key: str, window: ExperimentWindow) -> EventCoverage | None:
        coverage = self.coverages.get(event_key)
        if coverage is None or window.opened_day is None:
            return coverage
        return coverage.resolve_for_experiment(window.opened_day, window.cutoff_us)

    def has_timed_out(self, experiment: Experiment, window: ExperimentWindow, metric: Metric) -> bool:
        """Return whether `metric` is complete but for events that stopped TIMEOUT_US ago or more."""
        ends_us = {part.event_key: window.cutoff_us + metric.span_us - 1 for part in metric.components}
        ends_us.setdefault(experiment.activation_key, window.cutoff_us)
        delays_us = [
            delay
            for key, end_us in ends_us.items()
            if (delay := self._find_delay(key, window, end_us)) is not None
        ]
        is_over = window.ended_us + metric.span_us - 1 <= self.as_of_us or window.is_rolled_out
        return is_over and min(delays_us, default=0) >= TIMEOUT_US

    def check_experiment(self, experiment: Experiment, window: ExperimentWindow) -> Iterator[Finding]:
        if window.opened_day is None:
            return
        for metric in (None, *experiment.metrics.values()):
            key = metric.event_key if metric else experiment.activation_key
            if key not in self.coverages:
                continue
            name = (metric.row.event_name if metric else experiment.row.activation_event) or key
            span_us = metric.delay_us + (metric.window_us or 0) if metric else 0
            period = (name, window.opened_day, window.cutoff_us, span_us)
            changes = self._find_changes(key, metric.value_column if metric else None)
            findings = [
                *event_gaps.check_event_gaps(self._gaps[key], *period),
                *event_gaps.check_tracking_changes(changes, *period),
            ]
            if (self._find_delay(key, window, window.cutoff_us + span_us) or 0) >= WARNING_DELAY_US:
                has_timed_out = bool(metric and self.has_timed_out(experiment, window, metric))
                complete_until_us = (
                    self.get_coverage(key, window) or self.coverages[key]
                ).complete_until_us or 0
                findings.append(
                    source_rows.report_stopped_event(name, complete_until_us, has_timed_out=has_timed_out)
                )
            yield from (
                replace(finding, metric=metric.row.metric if metric else None) for finding in findings
            )

    def _find_delay(self, event_key: str, window: ExperimentWindow, end_us: int) -> int | None:
        """Return for how long the event has been missing, or None if it is complete until `end_us`."""
        coverage = self.get_coverage(event_key, window)
        if coverage is None or coverage.complete_until_us is None or coverage.complete_until_us >= end_us:
            return None
        return self.as_of_us - (coverage.missed_from_us or coverage.complete_until_us)
