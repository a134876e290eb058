"""Event coverage, on simulated sources whose last loaded timestamp is known. Times are in days."""

import numpy as np
import pytest

from facetlift.refresh.completeness import compute_event_coverage, find_source_span
from facetlift.timestamps import DAY_US, HOUR_US
from validation.false_alarms import build_relation, summarize_rows

DAY_COUNT = 40


def build_times(first_day, end_day, daily_count):
    return np.arange(first_day * daily_count + 0.5, end_day * daily_count) / daily_count


def compute_coverage(*relations, as_of=DAY_COUNT, exposures_end=None):
    exposures = summarize_rows(build_times(0, exposures_end or as_of, 1000))
    summaries = [
        build_relation(**{name: summarize_rows(times) for name, times in relation.items()})
        for relation in relations
    ]
    return compute_event_coverage(summaries, exposures, int(as_of * DAY_US))


PAGE_VIEWS = build_times(0, DAY_COUNT, 2000)


@pytest.mark.parametrize("other_events", [{}, {"page_view": PAGE_VIEWS}], ids=["own", "shared"])
@pytest.mark.parametrize(("end_day", "daily_count"), [(38.1, 2000), (39, 100), (39.75, 500), (33, 60)])
def test_steady_event_is_complete_until_it_stops(other_events, end_day, daily_count):
    coverage = compute_coverage({"order": build_times(0, end_day, daily_count), **other_events})
    assert coverage["order"].complete_until_us == pytest.approx(end_day * DAY_US, abs=HOUR_US)
    assert coverage["order"].missed_from_us == pytest.approx(end_day * DAY_US, abs=3 * HOUR_US)
    assert all(coverage[name].complete_until_us is None for name in other_events)


def test_rare_event_is_complete_when_its_relation_is():
    refunds = build_times(0, 30, 2)
    assert compute_coverage({"refund": refunds, "page_view": PAGE_VIEWS})["refund"].complete_until_us is None
    stale = compute_coverage({"refund": refunds, "page_view": PAGE_VIEWS[PAGE_VIEWS < 38]})["refund"]
    assert stale.complete_until_us == pytest.approx(38 * DAY_US, abs=HOUR_US)


@pytest.mark.parametrize("exposures_end", [14, DAY_COUNT])
@pytest.mark.parametrize("daily_count", [100, 5000])
def test_tapering_event_is_complete(exposures_end, daily_count):
    exposed_at = build_times(0, 14, daily_count)
    orders = exposed_at + np.random.default_rng(0).uniform(0, 3, len(exposed_at))
    coverage = compute_coverage({"order": orders, "page_view": PAGE_VIEWS}, exposures_end=exposures_end)
    assert coverage["order"].complete_until_us is None


def test_event_that_begins_and_ends_with_an_experiment_is_complete_for_it_alone():
    relation = {"click": build_times(10, 24, 500), "order": build_times(0, 24, 500), "page_view": PAGE_VIEWS}
    coverage = compute_coverage(relation)
    assert coverage["click"].begins_us < DAY_US
    assert coverage["click"].resolve_for_experiment(10, 24 * DAY_US).complete_until_us is None
    for name, first_day, end_day in [
        ("click", 10, 30),
        ("click", 15, 24),
        ("order", 10, 24),
        ("order", 0, 24),
    ]:
        resolved = coverage[name].resolve_for_experiment(first_day, end_day * DAY_US)
        assert resolved.complete_until_us == pytest.approx(24 * DAY_US, abs=HOUR_US)


def test_event_that_trails_an_experiment_by_an_hour_is_complete_when_its_relation_is():
    orders = build_times(0, 14, 500) + 1 / 24
    shared = compute_coverage({"order": orders, "page_view": PAGE_VIEWS})["order"]
    assert shared.resolve_for_experiment(0, 14 * DAY_US).complete_until_us is None
    own = compute_coverage({"order": orders})["order"]
    assert own.resolve_for_experiment(0, 14 * DAY_US).complete_until_us // DAY_US == 14


@pytest.mark.parametrize("spike_day", [10, 32.6, 33, 38])
def test_spike_does_not_change_span_or_completeness(spike_day):
    orders = np.concatenate([build_times(0, DAY_COUNT, 200), build_times(spike_day, spike_day + 1, 40_000)])
    assert find_source_span(summarize_rows(orders)) == pytest.approx((0, DAY_COUNT * DAY_US), abs=HOUR_US)
    assert compute_coverage({"order": orders})["order"].complete_until_us is None
    stale = compute_coverage({"order": orders}, as_of=DAY_COUNT + 1)["order"]
    assert stale.complete_until_us == pytest.approx(DAY_COUNT * DAY_US, abs=HOUR_US)


@pytest.mark.parametrize("end_day", [1, 20])
def test_span_ignores_clock_skewed_days(end_day):
    rows = summarize_rows(np.append(build_times(0, end_day, 1000), [-20_000, -900, -400, -3, 25]))
    assert find_source_span(rows) == pytest.approx((0, end_day * DAY_US), abs=HOUR_US)


def test_empty_sources_have_no_span_or_coverage():
    empty = summarize_rows(np.empty(0))
    assert find_source_span(empty) is None
    assert compute_event_coverage([build_relation(order=empty)], empty, 0) == {}


def test_closed_days_are_not_a_lag():
    orders = build_times(0, DAY_COUNT, 1000)
    orders = orders[(orders % 7 < 3) & (np.abs(orders % 1 - 0.5) < 0.2)]
    assert compute_coverage({"order": orders, "page_view": PAGE_VIEWS})["order"].complete_until_us is None


def test_date_only_event_is_stale_once_a_whole_day_is_missing():
    orders = np.floor(build_times(0, 39, 100))
    assert compute_coverage({"order": orders}, as_of=39.9)["order"].complete_until_us is None
    assert compute_coverage({"order": orders}, as_of=40.1)["order"].complete_until_us == 39 * DAY_US


@pytest.mark.parametrize("other_events", [{}, {"page_view": PAGE_VIEWS}], ids=["archive", "moved"])
def test_event_that_continues_in_a_newer_relation_is_complete(other_events):
    old, new = {"order": build_times(0, 20, 500), **other_events}, {"order": build_times(20, DAY_COUNT, 500)}
    coverage = compute_coverage(old, new)["order"]
    assert (coverage.begins_us // DAY_US, coverage.complete_until_us) == (0, None)


def test_event_is_as_stale_as_its_stalest_relation():
    coverage = compute_coverage({"order": PAGE_VIEWS}, {"order": build_times(0, 37, 500)})["order"]
    assert coverage.complete_until_us == pytest.approx(37 * DAY_US, abs=HOUR_US)


def test_source_that_builds_up_does_not_begin_at_full_volume():
    assert compute_coverage({"order": PAGE_VIEWS})["order"].begins_at_full_volume
    assert not compute_coverage({"order": 40 * (PAGE_VIEWS / 40) ** 0.4})["order"].begins_at_full_volume
