"""Small inputs that experiment tools get wrong, with answers worked out by hand. They share one run."""

from random import Random

import pytest
from support.compare import assert_same_rows, one, where
from support.host import Host
from support.inputs import TICK, Inputs, day
from support.recount import MOMENTS_KEY

AS_OF = day(10)


def scenarios() -> Inputs:
    inputs = Inputs(as_of=AS_OF, exposure_dimensions=["platform"])
    inputs.metric("order")
    inputs.metric("revenue", "order", kind="sum")
    inputs.metric("orders", "order", kind="count")
    inputs.metric("order_7d", "order", window_hours=168)
    inputs.metric("capped", "order", kind="sum", cap_quantile=0.75, cuped_days=2)
    add_counting_cases(inputs)
    add_boundary_cases(inputs)
    add_statistical_cases(inputs)
    return inputs


def add_counting_cases(inputs: Inputs) -> None:
    repeat = inputs.experiment("repeat")
    for hour, platform in [(3, "app"), (1, "web"), (2, "app")]:
        repeat.expose(1, "A", day(0, hour), platform=platform)
    repeat.event(1, "order", day(1), 10)
    repeat.event(1, "order", day(2), 20)

    busy = inputs.experiment("busy")
    for step in range(10_000):
        busy.expose(1, "A", day(step / 2000))
        busy.event(1, "order", day(step / 2000), 1)

    seven = inputs.experiment("seven values")
    for units, value in enumerate("tuvwxyz", start=1):
        seven.arm("A", 0, units, platform=value)

    ties = inputs.experiment("tied values")
    for value, units in {"Other": 9, "OTHER": 9, "é": 1, "b": 1, "a": 1, "Z": 1, "10": 1, "9": 1}.items():
        ties.arm("A", 0, units, platform=value)

    spelling = inputs.experiment("spelling", control="control")
    spelling.arm("Control", 1, 2)
    spelling.arm(" new ", 1, 1)
    spelling.arm("New", 0, 2)

    timing = inputs.experiment("timing")
    for unit, minutes in enumerate([[-1], [-1, 1], [0]]):
        timing.expose(unit, "A", day(0, 10))
        for minute in minutes:
            timing.event(unit, "order", day(0, 10 + minute / 60))

    pending = inputs.experiment("pending")
    pending.arm("A", 1, 2, at=day(1))
    pending.arm("A", 1, 3, at=day(9))

    large = inputs.experiment("large sums")
    for unit in (1, 2, 3):
        large.expose(unit, "A")
        large.event(unit, "order", day(1), 1e9 + unit)

    refunds = inputs.experiment("refunds")
    for unit, amounts in enumerate([[0.1, 0.2, -0.3], [19.99, -19.99], [5.0], [-2.0]]):
        refunds.expose(unit, "A")
        for amount in amounts:
            refunds.event(unit, "order", day(1), amount)

    capped = inputs.experiment("capped")
    for unit, (variation, amount) in enumerate([("A", 0), ("A", 10), ("A", 20), ("B", 30), ("B", 110)]):
        capped.expose(unit, variation, day(3))
        capped.event(unit, "order", day(3), amount)
    capped.event(3, "order", day(1) - TICK, 7)
    capped.event(3, "order", day(1), 4)
    capped.event(4, "order", day(3) - TICK, 500)


def add_boundary_cases(inputs: Inputs) -> None:
    period = inputs.experiment("period", started_at=day(1), ended_at=day(2))
    for unit, at in enumerate([day(1) - TICK, day(1), day(2) - TICK, day(2)]):
        period.expose(unit, "A", at)
    period.expose(1, "B", day(2))
    period.expose(2, "B", day(1) - TICK)
    period.event(1, "order", day(2))
    period.event(2, "order", day(2) - TICK)

    window = inputs.experiment("window")
    for unit, at in enumerate([day(3), day(3), day(3) + TICK]):
        window.expose(unit, "A", at)
    window.event(0, "order", AS_OF - TICK)
    window.event(1, "order", AS_OF)

    touchpoint = inputs.experiment("touchpoint")
    touchpoint.allow("Platform", "APP")
    touchpoint.expose("late", "A", day(1), platform="web")
    touchpoint.event("late", "order", day(2))
    touchpoint.expose("late", "A", day(3), platform="app")
    touchpoint.expose("mixed", "A", day(1), platform="app")
    touchpoint.expose("mixed", "B", day(2), platform="app")
    touchpoint.expose("torn", "A", day(1), platform="app")
    touchpoint.expose("torn", "B", day(1), platform="app")

    activated = inputs.experiment("activated", activation_event="search", ended_at=day(3))
    for unit, searched_at in enumerate([day(0), day(2), day(2), day(3)]):
        activated.expose(unit, "A", day(1))
        activated.event(unit, "search", searched_at)
    activated.event(1, "order", day(1, 12))
    activated.event(2, "order", day(9) - TICK)

    upgraded = inputs.experiment("upgraded")
    for unit, since in enumerate([day(1), day(1) + TICK]):
        upgraded.expose(unit, "A", day(1))
        upgraded.describe(unit, "tiers", None, tier="basic")
        upgraded.describe(unit, "tiers", since, tier="gold")
    upgraded.expose("stranger", "A", day(1))


