"""The period for which each event's rows have been loaded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facetlift.refresh.summaries import DailyRows, EventRelation
from facetlift.stats.arrays import Floats, Integers
from facetlift.timestamps import DAY_US, HOUR_US, MAX_US

BASELINE_DAYS = 28
SPIKE_RATIO = 10
# A source's tail is its last hours, as many as have this expected row count.
TAIL_ROW_COUNT = 30


class IngestionLag(NamedTuple):
    """Where a stale source is complete until, and the hour from which expected rows are absent."""

    complete_until_us: int
    missed_from_us: int


@dataclass(frozen=True)
class EventCoverage:
    """One event over all relations that hold it. `begins_us` and `ends_us` are those of the relations."""

    begins_us: int
    begins_at_full_volume: bool
    complete_until_us: int | None  # None if the event is up to date
    missed_from_us: int | None
    ends_us: int
    # The event's own first and last timestamp, if it has been missing for two days or more.
    stopped_span: tuple[int, int] | None = None
    relation_lag: IngestionLag | None = None

    def resolve_for_experiment(self, first_day: int, cutoff_us: int) -> EventCoverage:
        """Return the coverage of the event's relations if the event began and ended with the experiment."""
        if self.stopped_span is None or self.complete_until_us is None:
            return self
        event_first_day, last_us = self.stopped_span[0] // DAY_US, self.stopped_span[1]
        # An event as old as its relations may predate the experiment, so it must visibly taper off.
        has_taper = (self.missed_from_us or 0) > cutoff_us >= last_us - 6 * HOUR_US
        is_distinct = event_first_day > self.begins_us // DAY_US or has_taper
        stop_day = self.complete_until_us // DAY_US
        if not (is_distinct and is_experiment_event(event_first_day, stop_day, first_day, cutoff_us)):
            return self
        complete_until_us, missed_from_us = self.relation_lag or (None, None)
        return replace(self, complete_until_us=complete_until_us, missed_from_us=missed_from_us)


def is_experiment_event(event_first_day: int, stop_day: int, first_day: int, cutoff_us: int) -> bool:
    """Return whether an event began and stopped with an experiment, as a click on its banner does."""
    return event_first_day >= first_day and 0 <= stop_day - cutoff_us // DAY_US <= 2


def compute_event_coverage(
    relations: Sequence[EventRelation], exposures: DailyRows, as_of_us: int
) -> dict[str, EventCoverage]:
    """Return the coverage of each event key. It is complete until it, or a relation that holds it, stops."""
    exposure_span = find_source_span(exposures)
    last_exposure_us = exposure_span[1] if exposure_span else MAX_US
    sources: dict[str, list[tuple[_Source, _Source]]] = {}
    for relation in relations:
        whole = _describe_source(relation.all_events, last_exposure_us, as_of_us, is_subset=False)
        for event_key, rows in relation.by_event.items():
            is_subset = rows.row_counts.sum() < relation.all_events.row_counts.sum()
            event = _describe_source(rows, last_exposure_us, as_of_us, is_subset=True) if is_subset else whole
            if whole and event:
                sources.setdefault(event_key, []).append((whole, event))

    coverage = {}
    for event_key, pairs in sources.items():
        wholes, events = zip(*pairs, strict=True)
        begins_us = min(source.begins_us for source in wholes)
        event_span = min(source.begins_us for source in events), max(source.ends_us for source in events)
        relation_lags = _select_lags(wholes)
        lag = _merge_lags(relation_lags + _select_lags(events))
        has_stopped = lag and lag.missed_from_us + 2 * DAY_US <= as_of_us
        coverage[event_key] = EventCoverage(
            begins_us=begins_us,
            begins_at_full_volume=any(
                source.begins_at_full_volume for source in wholes if source.begins_us == begins_us
            ),
            complete_until_us=lag.complete_until_us if lag else None,
            missed_from_us=lag.missed_from_us if lag else None,
            ends_us=max(source.ends_us for source in wholes),
            stopped_span=event_span if has_stopped else None,
            relation_lag=_merge_lags(relation_lags),
        )
    return coverage


