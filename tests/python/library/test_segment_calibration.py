"""Quick runs of validation/segments.py."""

import numpy as np
import pytest

from validation import segments
from validation.segment_experiments import Design, simulate_conversions


def assert_met(figures, runs):
    """Rates may pass their target by two standard errors of so short a run."""
    figures = list(figures)
    assert figures
    for figure in figures:
        noise = 2 * np.sqrt(0.05 * 0.95 / runs)
        assert figure.at_least - noise <= figure.value <= figure.at_most + noise, figure


@pytest.mark.parametrize("size", segments.SIZES)
def test_false_alarms(size):
    assert_met(segments.measure_false_alarms(np.random.default_rng(size), size, 400), 400)


def test_false_alarms_under_daily_looks():
    assert_met(segments.measure_daily_false_alarms(np.random.default_rng(1), 50_000, 80), 80)


def test_accuracy_and_coverage():
    assert_met(segments.measure_accuracy(np.random.default_rng(2), 50_000, 300), 1_800)


def test_reversals_are_found_about_as_often_as_by_z_tests():
    assert_met(segments.measure_reversals(np.random.default_rng(3), 50_000, 500), 2_000)


def test_hard_cases():
    assert_met(segments.measure_hard_cases(np.random.default_rng(4), 200), 200)


@pytest.mark.parametrize("units", [(2_700, 300), (18_000, 2_000), (2_000, 18_000), (90_000, 10_000)])
def test_100_small_segments_are_not_biased_to_the_smaller_arm(units):
    design = Design(units, (np.full(101, 1 / 101),), rate=0.05)
    rows = segments.analyze_segments(
        simulate_conversions(np.random.default_rng(5), design, np.zeros((60, 101)))
    )
    rows = rows[rows["status"] != "no_data"]
    error_of_the_whole = np.sqrt(0.95 / 0.05 * (1 / units[0] + 1 / units[1]))
    assert abs(np.log1p(rows["pooled_lift"]).mean()) < error_of_the_whole
    assert ((rows["pooled_lift_lower"] < 0) & (rows["pooled_lift_upper"] > 0)).mean() > 0.95