def add_statistical_cases(inputs: Inputs) -> None:
    for name, arms in {
        "control sorts last": {"z": (100, 1000), "a": (120, 1000)},
        "no control success": {"A": (0, 10), "B": (3, 10)},
        "prior alone": {"A": (0, 1000), "B": (0, 10)},
        "no variation success": {"A": (50, 1000), "B": (0, 1000)},
        "repeatable": {"A": (100, 1000), "B": (123, 1000)},
        "three arms": {"A": (100, 1000), "B": (130, 1000), "C": (130, 1000)},
        "lone arm": {"A": (50, 100)},
    }.items():
        experiment = inputs.experiment(
            name, control=next(iter(arms)), ended_at=day(5), primary_metric="order"
        )
        experiment.measure("order")
        experiment.weights({variation: units for variation, (_, units) in arms.items()})
        for variation, (successes, units) in arms.items():
            experiment.arm(variation, successes, units)

    thin = inputs.experiment("thin segment")
    thin.arm("A", 0, 1, platform="tv")
    thin.arm("A", 100, 1000, platform="web")
    thin.arm("B", 123, 1000, platform="web")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("cases"))
    host.run(scenarios(), "--select", "+ab__posteriors", "+ab__counts")
    return host


@pytest.fixture(scope="module")
def moments(host):
    return host.rows("ab__moments")


@pytest.fixture(scope="module")
def posteriors(host):
    return host.rows("ab__posteriors")


def overall(rows, experiment, variation="A", metric="order"):
    return one(rows, experiment_id=experiment, metric=metric, dimension="overall", variation=variation)


def segment_sizes(rows, experiment, dimension="platform"):
    rows = where(rows, experiment_id=experiment, metric="order", dimension=dimension, variation="A")
    return [(row["segment"], row["units"]) for row in sorted(rows, key=lambda row: row["segment_rank"])]


@pytest.mark.parametrize(
    ("experiment", "metric", "variation", "successes", "units", "pending"),
    [
        ("repeat", "order", "A", 1, 1, 0),
        ("busy", "order", "A", 1, 1, 0),
        ("seven values", "order", "A", 0, 28, 0),
        ("spelling", "order", "control", 1, 2, 0),
        ("spelling", "order", "New", 1, 3, 0),
        ("timing", "order", "A", 2, 3, 0),
        ("pending", "order_7d", "A", 1, 2, 3),
        ("period", "order", "A", 1, 2, 0),
        ("period", "order_7d", "A", 2, 2, 0),
        ("window", "order_7d", "A", 1, 2, 1),
        ("touchpoint", "order", "A", 0, 2, 0),
        ("activated", "order", "A", 0, 2, 0),
        ("activated", "order_7d", "A", 1, 2, 0),
    ],
)
def test_counts(host, experiment, metric, variation, successes, units, pending):
    row = overall(host.rows("ab__counts"), experiment, variation, metric)
    assert (row["successes"], row["units"], row["pending_units"]) == (successes, units, pending)
    assert row["failures"] == units - successes


def test_repeated_exposures_do_not_multiply_events(moments):
    assert overall(moments, "repeat", metric="revenue")["sample_mean"] == 30
    assert segment_sizes(moments, "repeat") == [("web", 1)]
    assert overall(moments, "busy", metric="orders")["sample_mean"] == 10_000


def test_the_top_five_values_keep_their_names(moments):
    expected = [("z", 7), ("y", 6), ("x", 5), ("w", 4), ("v", 3), ("other", 3)]
    assert segment_sizes(moments, "seven values") == expected


