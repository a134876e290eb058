"""Ratio metrics, through the public functions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import facetlift
from validation import kind_experiments as designs
from validation import kinds, peers


def simulate_orders(size=20_000, seed=0, scale=None):
    """B brings a third more orders. `scale` is what it does to their value in each segment."""
    random = np.random.default_rng(seed)
    units = pd.DataFrame(
        {"variation": random.choice(["A", "B"], size), "segment": random.choice([*"xyz"], size)}
    )
    is_b, pace = units["variation"] == "B", random.gamma(2, 0.5, size)
    typical = random.lognormal(3, 0.4, size)
    d, w = random.poisson(pace * np.where(is_b, 4 / 3, 1)), random.poisson(pace)
    effect = np.where(is_b, units["segment"].map(scale or dict.fromkeys("xyz", 0.74)), 1)
    return units.assign(
        y=effect * typical * random.gamma(5 * d, 0.2), d=d, x=typical * random.gamma(5 * w, 0.2), w=w
    )


def aggregate_rows(units, by=(), is_adjusted=False):
    def row(own):
        covariates = {"covariate": own["x"], "denominator_covariate": own["w"]} if is_adjusted else {}
        return pd.Series(facetlift.moments(own["y"], denominator=own["d"], **covariates))

    return units.groupby([*by, "variation"]).apply(row).reset_index()


def analyze_frame(frame, **options):
    return facetlift.analyze_experiment_by_group(frame, control="A", **options)


@pytest.mark.parametrize("is_adjusted", [False, True])
def test_tea_tasting_agrees(is_adjusted):
    assert max(peers.compare_with_tea_tasting(20_000, is_adjusted, seed=1).values()) < 1


def test_order_value_falls_although_revenue_per_unit_does_not():
    units = simulate_orders()
    totals = units.groupby("variation")[["y", "d"]].sum()
    table = analyze_frame(aggregate_rows(units)).table
    assert table["kind"].tolist() == ["ratio"] * 2
    assert table["mean"].tolist() == pytest.approx((totals["y"] / totals["d"]).tolist())
    assert table["lift_lower"][1] < -0.26 < table["lift_upper"][1] < -0.2
    assert table["verdict"][1] == "worse"


@pytest.mark.parametrize("is_adjusted", [False, True])
def test_segments_add_up_to_the_overall_row(is_adjusted):
    units = simulate_orders()
    whole, merged = (
        analyze_frame(aggregate_rows(units, by, is_adjusted)).table[:2] for by in ((), ["segment"])
    )
    pd.testing.assert_frame_equal(whole, merged, rtol=1e-9)
    assert (whole["variance_reduction"][1] > 0.03) == is_adjusted


def test_the_segment_that_differs_is_found():
    result = analyze_frame(aggregate_rows(simulate_orders(scale={"x": 1.1, "y": 1.1, "z": 0.8}), ["segment"]))
    table = result.table.query("variation == 'B' and segment != 'all'").set_index("segment").sort_index()
    assert table["verdict"].tolist() == ["better", "better", "worse"]
    assert table["differs_from_rest"].tolist() == [False, False, True]
    assert table["pooled_lift"].tolist() == pytest.approx([0.1, 0.1, -0.2], abs=0.04)
    assert result.dimension_effects["prob_effect_varies"][0] > 0.99


def test_curves_and_draws_are_of_the_ratio():
    result = analyze_frame(aggregate_rows(simulate_orders()))
    mean, error = result.table.loc[1, ["mean", "standard_error"]]
    curve = result.densities.query("variation == 'B'")
    assert curve["density"].tolist() == pytest.approx(stats.norm.pdf(curve["value"], mean, error))
    drawn = result.draws(5000).iloc[:, 1]
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, error), rel=0.03)


def test_a_segment_with_no_denominator_has_no_value():
    units = simulate_orders()
    units.loc[units["segment"] == "z", ["y", "d"]] = 0
    table = analyze_frame(aggregate_rows(units, ["segment"])).table.set_index("segment")
    assert set(table.loc["z", "status"]) == {"no_data"}
    assert table.loc["z", ["mean", "lift", "pooled_lift", "verdict"]].isna().all(axis=None)
    assert set(table.drop("z")["status"]) == {"ok"}


def test_constant_ratio_gives_no_verdict():
    units = simulate_orders()
    row = analyze_frame(aggregate_rows(units.assign(y=9.99 * units["d"]))).table.iloc[1]
    assert (row["status"], row["difference"]) == ("low_data", 0)


def test_small_pre_period_denominator_disables_cuped():
    units = simulate_orders()
    units.loc[12:, ["x", "w"]] = 0
    result = analyze_frame(aggregate_rows(units, is_adjusted=True))
    pd.testing.assert_frame_equal(result.table, analyze_frame(aggregate_rows(units)).table)
    assert result.health.empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"denominator_covariance": np.nan}, "denominator_covariance is missing: ratios need"),
        ({"denominator_covariance": 1e6}, "correlation is beyond 1"),
        ({"covariance_dw": np.nan}, "covariance_dw is missing: CUPED needs"),
        ({"denominator_units": 10**6}, "cannot exceed units"),
        ({"kind": "median"}, "use one of conversion, sum, count, ratio, quantile"),
    ],
)
def test_invalid_row_raises_input_error(change, message):
    with pytest.raises(facetlift.InputError, match=message):
        analyze_frame(aggregate_rows(simulate_orders(2000), is_adjusted=True).assign(**change))


@pytest.mark.parametrize(
    ("design", "size", "share"),
    [(designs.build_order_value(0.5), 1200, 0.5), (designs.build_funnel_step(0.97), 3000, 0.5)],
)
def test_coverage_and_false_verdicts(design, size, share):
    shares = kinds.simulate_single_look(design, size, share, runs=1500)
    assert shares["ok"] > 0.8
    assert min(shares["difference"], shares["lift"]) >= 0.93
    assert shares["better"] + shares["worse"] <= 0.06


def test_proportion_near_one_gets_no_verdict():
    assert kinds.simulate_single_look(designs.build_funnel_step(0.997), 3000, 0.5, runs=200)["ok"] < 0.02
