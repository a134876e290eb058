"""Sums, counts and CUPED."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from facetlift import analyze_experiment_by_group
from validation import cuped, revenue
from validation.frames import frame


def analyze_moments(means, variances, units=10_000, **columns) -> pd.DataFrame:
    data = frame(sample_mean=np.array([means]), sample_variance=np.array(variances), units=units, **columns)
    return analyze_experiment_by_group(data).table


@pytest.mark.parametrize("direction", ["increase", "decrease"])
@pytest.mark.parametrize("means", [(2.0, 2.1, 1.9), (-2.0, -1.9, -2.1)])
def test_against_plain_sampling(means, direction):
    variances, sign = np.array([400, 0.01, 90]), 1 if direction == "increase" else -1
    table = analyze_moments(means, variances, direction=direction)
    draws = np.random.default_rng(0).normal(means, np.sqrt(variances / 10_000), (400_000, 3))
    good = sign * draws
    assert table["prob_best"].to_numpy() == pytest.approx(np.bincount(good.argmax(1)) / len(good), abs=0.003)
    assert table["expected_loss"].to_numpy() == pytest.approx(good.max(1).mean() - good.mean(0), abs=0.001)
    row, difference = table.iloc[1], draws[:, 1] - draws[:, 0]
    assert row.prob_beats_control == pytest.approx((sign * difference > 0).mean(), abs=0.003)
    assert row.lift == pytest.approx(0.05)
    for name, values in (
        ("mean", draws[:, 1]),
        ("difference", difference),
        ("lift", difference / abs(draws[:, 0])),
    ):
        tails = (values < row[f"{name}_lower"]).mean(), (values > row[f"{name}_upper"]).mean()
        assert tails == pytest.approx((0.025, 0.025), abs=0.001)


def test_no_lift_where_controls_interval_includes_zero():
    row = analyze_moments((0.01, 0.1), (1, 1), nonzero_units=10_000).iloc[1]
    assert row[["lift", "lift_lower", "lift_upper"]].isna().all()
    assert (row.difference, row.verdict) == (pytest.approx(0.09), "better")


def test_large_sums_keep_their_variance_when_segments_are_added_up():
    data = pd.DataFrame({"variation": [*"AAABBB"], "segment": [*"xyzxyz"], "sample_mean": 1e9 + np.arange(6)})
    overall = analyze_experiment_by_group(data.assign(units=1), control="A").table.iloc[1]
    assert (overall["mean"], overall.difference) == (1e9 + 4, 3)
    students_factor = stats.t.ppf(0.975, 2) / stats.t.ppf(0.975, 100)
    assert 3 * (overall.standard_error / students_factor) ** 2 == pytest.approx(1)


def test_undefined_estimates_are_null():
    nothing = analyze_moments((0, 0), (0, 0))
    assert nothing["status"].tolist() == ["low_data"] * 2
    assert nothing[["prob_best", "prob_beats_control", "lift", "verdict"]].isna().all(axis=None)
    single = analyze_moments((2, 5), (np.nan, np.nan), units=1).iloc[1]
    assert (single.difference, single.status) == (3, "low_data")
    assert single[["mean_lower", "difference_lower", "prob_beats_control"]].isna().all()


def test_constant_outcomes():
    rounded = analyze_moments((19.99, 19.99 + 4e-10), (1e-26, 0), units=10**6).iloc[1]
    assert (rounded.difference, rounded.status) == (0, "low_data")
    assert rounded[["prob_beats_control", "prob_best"]].isna().all()
    assert analyze_moments((1e9 + 1, 1e9 + 2), (1, 1), units=10**8)["standard_error"].tolist() == [1e-4, 1e-4]
    assert analyze_moments((1, 2), (0, 0)).loc[1, ["prob_best", "verdict"]].tolist() == [1, "better"]


def test_low_data_depends_on_tail_weight():
    assert analyze_moments((5, 5), (4, 4), units=100)["status"][1] == "ok"
    assert analyze_moments((5, 5), (4, 4), units=7)["status"][1] == "low_data"
    assert analyze_moments((5, 5), (40, 40), units=20)["status"][1] == "low_data"
    assert analyze_moments((1, 1), (100, 100), units=5_000)["status"][1] == "low_data"
    assert analyze_moments((1, 1), (100, 100), units=50_000)["status"][1] == "ok"


@pytest.mark.parametrize("control_share", [1, 9])
def test_simulated_revenue(control_share):
    assert revenue.simulate_single_look(1.0, 3_000, control_share, runs=300)["ok"].max() == 0
    results = revenue.simulate_single_look(1.0, 30_000, control_share, runs=6000)
    assert results["ok"].min() > 0.5
    assert results[["mean", "difference", "lift"]].min(axis=None) >= 0.93
    assert results[["better", "worse"]].max(axis=None) <= 0.03


@pytest.mark.parametrize(("kind", "ratio"), [("sum", 0.6), ("conversion", 0.82)])
def test_cuped_narrows_intervals_without_bias(kind, ratio):
    result = cuped.simulate(kind, effect=0.1, runs=8000, units=400)
    assert result["width ratio"] == pytest.approx(ratio, abs=0.01)
    assert result["variance_reduction"] == pytest.approx(1 - ratio**2, abs=0.015)
    assert abs(result["bias / sd"]) < 3 / np.sqrt(8000)
    assert result.filter(like="coverage").between(0.935, 0.965).all()


def test_cuped_equals_a_t_test_on_adjusted_units():
    random = np.random.default_rng(0)
    x = random.gamma(2, size=(1, 3, 400))
    y = x * np.array([[1], [1.2], [-3]]) + random.normal(size=x.shape)
    table = analyze_experiment_by_group(frame(**cuped.compute_unit_moments(y, x))).table
    adjusted = y[0, :2] - stats.linregress(x[0, :2].ravel(), y[0, :2].ravel()).slope * x[0, :2]
    difference, row = adjusted[1].mean() - adjusted[0].mean(), table.iloc[1]
    assert row.difference == pytest.approx(difference) == row.adjusted_mean - table["adjusted_mean"][0]
    z = stats.ttest_ind(adjusted[1], adjusted[0], equal_var=False).statistic
    assert row.difference_upper == pytest.approx(difference * (1 + 1.959964 / z))
    assert row["mean"] == pytest.approx(y[0, 1].mean())
    gain = y[0, :2].var(axis=1).sum() / adjusted.var(axis=1).sum()
    assert (row.variance_reduction, row.extra_traffic_equivalent) == pytest.approx((1 - 1 / gain, gain - 1))


@pytest.mark.parametrize(
    "measures",
    [{"successes": np.array([[100, 130]])}, {"sample_mean": np.array([[1, 1.2]]), "sample_variance": 2}],
)
@pytest.mark.parametrize("constant", [0, 0.1])
def test_a_constant_covariate_changes_nothing(measures, constant):
    data = frame(units=np.array([1000, 1100]), **measures)
    plain = analyze_experiment_by_group(data).table
    covariate = {"covariate_mean": constant, "covariate_variance": 0, "sample_covariance": 0}
    adjusted = analyze_experiment_by_group(data.assign(**covariate)).table
    gains = ["variance_reduction", "extra_traffic_equivalent"]
    assert adjusted.loc[1, gains].tolist() == [0, 0]
    assert plain[gains].isna().all(axis=None)
    pd.testing.assert_frame_equal(adjusted.drop(columns=gains), plain.drop(columns=gains), check_exact=True)


def test_a_perfect_covariate_does_not_turn_rounding_into_a_verdict():
    x = np.random.default_rng(0).gamma(2, size=(100, 2, 300))
    result = analyze_experiment_by_group(frame(**cuped.compute_unit_moments(x / 3, x)))
    # By chance, one of the hundred has a pre_period_imbalance, and is not adjusted.
    table = result.table[~result.table["experiment_id"].isin(result.health["experiment_id"])]
    assert table["verdict"][1::2].tolist() == ["unclear"] * 99


def test_hillstrom_spend(real_data):
    """Published in github.com/canzhang37/hillstrom-ab-readout and github.com/russluber/hillstrom."""
    table = cuped.analyze_hillstrom_spend(real_data)
    assert table["difference"].tolist() == pytest.approx([0.769827, 0.424412, 0.767438, 0.422701], abs=1e-6)
    assert table["error"].tolist() == pytest.approx([0.145247, 0.130333, 0.145215, 0.130308], abs=1e-6)
    assert set(table["verdict"]) == {"better"}
