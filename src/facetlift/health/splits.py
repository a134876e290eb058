"""Checks that the variations got alike units, on every day and before exposure."""

from collections.abc import Iterator

import numpy as np

from facetlift.health.findings import Finding
from facetlift.stats.arrays import Floats, Integers
from facetlift.timestamps import format_day

# Pearson's statistic with Yates's correction. At 22, a healthy run of any length fails about once in 10,000.
_SPLIT_STATISTIC = 22
_EARLY_Z_SCORE = 4.2


def check_split_change(days: Integers, cumulative_units: Floats) -> Iterator[Finding]:
    """Report a change of the split. `cumulative_units` is shaped (variations, days)."""
    has_entries = np.diff(cumulative_units.sum(axis=0), prepend=0) > 0
    days, counts = days[has_entries], np.pad(cumulative_units[:, has_entries], ((0, 0), (1, 0)))
    # A stretch from a later day to the end finds the last change.
    last_cuts = _find_cuts(counts, np.arange(len(days))[:, None], np.array([[len(days)]]))
    if last_cuts.any():
        # A stretch from the start to an earlier day says what history could know then.
        early_cuts = _find_cuts(counts, np.array([[0]]), np.arange(1, len(days) + 1)[:, None])
        first_index = np.flatnonzero(early_cuts)[0] if early_cuts.any() else last_cuts[last_cuts > 0].min()
        yield report_split_change(int(days[last_cuts.max()]), int(days[first_index]))


def _find_cuts(counts: Floats, starts: Integers, ends: Integers) -> Integers:
    """Return for each range of days the index that best divides it into two different splits, or 0."""
    cuts, totals = np.arange(counts.shape[1])[None, :], counts.sum(axis=0)
    before, after = totals[cuts] - totals[starts], totals[ends] - totals[cuts]
    statistics = np.zeros(np.broadcast_shapes(before.shape, after.shape))
    with np.errstate(all="ignore"):
        scale = 1 / before + 1 / after
        for own in counts:
            own_before, own_after = own[cuts] - own[starts], own[ends] - own[cuts]
            shift, share = (
                abs(own_before / before - own_after / after),
                (own_before + own_after) / (before + after),
            )
            share = np.minimum(share, 1 - share)
            variance = share * (1 - share) * scale
            is_testable = (before > 0) & (after > 0) & (share * np.minimum(before, after) >= 5)
            is_change = (shift >= 0.05 * share) & (shift - scale / 2 >= np.sqrt(_SPLIT_STATISTIC * variance))
            statistics = np.maximum(statistics, np.where(is_testable & is_change, shift**2 / variance, 0))
    return statistics.argmax(axis=1)


def report_split_change(last_change_day: int, first_day: int | None) -> Finding:
    date = format_day(last_change_day)
    return Finding(
        "split_changed",
        f"The split between the variations last changed on {date}, and no weights can make up for pooling "
        f"the days before and after. Set started_at to {date} in ab_experiments, with the weights that held "
        "from then. If the experiment was rolled out or stopped on that day, set rolled_out_at instead.",
        "error",
        first_day=first_day,
    )


def check_early_events(
    units: Floats, long_before: Floats, just_before: Floats, just_after: Floats
) -> Iterator[Finding]:
    """Report variations that differ just before exposure, which only a wrong clock can cause.

    Each argument has a count for each variation: its units, and those with an event of the
    primary metric in that     period. A gap that was there long before, too, is left from an earlier run.
    """
    total_units = units.sum()
    with np.errstate(all="ignore"):
        other_units = total_units - units
        gap, older_gap = (
            abs(own / units - (own.sum() - own) / other_units) for own in (just_before, long_before)
        )
        share, scale = just_before.sum() / total_units, 1 / units + 1 / other_units
        is_significant = gap - scale / 2 >= _EARLY_Z_SCORE * np.sqrt(share * (1 - share) * scale)
        is_large = (gap >= 0.05 * just_after.sum() / total_units) & (gap >= 3 * older_gap)
    if (is_significant & is_large & (share * np.minimum(units, other_units) >= 10)).any():
        yield report_early_events(int(just_before.sum()))


def report_early_events(unit_count: int) -> Finding:
    return Finding(
        "events_before_exposure",
        "The variations differ in the primary metric's events in the 14 hours before each unit's first "
        "exposure, so part of the effect is not counted. Give occurred_at and exposed_at in one time zone, "
        "and stamp an exposure when the unit sees it, not when it is sent or loaded.",
        "error",
        affected_units=unit_count,
    )
