"""The prior that each experiment learns from earlier ones."""

import numpy as np
import pytest
from library.experiments import Experiment, build_tables

from facetlift.decisions.rule import decisions
from facetlift.stats import prior

N = 4_000_000


def make_past_experiment(lift: float, **settings) -> Experiment:
    settings = {"start": 0, "ended": 10, "age": 40, **settings}
    return Experiment({"A": (N // 10, N), "B": (round(N / 10 * (1 + lift)), N)}, **settings)


FIVE = {f"past {i}": make_past_experiment(lift) for i, lift in enumerate([0.01, -0.01, 0.012, -0.008, 0.01])}


def get_prior(others: dict[str, Experiment], **settings) -> list:
    this = make_past_experiment(0.5, **{"start": 20, "age": 20, **settings})
    table = decisions(*build_tables(this=this, **others)).set_index("experiment_id")
    return table.loc["this", ["prior_source", "prior_experiments", "prior_sd"]].tolist()


def learn_prior(estimates: np.ndarray, se: float) -> float:
    count = len(estimates)
    evidence = prior.compute_log_likelihoods(estimates, np.full(count, se), np.arange(count), count)
    return prior.learn_prior_sd(evidence.sum(axis=0), np.array(count)).item()


def test_prior_is_learned_from_five_earlier_experiments():
    source, count, prior_sd = get_prior(FIVE)
    assert (source, count) == ("learned", 5)
    assert 0.01 < prior_sd < 0.016


@pytest.mark.parametrize(
    "fifth",
    [
        make_past_experiment(0.01, error="sample_ratio"),
        make_past_experiment(0.01, ended=21),
        make_past_experiment(0.01, ended=None),
        make_past_experiment(0.01, metric="other"),
    ],
    ids=["unhealthy", "ended after this began", "still running", "another metric"],
)
def test_ineligible_experiments_are_excluded_from_the_prior(fifth):
    assert get_prior({**FIVE, "past 4": fifth}) == ["default", 0, 0.05]


def test_prior_excludes_experiments_with_open_windows():
    assert get_prior(FIVE, window_days=10)[0] == "learned"
    assert get_prior(FIVE, window_days=11)[0] == "default"


def test_prior_sd_setting_overrides_the_learned_prior():
    assert get_prior(FIVE, prior_sd=0.2) == ["setting", 0, 0.2]


@pytest.mark.parametrize("true_sd", [0.006, 0.05, 0.3])
def test_true_prior_sd_is_recovered_from_noisy_estimates(true_sd):
    estimates = np.random.default_rng(0).normal(0, true_sd * np.sqrt(2), 2000)
    assert learn_prior(estimates, se=true_sd) == pytest.approx(true_sd, rel=0.08)


def test_uninformative_estimates_give_the_default_prior():
    assert learn_prior(np.zeros(5), se=100) == pytest.approx(0.05, rel=0.02)


def test_null_results_do_not_collapse_the_prior():
    assert learn_prior(np.zeros(20), se=0.02) > 0.004


def test_one_outlier_does_not_widen_the_prior():
    estimates = np.random.default_rng(0).normal(0, 0.01, 20)
    assert learn_prior(np.append(estimates, -1.5), se=0.002) == pytest.approx(
        learn_prior(estimates, se=0.002), rel=0.01
    )


@pytest.mark.parametrize("others", [{}, FIVE], ids=["default", "learned"])
def test_large_precise_lift_is_not_over_shrunk(others):
    this = Experiment({"A": (800, 8000), "B": (1200, 8000)}, start=20)
    row = decisions(*build_tables(this=this, **others)).set_index("experiment_id").loc["this"]
    assert row["shrunk_lift_lower"] < 0.5 < row["shrunk_lift_upper"]
    assert row["fitted_prior_sd"] > 4 * row["prior_sd"]
    assert row["evsi_threshold"] == pytest.approx(0.007 * row["prior_sd"] * np.sqrt(2 / np.pi))


def test_a_prior_that_is_set_stays_exactly_normal():
    this = Experiment({"A": (10, 100, 800), "B": (15, 225, 800)}, prior_sd=0.05)
    row = decisions(*build_tables(this=this)).iloc[0]
    assert row["shrunk_lift"] == pytest.approx(1.5**0.5 - 1)
    assert "too cautious" in row["reason"]