def find_source_span(rows: DailyRows) -> tuple[int, int] | None:
    """Return the first and last timestamp of `rows`, or None if it is empty.

    A day at either end with under 1% of the rows of a day near it holds only clock-skewed rows.
    """
    if not len(rows.days):
        return None
    counts = remove_spikes(rows)
    windows = build_windows(counts, BASELINE_DAYS, BASELINE_DAYS)
    first = np.flatnonzero(100 * counts >= windows[:, BASELINE_DAYS:].max(axis=1))[0]
    last = np.flatnonzero(100 * counts >= windows[:, : BASELINE_DAYS + 1].max(axis=1))[-1]
    return int(rows.first_us[first]), int(rows.last_us[last])


def remove_spikes(rows: DailyRows) -> Floats:
    """Return the daily row counts, with those over `SPIKE_RATIO` times the third largest nearby set to it.

    The third largest is used because a one-day spike in local time covers two UTC days.
    """
    days = build_windows(rows.days, BASELINE_DAYS, BASELINE_DAYS, np.inf)
    is_near = np.abs(days - rows.days[:, None]) <= BASELINE_DAYS
    limits = np.sort(build_windows(rows.row_counts, BASELINE_DAYS, BASELINE_DAYS) * is_near)[:, -3]
    is_spike = (is_near.sum(axis=1) >= 5) & (rows.row_counts > SPIKE_RATIO * limits)
    return np.where(is_spike, limits, rows.row_counts)


def build_windows(values: Floats | Integers, before: int, after: int, fill: float = 0) -> Floats:
    """Return a row for each of `values`: the `before` preceding values, itself and the `after` following."""
    padded = np.concatenate([np.full(before, fill, float), values, np.full(after, fill, float)])
    return sliding_window_view(padded, before + 1 + after)


def begins_at_full_volume(rows: DailyRows, begins_us: int) -> bool:
    """Return whether the first two days from `begins_us` are about as busy as the first week."""
    indexes = np.flatnonzero(rows.first_us >= begins_us)[:8]
    counts = remove_spikes(rows)[indexes]
    duration_us = (rows.last_us - rows.first_us)[indexes[:2]].max()
    is_continuous = len(indexes) >= 5 or duration_us >= 6 * HOUR_US
    return bool(counts[:2].sum() >= 20 and 2 * counts[:2].max() >= counts.mean() and is_continuous)


@dataclass(frozen=True)
class _Source:
    begins_us: int
    ends_us: int
    begins_at_full_volume: bool
    lag: IngestionLag | None


def _describe_source(
    rows: DailyRows, last_exposure_us: int, as_of_us: int, is_subset: bool
) -> _Source | None:
    span = find_source_span(rows)
    if span is None:
        return None
    lag = _find_lag(rows, span, last_exposure_us, as_of_us, is_subset)
    return _Source(*span, begins_at_full_volume(rows, span[0]), lag)


def _select_lags(sources: Sequence[_Source]) -> list[IngestionLag]:
    """Return the lags of `sources`, except for archives, which end about where a newer source begins."""
    newest_us = max(source.begins_us for source in sources)
    return [
        source.lag
        for source in sources
        if source.lag and newest_us <= max(source.begins_us, source.ends_us - 7 * DAY_US)
    ]


def _merge_lags(lags: list[IngestionLag]) -> IngestionLag | None:
    return IngestionLag(*map(min, zip(*lags, strict=True))) if lags else None


