"""Legal inputs at the edge of what arithmetic and calendars allow."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from support.compare import one, where
from support.host import Host
from support.inputs import TICK, Inputs, day
from support.outputs import assert_matches_recount

import facetlift


def scenarios() -> Inputs:
    inputs = Inputs(as_of=day(4, hours=7.3) + 123 * TICK, exposure_dimensions=["platform"])
    inputs.metric("order")
    inputs.metric("revenue", "order", kind="sum")
    inputs.metric("adjusted", "order", kind="sum", cuped_days=0.5)
    inputs.metric("capped", "order", kind="sum", cap_quantile=0.5)
    windows = {"1.5 hours": 1.5, "45 seconds": 0.0125, "25 hours": 25}
    for name, hours in windows.items():
        inputs.metric(name, "order", kind="count", window_hours=hours)

    def define(name, **columns):
        return inputs.experiment(name, primary_metric="revenue", **columns)

    # Windows that close a microsecond either side of a midnight, and of ab_as_of.
    for name, hours in windows.items():
        experiment = define(name)
        experiment.measure(name)
        for edge in (day(3), inputs.as_of):
            for offset in (-TICK, 0 * TICK, TICK):
                experiment.arm("A", 1, 2, at=edge - timedelta(hours=hours) + offset)

    # Every unit pays the same, so only rounding can tell the arms apart.
    for number, (price, units) in enumerate([(19.99, 700), (0.1, 333), (1234567.89, 1001)]):
        same = define(f"same price {number}", ended_at=day(2))
        same.weights({"A": units, "B": 3 * units})
        for unit in range(4 * units):
            same.expose(unit, "A" if unit < units else "B", day(1), platform=f"p{unit % 7}")
            same.event(unit, "order", day(1), price)

    flat = define("same covariate", ended_at=day(2))
    for unit in range(2000):
        flat.expose(unit, "AB"[unit % 2], day(1), platform=f"p{unit % 7}")
        flat.event(unit, "order", day(0.75), 19.99)
        flat.event(unit, "order", day(1), unit % 7 + unit % 2 * 0.25)

    losses = define("only refunds", ended_at=day(2))
    for unit in range(2000):
        losses.expose(unit, "AB"[unit % 2], day(1))
        if unit % 3:
            losses.event(unit, "order", day(1), -10.0 + 5 * (unit % 2))

    sentinels = define("sentinel dates", started_at=datetime(1900, 1, 1), ended_at=datetime(9999, 12, 31))
    for unit, since in enumerate([datetime(1, 1, 1), datetime(1969, 12, 31, 12), datetime(9999, 12, 31)]):
        sentinels.expose(unit, "A", day(1))
        sentinels.describe(unit, "tiers", None, tier="undated")
        sentinels.describe(unit, "tiers", since, tier="dated")
        sentinels.event(unit, "order", since, 1.0)

    define("not started", started_at=day(20), ended_at=day(30)).arm("A", 1, 2)
    return inputs


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("extremes"))
    host.run(scenarios())
    return host


@pytest.fixture(scope="module")
def comparisons(host):
    return where(host.rows("ab__posteriors"), is_control=False)


def test_they_equal_the_recount(host):
    assert_matches_recount(host, scenarios())


def test_rounding_alone_is_no_difference(host, comparisons):
    rows = [
        row for row in comparisons if row["experiment_id"].startswith("same price") and row["kind"] == "sum"
    ]
    assert len(rows) > 50
    assert [row for row in rows if row["verdict"] in ("better", "worse") or row["differs_from_rest"]] == []
    assert {row["prob_beats_control"] for row in rows} <= {None, 0.5}


def test_a_constant_covariate_changes_nothing(comparisons):
    plain_rows = where(comparisons, experiment_id="same covariate", metric="revenue")
    assert len(plain_rows) > 5
    for plain in plain_rows:
        key = {column: plain[column] for column in ("experiment_id", "dimension", "segment")}
        adjusted = one(comparisons, metric="adjusted", **key)
        for column in ("difference", "difference_lower", "difference_upper"):
            assert adjusted[column] == pytest.approx(plain[column], rel=1e-9), (key, column)


def test_the_order_of_summing_does_not_choose_the_method():
    """The SQL gives a covariance of 0 as 0 or as 1e-17, depending on the batch and the engine."""
    data = pd.DataFrame({"variation": ["A", "B"], "successes": [4, 2], "failures": [4, 4]})
    data = data.assign(covariate_mean=0.5, covariate_variance=[2 / 7, 0.3])
    exact, rounded = (
        facetlift.analyze_experiment_by_group(data.assign(sample_covariance=[noise, 0]), control="A").table
        for noise in (0.0, -1.6e-17)
    )
    pd.testing.assert_frame_equal(exact, rounded, rtol=1e-7)


@pytest.mark.parametrize("metric", ["revenue", "capped"])
def test_a_smaller_loss_is_a_positive_lift(comparisons, metric):
    row = one(comparisons, experiment_id="only refunds", metric=metric, dimension="overall")
    assert (row["lift"], row["verdict"]) == (pytest.approx(0.5, abs=0.01), "better")


def test_by_default_the_run_is_as_of_now_and_bad_values_are_reported(tmp_path):
    now = datetime.now(UTC).replace(tzinfo=None)
    inputs = Inputs()
    inputs.metric("revenue", "order", kind="sum")
    experiment = inputs.experiment("live")
    for unit, value in enumerate([4.0, float("nan"), float("inf"), None]):
        experiment.expose(unit, "A", now - timedelta(minutes=10))
        experiment.event(unit, "order", now - timedelta(minutes=5), value)
    experiment.expose("future", "A", now + timedelta(minutes=30))
    never = "union all select 'live/0', 'order', cast(unnest(['infinity', '-infinity']) as timestamp), 99"

    host = Host(tmp_path)
    host.run(inputs, "--select", "+ab__health", sql={"events": f"select * from ROWS {never}"}, ab_as_of=None)
    row = one(host.rows("ab__moments"))
    assert (row["units"], row["sample_mean"]) == (4, 1.0)
    assert one(host.rows("ab__health"), check_name="null_values")["affected_units"] == 3


def test_an_exposure_just_before_1970_counts(tmp_path):
    """A clock that was never set, logged west of Greenwich."""
    inputs = Inputs(as_of=datetime(1970, 1, 4))
    inputs.metric("order")
    inputs.experiment("early").arm("A", 1, 2, at=datetime(1969, 12, 31, 19))
    host = Host(tmp_path)
    host.run(inputs)
    assert one(host.rows("ab__counts"), variation="A")["units"] == 2
    assert_matches_recount(host, inputs)
