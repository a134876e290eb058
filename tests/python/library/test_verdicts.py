"""The overall verdict's guarantees, and the history that shows it day by day."""

import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from facetlift import analyze_experiment_by_group, schemas
from facetlift.analysis.history import history
from facetlift.stats.verdict import _MIXTURE, compute_boundary
from validation import false_verdicts
from validation.frames import build_daily_frame, frame


@pytest.mark.parametrize("units", [10, 1000, 10**5, 10**9])
def test_boundary_is_where_the_mixture_likelihood_ratio_reaches_one_over_alpha(units):
    def log_ratio(z):
        terms = [w * stats.norm.pdf(z, scale=np.sqrt(1 + units / 2 * size**2)) for size, w in _MIXTURE]
        return np.log(sum(terms) / stats.norm.pdf(z) * 0.05)

    assert sum(weight for _, weight in _MIXTURE) == pytest.approx(1)
    assert compute_boundary(units, units, 0.05, False) == pytest.approx(
        optimize.brentq(log_ratio, 1, 9), abs=1e-4
    )
    assert compute_boundary(units, units, 0.05, True) == pytest.approx(1.959964)


@pytest.mark.parametrize("units", [(900, 100), (100, 900), (2700, 300), (150, 150), (1200, 1200)])
def test_single_look_false_verdict_rate(units):
    chances = false_verdicts.enumerate_single_look(units)
    assert chances.max() <= 0.03
    assert 0.01 < chances.sum() <= 0.05


def test_five_arms():
    shares = false_verdicts.simulate_single_look((20_000,) * 5, runs=6000)
    assert shares["any"] <= 0.05 < shares["plain interval"]


@pytest.mark.parametrize("units", [(50_000, 50_000), (18_000, 2_000)])
def test_daily_looks(units):
    shares = false_verdicts.simulate_daily_looks(units, runs=400)
    assert shares["any"] <= 0.05
    assert shares["plain interval"] > 0.2


def test_large_effect_in_a_small_running_test_is_significant():
    data = frame(successes=np.array([[10, 35], [3, 17]]), units=np.array([[100], [20]]), is_final=False)
    assert analyze_experiment_by_group(data).table["verdict"][1::2].tolist() == ["better", "better"]


def test_final_balanced_large_sample_verdict_equals_the_interval():
    random = np.random.default_rng(0)
    units = random.poisson(3000, (5000, 2))
    table = analyze_experiment_by_group(
        frame(successes=random.binomial(units, [0.05, 0.061]), units=units)
    ).table
    expected = np.select(
        [table["difference_lower"] > 0, table["difference_upper"] < 0], ["better", "worse"], ""
    )
    assert table["verdict"][1::2].replace("unclear", "").tolist() == expected[1::2].tolist()


def test_a_verdict_never_contradicts_its_interval():
    random = np.random.default_rng(1)
    units = (10 ** random.uniform(1, 4, (2000, 3))).astype(int)
    data = frame(successes=random.binomial(units, random.uniform(0.05, 0.2, units.shape)), units=units)
    table = analyze_experiment_by_group(data).table
    better, worse = (table[table["verdict"] == name] for name in ("better", "worse"))
    assert min(len(better), len(worse)) > 100
    assert (better["difference_lower"] > 0).all()
    assert (worse["difference_upper"] < 0).all()


def test_each_day_of_history_is_that_days_analysis():
    units = np.array([[[0, 4]], [[1000, 1300]], [[9000, 9100]]])
    successes = np.array([[[0, 1]], [[100, 260]], [[900, 1800]]])
    days = build_daily_frame(successes=successes, units=units).assign(weight=1)
    table = history(days.sample(frac=1, random_state=0))
    assert table["as_of_date"][::2].tolist() == [datetime.date(2026, 1, day) for day in (1, 2, 3)]
    # The second day's split is broken, and the third's is not.
    assert table["verdict"][1::2].fillna("").tolist() == ["", "", "better"]
    each = pd.concat([analyze_experiment_by_group(rows).table for _, rows in days.groupby("as_of_date")])
    shared = [name for name in schemas.HISTORY.names if name != "as_of_date"]
    pd.testing.assert_frame_equal(table[shared], each[shared].reset_index(drop=True), check_exact=True)
