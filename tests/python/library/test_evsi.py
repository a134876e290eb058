"""The value of information, for two arms and for many."""

import itertools

import numpy as np
import pytest
from scipy import integrate, stats

from facetlift import InputError, value_of_information
from facetlift.stats.multi_arm import MultiArmPosterior, compute_evsi
from facetlift.stats.stopping import compute_evsi_threshold, should_stop
from validation import evsi_by_simulation


def draw_posterior(count: int, arms: int) -> MultiArmPosterior:
    rng = np.random.default_rng(arms)
    variances = rng.uniform(0.005, 0.04, (count, arms)) ** 2
    growth = np.repeat(rng.uniform(0.05, 4, (count, 1)), arms, axis=1)
    return MultiArmPosterior(
        rng.normal(0, 0.03, (count, arms)), variances, growth, rng.uniform(0.01, 0.1, count)
    )


@pytest.mark.parametrize("estimate", [-0.03, 0.0, 0.01])
def test_two_arms_match_numerical_integration(estimate):
    se, future_se, prior_sd = 0.02, 0.03, 0.05
    variance = 1 / (1 / se**2 + 1 / prior_sd**2)
    mean = variance * estimate / se**2
    further = stats.norm(mean, np.sqrt(variance + future_se**2))

    def later_mean(x):
        return (mean / variance + x / future_se**2) / (1 / variance + 1 / future_se**2)

    turning_point = -mean / variance * future_se**2
    evsi = integrate.quad(lambda x: later_mean(x) * further.pdf(x), turning_point, 1)[0] - max(mean, 0)
    evpi = stats.norm(mean, np.sqrt(variance)).expect(lambda x: x, lb=0, ub=1) - max(mean, 0)
    changes = min(further.cdf(turning_point), further.sf(turning_point))

    value = value_of_information(estimate, se, future_se, prior_sd)
    assert value.posterior_mean == pytest.approx(mean)
    assert (value.evsi, value.evpi, value.prob_decision_changes) == pytest.approx(
        (evsi, evpi, changes), rel=1e-6
    )
    assert value.loss_avoided_if_changed == pytest.approx(evsi / changes, rel=1e-6)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_extremes_stay_finite_and_ordered():
    sizes = [1e-300, 1e-10, 1.0, 1e10, 1e300]
    grid = np.array(list(itertools.product([0, -1e300, *sizes], sizes, [0, np.inf, *sizes], sizes)))
    value = value_of_information(*grid.T)
    assert all(np.isfinite(column).all() for column in vars(value).values())
    assert ((value.evsi >= 0) & (value.evsi <= value.evpi)).all()
    certain = value_of_information(1, 1e-10, 0.01, prior_sd=1)
    assert (certain.posterior_mean, certain.evpi, certain.evsi) == (1, 0, 0)


def test_evsi_rises_from_zero_to_evpi_with_sample_size():
    value = value_of_information([[0.0], [0.02]], 0.02, [np.inf, 0.1, 0.03, 0.01, 0])
    assert (np.diff(value.evsi, axis=1) > 0).all()
    assert value.evsi[:, 0].tolist() == [0, 0]
    assert value.evsi[:, -1] == pytest.approx(value.evpi[:, -1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.nan, 1, 1), "estimate must be a finite number"),
        ((0, [1, 0], 1), r"se must be .* not 0 \(at position 1\)"),
        ((0, 1, -1), "future_se must be 0 or more"),
        ((0, 1, 1, 0), "prior_sd must be"),
        (("much", 1, 1), "not 'much'"),
        (([0, 0], [1, 1, 1], 1), "do not broadcast"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        value_of_information(*arguments)


def test_two_arm_posterior_matches_value_of_information():
    multi_arm = draw_posterior(200, 2)
    se = np.sqrt(multi_arm.variances.sum(axis=1))
    value = value_of_information(
        np.diff(multi_arm.scores)[:, 0], se, se / np.sqrt(multi_arm.growth[:, 0]), multi_arm.prior_sd
    )
    np.testing.assert_allclose(compute_evsi(multi_arm), (value.evsi, value.prob_decision_changes), rtol=1e-9)
    np.testing.assert_allclose(compute_evsi(multi_arm.with_perfect_information())[0], value.evpi, rtol=1e-9)


@pytest.mark.parametrize("name", evsi_by_simulation.CASES)
def test_evsi_matches_brute_force(name):
    case = evsi_by_simulation.CASES[name]
    expected = evsi_by_simulation.compute_by_brute_force(*case, 500_000)
    assert evsi_by_simulation.compute_with_library(*case) == pytest.approx(expected, rel=0.04)


def test_a_hundred_tied_arms_are_worth_the_expected_maximum_of_a_hundred_normals():
    multi_arm = MultiArmPosterior(
        np.zeros((1, 100)), np.ones((1, 100)), np.full((1, 100), np.inf), np.array([1e4])
    )
    evpi, changes = compute_evsi(multi_arm)
    assert evpi.item() == pytest.approx(2.50759, rel=0.03)
    assert changes.item() == pytest.approx(0.99, abs=0.02)


@pytest.mark.parametrize("arms", [3, 6])
def test_many_arm_evsi_grows_with_the_sample_up_to_evpi(arms):
    multi_arm = draw_posterior(100, arms)
    values = [
        compute_evsi(
            MultiArmPosterior(
                multi_arm.scores, multi_arm.variances, np.full((100, arms), growth), multi_arm.prior_sd
            )
        )[0]
        for growth in (0, 0.1, 0.5, 1, 3, 10, np.inf)
    ]
    assert (values[0] == 0).all()
    assert (np.diff(values, axis=0) >= 0).all()


def test_evsi_is_independent_of_arm_order_and_other_experiments():
    multi_arm, order = draw_posterior(50, 4), [0, 3, 1, 2]
    shuffled = MultiArmPosterior(
        multi_arm.scores[:, order], multi_arm.variances[:, order], multi_arm.growth, multi_arm.prior_sd
    )
    assert compute_evsi(shuffled.take(np.arange(7, 12)))[0] == pytest.approx(
        compute_evsi(multi_arm)[0][7:12], rel=1e-12
    )


def test_the_rule_is_evsi_against_the_threshold_from_day_seven():
    multi_arm = draw_posterior(1000, 4)
    expected = compute_evsi(multi_arm)[0] <= compute_evsi_threshold(multi_arm.prior_sd, 0.01)
    assert 100 < expected.sum() < 900
    assert (should_stop(multi_arm, 7, tolerance=0.01) == expected).all()
    assert not should_stop(multi_arm, 6.99, tolerance=1).any()
    assert should_stop(multi_arm, 1, is_final=True, tolerance=0).all()
