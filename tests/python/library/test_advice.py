"""Advice that is safe to follow: harm, guardrails, the break-even, and what a reason must name."""

import numpy as np
import pandas as pd
import pytest
from library.experiments import Experiment, build_tables_with_settings, sum_segments, to_timestamp

from facetlift import analyze_experiment_by_group
from facetlift.decisions.rule import decisions
from facetlift.decisions.runs import needs_action
from validation import safe_advice

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

N = 20_000
WIN = {"A": (2000, N), "B": (2400, N)}
FLAT = {"A": (2000, N), "B": (2010, N)}
HUGE = 2_000_000
IMBALANCED = {
    "web": {"A": (150, 3000), "B": (186, 3190)},
    "app": {"A": (2, 440), "B": (1, 150)},
}
UNREADABLE = (
    "Rows of ab_events are ignored: 900. Mend the logging. Times must be spelled like 2026-03-05 14:19."
)


def make_complaints(control: int, variation: int, units: int = N) -> dict[str, tuple]:
    return {"A": (control, units), "B": (variation, units)}


def make_lifted_arms(lift: float) -> dict[str, tuple]:
    return {"A": (HUGE // 10, HUGE), "B": (round(HUGE / 10 * (1 + lift)), HUGE)}


# The experiment, its action, variation and evidence, and words of its reason. After "not ", words it lacks.
CASES = {
    "likely harm that the verdict has not called": (
        Experiment({"A": (600, 6000), "B": (750, 6000)}, guardrail=make_complaints(120, 174, 6000), age=14),
        ("review_guardrail", "B", "clear"),
        ["complaint (+44.7%) is probably worse", "not You can stop"],
    ),
    "a disaster on day 2": (
        Experiment({"A": (200, 2000), "B": (62, 2000)}, guardrail=make_complaints(20, 220, 2000), age=2),
        ("stop_harm", "A", "clear"),
        ["Switch off B", "booking (−68", "complaint (+9"],
    ),
    "a disaster with five complete days": (
        Experiment({"A": (600, 6000), "B": (186, 6000)}, age=8, window_days=3, pending=3600),
        ("stop_harm", "A", "clear"),
        ["not Keep running"],
    ),
    "guardrail harm by an arm that trails": (
        Experiment({"A": (2000, N), "B": (1990, N)}, guardrail=make_complaints(200, 400)),
        ("stop_harm", "A", "best_guess"),
        ["complaint"],
    ),
    "harm by one arm of three": (
        Experiment({**FLAT, "C": (1500, N)}),
        ("stop_harm", "B", "best_guess"),
        ["Switch off C", "can go on"],
    ),
    "a guardrail on which all are pending": (
        Experiment(WIN, guardrail=make_complaints(0, 0, 0), guardrail_window_days=30, age=14),
        ("keep_running", "B", "clear"),
        ["complaint cannot be checked for harm until 7 Apr 2026", "about 23 days"],
    ),
    "the same after the end": (
        Experiment(WIN, guardrail=make_complaints(0, 0, 0), guardrail_window_days=30, age=14, ended=5),
        ("keep_running", "B", "clear"),
        ["until 5 Apr 2026", "not final"],
    ),
    "a pending guardrail does not hold a loss": (
        Experiment(
            WIN, direction="decrease", guardrail=make_complaints(0, 0, 0), guardrail_window_days=30, ended=9
        ),
        ("keep_control", "A", "clear"),
        [],
    ),
    "doubt that more days may clear": (
        Experiment(WIN, guardrail=make_complaints(400, 463)),
        ("keep_running", "B", "clear"),
        ["is probably worse with B"],
    ),
    "the same doubt at the end of the plan": (
        Experiment(WIN, guardrail=make_complaints(400, 463), age=21),
        ("review_guardrail", "B", "clear"),
        [],
    ),
    "harm within the margin": (
        Experiment(make_lifted_arms(0.1), guardrail=make_complaints(40_000, 41_400, HUGE), margin=0.1),
        ("ship", "B", "clear"),
        ["clearly worse on complaint (+3.5%)"],
    ),
    "harm beyond the margin": (
        Experiment(make_lifted_arms(0.1), guardrail=make_complaints(40_000, 41_400, HUGE), margin=0.03),
        ("review_guardrail", "B", "clear"),
        ["beyond its margin of 3%"],
    ),
    "a margin still to be ruled out": (
        Experiment(WIN, guardrail=make_complaints(400, 400), margin=0.1),
        ("keep_running", "B", "clear"),
        ["margin of 10% is not ruled out"],
    ),
    "a margin that was never ruled out": (
        Experiment(WIN, guardrail=make_complaints(400, 400), margin=0.1, ended=9),
        ("review_guardrail", "B", "clear"),
        ["No more data"],
    ),
    "a loss on a metric that is no guardrail": (
        Experiment({"A": (2000, N), "B": (2600, N)}, revenue={"A": (10, 100, N), "B": (6.5, 100, N)}),
        ("ship", "B", "clear"),
        ["clearly worse on revenue (−35.0%)"],
    ),
    "a gain on another metric by the loser": (
        Experiment(WIN, direction="decrease", revenue={"A": (10, 100, N), "B": (13, 100, N)}, ended=9),
        ("keep_control", "A", "clear"),
        ["B is clearly better on revenue (+30.0%)"],
    ),
    # Counts from the Open Bandit Dataset.
    "a verdict that the prior doubts": (
        Experiment({"A": (46, 10_000), "B": (69, 10_000)}, ended=7),
        ("too_close", "B", "best_guess"),
        ["the verdict on B is better", "not clearly"],
    ),
    "a distant third arm": (
        Experiment({"A": (163, 3304), "B": (223, 3329), "C": (169, 3367)}, ended=7),
        ("ship", "B", "clear"),
        ["not just as good"],
    ),
    "a close second": (
        Experiment({**WIN, "C": (2390, N)}, ended=7),
        ("ship", "B", "clear"),
        ["C may be just as good"],
    ),
    "no effect": (Experiment(FLAT, ended=9), ("too_close", "B", "best_guess"), ["not a week", "not expect"]),
    "all exposed at once": (
        Experiment({"A": (4500, 45_000), "B": (4000, 45_000)}, ended=4, enrolled_by_day=[45_000] * 4),
        ("keep_control", "A", "clear"),
        ["not a week"],
    ),
    "all exposed within the one day of the run": (
        Experiment({"A": (4500, 45_000), "B": (4000, 45_000)}, ended=1),
        ("keep_control", "A", "clear"),
        ["not a week"],
    ),
    "six complete days": (Experiment(WIN, age=6.5), ("keep_running", "B", "clear"), ["there are 6"]),
    "events that are four days behind": (
        Experiment(WIN, days_behind=4, findings=[{"check_name": "stale_events", "metric": "booking"}]),
        ("keep_running", "B", "clear"),
        ["there are 6", "the events of booking have stopped arriving"],
    ),
    "unreadable times": (
        Experiment(
            WIN, findings=[{"check_name": "unusable_rows", "severity": "error", "message": UNREADABLE}]
        ),
        ("fix_data", None, None),
        [UNREADABLE],
    ),
    "findings of unknown names": (
        Experiment(WIN, findings=[{"check_name": "brand_new"}]),
        ("ship", "B", "clear"),
        ["brand_new"],
    ),
    "an imbalanced segment": (
        Experiment(sum_segments(IMBALANCED), platforms=IMBALANCED, ended=9, prior_sd=0.5),
        ("ship", "B", "best_guess"),
        ["imbalanced by platform", "not clearly"],
    ),
    "a capped metric with too little data": (
        Experiment({"A": (5.0, 1e6, 100), "B": (6.0, 1e6, 100)}, cap_quantile=0.99),
        ("keep_running", None, None),
        ["more units", "not cap_quantile"],
    ),
    "a gain short of its cost": (
        Experiment(make_lifted_arms(0.02), min_lift=0.05),
        ("keep_control", "A", "clear"),
        ["clearly misses the break-even of +5.0%"],
    ),
    "a gain that equals its cost": (
        Experiment(make_lifted_arms(0.0201), min_lift=0.02, ended=9),
        ("too_close", "B", "best_guess"),
        [],
    ),
    "a fall that must pass its cost": (
        Experiment(make_lifted_arms(-0.05), min_lift=0.02, direction="decrease"),
        ("ship", "B", "clear"),
        ["clearly passes the break-even of −2.0%"],
    ),
    "an acceptable loss": (
        Experiment(make_lifted_arms(-0.015), min_lift=-0.05),
        ("ship", "B", "clear"),
        ["clearly worse on booking (−1.5%)"],
    ),
    "an acceptable loss on day 3": (
        Experiment(make_lifted_arms(-0.015), min_lift=-0.05, age=3),
        ("keep_running", "B", "clear"),
        [],
    ),
    "an unacceptable loss on day 3": (
        Experiment(make_lifted_arms(-0.1), min_lift=-0.05, age=3),
        ("stop_harm", "A", "clear"),
        [],
    ),
    "a smaller loss that must pass its cost": (
        Experiment({"A": (-10, 100, N), "B": (-9.5, 100, N)}, min_lift=0.1),
        ("keep_control", "A", "clear"),
        [],
    ),
    "old news": (Experiment(WIN, ended=7, window_days=3, age=24.5), ("ship", "B", "clear"), []),
    "recent news": (Experiment(WIN, ended=7, window_days=3, age=23.5), ("ship", "B", "clear"), []),
    "acted on": (Experiment(WIN, decision="Shipped on Monday"), ("ship", "B", "clear"), []),
}


@pytest.fixture(scope="module")
def inputs():
    return build_tables_with_settings(**{name: case[0] for name, case in CASES.items()})


@pytest.fixture(scope="module")
def table(inputs):
    return decisions(*inputs).set_index("experiment_id")


@pytest.mark.parametrize("name", CASES)
def test_action_variation_evidence_and_reason(table, name):
    row, (_, expected, words) = table.loc[name], CASES[name]
    assert tuple(None if pd.isna(x) else x for x in row[["action", "variation", "evidence"]]) == expected
    for part in words:
        assert (part.removeprefix("not ") in row["reason"]) != part.startswith("not "), row["reason"]


def test_only_stop_harm_names_harmful_variations(table):
    named = table["harmful_variations"].dropna()
    assert set(named.index) == set(table.index[table["action"] == "stop_harm"])
    assert named[["a disaster on day 2", "harm by one arm of three"]].tolist() == ["B", "C"]


def test_weekly_difference_is_null_for_too_close_and_one_off_enrollment(table):
    assert table.loc[["no effect", "all exposed at once"], "weekly_difference"].isna().all()


def test_needs_action_owner_and_decision_columns(table, inputs):
    names = ["old news", "recent news", "acted on", "six complete days", "no effect"]
    assert table.loc[names, "needs_action"].tolist() == [False, True, False, False, True]
    row = table.loc["acted on"]
    assert row[["owner", "decision", "as_of"]].tolist() == ["Growth", "Shipped on Monday", to_timestamp(10)]
    stored = table.loc[names, ["action", "is_final"]].reset_index()
    assert needs_action(stored, inputs[0]).tolist() == [False, True, False, False, True]


def test_a_guardrail_worse_by_four_errors_is_seldom_shipped():
    assert safe_advice.measure_harm_shipped(400, 1, 20_000) <= 0.05


@pytest.mark.parametrize(("spread", "se"), [(0.01, 0.05), (0.05, 0.02), (0.3, 0.05)])
def test_the_shrunken_interval_covers_without_history(spread, se):
    assert safe_advice.measure_coverage(5_000, spread, se) >= 0.9


def test_most_tests_without_an_effect_are_too_close_to_call():
    shares = safe_advice.simulate_aa_actions(400, 1, 100_000, days=14)
    assert shares["ship"] <= 0.15 and shares["stop_harm"] <= 0.05 and shares["too_close"] > 0.7


def test_reason_names_a_significant_change_in_the_denominator():
    """Orders are worth more, but there are far fewer of them."""
    rng, rows = np.random.default_rng(0), []
    for variation, rate, value in [("A", 0.2, 50), ("B", 0.1, 60)]:
        orders = rng.poisson(rate, N)
        spend = rng.gamma(2 * orders, value / 2)
        (of_spend, between), (_, of_orders) = np.cov(spend, orders)
        arm = {"variation": variation, "units": N, "nonzero_units": np.count_nonzero(orders)}
        count = {
            "metric": "orders",
            "kind": "count",
            "sample_mean": orders.mean(),
            "sample_variance": of_orders,
        }
        ratio = {"metric": "booking", "kind": "ratio", "numerator": "spend", "denominator": "orders"}
        ratio |= {"sample_mean": spend.mean(), "sample_variance": of_spend, "denominator_covariance": between}
        ratio |= {"denominator_mean": orders.mean(), "denominator_variance": of_orders}
        rows += [arm | count, arm | ratio | {"denominator_units": arm["nonzero_units"]}]
    experiments, _, *rest = build_tables_with_settings(test=Experiment(WIN, ended=9))
    posteriors = analyze_experiment_by_group(
        pd.DataFrame(rows).assign(experiment_id="test"), control="A"
    ).table
    row = decisions(experiments, posteriors, *rest).iloc[0]
    assert row["action"] == "ship" and row["shrunk_lift_lower"] < 0.2 < row["shrunk_lift_upper"]
    assert "the denominator of booking" in row["reason"] and "a week" not in row["reason"]
