"""Power, ab__power, the value of more days, and the planner."""

import doctest
from pathlib import Path

import numpy as np
import pytest
from library.experiments import Experiment, build_tables

from facetlift import InputError, plan, power
from facetlift.decisions.rule import decisions
from facetlift.planning import power_table, value_of_more_days
from validation import power_by_simulation, stopping_rule

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

N = 20_000
REVENUE = {"A": (10, 100, N), "B": (10, 100, N)}


def test_textbook_values():
    assert power(0, 1) == pytest.approx(0.05)
    assert power([2.801585, -2.801585], 1) == pytest.approx(0.8, abs=1e-5)
    assert power(0, 1, alpha=0.05, prior_sd=1) == pytest.approx(0.005575, abs=1e-6)


@pytest.mark.parametrize("case", power_by_simulation.CASES[::5])
def test_formulas_match_simulation(case):
    expected = power_by_simulation.simulate_power(*case, 50_000)
    assert power_by_simulation.compute_power(*case) == pytest.approx(expected, abs=0.01)


def test_a_prior_never_adds_power():
    effect, se, prior_sd = 10.0 ** np.random.default_rng(0).uniform(-4, 1, (3, 50_000))
    assert (power(effect, se, prior_sd=prior_sd) <= power(effect, se)).all()
    assert np.isfinite(power([1e300, 0], [1e-300, 1e300], prior_sd=1e-300)).all()


@pytest.mark.parametrize("bad", [{"se": 0}, {"alpha": 5}, {"prior_sd": -1}, {"effect": np.nan}])
def test_bad_power_arguments_are_named(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))} must be"):
        power(**{"effect": 0.1, "se": 0.1, **bad})


def test_power_table_uses_history_and_then_recent_enrollment():
    enrolled = [9000, 12_000, *range(13_000, N + 1, 1000)]
    table = power_table(*build_tables(test=Experiment(REVENUE, planned_days=30, enrolled_by_day=enrolled)))
    rows = table[table["effect"] == 0.02].set_index("days").loc[[1, 2, 10, 30]]
    assert rows["units"].tolist() == [18_000, 24_000, 40_000, 80_000]
    se = np.sqrt(4 / rows["units"].to_numpy())
    assert rows["power_frequentist"].to_numpy() == pytest.approx(power(np.log(1.02), se))
    assert rows["power_with_prior"].to_numpy() == pytest.approx(power(np.log(1.02), se, prior_sd=0.05))


def test_the_table_takes_the_weakest_comparison_and_the_metric_s_direction():
    experiment = Experiment({**REVENUE, "C": (10, 100, N // 4)}, direction="decrease")
    table = power_table(*build_tables(test=experiment, empty=Experiment({})))
    assert set(table["experiment_id"]) == {"test"}
    assert not table.duplicated(["days", "effect"]).any()
    row = table.set_index(["days", "effect"]).loc[10, -0.05]
    assert row["power_frequentist"] == pytest.approx(power(np.log(0.95), np.sqrt(5 / N)))


def test_no_experiments_give_an_empty_table():
    frames = [frame.iloc[:0] for frame in build_tables(test=Experiment(REVENUE))]
    assert power_table(*frames).empty


def test_value_of_more_days_matches_the_decision_evsi():
    frames = build_tables(test=Experiment({"A": (2000, N), "B": (2030, N), "C": (2010, N)}, age=10.3))
    curve = value_of_more_days(*frames[:3], 0.05)
    assert (np.diff(curve["evsi"]) > 0).all()
    assert np.interp(10.7, curve["extra_days"], curve["evsi"]) == pytest.approx(
        decisions(*frames)["evsi"].item()
    )
    assert value_of_more_days(*build_tables(test=Experiment(REVENUE, ended=9))[:3], 0.05).empty


def test_the_plan_matches_the_textbook_sample_size():
    # Two proportions, 10% against 11%, at 5% and 80%.
    units = 2 * 2.801585**2 * (0.1 * 0.9 + 0.11 * 0.89) / 0.01**2
    result = plan(0.1, 100, effect=0.1)
    assert result.units_frequentist == pytest.approx(units, rel=0.01)
    assert result.days_with_prior > result.days_frequentist
    curve = result.curve
    assert curve.loc[curve["power_with_prior"] >= 0.8, "days"].min() == result.days_with_prior


def test_arms_and_cuped_scale_the_plan():
    days = plan(10, 10, sd=10).days_frequentist
    assert days == pytest.approx(2 * 2 * 2.801585**2 * 100 / 0.5**2 / 10, rel=0.01)
    assert plan(10, 10, arms=4, sd=10).days_frequentist == pytest.approx(2 * days, abs=2)
    assert plan(10, 10, sd=10, variance_reduction=0.5).days_frequentist == pytest.approx(days / 2, abs=1)


def test_planned_evsi_days_match_the_published_simulation():
    run = stopping_rule.simulate_published(30_000)
    similar = np.abs(np.abs(run.effect) - 0.04) < 0.004
    traffic = 2 * (1 + 1 / 1.04**2) / stopping_rule.FINAL_SE**2 / 21
    result = plan(1, traffic, effect=0.04, sd=1, planned_days=21, evsi_tolerance=0.001, window_hours=48)
    assert result.expected_days_evsi - 2 == pytest.approx(run.days[similar].mean(), abs=0.4)
    assert result.expected_days_evsi < result.expected_days_evsi_if_no_effect


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"baseline": 5}, "baseline must be a rate"),
        ({"traffic": 0}, "traffic must be"),
        ({"arms": 1}, "arms must be a whole number from 2"),
        ({"arms": 2.5}, "arms must be a whole number"),
        ({"effect": 0}, "effect must be"),
        ({"effect": 10}, "out of range"),
        ({"effect": 1e-5}, "over 100,000 days"),
        ({"planned_days": 0}, "planned_days must be"),
    ],
)
def test_invalid_plan_arguments_raise_input_error(bad, message):
    with pytest.raises(InputError, match=message):
        plan(**{"baseline": 0.1, "traffic": 1000, **bad})


@pytest.mark.parametrize("page", ["decisions", "power"])
def test_the_examples_in_the_docs_run(page):
    path = Path(__file__).parents[3] / "docs" / f"{page}.md"
    outcome = doctest.testfile(str(path), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_the_plan_says_how_often_the_rule_ships():
    result = plan(0.1, 5000)
    assert result.prob_ships_if_no_effect < 0.15 < 0.6 < result.prob_ships < result.prob_picks_best
    costly = plan(0.1, 5000, min_lift=0.1)
    assert costly.prob_ships < 0.01 and costly.prob_picks_best > 0.95
