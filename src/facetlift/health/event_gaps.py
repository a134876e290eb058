"""Gaps and steps in one event's daily rows. They are found once, then checked against each experiment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from facetlift.health.findings import Finding
from facetlift.refresh.completeness import (
    EventCoverage,
    begins_at_full_volume,
    build_windows,
    find_source_span,
    is_experiment_event,
    remove_spikes,
)
from facetlift.refresh.summaries import DailyRows
from facetlift.stats.arrays import Floats, Integers
from facetlift.timestamps import DAY_US, HOUR_US, format_day

# A step compares up to STEP_DAYS days on each side, and needs at least MIN_STEP_DAYS.
STEP_DAYS, MIN_STEP_DAYS = 7, 4
MIN_STEP_RATIO = 3


@dataclass(frozen=True)
class EventGap:
    """Consecutive days without a steady event."""

    first_day: int
    last_day: int
    is_ongoing: bool
    active_days: tuple[int, ...]  # those on which any source has rows
    event_first_day: int


@dataclass(frozen=True)
class TrackingChange:
    """The start of an event, or a step in its daily row count or mean absolute value."""

    kind: Literal["start", "rate", "scale"]
    day: int
    ratio: float  # the level from `day` on, divided by the level before
    event_first_day: int


def find_event_gaps(rows: DailyRows, coverage: EventCoverage, active_days: Integers) -> list[EventGap]:
    """Return the gaps that follow full volume and are two days longer than any of the event's recent gaps.

    Gaps from `coverage.complete_until_us` on are left out, since their units are pending.
    """
    if not len(rows.days):
        return []
    counts = remove_spikes(rows)
    lengths = np.diff(rows.days, append=(coverage.ends_us + HOUR_US) // DAY_US) - 1
    day_counts = np.minimum(np.arange(len(counts)) + 1, 14)
    baselines = build_windows(counts, 13, 0).sum(axis=1) / day_counts
    is_steady = (day_counts >= 3) & (baselines >= 10)
    is_full_volume = 2 * build_windows(counts, 1, 0).max(axis=1) >= baselines
    # In the first five days a gap needs a third day, since it could be the first weekend.
    min_lengths = build_windows(lengths, 27, 0)[:, :-1].max(axis=1) + np.where(day_counts >= 6, 2, 3)

    gaps = []
    for index in np.flatnonzero(is_steady & is_full_volume & (lengths >= min_lengths)):
        first_day, last_day = int(rows.days[index]) + 1, int(rows.days[index] + lengths[index])
        if coverage.complete_until_us is None or first_day * DAY_US < coverage.complete_until_us:
            days = active_days[(active_days >= first_day) & (active_days <= last_day)]
            is_ongoing = bool(index == len(counts) - 1)
            gaps.append(EventGap(first_day, last_day, is_ongoing, tuple(days.tolist()), int(rows.days[0])))
    return gaps


def check_event_gaps(
    gaps: Sequence[EventGap], event_name: str, first_day: int, cutoff_us: int, span_us: int
) -> list[Finding]:
    """Report each gap with two active days between `first_day` and `cutoff_us + span_us`."""
    findings = []
    for gap in gaps:
        if sum(first_day <= day and day * DAY_US < cutoff_us + span_us for day in gap.active_days) < 2:
            continue
        if is_experiment_event(gap.event_first_day, gap.first_day, first_day, cutoff_us):
            continue
        period = (
            f"has been logged since {format_day(gap.first_day - 1)}"
            if gap.is_ongoing
            else f"was logged from {format_day(gap.first_day)} to {format_day(gap.last_day)}"
        )
        message = (
            f"No event '{event_name}' {period}, although it was steady before and other rows went on. "
            "Units are counted as logged, so they seem not to have done it then. "
            "Check whether it was renamed, or its tracking or loading broke."
        )
        findings.append(Finding("stale_events", message))
    return findings


def find_tracking_changes(
    rows: DailyRows, value_column: str | None, reference: DailyRows, coverage: EventCoverage | None = None
) -> list[TrackingChange]:
    """Return the event's abrupt start, and the lasting steps in its rate and in the scale of `value_column`.

    A start or a step in the rate is left out if `reference`, the daily exposures, accounts for it. So is a
    start on the first day of `coverage`, since `incomplete_events` reports that.
    """
    span = find_source_span(rows)
    if span is None:
        return []
    first_day = span[0] // DAY_US
    changes = []
    if (
        (coverage is None or coverage.begins_us // DAY_US < first_day)
        and begins_at_full_volume(rows, span[0])
        and _measure_traffic_step(reference, first_day) < np.log(MIN_STEP_RATIO)
    ):
        changes.append(TrackingChange("start", first_day, np.inf, first_day))

    counts = remove_spikes(rows)
    is_used = rows.days >= first_day
    days = rows.days[is_used]
    for index, step in _find_steps(np.log(counts[is_used]), counts[is_used]):
        if np.sign(step) * (step - _measure_traffic_step(reference, days[index])) >= np.log(MIN_STEP_RATIO):
            changes.append(TrackingChange("rate", int(days[index]), float(np.exp(step)), first_day))

    if value_column is not None and value_column in rows.value_sums:
        means = rows.value_sums[value_column] / rows.row_counts
        is_used &= np.isfinite(means) & (means > 0)
        days = rows.days[is_used]
        for index, step in _find_steps(np.log(means[is_used]), counts[is_used]):
            changes.append(TrackingChange("scale", int(days[index]), float(np.exp(step)), first_day))
    return changes


def check_tracking_changes(
    changes: Sequence[TrackingChange], event_name: str, first_day: int, cutoff_us: int, span_us: int
) -> list[Finding]:
    """Report each change from two days after `first_day` until `cutoff_us + span_us`."""
    findings = []
    for change in changes:
        if change.day < first_day + 2 or change.day * DAY_US >= cutoff_us + span_us:
            continue
        if change.kind == "rate" and is_experiment_event(
            change.event_first_day, change.day, first_day, cutoff_us
        ):
            continue
        date = format_day(change.day)
        size = f"about {max(change.ratio, 1 / change.ratio):,.0f} times"
        if change.kind == "start":
            cause = f"was first logged on {date}, so earlier units seem not to have done it"
        elif change.kind == "rate":
            direction = "more" if change.ratio > 1 else "less"
            cause = f"has been logged {size} {direction} often from {date}, which traffic does not explain"
        else:
            direction = "larger" if change.ratio > 1 else "smaller"
            cause = f"has values {size} {direction} from {date}, as if their unit or currency changed"
        message = (
            f"The event '{event_name}' {cause}. The averages mix the days before and after. "
            f"If its tracking changed, correct the events or set started_at to {date}."
        )
        findings.append(Finding("tracking_changed", message))
    return findings


def _find_steps(log_levels: Floats, row_counts: Floats) -> Iterator[tuple[int, float]]:
    """Yield the index and size of each abrupt step that separates most days before it from most days after.

    The separation must be `MIN_STEP_RATIO`, plus a margin for sampling noise that falls with `row_counts`.
    """
    indexes = np.arange(MIN_STEP_DAYS, len(log_levels) - MIN_STEP_DAYS + 1)
    if not len(indexes):
        return
    count_windows = build_windows(row_counts, STEP_DAYS, STEP_DAYS - 1)[indexes]
    thresholds = np.log(MIN_STEP_RATIO) + 2.5 / np.sqrt(np.sort(count_windows)[:, -MIN_STEP_DAYS])
    before_sizes = np.minimum(indexes, STEP_DAYS)
    after_sizes = np.minimum(len(log_levels) - indexes, STEP_DAYS)
    for sign in (1, -1):
        levels = sign * log_levels
        windows = build_windows(levels, STEP_DAYS, STEP_DAYS - 1, np.inf)[indexes]
        # A third of each side may be weekends, holidays or spikes.
        positions = np.arange(len(indexes))
        upper_before = np.sort(windows[:, :STEP_DAYS])[positions, before_sizes - 1 - before_sizes // 3]
        lower_after = np.sort(windows[:, STEP_DAYS:])[positions, after_sizes // 3]
        candidates = indexes[lower_after - upper_before >= thresholds]
        for run in np.split(candidates, np.flatnonzero(np.diff(candidates) > 3) + 1):
            if len(run):
                jumps = levels[run] - levels[run - 1]
                index = int(run[jumps.argmax()])
                before = log_levels[max(index - STEP_DAYS, 0) : index]
                step = float(np.median(log_levels[index : index + STEP_DAYS]) - np.median(before))
                if jumps.max() >= 0.4 * abs(step):
                    yield index, step


def _measure_traffic_step(reference: DailyRows, day: int) -> float:
    """Return the log ratio of the mean row counts in the `STEP_DAYS` from `day` and in those before it."""
    start, middle, end = np.searchsorted(reference.days, [day - STEP_DAYS, day, day + STEP_DAYS])
    before, after = (
        counts.mean() if len(counts) else 1
        for counts in (reference.row_counts[start:middle], reference.row_counts[middle:end])
    )
    return float(np.log(after / before))
