"""Status, coverage and verdicts for signed values, few units and heavy tails."""

import numpy as np
import pandas as pd
import pytest
from library.experiments import decide_experiment
from scipy import stats

import facetlift
from facetlift.stats import skew
from validation import kind_experiments as designs
from validation import kinds


def analyze_rows(*rows):
    return facetlift.analyze_experiment_by_group(
        pd.DataFrame(rows).assign(variation=["A", "B"]), control="A"
    ).table


@pytest.mark.parametrize("has_nonzero_units", [True, False])
@pytest.mark.parametrize(
    ("means", "units", "expected"),
    [((-2, 3), 1000, "better"), ((3, -3), 1000, "worse"), ((-2, 3), 200, "better")],
)
def test_means_of_opposite_signs_get_a_verdict(means, units, expected, has_nonzero_units):
    counts = {"units": units, "nonzero_units": units if has_nonzero_units else np.nan}
    row = analyze_rows(*({"sample_mean": mean, "sample_variance": 16, **counts} for mean in means)).iloc[1]
    assert (row["status"], row["verdict"]) == ("ok", expected)


def test_a_change_from_loss_to_profit_ships():
    row = decide_experiment({"A": (-2, 16, 1000), "B": (3, 16, 1000)}, ended=9)
    assert row[["action", "variation", "evidence"]].tolist() == ["ship", "B", "clear"]


@pytest.mark.parametrize("rows_per_store", [1, 3, 30])
def test_stores_get_one_answer_as_units_and_as_clusters(rows_per_store):
    random, store_ids = np.random.default_rng(0), np.repeat(np.arange(45), rows_per_store)
    sales = [mean * random.lognormal(0, 0.3, 45)[store_ids] for mean in (100, 136)]
    by_cluster = analyze_rows(*(facetlift.moments(values, cluster=store_ids) for values in sales)).iloc[1]
    by_unit = analyze_rows(*(facetlift.moments(np.bincount(store_ids, values)) for values in sales)).iloc[1]
    assert by_unit["verdict"] == by_cluster["verdict"] == "better"
    columns = ["lift", "lift_lower", "lift_upper", "prob_beats_control"]
    assert by_unit[columns].tolist() == pytest.approx(by_cluster[columns].tolist())


@pytest.mark.parametrize(
    ("design", "size", "share"),
    [
        (designs.build_unit_spend(2), 16_000, 0.1),
        (designs.build_unit_spend(2.5), 31_000, 0.05),
        (designs.build_unit_spend(1), 90, 0.5),
        (designs.build_clustered_spend("sum", 0.8, 0.4), 60, 0.5),
        (designs.build_clustered_spend("sum", 1.2, 0.4), 200, 0.5),
    ],
)
def test_intervals_cover_skewed_values(design, size, share):
    shares = kinds.simulate_single_look(design, size, share, runs=600)
    assert shares["ok"] > 0.25
    assert shares[["mean", "difference", "lift"]].min() >= 0.93
    assert shares["better"] + shares["worse"] <= 0.05


@pytest.mark.parametrize("sigma", [0.3, 1.5])
def test_estimated_skewness_is_exact_for_log_normal_values(sigma):
    mean, variance, expected = stats.lognorm(sigma).stats("mvs")
    actual = skew.estimate_skewness(*np.array([[400], [mean], [variance / 400], [1]]))
    assert actual == pytest.approx(expected / 20)