def test_ties_go_by_code_point_and_other_takes_no_place(moments):
    expected = [("10", 1), ("9", 1), ("Z", 1), ("a", 1), ("b", 1), ("other", 19)]
    assert segment_sizes(moments, "tied values") == expected


def test_a_dimension_has_its_value_at_first_exposure(moments):
    assert segment_sizes(moments, "upgraded", "tier") == [("basic", 1), ("gold", 1), ("unknown", 1)]


def test_large_sums_keep_a_small_variance(moments):
    row = overall(moments, "large sums", metric="revenue")
    assert row["sample_mean"] == 1e9 + 2
    assert row["sample_variance"] == pytest.approx(1, rel=1e-6)


def test_a_full_refund_leaves_zero_and_not_a_rounding_error(moments):
    row = overall(moments, "refunds", metric="revenue")
    assert (row["nonzero_units"], row["sample_mean"]) == (2, pytest.approx(0.75))
    # Three quarters of the way from -2 to 5.
    assert overall(moments, "refunds", metric="capped")["cap"] == pytest.approx(3.25)


def test_the_cap_pools_the_arms_and_skips_zeros(moments):
    row = overall(moments, "capped", "B", "capped")
    assert row["cap"] == pytest.approx(50)
    assert row["sample_mean"] == pytest.approx((30 + 50) / 2)
    assert row["covariate_mean"] == pytest.approx((4 + 50) / 2)


def test_a_result_is_final_once_it_has_ended_and_its_windows_have_closed(moments):
    assert overall(moments, "period", metric="order_7d")["is_final"] is True
    assert overall(moments, "timing", metric="order_7d")["is_final"] is False


@pytest.mark.parametrize(
    ("experiment", "variation", "probability", "status", "verdict"),
    [
        ("control sorts last", "a", 0.9232, "ok", "unclear"),
        ("no control success", "B", 0.9549, "low_data", None),
        ("prior alone", "B", 0.989, "low_data", None),
        ("no variation success", "B", 0.0, "ok", None),  # as if its events were not logged
        ("repeatable", "B", 0.9486, "ok", "unclear"),
    ],
)
def test_comparisons(posteriors, experiment, variation, probability, status, verdict):
    row = overall(posteriors, experiment, variation)
    assert row["prob_beats_control"] == pytest.approx(probability, abs=0.001)
    assert (row["status"], row["verdict"]) == (status, verdict)


def test_lift_is_finite_when_control_has_no_success(posteriors):
    assert 0 < overall(posteriors, "no control success", "B")["lift"] < 100


def test_three_arms(posteriors):
    rows = [overall(posteriors, "three arms", variation) for variation in "ABC"]
    assert [row["prob_best"] for row in rows] == pytest.approx([0.0031, 0.4985, 0.4985], abs=0.003)
    assert [row["prob_beats_control"] for row in rows[1:]] == pytest.approx([0.9822] * 2, abs=0.001)


def test_a_lone_arm_never_wins(posteriors):
    row = overall(posteriors, "lone arm")
    assert (row["prob_best"], row["verdict"]) == (None, None)


def test_an_empty_segment_leaves_the_others_alone(posteriors):
    rows = where(
        posteriors, experiment_id="thin segment", metric="order", dimension="platform", variation="B"
    )
    empty = one(rows, segment="tv")
    assert (empty["status"], empty["units"]) == ("no_data", 0)
    assert (empty["prob_beats_control"], empty["difference"], empty["lift"]) == (None, None, None)
    assert one(rows, segment="web")["prob_beats_control"] == pytest.approx(0.9486, abs=0.001)


def test_row_order_and_other_experiments_change_no_digit(posteriors, tmp_path):
    inputs = scenarios()
    inputs.experiments = where(inputs.experiments, experiment_id="repeatable")
    newcomer = inputs.experiment("a newcomer")
    newcomer.arm("A", 5, 40)
    newcomer.arm("B", 9, 40)
    Random(1).shuffle(inputs.exposures)
    Random(2).shuffle(inputs.events)
    host = Host(tmp_path)
    host.run(inputs, "--select", "+ab__posteriors")
    assert_same_rows(
        where(host.rows("ab__posteriors"), experiment_id="repeatable"),
        where(posteriors, experiment_id="repeatable"),
        MOMENTS_KEY,
        tolerance=0,
    )
