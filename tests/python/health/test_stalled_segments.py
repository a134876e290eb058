"""Stalled segments, from each segment's new units on 14 days from 1970-01-01."""

import numpy as np
import pytest

from facetlift.health.stalled_segments import check_stalled_segments
from facetlift.refresh.summaries import SegmentSummary

DAYS = np.arange(14)
STEADY = np.full(len(DAYS), 700.0)


def check_segments(**daily_units):
    segments = [
        SegmentSummary("platform", name, int(units.sum()), *DAYS[units > 0][[0, -1]].tolist())
        for name, units in daily_units.items()
    ]
    return check_stalled_segments(segments, DAYS, sum(daily_units.values()))


@pytest.mark.parametrize("first_missing_day", [1, 2, 11])
def test_stalled_segment_is_reported_from_its_first_missing_day(first_missing_day):
    (finding,) = check_segments(web=STEADY, mobile=STEADY * (first_missing_day > DAYS))
    assert (finding.check_name, finding.severity) == ("stale_exposures", "warning")
    assert (finding.dimension, finding.first_day) == ("platform", first_missing_day)
    assert f"'mobile' has been exposed since 1970-01-{first_missing_day:02}" in finding.message
    assert "50% of new units" in finding.message


@pytest.mark.parametrize(
    "daily_units",
    [
        pytest.param({"web": STEADY, "mobile": STEADY * (DAYS < 12)}, id="weekend"),
        pytest.param({"web": STEADY, "tv": STEADY / 20 * (DAYS < 5)}, id="small_segment"),
        pytest.param({"web": STEADY / 100, "mobile": STEADY / 100 * (DAYS < 9)}, id="small_sample"),
        pytest.param({"v1": STEADY * (DAYS < 6), "v2": STEADY * (DAYS >= 4)}, id="new_version"),
        pytest.param({f"day_{day}": STEADY * (day == DAYS % 7) for day in range(7)}, id="day_of_week"),
        pytest.param(
            {"weekday": STEADY * (DAYS // 2 != 4), "weekend": STEADY * (DAYS // 2 == 4)}, id="day_type"
        ),
        pytest.param({"web": STEADY * (DAYS < 5), "mobile": STEADY * (DAYS < 5)}, id="all_stop"),
    ],
)
def test_expected_absence_is_not_reported(daily_units):
    assert check_segments(**daily_units) == []


def test_experiment_without_units_has_no_finding():
    assert check_stalled_segments([], DAYS[:0], STEADY[:0]) == []
