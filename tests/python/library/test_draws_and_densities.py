"""The two other views of the posteriors agree with the table and with SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from facetlift import InputError, analyze_experiment_by_group

COUNTS = pd.DataFrame(
    {"segment": [*"xxyy"], "variation": [*"ABAB"], "successes": [30, 30, 0, 9], "failures": [70, 70, 20, 11]}
)
SUMS = pd.DataFrame(
    {"variation": [*"ABC"], "units": [4000, 1000, 0], "sample_mean": -2, "sample_variance": 40}
)


def test_draws_are_the_joint_dirichlet():
    result = analyze_experiment_by_group(COUNTS, control="A")
    draws = result.draws(100_000)["experiment", "conversion"]
    buckets = draws["segment"].xs("A", level="variation", axis=1)
    assert buckets.sum(axis=1).to_numpy() == pytest.approx(1)
    dirichlet = stats.dirichlet([31, 71, 1, 21])
    assert buckets.mean().to_numpy() == pytest.approx(dirichlet.mean(), abs=0.001)
    assert buckets.cov().to_numpy() == pytest.approx(dirichlet.cov(), abs=0.00004)

    success, failure = (draws.xs(outcome, level="outcome", axis=1) for outcome in ("success", "failure"))
    rates = success / (success + failure)
    for row in result.table.query("not is_control").itertuples():
        arms = rates[row.dimension][row.segment]
        assert (arms["B"] > arms["A"]).mean() == pytest.approx(row.prob_beats_control, abs=0.006)
        assert (arms["B"] / arms["A"] - 1 < row.lift_upper).mean() == pytest.approx(0.975, abs=0.002)


def test_draws_are_seeded_and_independent_of_other_rows():
    data = COUNTS.assign(experiment_id="one")
    result = analyze_experiment_by_group(data, control="A")
    more = analyze_experiment_by_group(
        pd.concat([COUNTS.assign(experiment_id="more"), data[::-1]]), control="A"
    )
    assert np.array_equal(result.draws(50), more.draws(50)["one"])
    assert not np.array_equal(more.draws(50)["more"], more.draws(50)["one"])
    assert not np.array_equal(result.draws(50), result.draws(50, seed=1))


def test_draws_of_a_mean():
    draws = analyze_experiment_by_group(SUMS, control="A").draws(40_000)
    assert draws.mean().tolist() == pytest.approx([-2, -2, np.nan], abs=0.005, nan_ok=True)
    assert draws.std().tolist() == pytest.approx([0.1, 0.2, np.nan], rel=0.02, nan_ok=True)


@pytest.mark.parametrize(("count", "message"), [(0, "integer"), (2.5, "integer"), (10**9, "limit")])
def test_bad_numbers_of_draws(count, message):
    with pytest.raises(InputError, match=message):
        analyze_experiment_by_group(COUNTS, control="A").draws(count)


def test_beta_curves():
    huge = COUNTS[:2].assign(segment="z", successes=[10**8, 10**9], failures=[9 * 10**8, 0])
    result = analyze_experiment_by_group(pd.concat([COUNTS, huge]), control="A")
    curves = result.densities.groupby(["segment", "variation"])
    for row in result.table.itertuples():
        curve, beta = (
            curves.get_group((row.segment, row.variation)),
            stats.beta(row.successes + 1, row.failures + 1),
        )
        assert curve["point"].tolist() == list(range(1, 34))
        assert curve["density"].to_numpy() == pytest.approx(beta.pdf(curve["value"]), rel=1e-4)
        assert beta.cdf(curve["value"].iloc[[0, -1]]) == pytest.approx([0.0005, 0.9995], abs=1e-5)


def test_normal_curves_and_none_for_an_empty_arm():
    curves = analyze_experiment_by_group(SUMS, control="A").densities
    assert set(curves["variation"]) == {"A", "B"}
    sd = curves["variation"].map({"A": 0.1, "B": 0.2})
    assert curves["density"].to_numpy() == pytest.approx(stats.norm.pdf(curves["value"], -2, sd))
