"""Gaps and tracking changes planted in simulated daily rows. Times are in days from 1970-01-01."""

import numpy as np
import pytest

from facetlift.health.event_gaps import (
    check_event_gaps,
    check_tracking_changes,
    find_event_gaps,
    find_tracking_changes,
)
from facetlift.refresh.completeness import compute_event_coverage
from facetlift.timestamps import DAY_US
from validation.false_alarms import ORIGIN_DAY, build_relation, simulate_times, summarize_rows

DAYS = np.arange(50)
STEADY = np.full(len(DAYS), 200.0)
# The experiment runs from 21 January to 3 February, with a window of one day.
PERIOD = (20, 34 * DAY_US, DAY_US)


def simulate_rows(daily_rates, daily_scales=None):
    random = np.random.default_rng(0)
    times = simulate_times(random, np.outer(daily_rates, np.full(24, 1 / 24))) - ORIGIN_DAY
    scales = 1 if daily_scales is None else daily_scales[times.astype(int)]
    return summarize_rows(times, values=scales * random.lognormal(0, 1.5, len(times)))


def check_gaps(daily_rates, other_rates=STEADY):
    orders, others = simulate_rows(daily_rates), simulate_rows(other_rates)
    relation = build_relation(order=orders, page_view=others)
    coverage = compute_event_coverage([relation], others, len(DAYS) * DAY_US)["order"]
    return check_event_gaps(find_event_gaps(orders, coverage, relation.all_events.days), "order", *PERIOD)


def check_changes(daily_rates, daily_scales=None, exposure_rates=STEADY):
    rows, exposures = simulate_rows(daily_rates, daily_scales), simulate_rows(exposure_rates)
    return check_tracking_changes(find_tracking_changes(rows, "value", exposures), "order", *PERIOD)


def scale_days(first_day, end_day, factor, rates=STEADY):
    return np.where((first_day <= DAYS) & (end_day > DAYS), factor * rates, rates)


@pytest.mark.parametrize("rates", [STEADY, scale_days(22, 23, 200)], ids=["steady", "after_spike"])
def test_outage_is_reported_with_its_dates(rates):
    (finding,) = check_gaps(scale_days(27, 30, 0, rates))
    assert (finding.check_name, finding.severity) == ("stale_events", "warning")
    assert "from 1970-01-28 to 1970-01-30" in finding.message


def test_ongoing_gap_is_reported_unless_its_units_are_pending():
    assert check_gaps(scale_days(27, 50, 0)) == []
    orders = summarize_rows(np.arange(0.01, 27, 1 / 12))
    relation = build_relation(order=orders, page_view=simulate_rows(STEADY))
    coverage = compute_event_coverage([relation], relation.all_events, 50 * DAY_US)["order"]
    (finding,) = check_event_gaps(find_event_gaps(orders, coverage, DAYS), "order", *PERIOD)
    assert coverage.complete_until_us is None
    assert "since 1970-01-27" in finding.message


@pytest.mark.parametrize(
    ("daily_rates", "other_rates"),
    [
        pytest.param(STEADY * (DAYS % 7 < 5), STEADY, id="weekends"),
        pytest.param(scale_days(27, 30, 0), scale_days(27, 30, 0), id="holiday"),
        pytest.param(scale_days(27, 30, 0) / 100, STEADY, id="rare"),
        pytest.param(scale_days(15, 20, 0), STEADY, id="before_experiment"),
        pytest.param(scale_days(35, 40, 0), STEADY, id="after_last_window"),
    ],
)
def test_expected_or_irrelevant_gap_is_not_reported(daily_rates, other_rates):
    assert check_gaps(daily_rates, other_rates) == []


@pytest.mark.parametrize(
    ("daily_rates", "daily_scales", "expected_text"),
    [
        (scale_days(0, 27, 0), None, "first logged on 1970-01-28"),
        (scale_days(27, 50, 0.05), None, "less often from 1970-01-28"),
        (scale_days(0, 27, 0.05), None, "more often from 1970-01-28"),
        (STEADY, scale_days(27, 50, 100), "larger from 1970-01-28"),
        (STEADY, scale_days(0, 27, 100), "smaller from 1970-01-28"),
    ],
)
def test_tracking_change_is_reported_once_with_its_date(daily_rates, daily_scales, expected_text):
    (finding,) = check_changes(daily_rates, daily_scales)
    assert (finding.check_name, finding.severity) == ("tracking_changed", "warning")
    assert expected_text in finding.message


@pytest.mark.parametrize(
    ("daily_rates", "exposure_rates"),
    [
        pytest.param(scale_days(27, 50, 10), scale_days(27, 50, 10), id="traffic_step"),
        pytest.param(scale_days(27, 28, 200), STEADY, id="spike"),
        pytest.param(scale_days(27, 50, 2), STEADY, id="doubling"),
        pytest.param(scale_days(10, 50, 0.05), STEADY, id="before_experiment"),
        pytest.param(scale_days(0, 20, 0), STEADY, id="begins_with_experiment"),
        pytest.param(10 * (DAYS - 19).clip(0) ** 2, STEADY, id="builds_up"),
        pytest.param(STEADY / 200, STEADY, id="rare"),
        pytest.param(0 * STEADY, STEADY, id="empty"),
    ],
)
def test_ordinary_change_in_volume_is_not_reported(daily_rates, exposure_rates):
    assert check_changes(daily_rates, exposure_rates=exposure_rates) == []


def test_start_of_a_whole_relation_is_not_a_tracking_change():
    orders, exposures = simulate_rows(scale_days(0, 27, 0)), simulate_rows(STEADY)
    coverage = compute_event_coverage([build_relation(order=orders)], exposures, 50 * DAY_US)["order"]
    assert find_tracking_changes(orders, "value", exposures, coverage) == []