def _compute_baseline(rows: DailyRows, first_day: int, last_day: int) -> tuple[Floats, bool] | None:
    """Return the hourly counts before `last_day`, shaped (cycles, hours), and whether rows have only dates.

    A cycle is a week, or a day in the source's first week. Return None if too few hours have rows.
    """
    day_count = min(last_day - first_day, BASELINE_DAYS)
    cycle_days = 7 if day_count >= 7 else 1
    day_count -= day_count % cycle_days
    selected = (rows.days >= last_day - day_count) & (rows.days < last_day) & rows.hourly_counts.any(axis=1)
    if np.count_nonzero(rows.hourly_counts[selected]) < 12 and selected.sum() < 5:
        return None
    counts = np.zeros((day_count, 24))
    scales = remove_spikes(rows) / rows.row_counts
    counts[rows.days[selected] - last_day] = rows.hourly_counts[selected] * scales[selected, None]
    return counts.reshape(-1, 24 * cycle_days), bool((rows.first_us == rows.last_us)[selected].all())


def _find_lag(
    rows: DailyRows, span: tuple[int, int], last_exposure_us: int, as_of_us: int, is_subset: bool
) -> IngestionLag | None:
    """Return the lag of a source that stopped at full volume and has since missed its expected rows.

    `is_subset` marks one event among others in a relation. It has fewer rows, so its tail may be longer, and
    it is likelier to taper off, so its tail must be closer to full volume.
    """
    begins_us, ends_us = span
    last_day, last_hour = ends_us // DAY_US, ends_us // HOUR_US
    baseline = _compute_baseline(rows, begins_us // DAY_US, last_day)
    if baseline is None:
        return None
    history, is_date_only = baseline

    last_index = 167 if is_subset else 71
    hours = last_hour + np.arange(-last_index, 193)
    hours_us = hours * HOUR_US
    history = history[:, (hours - 24 * last_day) % history.shape[1]]
    day_indexes = np.searchsorted(rows.days, hours // 24).clip(max=len(rows.days) - 1)
    actual = rows.hourly_counts[day_indexes, hours % 24] * (rows.days[day_indexes] == hours // 24)
    expected = history.mean(axis=0)
    is_quiet = expected < 20
    if not is_date_only:
        expected[last_index] *= ends_us % HOUR_US / HOUR_US

    # Busy hours at the end with under a fifth of their expected rows may hold only clock-skewed rows.
    live_indexes = np.flatnonzero((is_quiet | (5 * actual > expected))[: last_index + 1])
    if not len(live_indexes):
        return None
    live_index = live_indexes[-1]

    gap = (hours > hours[live_index]) & (hours_us + (DAY_US if is_date_only else HOUR_US) <= as_of_us)
    missing_rows = float(expected[gap].sum())
    missing_hours = (history[:, gap] > 0).mean(axis=0).sum() * (24 if is_date_only else 1)
    if missing_rows < max(10, 20 * int(actual[gap].sum())) or (missing_hours < 2.5 and missing_rows < 500):
        return None

    tail_expected = np.cumsum(expected[live_index::-1])
    tail_hours = int(np.searchsorted(tail_expected, TAIL_ROW_COUNT)) + 1
    if tail_hours > len(tail_expected):
        return None
    # Events that end soon after the last exposure may be those of its units alone, tapering off.
    if ends_us - last_exposure_us > 4 * tail_hours * HOUR_US:
        min_volume_ratio, min_rows = 0.4, 0
    elif ends_us - last_exposure_us > HOUR_US:
        min_volume_ratio, min_rows = 0.7, 100
    else:
        min_volume_ratio, min_rows = 0.4 if is_subset else 0.1, 0
    tail_rows = tail_expected[tail_hours - 1]
    if tail_rows < min_rows or actual[live_index::-1][:tail_hours].sum() < min_volume_ratio * tail_rows:
        return None

    missed_from_us = int(hours_us[gap][np.argmax(np.cumsum(expected[gap]) >= 5)])
    if live_index < last_index:
        return IngestionLag(int(hours_us[live_index]), missed_from_us)
    if expected[last_index + 1] * (1 - ends_us % HOUR_US / HOUR_US) >= 10:
        return IngestionLag(ends_us + 1, missed_from_us)
    return IngestionLag(min(missed_from_us, (last_day + 1) * DAY_US), missed_from_us)
