"""Defects planted in simulated 14-day experiments, which start on 1970-01-01."""

from dataclasses import replace

import numpy as np
import pytest

from facetlift.health.defects import find_defects
from validation.false_alarms import (
    KINDS,
    Shop,
    add_bots,
    build_events,
    drop_control_orders,
    remove_values,
    repeat_orders,
    summarize_metrics,
)

MISSING = "events_missing_in_variation"


@pytest.fixture
def random():
    return np.random.default_rng(0)


def build_shop(rates=(0.2, 0.2), unit_count=20_000, window_days=1):
    """Return a shop whose variations convert at exactly `rates`, evenly over time."""
    indexes, arms = np.divmod(np.arange(unit_count), len(rates))
    buyers = np.flatnonzero((indexes * (5**0.5 - 1) / 2) % 1 < np.array(rates)[arms])
    exposed_at = np.linspace(0, 13.99, unit_count)
    orders = build_events(buyers, exposed_at[buyers] + 0.001, 10.0 + 10 * (indexes[buyers] % 3))
    return Shop(0, 14, 30, exposed_at, arms, orders, window_days)


def find_findings(shop):
    return find_defects(summarize_metrics(shop, shop.as_of))


def find_severities(shop, check_name):
    return {each.metric: each.severity for each in find_findings(shop) if each.check_name == check_name}


@pytest.mark.parametrize("window_days", [None, 1])
@pytest.mark.parametrize("rates", [(0.2, 0.2), (0.2, 0.4), (0.4, 0.2), (0, 0), (1, 1), (0.2, 0.2, 0.3)])
def test_healthy_experiment_has_no_finding(rates, window_days):
    assert find_findings(build_shop(rates, window_days=window_days)) == []


@pytest.mark.parametrize("rates", [(0, 0.2), (0.2, 0), (0.2, 0.2, 0), (0.0002, 0.2)])
def test_variation_without_events_is_an_error(rates):
    shop = build_shop(rates)
    assert find_severities(shop, MISSING) == dict.fromkeys(KINDS, "error")
    message = find_findings(shop)[0].message
    assert message.startswith(f"'{'ABC'[np.argmin(rates)]}' has") and "only one variation can log" in message


@pytest.mark.parametrize("window_days", [None, 1, 7])
@pytest.mark.parametrize("lost_share", [0.3, 1])
def test_loss_from_day_eight_is_an_error_with_its_date(random, lost_share, window_days):
    shop = build_shop(window_days=window_days)
    drop_control_orders(shop, random, lost_share, 8)
    finding = find_findings(shop)[0]
    assert (finding.check_name, finding.metric, finding.severity) == (MISSING, "conversion", "error")
    assert finding.message.startswith("'A' has") and "from about 1970-01-08" in finding.message
    assert finding.first_day == 7 + (window_days or 0)


def test_loss_that_leaves_a_clear_lift_is_a_warning(random):
    shop = build_shop((0.2, 0.3))
    drop_control_orders(shop, random, 0.5, 8)
    assert find_severities(shop, MISSING) == dict.fromkeys(KINDS, "warning")


def test_effect_that_begins_late_is_not_a_loss_in_the_control():
    shop = build_shop((0.2, 0.4))
    is_early = shop.orders["time"] < 7
    early = build_shop().orders
    shop.orders = np.concatenate([early[early["time"] < 7], shop.orders[~is_early]])
    assert find_findings(shop) == []


@pytest.mark.parametrize("seconds", [0, 1])
@pytest.mark.parametrize(("rate", "expected"), [(0.2, "error"), (0.16, "error"), (0.3, "warning")])
def test_repeats_are_an_error_if_they_create_or_hide_the_lift(random, seconds, rate, expected):
    shop = build_shop((0.2, rate))
    order_count = len(shop.orders)
    repeat_orders(shop, random, seconds)
    # Repeats raise both parts of the ratio alike, and change no conversion.
    assert find_severities(shop, "duplicate_events") == {
        "count": expected,
        "sum": expected,
        "ratio": "warning",
    }
    assert find_findings(shop)[0].affected_units == len(shop.orders) - order_count


def test_evenly_spread_repeats_and_nulls_are_not_reported(random):
    shop = build_shop((0.2, 0.4))
    shop.orders = np.concatenate([shop.orders, shop.orders[::3]])
    shop.orders["value"][::5] = np.nan
    assert find_findings(shop) == []


@pytest.mark.parametrize(("arm", "share"), [(0, 0.2), (1, 0.25), (1, 1)])
def test_nulls_in_one_variation_are_an_error_on_the_sum_and_its_ratio(random, arm, share):
    shop = build_shop()
    remove_values(shop, random, arm, share)
    findings = find_findings(shop)
    assert [(each.check_name, each.metric, each.severity) for each in findings] == [
        ("null_values", "sum", "error"),
        ("null_values", "ratio", "error"),
    ]
    assert findings[1].message.startswith(f"In '{'AB'[arm]}'")


def test_ratio_is_evaluated_on_its_own_lift(random):
    shop = build_shop((0.2, 0.4))
    remove_values(shop, random, 0, 0.2)
    assert find_severities(shop, "null_values") == {"sum": "warning", "ratio": "error"}


@pytest.mark.parametrize(("rate", "expected"), [(0.2, "error"), (0.15, "error"), (0.24, "warning")])
def test_bots_are_an_error_unless_the_lift_holds_without_them(random, rate, expected):
    shop = build_shop((0.2, rate))
    add_bots(shop, random)
    (finding,) = (each for each in find_findings(shop) if each.metric == "count")
    assert (finding.check_name, finding.severity, finding.affected_units) == ("outlier_units", expected, 10)
    assert "10 in 'B' and 0 in 'A'" in finding.message


@pytest.mark.parametrize("rate", [0.2, 0.22, 0.4])
def test_heavy_tail_in_both_variations_is_not_reported(random, rate):
    shop = build_shop((0.2, rate))
    shop.orders["value"] = 1 + random.pareto(1.2, len(shop.orders))
    assert find_findings(shop) == []


@pytest.mark.parametrize("unit_count", [2, 10, 60])
def test_small_sample_has_no_finding(random, unit_count):
    shop = build_shop((0, 0.2), unit_count)
    repeat_orders(shop, random, 0)
    remove_values(shop, random, 1, 0.5)
    assert find_findings(shop) == []


def test_metric_without_a_control_or_with_pending_units_has_no_finding():
    shop = build_shop((0, 0.2))
    metrics = summarize_metrics(shop, shop.as_of)
    assert find_defects([replace(metric, variations=metric.variations[1:]) for metric in metrics]) == []
    assert find_defects(summarize_metrics(shop, 0.5)) == []
