"""ship_to_segments and ab__rollouts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from library.experiments import Experiment, build_tables, build_tables_with_settings, sum_segments

from facetlift import analyze_experiment_by_group
from facetlift.decisions import rule
from facetlift.decisions.rollouts import SCHEMA
from facetlift.stats import segment_plans
from validation import hillstrom_rollouts, rollouts

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


def make_segment(*lifts: float, units: int = 20_000, rate: float = 0.1) -> dict[str, tuple]:
    return {
        name: (round(units * rate * (1 + lift)), units)
        for name, lift in zip("ABC", (0, *lifts), strict=False)
    }


def make_segmented_experiment(settings: dict | None = None, **platforms: dict[str, tuple]) -> Experiment:
    return Experiment(sum_segments(platforms), platforms=platforms, **{"ended": 9, **(settings or {})})


def make_guarded_experiment(web: float, app: float, **settings) -> Experiment:
    complaints = {"web": make_segment(web, rate=0.02), "app": make_segment(app, rate=0.02)}
    return make_segmented_experiment(
        {"guardrail": sum_segments(complaints), "guardrail_platforms": complaints, **settings}, **OPPOSITE
    )


OPPOSITE = {"web": make_segment(0.2), "app": make_segment(-0.2)}
WIDE = {"web": make_segment(0.2, units=30_000), "app": make_segment(-0.2)}
RUNNING = {"ended": None}
# The experiment, and its plan, or else its action.
CASES = {
    "opposite effects": (make_segmented_experiment(**OPPOSITE), {"web": "B", "app": "A"}),
    "a metric that should fall": (
        make_segmented_experiment({"direction": "decrease"}, **OPPOSITE),
        {"web": "A", "app": "B"},
    ),
    "a gain within a loss": (
        make_segmented_experiment(web=make_segment(0.25, units=8000), app=make_segment(-0.2, units=40_000)),
        {"web": "B", "app": "A"},
    ),
    "each its best": (
        make_segmented_experiment(
            web=make_segment(0.2, 0), app=make_segment(0, 0.2), tv=make_segment(-0.2, -0.2)
        ),
        {"web": "B", "app": "C", "tv": "A"},
    ),
    "a platform on which it is broken": (
        make_segmented_experiment(
            web=make_segment(0.1), app=make_segment(0.1), tv=make_segment(-1, units=600)
        ),
        {"web": "B", "app": "B", "tv": "A"},
    ),
    "a cost that one segment does not cover": (
        make_segmented_experiment({"min_lift": 0.15}, web=make_segment(0.3), app=make_segment(0.05)),
        {"web": "B", "app": "A"},
    ),
    "gains of two sizes": (make_segmented_experiment(web=make_segment(0.3), app=make_segment(0.05)), "ship"),
    "a gain and a trifling loss": (
        make_segmented_experiment(web=make_segment(0.3), app=make_segment(-0.01)),
        "ship",
    ),
    "a thin segment": (
        make_segmented_experiment(**WIDE, tv=make_segment(-1, units=40)),
        {"web": "B", "app": "A", "tv": "B"},
    ),
    "an unknown that leans": (
        make_segmented_experiment(**WIDE, unknown=make_segment(-0.06, units=5000)),
        {"web": "B", "app": "A", "unknown": "B"},
    ),
    "a platform that leans": (
        make_segmented_experiment(**WIDE, tv=make_segment(-0.06, units=5000)),
        {"web": "B", "app": "A", "tv": "A"},
    ),
    "an unknown that departs": (
        make_segmented_experiment(**WIDE, unknown=make_segment(-0.3, units=5000)),
        {"web": "B", "app": "A", "unknown": "A"},
    ),
    "an imbalanced dimension": (
        make_segmented_experiment(web=make_segment(0.2), app={"A": (2000, 20_000), "B": (1440, 18_000)}),
        "too_close",
    ),
    "harm only where it is not given": (make_guarded_experiment(0, 1), {"web": "B", "app": "A"}),
    "harm where it is given, hidden overall": (make_guarded_experiment(0.5, -0.5), "review_guardrail"),
    "a margin not ruled out where it is given": (
        make_guarded_experiment(0, -0.5, margin=0.05),
        "review_guardrail",
    ),
    "settled while the overall choice is not": (
        make_segmented_experiment(RUNNING, **OPPOSITE),
        {"web": "B", "app": "A"},
    ),
    "too young": (make_segmented_experiment({**RUNNING, "age": 5}, **OPPOSITE), "keep_running"),
    "a win with a segment in doubt": (
        make_segmented_experiment(RUNNING, web=make_segment(0.3), app=make_segment(-0.01)),
        "keep_running",
    ),
    "a win with none in doubt": (
        make_segmented_experiment(RUNNING, web=make_segment(0.15), app=make_segment(0.14)),
        "ship",
    ),
    "a young loss with a segment that gains": (
        make_segmented_experiment(
            {**RUNNING, "age": 3}, web=make_segment(0.25, units=8000), app=make_segment(-0.2, units=40_000)
        ),
        "stop_harm",
    ),
}


@pytest.fixture(scope="module")
def inputs():
    return build_tables_with_settings(**{name: case[0] for name, case in CASES.items()})


@pytest.fixture(scope="module")
def decided(inputs):
    return rule.decisions(*inputs).set_index("experiment_id")


@pytest.fixture(scope="module")
def plans(inputs):
    return rule.rollouts(*inputs)


@pytest.mark.parametrize("name", CASES)
def test_segment_assignments(decided, plans, name):
    expected, plan = CASES[name][1], plans[plans["experiment_id"] == name]
    is_split = isinstance(expected, dict)
    assert decided.loc[name, "action"] == ("ship_to_segments" if is_split else expected)
    assert dict(zip(plan["segment"], plan["variation"], strict=True)) == (expected if is_split else {})
    assert pd.notna(decided.loc[name, "rollout_dimension"]) == is_split


def test_rollout_lift_is_the_weighted_sum_of_segment_lifts(decided, plans):
    by_rows = (plans["segment_share"] * plans["expected_lift"]).groupby(plans["experiment_id"]).sum()
    assert decided["rollout_lift"].dropna().to_dict() == pytest.approx(by_rows.to_dict(), abs=0.003)
    assert 0.09 < decided.loc["opposite effects", "rollout_lift"] < 0.1
    assert -0.1 < decided.loc["a metric that should fall", "rollout_lift"] < -0.09
    assert abs(decided.loc["opposite effects", "shrunk_lift"]) < 1e-3
    assert not plans.loc[plans["is_control"], "expected_lift_lower":].to_numpy().any()


def test_rollout_reasons(decided):
    reason = decided["reason"]
    assert reason["opposite effects"].startswith(
        "Ship B on web, and keep A on app, where it is clearly worse."
    )
    assert "differ by platform" in reason["a win with a segment in doubt"]
    assert "B on web only" in reason["a young loss with a segment that gains"]
    assert "in the segments that would get B" in reason["harm where it is given, hidden overall"]


def test_a_plan_depends_on_neither_the_order_of_rows_nor_the_other_experiments(inputs, plans):
    some = [frame.sample(frac=1, random_state=0) for frame in inputs]
    some[0] = some[0].iloc[:9]
    expected = plans[plans["experiment_id"].isin(some[0]["experiment_id"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(rule.rollouts(*some), expected)
    assert pa.Table.from_pandas(rule.rollouts(*(frame.iloc[:0] for frame in inputs)), SCHEMA).num_rows == 0


@pytest.mark.parametrize(
    ("kind", "means", "denominators", "lift"),
    [
        ("sum", [10, 12, 30, 24], None, 1 / 20),
        ("count", [10, 12, 30, 24], None, 1 / 20),
        ("sum", [-10, -8, 30, 24], None, 1 / 10),
        ("sum", [-1, 1, 31, 24], None, 1 / 15),
        ("ratio", [10, 12, 30, 24], [3, 3, 1, 1], 1.5 / 15),
        ("quantile", [10, 12, 30, 24], None, 1 / 20),
    ],
)
def test_every_kind_gets_a_plan(kind, means, denominators, lift):
    """A ratio or quantile reaches the rule as a mean and its error, which are those of a sum here."""
    experiments, _, history, health = build_tables(test=Experiment(sum_segments(OPPOSITE), ended=9))
    moments = pd.DataFrame(
        {"segment": ["web", "web", "app", "app"], "variation": [*"ABAB"], "sample_mean": means}
    )
    moments = moments.assign(
        experiment_id="test",
        metric="booking",
        dimension="platform",
        units=50_000,
        nonzero_units=50_000,
        sample_variance=100,
    )
    posteriors = analyze_experiment_by_group(moments, control="A").table.assign(kind=kind)
    if denominators:
        per_unit = posteriors["segment"].map({"web": denominators[0], "app": denominators[2], "all": 2})
        posteriors = posteriors.assign(denominator="views", denominator_mean=per_unit)
    inputs = experiments, posteriors, history, health
    assert rule.rollouts(*inputs).set_index("segment")["variation"].to_dict() == {"web": "B", "app": "A"}
    row = rule.decisions(*inputs).iloc[0]
    assert row["rollout_lift"] == pytest.approx(lift, rel=0.02)
    assert pd.isna(row["weekly_difference"]) == (kind in ("ratio", "quantile"))


def test_the_posterior_matches_dense_normal_algebra():
    y, v, tau = np.array([0.15, -0.1, 0.02, 0.3]), np.array([0.001, 0.002, 0.004, 0.02]), 0.05
    one = np.ones(1)
    splits = segment_plans.DimensionEstimates(
        y[None, None],
        v[None, None],
        np.full((1, 4), 0.25),
        np.zeros((1, 4), bool),
        tau * one,
        tau * one,
        0 * one,
        one,
        4 * one,
    )
    centring = np.eye(4) - (1 / v) / (1 / v).sum()
    priors = [tau**2 + spread**2 * centring @ centring.T for spread in segment_plans._BETWEEN_SEGMENT_SDS]
    likelihoods = [
        np.exp(-y @ np.linalg.solve(p + np.diag(v), y) / 2) / np.linalg.det(p + np.diag(v)) ** 0.5
        for p in priors
    ]
    mass = np.exp(segment_plans._compute_log_prior(splits)).ravel() * likelihoods
    means = [p @ np.linalg.solve(p + np.diag(v), y) for p in priors]
    found, expected = segment_plans.plan_segments(splits), np.average(means, axis=0, weights=mass)
    assert found.arms[0].tolist() == [1, 0, 1, 1]
    assert found.effect[0] == pytest.approx(expected * found.arms[0])


def test_expected_rollout_lift_is_calibrated():
    split_up, single = rollouts.compare_with_single_arm(
        rollouts.build_trials(600, 50_000, 0.15), is_daily=False
    )
    assert split_up.gain > 3.3 * single.gain
    assert 0.9 < split_up.promised_over_delivered < 1.1
    assert split_up.coverage > 0.9


def test_homogeneous_lift_rarely_gives_a_rollout():
    decided = rollouts.build_trials(600, 50_000, 0).final()[0]
    assert (decided["action"] == "ship_to_segments").mean() < 0.03


def test_plans_chosen_on_half_of_hillstrom_hold_on_the_other(real_data):
    results = hillstrom_rollouts.cross_validate(
        real_data, "visit", ["Womens E-Mail"], min_lift=0.25, count=20
    )
    split_up = results[results["action"] == "ship_to_segments"]
    assert len(split_up) > 10
    assert split_up["delivered"].mean() == pytest.approx(split_up["promised"].mean(), rel=0.15)
    assert results["payoff"].mean() > results["single_payoff"].mean()
