"""The pooling arithmetic, against brute-force integration and SciPy's root finder."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from facetlift.stats import pooling
from facetlift.stats.normal_mixture import NormalMixtures

FAMILIES = {
    "alike": ([0.05, 0.02, 0.08, 0.04], [0.04, 0.05, 0.06, 0.1]),
    "one apart": ([0.05, 0.04, 0.06, 0.05, -0.12], [0.03, 0.03, 0.04, 0.05, 0.04]),
    "spread": ([0.3, -0.1, 0.15, -0.25, 0.02, 0.1], [0.05, 0.08, 0.05, 0.1, 0.2, 0.06]),
    "two": ([0.06, -0.04], [0.02, 0.03]),
    "many": (np.sin(np.arange(60) * 2.0) * 0.09, np.linspace(0.03, 0.08, 60)),
}


def compute_normal_density(x, mean, sd):
    return np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))


def compute_likelihoods(y, s):
    """Grids of μ and τ, τ's prior mass, and each segment's likelihood at every (τ, μ)."""
    angle = (np.arange(300) + 0.5) / 300 * np.pi / 2
    tau = np.append(0, pooling.TAU_SCALE * np.sqrt(1 / np.mean(s**-2.0)) * np.tan(angle))
    prior = np.append(pooling.PROB_HOMOGENEOUS, np.full(300, (1 - pooling.PROB_HOMOGENEOUS) / 300))
    steps = np.linspace(-12, 12, 401)
    width = np.hypot(tau, s.max())[:, None] / np.sqrt(len(y) - 1)
    mu = np.average(y, weights=s**-2.0) + width * steps
    each = compute_normal_density(y[:, None, None], mu, np.hypot(s[:, None, None], tau[:, None]))
    return mu, tau, prior[:, None] * width * (steps[1] - steps[0]), each


def height(s, k):
    return pooling.OUTLIER_DENSITY / len(s) / np.sqrt(s[k] ** 2 + 1 / np.sum(np.delete(s, k) ** -2.0))


def integrate_cdf(y, s, k, given_spread):
    mu, tau, mass, each = compute_likelihoods(y, s)
    others = mass * np.delete(each, k, axis=0).prod(axis=0)
    together, apart = others * each[k], others.sum() * height(s, k)
    together[0] *= not given_spread
    kept = (tau**2 / (tau**2 + s[k] ** 2))[:, None]
    # With no spread θ is μ itself, and each grid point stands for the step around it.
    sd = np.where(kept > 0, np.sqrt(kept) * s[k], (mu[0, 1] - mu[0, 0]) / 2)

    def cdf(x):
        below = (together * ndtr((x - mu - kept * (y[k] - mu)) / sd)).sum()
        return (below + apart * ndtr((x - y[k]) / s[k])) / (together.sum() + apart)

    return cdf


def make_family(y, s):
    return np.zeros(len(y), dtype=int), y, s**2, np.ones(len(y), dtype=bool)


@pytest.mark.parametrize("name", FAMILIES)
def test_quantiles_match_integration_over_mean_and_tau(name):
    y, s = map(np.array, FAMILIES[name])
    pooled = pooling.pool_segments(*make_family(y, s), np.full(len(y), 0.9))
    for k in (0, len(y) - 1):
        cdf = integrate_cdf(y, s, k, given_spread=True)
        assert cdf(pooled.lower[k]) == pytest.approx(0.05, abs=0.003)
        assert cdf(pooled.upper[k]) == pytest.approx(0.95, abs=0.003)
        assert cdf(0) == pytest.approx(ndtr(-pooled.z_score[k]), abs=0.003)
        assert integrate_cdf(y, s, k, given_spread=False)(pooled.median[k]) == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("name", FAMILIES)
def test_bayes_factor_agrees_with_integration(name):
    y, s = map(np.array, FAMILIES[name])
    *_, mass, each = compute_likelihoods(y, s)
    together = (mass * each.prod(axis=0)).sum(axis=1)
    apart = sum((mass * np.delete(each, k, axis=0).prod(axis=0)).sum() * height(s, k) for k in range(len(y)))
    factor = (
        (together[1:].sum() + apart)
        / (1 - pooling.PROB_HOMOGENEOUS)
        / (together[0] / pooling.PROB_HOMOGENEOUS)
    )
    assert pooling.compute_log_bayes_factor(*make_family(y, s)) == pytest.approx(np.log(factor), abs=0.03)


@pytest.mark.parametrize("distance", [6, 50, 5_000])
def test_single_outlier_among_100_segments_is_not_shrunk(distance):
    y, s = np.append(np.random.default_rng(0).normal(size=100), distance), np.ones(101)
    pooled = pooling.pool_segments(*make_family(y, s), np.full(101, 0.95))
    assert pooled.median[-1] == pytest.approx(distance, abs=0.1)


def test_dominant_segment_causes_no_precision_loss():
    y, s = np.array([0.1, 0.3, -0.2]), np.array([1e-9, 0.2, 0.3])
    extreme = pooling.pool_segments(*make_family(y, s), np.full(3, 0.95))
    assert extreme.median[0] == pytest.approx(0.1, abs=1e-9)
    assert np.all((extreme.lower[1:] < extreme.upper[1:]) & np.isfinite(extreme.upper[1:]))


def test_mixture_quantiles_agree_with_a_root_finder_also_between_modes():
    rng = np.random.default_rng(1)
    weight = rng.dirichlet(np.full(5, 0.3), 200)
    mean, sd = rng.normal(0, 10, (200, 5)), rng.lognormal(0, 2, (200, 5))
    levels = rng.choice([0.00005, 0.025, 0.5, 0.975], 200)
    found = NormalMixtures(weight, mean, sd).quantile(ndtri(levels))
    for w, m, s, level, value in zip(weight, mean, sd, levels, found, strict=True):
        ends = [
            brentq(lambda x, p=p, w=w, m=m, s=s: w @ ndtr((x - m) / s) - p, -1e5, 1e5)
            for p in ndtr(ndtri(level) + np.array([-1e-3, 1e-3]))
        ]
        assert ends[0] <= value <= ends[1]
