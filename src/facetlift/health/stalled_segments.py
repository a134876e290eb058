"""Segments whose exposures stop while the experiment's other exposures go on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from facetlift.health.findings import Finding
from facetlift.refresh.summaries import SegmentSummary
from facetlift.stats.arrays import Floats, Integers
from facetlift.timestamps import format_day

MIN_SHARE = 0.1
MIN_UNITS = 50
MIN_MISSING_DAYS = 3  # longer than a weekend


def check_stalled_segments(
    segments: Sequence[SegmentSummary], days: Integers, daily_units: Floats
) -> list[Finding]:
    """Report each segment with `MIN_SHARE` of the new units that has had none for `MIN_MISSING_DAYS`.

    `days` and `daily_units` are the experiment's new units on each day. A segment is not reported if segments
    that began late make up for it, as with the values of an app version or a day of the week.
    """
    if len(days) <= MIN_MISSING_DAYS:
        return []
    latest_day = int(days[-MIN_MISSING_DAYS])
    stopped = [
        segment for segment in segments if segment.last_day < latest_day and segment.units >= MIN_UNITS
    ]
    if not stopped:
        return []

    opening_day = int(days[np.argmax(np.cumsum(daily_units) >= MIN_UNITS)])
    late_units: Counter[str] = Counter()
    for segment in segments:
        if segment.first_day > opening_day:
            late_units[segment.dimension] += segment.units

    findings = []
    for segment in stopped:
        share = segment.units / max(daily_units[days <= segment.last_day].sum(), segment.units)
        units_after = daily_units[days > segment.last_day]
        missing_units = share * units_after.sum()
        if share < MIN_SHARE or missing_units < max(MIN_UNITS, 2 * late_units[segment.dimension]):
            continue
        # A day that has only just begun does not count.
        if np.count_nonzero(4 * units_after >= units_after.mean()) < MIN_MISSING_DAYS:
            continue
        message = (
            f"No unit with {segment.dimension} '{segment.segment}' has been exposed since "
            f"{format_day(segment.last_day)}, although they were {share:.0%} of new units until then and "
            "others still arrive. The result mostly describes the other units. "
            "Check the logging and loading of those exposures."
        )
        findings.append(
            Finding("stale_exposures", message, dimension=segment.dimension, first_day=segment.last_day + 1)
        )
    return findings
