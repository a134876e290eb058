"""The prior standard deviation τ of true effects, learned from past experiments.

A past estimate y with standard error s is Normal(0, τ² + s²). Its log-likelihood is kept on a grid of τ,
so that of any set of experiments is a sum of rows, and that of "all before this one" a running sum.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from facetlift.stats.arrays import Floats

DEFAULT_PRIOR_SD = 0.05
MIN_EXPERIMENTS = 5

_GRID = np.geomspace(1e-4, 2.0, 200)
# Log τ is Normal with sd 1 a priori, centered so that uninformative data give the default.
_LOG_HYPERPRIOR = -((np.log(_GRID / DEFAULT_PRIOR_SD) + 0.5) ** 2) / 2
# One result in a hundred may be an outlier with standard deviation 1, which must not widen every later prior.
_OUTLIER_SHARE = 0.01
# The median τ of a change that is unlike the earlier ones.
_OUTLIER_SD = 0.3


def compute_mean_absolute_effect(prior_sd: Floats) -> Floats:
    return prior_sd * np.sqrt(2 / np.pi)


def compute_log_likelihoods(
    estimate: Floats, se: Floats, experiment_index: NDArray[np.intp], experiment_count: int
) -> Floats:
    """Return a row of log-likelihoods of τ for each experiment, from its comparisons.

    An experiment's comparisons share a control and often an idea, so they are averaged, to count once.
    """
    y, s = estimate[:, None], se[:, None]
    log_likelihood = np.logaddexp(
        np.log1p(-_OUTLIER_SHARE) + _compute_normal_log_density(y, _GRID**2 + s**2),
        np.log(_OUTLIER_SHARE) + _compute_normal_log_density(y, 1 + s**2),
    )
    totals = create_empty_likelihoods(experiment_count)
    np.add.at(
        totals, experiment_index, log_likelihood / np.bincount(experiment_index)[experiment_index, None]
    )
    return totals


def learn_prior_sd(log_likelihoods: Floats, experiment_count: NDArray[np.intp]) -> Floats:
    """Return the posterior mean of τ for each row of `log_likelihoods`, or else the default.

    The mean, unlike the maximum of the likelihood, is never 0, which would ignore all later data.
    """
    learned = (softmax(log_likelihoods + _LOG_HYPERPRIOR, axis=-1) * _GRID).sum(axis=-1)
    return np.where(experiment_count >= MIN_EXPERIMENTS, learned, DEFAULT_PRIOR_SD)


def create_empty_likelihoods(experiment_count: int) -> Floats:
    return np.zeros((experiment_count, _GRID.size))


def fit_prior_sd(
    estimate: Floats, se: Floats, log_likelihoods: Floats, experiment_count: NDArray[np.intp]
) -> Floats:
    """Return the posterior mean of τ given one comparison's `estimate` and a row of `log_likelihoods`.

    With too few experiments, log τ is Normal with sd 1 around the default. Either way one change in a
    hundred is unlike the others, so that no history, however long, flattens a well-measured lift.
    """
    is_learned = (experiment_count >= MIN_EXPERIMENTS)[:, None]
    baseline = softmax(
        np.where(is_learned, log_likelihoods + _LOG_HYPERPRIOR, _compute_log_hyperprior(DEFAULT_PRIOR_SD)),
        axis=1,
    )
    hyperprior = (1 - _OUTLIER_SHARE) * baseline + _OUTLIER_SHARE * softmax(
        _compute_log_hyperprior(_OUTLIER_SD)
    )
    log_weight = np.log(hyperprior) + _compute_normal_log_density(
        estimate[:, None], _GRID**2 + se[:, None] ** 2
    )
    return (softmax(log_weight, axis=1) * _GRID).sum(axis=1)


def _compute_log_hyperprior(median: float) -> Floats:
    return -(np.log(_GRID / median) ** 2) / 2


def _compute_normal_log_density(x: Floats, variance: Floats) -> Floats:
    return -(x**2 / variance + np.log(variance)) / 2
