"""Simulated logging defects and incomplete sources, none of which may win an A/A test. They share one run."""

from datetime import timedelta

import pytest
from support.compare import one, where
from support.host import Host
from support.inputs import Inputs, day
from support.traffic import Traffic, midnight, traffic

UNITS = 10_000
AS_OF = day(24)
SUM = {"kind": "sum", "window_hours": 24}


def add_buyers(inputs, name, metric, *, period=5, last_day=21, **definition):
    """Return an A/A test whose units come at even intervals, and one pair in `period` orders."""
    test = traffic(inputs, name, metric, started_at=day(0), ended_at=day(last_day), **definition)
    for index in range(UNITS):
        at, variation = day(last_day * index / UNITS), "AB"[index % 2]
        test.experiment.expose(index, variation, at, platform="web")
        if index // 2 % period == 0:
            test.act(str(index), at + timedelta(minutes=30), value=10.0 + index // 2 % 7, event_name=name)
    return test


def select_orders(test: Traffic, variation):
    return [row for row in test.events if "AB"[int(row["unit_id"].split("/")[1]) % 2] == variation]


def remove_orders(test, rows):
    removed = set(map(id, rows))
    test.events[:] = [row for row in test.events if id(row) not in removed]


def add_defects(inputs):
    for name, first_day, lost_tenths in [
        ("no_events", 0, 10),
        ("none_from_day_8", 7, 10),
        ("loses_30", 7, 3),
    ]:
        test = add_buyers(inputs, name, {"window_hours": 24}, period=2)
        late_orders = [row for row in select_orders(test, "A") if row["occurred_at"] >= day(first_day)]
        remove_orders(test, [row for index, row in enumerate(late_orders) if index % 10 < lost_tenths])
    for name, seconds in {"retries": 1, "exact_repeats": 0}.items():
        test = add_buyers(inputs, name, SUM)
        for row in select_orders(test, "B")[::4]:
            test.events.append(row | {"occurred_at": row["occurred_at"] + timedelta(seconds=seconds)})
    bots = add_buyers(inputs, "bots", {"kind": "count", "window_hours": 24})
    for row in select_orders(bots, "B")[::100]:
        bots.events += [
            row | {"occurred_at": row["occurred_at"] + timedelta(minutes=index)} for index in range(1, 64)
        ]
    for name, variation, step in [("null_values_in_a", "A", 5), ("null_values_in_b", "B", 4)]:
        test = add_buyers(inputs, name, SUM)
        for row in select_orders(test, variation)[::step]:
            row["value"] = None
        inputs.metric(f"{name} orders", name, kind="count", window_hours=24)
        inputs.metrics.append(
            {"metric": f"{name} value", "kind": "ratio", "numerator": name, "denominator": f"{name} orders"}
        )
        inputs.experiments[-1]["primary_metric"] = f"{name} value"

    banner = add_buyers(inputs, "banner", {"window_hours": 24}, period=2)
    inputs.metric("banner_click", window_hours=24)
    inputs.experiment_metrics.append({"experiment_id": "banner", "metric": "banner_click"})
    banner.events += [row | {"event_name": "banner_click"} for row in select_orders(banner, "B")]
    remove_orders(banner, select_orders(banner, "A")[::3])

    changed_from = day(7)
    add_buyers(inputs, "first_tracked", SUM).keep_events(lambda at: at >= changed_from)
    for index, row in enumerate(add_buyers(inputs, "mostly_renamed", SUM, period=2).events):
        row["event_name"] += " v2" if row["occurred_at"] >= changed_from and index // 2 % 20 else ""
    for row in add_buyers(inputs, "cents", SUM).events:
        row["value"] *= 100 if row["occurred_at"] >= changed_from else 1
    for events in inputs.fact_tables.values():
        Traffic(bots.experiment, events, bots.random).background(0, 24, 1200, event_name="view")


def add_incomplete_sources(inputs):
    behind = traffic(inputs, "orders_behind", {"window_hours": 24}, ended_at=day(22.5))
    behind.visit(9, 22.5, UNITS, {"A": 0.2, "B": 0.2}, {"A": 23, "B": 2})
    behind.keep_events(lambda at: at < AS_OF - timedelta(days=1.9))
    for row in behind.events:
        row["event_name"] = "orders_behind"
    behind.background(9, 24, 3000, event_name="view")

    guarded = add_buyers(inputs, "refunds_stopped", {"window_hours": 24}, period=2)
    remove_orders(guarded, select_orders(guarded, "A")[::3])
    inputs.metric("refund", window_hours=168, direction="decrease", is_guardrail=True)
    guarded.background(-20, 6, 2000, event_name="refund")
    guarded.background(-20, 24, 3000, event_name="view")

    stalled = traffic(inputs, "stalled_segment", {"window_hours": 24}, started_at=day(10), ended_at=day(22))
    for platform, last_day, rates in [
        ("web", 22, {"A": 0.1, "B": 0.15}),
        ("mobile", 12, {"A": 0.1, "B": 0.07}),
    ]:
        unit_count = 600 * (last_day - 10)
        stalled.visit(10, last_day, unit_count, rates)
        for row in inputs.exposures[-unit_count:]:
            row["platform"] = platform
    stalled.background(10, 24, 3000)


def add_counting_cases(inputs):
    orders = traffic(inputs, "event_ids", {"kind": "sum"}, ended_at=day(3))
    for variation in "AB":
        orders.experiment.expose(variation, variation, day(1))
        orders.act(variation, day(1, 2), value=21.0, event_id="kept")
        for hours in (-2, 1):
            orders.act(variation, day(1, hours), value=100.0, event_id="placed before exposure")
    orders.act("B", day(1, 3), value=-10.0, event_id="kept")

    dated = traffic(inputs, "day_one_retention", {"delay_hours": 24, "window_hours": 24}, ended_at=day(20))
    for unit, _, at in dated.visit(0, 20, 200, {"A": 0, "B": 0}):
        dated.act(unit, midnight(at) + timedelta(days=1 + len(dated.events) % 2))

    capped = traffic(inputs, "capped_refund", {"kind": "sum", "cap_quantile": 0.99}, ended_at=day(3))
    for index in range(400):
        capped.experiment.expose(index, "AB"[index % 2], day(1))
        capped.act(str(index), day(1, 1), value=-50_000.0 if index == 1 else [10.0, 11.0][index % 2])

    medians = traffic(inputs, "medians", {"kind": "quantile", "quantile": 0.5}, ended_at=day(3))
    for unit, variation, at in medians.visit(0, 3, 4000, {"A": 0, "B": 0}):
        medians.act(unit, at, value=medians.random.gauss({"A": 1000, "B": 1003}[variation], 5))


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    inputs = Inputs(as_of=AS_OF, exposure_dimensions=["platform"])
    for add in (add_defects, add_incomplete_sources, add_counting_cases):
        add(inputs)
    host = Host(tmp_path_factory.mktemp("defects"))
    host.run(inputs, "--select", "+ab__decisions")
    return {name: host.rows(f"ab__{name}") for name in ("posteriors", "health", "decisions")}


def get_result(tables, name, variation="B"):
    return one(
        tables["posteriors"], experiment_id=name, metric=name, dimension="overall", variation=variation
    )


@pytest.mark.parametrize(
    ("name", "check_name"),
    [
        *((name, "events_missing_in_variation") for name in ("no_events", "none_from_day_8", "loses_30")),
        *((name, "duplicate_events") for name in ("retries", "exact_repeats")),
        ("bots", "outlier_units"),
        *((name, "null_values") for name in ("null_values_in_a", "null_values_in_b")),
    ],
)
def test_defect_gives_fix_data_with_its_cause(tables, name, check_name):
    errors = where(tables["health"], experiment_id=name, check_name=check_name, severity="error")
    decision = one(tables["decisions"], experiment_id=name)
    assert decision["action"] == "fix_data"
    assert any(error["message"][:40] in decision["reason"] for error in errors), decision["reason"]
    assert {row["verdict"] for row in where(tables["posteriors"], experiment_id=name)} == {None}


def test_defect_in_a_secondary_metric_withholds_only_its_verdicts(tables):
    finding = one(tables["health"], experiment_id="banner", check_name="events_missing_in_variation")
    assert (finding["severity"], finding["metric"]) == ("warning", "banner_click")
    clicks = where(tables["posteriors"], experiment_id="banner", metric="banner_click")
    assert {row["verdict"] for row in clicks} == {None}
    assert get_result(tables, "banner")["verdict"] == "better"
    assert one(tables["decisions"], experiment_id="banner")["action"] != "fix_data"


@pytest.mark.parametrize("name", ["first_tracked", "mostly_renamed", "cents"])
def test_change_in_all_variations_is_a_warning_with_its_date(tables, name):
    finding = one(tables["health"], experiment_id=name, check_name="tracking_changed")
    assert finding["severity"] == "warning" and "2026-03-08" in finding["message"]
    assert one(tables["decisions"], experiment_id=name)["action"] != "ship"


def test_units_wait_for_an_event_that_is_behind_in_a_shared_relation(tables):
    row = get_result(tables, "orders_behind")
    assert row["pending_units"] > 400 and not row["is_final"] and row["lift_lower"] < 0 < row["lift_upper"]


def test_guardrail_whose_event_has_stopped_is_not_cleared(tables):
    assert get_result(tables, "refunds_stopped")["verdict"] == "better"
    assert one(tables["decisions"], experiment_id="refunds_stopped")["action"] != "ship"


def test_stalled_segment_keeps_the_result_open(tables):
    assert (
        one(tables["health"], experiment_id="stalled_segment", check_name="stale_exposures")["dimension"]
        == "platform"
    )
    decision = one(tables["decisions"], experiment_id="stalled_segment")
    assert not decision["is_final"] and decision["action"] != "ship"


@pytest.mark.parametrize(
    ("name", "expected_means"), [("event_ids", [21, 11]), ("capped_refund", [10, (199 * 11 - 11) / 200])]
)
def test_repeats_and_caps_give_the_planted_means(tables, name, expected_means):
    assert [get_result(tables, name, variation)["mean"] for variation in "AB"] == pytest.approx(
        expected_means, abs=0.01
    )


def test_delayed_window_of_one_day_covers_one_date(tables):
    assert sum(get_result(tables, "day_one_retention", variation)["successes"] for variation in "AB") == 100


def test_close_medians_are_told_apart(tables):
    row = get_result(tables, "medians")
    # The standard error of a normal median is sd * sqrt(pi / 2n).
    assert row["verdict"] == "better" and row["standard_error"] == pytest.approx(0.14, rel=0.35)
