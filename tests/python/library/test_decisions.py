"""ab__decisions, rule by rule."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from library.experiments import Experiment, build_tables, decide_experiment

from facetlift import analyze_experiment_by_group, value_of_information
from facetlift.decisions.rule import SCHEMA, decisions
from facetlift.planning import power_table

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

N = 20_000
CLOSE = {"A": (2000, N), "B": (2030, N)}
WIN = {"A": (2000, N), "B": (2400, N)}
LOSS = {"A": (2000, N), "B": (1700, N)}
HARM = {"A": (200, N), "B": (400, N)}
TINY = {"A": (0, 10), "B": (3, 10)}

CASES = {
    "a clear win": (Experiment(WIN), "ship", "B", "clear"),
    "a clear loss": (Experiment(LOSS, ended=9), "keep_control", "A", "clear"),
    "a clear loss that is live": (Experiment(LOSS), "stop_harm", "A", "clear"),
    "a rise in what should fall": (Experiment(WIN, direction="decrease"), "stop_harm", "A", "clear"),
    "a fall in what should fall": (Experiment(LOSS, direction="decrease"), "ship", "B", "clear"),
    "too close to stop": (Experiment(CLOSE), "keep_running", "B", "best_guess"),
    "close, with a lax tolerance": (Experiment(CLOSE, tolerance=0.1), "too_close", "B", "best_guess"),
    "close, but final on day 3": (Experiment(CLOSE, ended=3), "too_close", "B", "best_guess"),
    "close, at the end of the plan": (Experiment(CLOSE, age=21), "too_close", "B", "best_guess"),
    "an exact tie": (
        Experiment({"A": (2000, N), "B": (2000, N)}, ended=9),
        "too_close",
        "A",
        "best_guess",
    ),
    "a win before day seven": (Experiment(WIN, age=6.99), "keep_running", "B", "clear"),
    "a win on day seven": (Experiment(WIN, age=7), "ship", "B", "clear"),
    "six days of closed windows": (Experiment(WIN, age=9, window_days=3), "keep_running", "B", "clear"),
    "a short run with open windows": (
        Experiment(WIN, ended=5, age=14, window_days=10),
        "keep_running",
        "B",
        "clear",
    ),
    "two winners tied": (Experiment({**WIN, "C": (2390, N)}), "keep_running", "B", "clear"),
    "one winner of three": (Experiment({**CLOSE, "C": (2500, N)}), "ship", "C", "clear"),
    "one loser of two": (Experiment({**LOSS, "C": (1990, N)}, ended=9), "too_close", "A", "best_guess"),
    "a loss beside an unused arm": (Experiment({**LOSS, "C": (0, 0)}), "stop_harm", "A", "clear"),
    "a harmful leader": (Experiment(WIN, guardrail=HARM), "review_guardrail", "B", "clear"),
    "a harmful leader on day 2": (Experiment(WIN, guardrail=HARM, age=2), "review_guardrail", "B", "clear"),
    "a harmful loser": (Experiment(LOSS, guardrail=HARM), "stop_harm", "A", "clear"),
    "harm by another arm": (
        Experiment({**CLOSE, "C": (2500, N)}, guardrail={**HARM, "C": (200, N)}),
        "ship",
        "C",
        "clear",
    ),
    "a health error": (Experiment(WIN, error="sample_ratio", ended=9), "fix_data", None, None),
    "no primary metric": (Experiment(WIN, metric=None), "fix_data", None, None),
    "no data yet": (Experiment({}, age=1.9), "keep_running", None, None),
    "no data after two days": (Experiment({}, age=2), "fix_data", None, None),
    "no data at the end": (Experiment({}, age=1, ended=1), "fix_data", None, None),
    "a likely win": (Experiment({"A": (2000, N), "B": (2100, N)}, ended=9), "ship", "B", "best_guess"),
    "a likely loss": (
        Experiment({"A": (2000, N), "B": (1900, N)}, ended=9),
        "keep_control",
        "A",
        "best_guess",
    ),
    "all pending": (
        Experiment({"A": (0, 0), "B": (0, 0)}, pending=99, window_days=20),
        "keep_running",
        None,
        None,
    ),
    "only a control": (Experiment({"A": (20, 100)}), "keep_running", None, None),
    "low data": (Experiment(TINY), "keep_running", None, None),
    "low data at the end": (Experiment(TINY, ended=9), "too_close", "A", "best_guess"),
    "no successes in the variation": (
        Experiment({"A": (50, 1000), "B": (0, 1000)}),
        "stop_harm",
        "A",
        "clear",
    ),
    "no successes in the control": (Experiment({"A": (0, 1000), "B": (50, 1000)}), "ship", "B", "clear"),
    "a dead arm beside a close one": (Experiment({**CLOSE, "C": (0, N)}), "stop_harm", "B", "best_guess"),
    "a smaller loss": (Experiment({"A": (-10, 100, N), "B": (-9, 100, N)}), "ship", "B", "clear"),
    "a larger loss": (Experiment({"A": (-10, 100, N), "B": (-11, 100, N)}), "stop_harm", "A", "clear"),
    "from loss to profit": (Experiment({"A": (-5, 100, N), "B": (5, 100, N)}), "ship", "B", "clear"),
    "from profit to loss": (Experiment({"A": (5, 100, N), "B": (-5, 100, N)}), "stop_harm", "A", "clear"),
}


@pytest.fixture(scope="module")
def inputs():
    return build_tables(**{name: case[0] for name, case in CASES.items()})


@pytest.fixture(scope="module")
def table(inputs):
    return decisions(*inputs).set_index("experiment_id")


@pytest.mark.parametrize("name", CASES)
def test_action_variation_and_evidence(table, name):
    row = table.loc[name]
    found = [None if pd.isna(value) else value for value in row[["action", "variation", "evidence"]]]
    assert found == list(CASES[name][1:])
    assert row["reason"].endswith(".")
    assert not {"nan", "None", "inf", "–"} & set(row["reason"].replace(".", " ").replace(",", " ").split())


def test_a_row_depends_on_neither_the_order_of_rows_nor_the_other_experiments(inputs, table):
    some = [frame.sample(frac=1, random_state=0) for frame in inputs]
    some[0] = some[0].iloc[:20]
    part = decisions(*some).set_index("experiment_id")
    pd.testing.assert_frame_equal(part, table.loc[part.index], check_exact=True, check_dtype=False)


def test_the_schema_holds_with_and_without_rows(inputs):
    for frames in (inputs, [frame.iloc[:0] for frame in inputs]):
        result = pa.Table.from_pandas(decisions(*frames), SCHEMA)
        assert result.num_rows == len(frames[0])


@pytest.mark.parametrize(
    ("settings", "future_share", "days_remaining"),
    [
        ({}, 11 / 10, 11),
        ({"planned_days": None}, 14 / 10, 14),
        ({"planned_days": 8}, 14 / 10, 14),
        ({"planned_days": None, "ended": 40}, 30 / 10, 30),
        ({"ended": 12}, 2 / 10, 2),
        ({"planned_days": 8, "ended": 13}, 3 / 10, 3),
        ({"window_days": 2, "pending": 5000}, (5000 + 2500 * 11) / N, 11),
        ({"window_days": 2, "pending": 3000, "ended": 9}, 3000 / N, 1),
        ({"enrolled_by_day": [9000, 12_000, *range(13_000, N + 1, 1000)]}, 1000 * 11 / N, 11),
    ],
)
def test_estimates_match_the_closed_form_for_the_future_sample(settings, future_share, days_remaining):
    row = decide_experiment({"A": (10, 100, N), "B": (10.1, 144, N)}, **settings)
    se = np.sqrt(100 / 10**2 / N + 144 / 10.1**2 / N)
    value = value_of_information(np.log(1.01), se, se / np.sqrt(future_share))
    for name in ("evpi", "evsi", "prob_decision_changes", "loss_avoided_if_changed"):
        assert row[name] == pytest.approx(getattr(value, name), rel=1e-6), name
    bounds = np.expm1(value.posterior_mean + np.array([0, -1.959964, 1.959964]) * value.posterior_sd)
    assert row[["shrunk_lift", "shrunk_lift_lower", "shrunk_lift_upper"]].tolist() == pytest.approx(bounds)
    at_end = value_of_information(0, se / np.sqrt(1 + future_share), 1).posterior_sd
    assert row["interval_width_ratio"] == pytest.approx(value.posterior_sd / at_end)
    assert row["days_remaining"] == days_remaining


def test_lifts_keep_the_sign_of_the_change(table):
    lifts = table[["shrunk_lift_lower", "shrunk_lift", "shrunk_lift_upper"]].dropna()
    assert (np.diff(lifts, axis=1) > 0).all()
    assert lifts.loc["a smaller loss", "shrunk_lift"] == pytest.approx(0.1, abs=0.006)
    assert lifts.loc["a larger loss", "shrunk_lift"] == pytest.approx(-0.1, abs=0.006)
    assert lifts.loc["a fall in what should fall"].tolist() == lifts.loc["a clear loss"].tolist()
    assert "from loss to profit" not in lifts.index


def test_the_reason_counts_conversions_a_week(table):
    row = table.loc["a clear win"]
    assert row["weekly_difference"] == pytest.approx(row["shrunk_lift"] * 0.1 * 4000 * 7, rel=0.001)
    assert "about 540 more conversions a week" in row["reason"]
    assert f"interval {row['interval_width_ratio'] - 1:.0%} wider" in row["reason"]


def test_best_guess_reason_says_not_proven(table):
    guesses = table[(table["evidence"] == "best_guess") & table["action"].isin(["ship", "keep_control"])]
    assert len(guesses) > 1
    assert not guesses["reason"].str.contains("clearly").any()
    assert guesses["reason"].str.contains("not proven").all()


def test_low_data_sum_reason_suggests_cap_quantile():
    assert "cap_quantile" in decide_experiment({"A": (5.0, 1e6, 100), "B": (6.0, 1e6, 100)})["reason"]
    assert "cap_quantile" not in decide_experiment(TINY)["reason"]


def test_the_reason_names_guardrails_that_are_harmed_or_unchecked(table):
    assert "clearly worse on complaint (+99.7%)" in table.loc["a harmful leader", "reason"]
    rare = decide_experiment(WIN, guardrail={"A": (1, N), "B": (3, N)})
    assert rare["action"] == "ship"
    assert "too little data to check for harm to complaint" in rare["reason"]


@pytest.mark.parametrize("age", [3, 8, 11, 21, 60])
def test_stop_harm_lasts_until_the_experiment_ends(age):
    arms = {"A": (2000, N), "B": (1200, N)}
    live = decide_experiment(arms, age=age)
    assert live[["action", "harmful_variations", "needs_action"]].tolist() == ["stop_harm", "B", True]
    assert decide_experiment(arms, age=age, ended=age)["action"] == "keep_control"


def test_a_recorded_decision_ends_stop_harm():
    row = decide_experiment(LOSS, decision="Switched off")
    assert row[["action", "needs_action"]].tolist() == ["keep_control", False]


def test_stop_harm_says_whether_the_other_arms_can_stop():
    arms = {**LOSS, "C": (2000, N)}
    running, settled = decide_experiment(arms), decide_experiment(arms, age=21)
    assert running["action"] == settled["action"] == "stop_harm"
    assert "can go on" in running["reason"] and "can stop too" in settled["reason"]


def test_low_data_best_arm_never_ships():
    arms = {"A": (200, N), "B": (180, N), "C": (9, 200)}
    assert decide_experiment(arms, tolerance=1)[["action", "variation"]].tolist() == ["keep_running", "C"]
    assert decide_experiment(arms, ended=9)[["action", "variation"]].tolist() == ["too_close", "A"]


def test_jump_since_yesterday_delays_stopping():
    steady = list(range(2000, N + 1, 2000))
    held = decide_experiment(WIN, enrolled_by_day=steady, means_by_day={8: {"B": 0.1}})
    assert held["action"] == "keep_running"
    assert "jump" in held["reason"]
    assert decide_experiment(WIN, enrolled_by_day=steady, means_by_day={8: {"B": 0.14}})["action"] == "ship"
    assert decide_experiment(WIN, enrolled_by_day=steady, means_by_day={7: {"B": 0.1}})["action"] == "ship"


def test_without_a_window_outcomes_that_still_arrive_are_future_sample():
    blast = {"enrolled_by_day": [N] * 10}
    assert decide_experiment(CLOSE, **blast)[["action", "evsi"]].tolist() == ["too_close", 0]
    assert (
        decide_experiment(CLOSE, **blast, means_by_day={2: {"A": 0.05, "B": 0.05}})["action"]
        == "keep_running"
    )


def test_cuped_reduces_evpi_and_sets_days_saved():
    experiments, _, history, health = build_tables(test=Experiment({"A": (10, 100, N), "B": (10.1, 100, N)}))
    moments = pd.DataFrame({"variation": ["A", "B"], "sample_mean": [10, 10.1]}).assign(
        experiment_id="test",
        metric="booking",
        is_final=False,
        units=N,
        sample_variance=100,
        covariate_mean=10,
        covariate_variance=100,
        sample_covariance=80,
    )
    row = decisions(
        experiments, analyze_experiment_by_group(moments, control="A").table, history, health
    ).iloc[0]
    se = 0.6 * np.sqrt(100 / 10**2 / N + 100 / 10.1**2 / N)
    assert row["evpi"] == pytest.approx(value_of_information(np.log(1.01), se, 1).evpi, rel=0.01)
    assert row["days_saved_by_cuped"] == pytest.approx(10 * 0.64 / 0.36, rel=0.01)


def draw_edge_case_experiment(rng: np.random.Generator) -> Experiment:
    def pick(*options):
        return options[rng.integers(len(options))]

    size, is_sum = pick(0, 1, 30, 3000, 10**8), rng.random() < 0.4
    arms = {}
    for name in "ABCDE"[: rng.integers(1, 6)]:
        units = pick(size, size, size, size // 10, 0)
        if is_sum and units > 1:
            arms[name] = (pick(10, 10, 10.1, 0, -10, 1e9), pick(100, 100, 1e-6, 0), units)
        elif not is_sum:
            arms[name] = (rng.binomial(units, pick(0.1, 0.1, 0.101, 0, 1)), units)
    return Experiment(
        arms,
        age=pick(0.01, 3, 7, 10.5, 21, 400),
        planned_days=pick(None, 1, 21),
        ended=pick(None, None, 2, 15),
        window_days=pick(0, 0, 3),
        pending=pick(0, size),
        direction=pick("increase", "decrease"),
        prior_sd=pick(None, None, 1e-6, 10),
        tolerance=pick(None, 0, 1),
        enrolled_by_day=pick([], [0] * 10, [size] * 10, [size * day // 10 for day in range(11)]),
    )


def test_invariants_hold_for_edge_case_experiments():
    rng = np.random.default_rng(0)
    frames = build_tables(**{f"e{index}": draw_edge_case_experiment(rng) for index in range(1000)})
    table = decisions(*frames)
    assert len(table) == 1000
    assert not (table["is_final"] & (table["action"] == "keep_running")).any()
    assert not table["reason"].str.contains(r"\b(?:nan|None|inf)\b|–").any()
    weighed = table.dropna(subset="shrunk_lift")
    assert len(weighed) > 100
    assert (
        weighed["evsi"].between(0, weighed["evpi"]) & weighed["prob_decision_changes"].between(0, 1)
    ).all()
    leaders = table.merge(frames[1], on=["experiment_id", "variation"])
    shipped = leaders[leaders["action"] == "ship"]
    assert len(shipped) > 30
    assert (shipped["status"] == "ok").all()
    assert not (shipped["verdict"] == "worse").any()
    assert ((shipped["evidence"] == "clear") <= (shipped["verdict"] == "better")).all()
    power = power_table(*frames)
    assert power["power_with_prior"].between(0, power["power_frequentist"]).all()
