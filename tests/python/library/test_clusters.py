"""Experiments that randomise clusters of units."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import facetlift
from validation import kind_experiments as designs
from validation import kinds, peers


def simulate_pupils(schools=200, seed=0, spread=10):
    """Schools differ in their rate, and each has pupils of every year."""
    random = np.random.default_rng(seed)
    school = np.repeat(np.arange(schools), random.integers(20, 200, schools))
    passed = random.random(len(school)) < random.beta(0.4 * spread, 0.6 * spread, schools)[school]
    variation, year = np.array(["A", "B"])[school % 2], random.choice([*"1234"], len(school))
    return pd.DataFrame({"school": school, "variation": variation, "year": year, "y": passed})


def aggregate_rows(units, dimensions=("overall",)):
    def row(own):
        return pd.Series({"successes": own["y"].sum(), **facetlift.moments(own["y"], cluster=own["school"])})

    return pd.concat(
        units.assign(dimension=name, segment=units.get(name, "all"))
        .groupby(["dimension", "segment", "variation"])
        .apply(row)
        .reset_index()
        for name in dimensions
    )


def analyze_frame(frame, **options):
    return facetlift.analyze_experiment_by_group(frame, control="A", **options)


@pytest.mark.parametrize("kind", ["conversion", "sum", "ratio"])
def test_statsmodels_agrees(kind):
    assert max(peers.compare_with_statsmodels(600, kind, seed=1).values()) < 1


def test_clustered_means_and_counts_are_per_unit():
    units = simulate_pupils()
    result, arms = analyze_frame(aggregate_rows(units)), units.groupby("variation")
    assert result.table["mean"].tolist() == pytest.approx(arms["y"].mean().tolist())
    assert result.table["units"].tolist() == arms.size().tolist()
    assert result.table["clusters"].tolist() == [100, 100]
    assert result.draws(5000).std().tolist() == pytest.approx(
        result.table["standard_error"].tolist(), rel=0.03
    )


def test_ten_equal_clusters_get_about_students_interval():
    rates = np.array([38, 41, 45, 36, 40, 44, 39, 42, 37, 43]) / 100
    units = pd.DataFrame(
        {
            "school": np.repeat(np.arange(10), 100),
            "y": (np.arange(100) < 100 * rates[:, None].round(2) - 0.5).ravel(),
        }
    )
    row = analyze_frame(
        aggregate_rows(pd.concat([units.assign(variation=name) for name in "AB"]))
    ).table.iloc[1]
    expected = stats.t.ppf(0.975, 9) * stats.sem(rates)
    assert row["mean_upper"] - row["mean"] == pytest.approx(expected, rel=0.015)
    assert 1.96 * row["standard_error"] == pytest.approx(expected, rel=0.015)


def test_few_clusters_or_one_dominant_cluster_give_low_data():
    few = simulate_pupils(12, spread=1000)
    giant = simulate_pupils(spread=1000)
    giant = giant.assign(school=giant["school"].mask(giant["school"] < 100, giant["school"] % 2))
    for units in (few, giant):
        row = analyze_frame(
            aggregate_rows(units.assign(y=units["y"] | (units["variation"] == "B") & (units["year"] == "1")))
        ).table.iloc[1]
        assert row["status"] == "low_data"
        assert row["lift"] > 0.2


def test_zero_successes_give_a_nonzero_interval():
    table = analyze_frame(aggregate_rows(simulate_pupils().assign(y=False))).table
    assert table["mean_lower"].tolist() == [0, 0]
    assert (table["mean_upper"] > 0.01).all()


def test_the_split_is_checked_by_cluster():
    units = simulate_pupils()
    larger = pd.concat([units, units[units["variation"] == "B"]])
    assert analyze_frame(aggregate_rows(larger), weights="equal").health.empty
    lost = units[(units["variation"] == "A") | (units["school"] < 100)]
    health = analyze_frame(aggregate_rows(lost), weights="equal").health
    assert health["check_name"].tolist() == ["sample_ratio"]
    assert "B has 50 clusters (expected 75)" in health["message"][0]
    assert f"p = {stats.chisquare([100, 50]).pvalue:.3g}" in health["message"][0]


def test_segments_are_checked_by_cluster():
    units = simulate_pupils()
    by_chance = units.assign(
        region=np.where(units["school"].isin(range(0, 40, 3)) | (units["school"] < 9), "n", "s")
    )
    skewed = units.assign(region=np.where((units["school"] < 80) & (units["variation"] == "B"), "n", "s"))
    assert analyze_frame(aggregate_rows(by_chance, ["overall", "year", "region"])).health.empty
    health = analyze_frame(aggregate_rows(skewed, ["overall", "year", "region"])).health
    assert health[["check_name", "dimension"]].to_numpy().tolist() == [["segment_ratio", "region"]]


def test_pooling_keeps_the_variance_shared_between_segments():
    table = analyze_frame(aggregate_rows(simulate_pupils(spread=4), ["overall", "year"])).table.query(
        "variation == 'B'"
    )
    overall = (table["lift_upper"] - table["lift_lower"]).iloc[0]
    pooled = (table["pooled_lift_upper"] - table["pooled_lift_lower"]).iloc[1:]
    assert pooled.between(0.95 * overall, 1.3 * overall).all()


def test_segments_are_not_added_up():
    with pytest.raises(facetlift.InputError, match="cannot be added up"):
        analyze_frame(aggregate_rows(simulate_pupils(), ["year"]))


def test_clustered_rows_without_moments_are_rejected():
    frame = pd.DataFrame({"variation": ["A", "B"], "successes": 400, "units": 1000, "clusters": 20})
    with pytest.raises(facetlift.InputError, match="with clusters, a row needs"):
        analyze_frame(frame)


@pytest.mark.parametrize(
    ("design", "clusters", "share"),
    [
        (designs.build_clustered_conversion(0.3, 0.05, 0.4), 20, 0.5),
        (designs.build_clustered_conversion(0.3, 0.1, 0.4, is_adjusted=True), 40, 0.5),
        (designs.build_clustered_conversion(0.3, 0.1, 1), 600, 0.1),
        (designs.build_clustered_spend("sum", 0.8, 1), 200, 0.5),
        (designs.build_clustered_spend("ratio", 0.4, 1.5), 200, 0.5),
    ],
)
def test_coverage_and_false_verdicts(design, clusters, share):
    shares = kinds.simulate_single_look(design, clusters, share, runs=2000)
    assert shares["ok"] > 0.5
    assert min(shares["difference"], shares["lift"]) >= 0.93
    assert shares["better"] + shares["worse"] <= 0.05


def test_daily_looks():
    assert (
        kinds.simulate_daily_looks(designs.build_clustered_conversion(0.3, 0.1, 1), 200, 0.5, runs=300)
        <= 0.05
    )
