"""Conversion posteriors against worked cases, exact integration and plain sampling."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from facetlift import analyze_experiment_by_group, schemas
from validation import accuracy, exact, upworthy
from validation.frames import frame

COMPARISON = ["prob_beats_control", "difference", "difference_lower", "lift", "lift_upper", "verdict"]


def analyze_counts(*arms: tuple[int, int], **columns) -> pd.DataFrame:
    """Arms as (successes, units), the control first."""
    successes, units = np.array([arms]).transpose(2, 0, 1)
    return analyze_experiment_by_group(frame(successes=successes, units=units, **columns)).table


def draw_mixed_frame(experiments: int, seed: int) -> pd.DataFrame:
    """Segments of every size down to none, for a conversion and a sum, with and without CUPED."""
    random = np.random.default_rng(seed)
    rows = []
    for experiment in range(experiments):
        arms, has_covariate = random.integers(2, 6), random.random() < 0.5
        for metric, segment in np.ndindex(2, 3):
            size, rate = 10 ** random.uniform(-0.5, 3.5), random.choice([0, 0.01, 0.3, 1])
            for arm in range(arms):
                y, x = (random.random((2, random.poisson(size))) < rate).astype(float)
                x = np.where(random.random(len(x)) < random.choice([0.5, 1]), y, x)
                y *= random.lognormal(size=len(y)) - 0.5 if metric else 1
                (vy, cov), (_, vx) = np.cov(y, x) if len(y) > 1 else np.full((2, 2), np.nan)
                mean, covariate_mean = (y.mean(), x.mean()) if len(y) else (np.nan, np.nan)
                rows.append(
                    {
                        **{
                            "experiment_id": f"e{experiment}",
                            "metric": f"m{metric}",
                            "segment": f"s{segment}",
                        },
                        **{"variation": f"v{arm}", "is_control": arm == 1, "units": len(y)},
                        **{"successes": np.nan if metric else y.sum(), "nonzero_units": (y != 0).sum()},
                        **{"sample_mean": mean, "sample_variance": vy},
                    }
                    | ({"covariate_mean": covariate_mean, "covariate_variance": vx} if has_covariate else {})
                    | ({"sample_covariance": cov} if has_covariate else {})
                )
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("control", "variation", "probability", "status", "verdict"),
    [
        ((100, 1000), (120, 1000), 0.9232, "ok", "unclear"),
        ((100, 1000), (123, 1000), 0.9486, "ok", "unclear"),
        ((44, 100), (55, 100), 0.939293, "ok", "unclear"),  # bayesAB's README
        ((0, 10), (0, 10), 0.5, "low_data", None),
        ((0, 10), (3, 10), 0.9549, "low_data", None),
        ((0, 1000), (0, 10), 0.9891, "low_data", None),
        ((50, 1000), (0, 1000), 0, "ok", "worse"),
    ],
)
def test_worked_cases(control, variation, probability, status, verdict):
    row = analyze_counts(control, variation).iloc[1]
    assert row.prob_beats_control == pytest.approx(probability, abs=2e-4)
    assert row.status == status
    assert row.verdict == verdict if verdict else pd.isna(row.verdict)
    assert -1 < row.lift_lower < row.lift < row.lift_upper < np.inf


def test_three_arms():
    table = analyze_counts((100, 1000), (130, 1000), (130, 1000))
    assert table["prob_best"].tolist() == pytest.approx([0.0031, 0.4985, 0.4985], abs=1e-4)
    assert table["prob_beats_control"][1:].tolist() == pytest.approx([0.9822] * 2, abs=1e-4)
    assert table.loc[0, COMPARISON].isna().all()


def test_the_reference_integrator_agrees_with_published_figures():
    best, _ = exact.best_and_loss([(80.5, 1420.5), (80.5, 1120.5), (50.5, 950.5)])
    assert best == pytest.approx([0.065419, 0.893348, 0.041233], abs=1e-6)


@pytest.mark.parametrize(
    "counts",
    [
        tuple(values[::9] for values in accuracy.build_corner_counts()),
        accuracy.draw_random_counts(100, 2, seed=11),
        accuracy.draw_random_counts(30, 4, seed=12),
        accuracy.draw_random_counts(6, 14, seed=13),
    ],
    ids=["corners", "2 arms", "4 arms", "14 arms"],
)
def test_accuracy_against_exact_integration(counts):
    errors = accuracy.measure_worst_errors(counts)
    assert errors["prob_beats_control"] < 0.0002
    assert errors.max() < 0.001


@pytest.mark.parametrize(("level", "allowed"), [(0.5, 0.003), (0.9999, 0.00002)])
def test_other_credible_levels(level, allowed):
    errors = accuracy.measure_worst_errors(accuracy.draw_random_counts(40, 2, seed=14), level)
    assert errors.filter(like="interval").max() < allowed


def test_a_count_at_which_scipys_quantile_fails():
    row = analyze_counts((999, 10**9), (999, 10**9)).iloc[0]
    assert [row.mean_lower, row.mean_upper] == pytest.approx(
        stats.gamma.ppf([0.025, 0.975], 1000) / 1e9, 1e-5
    )


def test_decrease_inverts_probabilities_but_not_the_difference():
    arms = (200, 1000), (140, 1000), (170, 1000)
    down, up = analyze_counts(*arms, direction="decrease"), analyze_counts(*arms)
    best, loss = exact.best_and_loss([(units - hits + 1, hits + 1) for hits, units in arms])
    assert down["prob_best"].to_numpy() == pytest.approx(best, abs=1e-4)
    assert down["expected_loss"].to_numpy() == pytest.approx(loss, abs=1e-6)
    assert down["prob_beats_control"][1] == pytest.approx(1 - up["prob_beats_control"][1])
    assert (down["verdict"][1], up["verdict"][1]) == ("better", "worse")
    assert down["lift"][1] == up["lift"][1] < 0


def test_status_uses_the_pooled_rate_and_the_controls_own_counts():
    assert analyze_counts((2, 100), (8, 100))["status"].tolist() == ["low_data", "ok"]
    assert analyze_counts((5, 100), (4, 100))["status"].tolist() == ["ok", "low_data"]
    assert analyze_counts((95, 100), (96, 100))["status"].tolist() == ["ok", "low_data"]


def test_empty_arm_has_null_estimates_and_single_arm_has_no_prob_best():
    table = analyze_counts((1, 1), (0, 0))
    assert table["status"].tolist() == ["low_data", "no_data"]
    assert table.loc[1, ["mean", *COMPARISON]].isna().all()
    assert table[["prob_best", "expected_loss"]].isna().all(axis=None)
    # The flat prior of an empty arm would beat any realistic rate.
    with_empty = analyze_counts((100, 1000), (0, 0), (120, 1000))
    assert with_empty["prob_best"].tolist() == pytest.approx([0.0768, np.nan, 0.9232], abs=1e-4, nan_ok=True)


@pytest.mark.filterwarnings("error")
def test_random_frames_give_consistent_rows():
    table = analyze_experiment_by_group(draw_mixed_frame(120, seed=1)).table
    pa.Table.from_pandas(table, schemas.POSTERIORS)
    assert not np.isinf(table.select_dtypes("float64")).any(axis=None)
    assert set(table["status"]) == {"ok", "low_data", "no_data"}
    ok = table[(table["status"] == "ok") & ~table["is_control"]]
    assert ok[["prob_best", "prob_beats_control", "difference_lower", "verdict"]].notna().all(axis=None)
    assert table.loc[table["status"] != "ok", "verdict"].isna().all()
    for name in ("mean", "difference", "lift"):
        assert not ((table[f"{name}_lower"] > table[name]) | (table[name] > table[f"{name}_upper"])).any()
    for name in ("prob_best", "prob_beats_control"):
        assert table[name].dropna().between(0, 1).all()
    totals = table.groupby(list(schemas.KEY[:4]))["prob_best"].sum(min_count=1).dropna()
    assert totals.to_numpy() == pytest.approx(1)


def test_numbers_do_not_depend_on_row_order_or_other_experiments():
    data = draw_mixed_frame(40, seed=2)
    whole = analyze_experiment_by_group(data).table
    shuffled = analyze_experiment_by_group(data.sample(frac=1, random_state=0)).table
    pd.testing.assert_frame_equal(shuffled, whole, check_exact=True)
    alone = [analyze_experiment_by_group(rows).table for _, rows in data.groupby("experiment_id")]
    pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True), whole, check_exact=True)


def test_numbers_do_not_depend_on_batch_boundaries():
    successes, units = accuracy.draw_random_counts(1500, 3, seed=3)
    data = frame(successes=successes, units=units)
    whole, part = (analyze_experiment_by_group(rows).table for rows in (data, data[1011:]))
    pd.testing.assert_frame_equal(whole[1011:].reset_index(drop=True), part, check_exact=True)


def test_upworthy_in_one_call(real_data):
    result, tests = upworthy.analyze_upworthy(real_data)
    assert (len(tests), len(result.table)) == (4873, 22666)
    flagged = tests.groupby("broken")["flagged"].mean()
    assert (round(flagged[True], 2), round(flagged[False], 3)) == (0.70, 0.005)
    withheld = result.table["experiment_id"].isin(tests.index[tests["flagged"]])
    assert result.table.loc[withheld, "verdict"].isna().all()
