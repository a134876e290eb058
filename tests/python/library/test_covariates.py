"""A covariate that differs between the arms, and the covariate of a conversion on a real log."""

import os

import numpy as np
import pandas as pd
import pytest

from facetlift import analyze_experiment_by_group
from facetlift.analysis.history import history
from validation import imbalance, online_retail
from validation.cuped import COVARIATE
from validation.frames import build_daily_frame, data_folder, frame

SPREADS = {"sample_variance": 25.0, "covariate_variance": 25.0, "sample_covariance": 20.0}


def make_arms(earlier, **columns):
    """The outcome is 10% up. `earlier` is the variation's covariate, whose difference has an error of 0.1."""
    means = {"sample_mean": np.array([[10, 11]]), "covariate_mean": np.array([10, earlier])}
    return frame(units=5000, **means, **SPREADS, **columns)


@pytest.mark.parametrize(("earlier", "is_found"), [(10.32, False), (10.34, True), (9.66, True)])
def test_the_threshold_is_one_in_a_thousand(earlier, is_found):
    result = analyze_experiment_by_group(make_arms(earlier, metric="spend"))
    found = result.health[["check_name", "severity", "metric"]].to_numpy().tolist()
    assert found == [["pre_period_imbalance", "warning", "spend"]] * is_found
    assert (result.table["lift"][1] == pytest.approx(0.1)) == is_found
    assert result.table["verdict"][1] == "better"


def test_imbalance_disables_cuped_for_that_metric_only():
    data = pd.concat(
        make_arms(earlier, metric=metric, segment=segment)
        for metric, segment, earlier in [("a", "x", 12), ("a", "y", 10.1), ("b", "x", 10.1), ("b", "y", 10)]
    )
    table, plain = (analyze_experiment_by_group(rows).table for rows in (data, data.drop(columns=COVARIATE)))
    pd.testing.assert_frame_equal(table[:6], plain[:6])
    assert (table["variance_reduction"][7::2] > 0.5).all()


def test_the_last_day_decides_for_all_of_history():
    earlier = np.array([[[10, 10], [10, 11]], [[10, 11], [10, 10]]])
    days = build_daily_frame(units=np.full((2, 2, 2), 5000), covariate_mean=earlier).assign(
        sample_mean=10, **SPREADS
    )
    is_adjusted = history(days)[1::2].set_index("experiment_id")["variance_reduction"].notna()
    assert is_adjusted.groupby(level=0).agg(list).tolist() == [[False, False], [True, True]]


@pytest.mark.parametrize(("metrics", "looks"), [(1, 1), (12, 1), (2, 14)])
def test_healthy_experiments_are_rarely_warned(metrics, looks):
    assert imbalance.measure_warning_rate(metrics, looks, runs=2000) < 0.008


@pytest.mark.skipif(not os.environ.get("FACETLIFT_DATA"), reason="FACETLIFT_DATA is not set")
def test_how_often_a_customer_ordered_predicts_more_than_whether():
    orders = online_retail.read_orders(data_folder())
    removed = online_retail.measure_cuped(orders, pd.Timestamp("2011-07-15"), runs=20)["variance removed"]
    assert removed["conversion, ordered before"] < 0.01
    assert removed["conversion"] >= 0.1
