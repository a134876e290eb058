"""Partial pooling of a dimension's segments.

Segment k has an estimate y_k ~ Normal(θ_k, s_k²), and θ_k ~ Normal(μ, τ²) with a flat prior on μ.
τ is exactly 0 with probability PROB_HOMOGENEOUS, and otherwise half-Cauchy with scale TAU_SCALE
times the typical standard error, √(K / Σ 1/s_k²). Given τ all is closed-form, and τ is integrated on a grid.

One normal distribution would over-shrink a single outlier among similar segments. So, in estimating
θ_k, the segment may be an outlier: the others follow the model above and θ_k has a flat prior, of density
OUTLIER_DENSITY / (K × the standard error of y_k minus the others' weighted mean).

The estimate is the median of that posterior. The interval leaves out τ = 0: a few segments cannot tell
τ = 0 from a τ of about a standard error, and an interval that includes τ = 0 covers under 92% there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtri, softmax

from facetlift.stats.arrays import Flags, Floats, Integers
from facetlift.stats.families import iterate_family_batches, sum_other_segments
from facetlift.stats.normal_mixture import NormalMixtures

PROB_HOMOGENEOUS = 0.2
TAU_SCALE = 5.0
# An outlier becomes as likely as τ = 0 at about the distance where a Bonferroni test finds it.
OUTLIER_DENSITY = 0.01


@dataclass(frozen=True)
class Pooled:
    """Each θ_k's posterior, on the scale of the estimates. NaN where there was nothing to pool with."""

    median: Floats
    lower: Floats
    upper: Floats
    z_score: Floats  # Φ⁻¹ of the probability that θ_k is positive, given τ > 0

    def with_error(self, variance: Floats, level: Floats) -> Pooled:
        """Return the posteriors with an independent normal error of `variance` added to each θ_k."""
        half_width = ndtri((1 + level) / 2) * np.sqrt(variance)
        lower = self.median - np.hypot(self.median - self.lower, half_width)
        upper = self.median + np.hypot(self.upper - self.median, half_width)
        widened = Pooled(
            self.median, lower, upper, self.z_score * (self.upper - self.lower) / (upper - lower)
        )
        return Pooled(*np.where(variance > 0, [*vars(widened).values()], [*vars(self).values()]))


@dataclass(frozen=True)
class _Fit:
    """Arrays shaped (families, segments, grid). The grid's first point is τ = 0."""

    log_joint: Floats  # log prior of τ + log likelihood of all segments
    log_outlier: Floats  # (families, segments): the same, summed over τ, with this segment an outlier
    prior_mean: Floats  # θ_k given τ and the other segments
    prior_variance: Floats


def pool_segments(
    family: Integers, estimate: Floats, variance: Floats, is_included: Flags, level: Floats
) -> Pooled:
    """Return posterior medians, and equal-tailed intervals at `level` conditional on τ > 0."""
    median, lower, upper, z_score = np.full((4, len(family)), np.nan)
    for batch in iterate_family_batches(family, is_included):
        rows = batch.ravel()
        posterior, given_heterogeneity = _compute_posteriors(estimate[batch], variance[batch])
        half_width = ndtri((1 + level[rows]) / 2)
        median[rows] = posterior.quantile(np.zeros(len(rows)))
        lower[rows], upper[rows] = (
            given_heterogeneity.quantile(-half_width),
            given_heterogeneity.quantile(half_width),
        )
        z_score[rows] = -given_heterogeneity.compute_normal_score(0.0)
    return Pooled(median, np.minimum(lower, median), np.maximum(upper, median), z_score)


def compute_log_bayes_factor(
    family: Integers, estimate: Floats, variance: Floats, is_included: Flags
) -> Floats:
    """Return, on each row in `is_included`, its family's log Bayes factor for heterogeneity against none."""
    evidence = np.full(len(family), np.nan)
    for batch in iterate_family_batches(family, is_included):
        fit = _fit_model(estimate[batch], variance[batch])
        joint = fit.log_joint[:, 0]
        varying = logsumexp(np.concatenate([joint[:, 1:], fit.log_outlier], axis=1), axis=1)
        evidence[batch] = (varying - joint[:, 0] - np.log((1 - PROB_HOMOGENEOUS) / PROB_HOMOGENEOUS))[:, None]
    return evidence


def _compute_posteriors(estimate: Floats, variance: Floats) -> tuple[NormalMixtures, NormalMixtures]:
    """Return each θ_k's posterior, and the same without its first component, τ = 0."""
    fit = _fit_model(estimate, variance)
    y, own = estimate[..., None], variance[..., None]
    own_weight = fit.prior_variance / (fit.prior_variance + own)
    log_weight, mean, sd = (
        np.concatenate(parts, axis=-1).reshape(estimate.size, -1)
        for parts in (
            (fit.log_joint, fit.log_outlier[..., None]),
            (fit.prior_mean + own_weight * (y - fit.prior_mean), y),
            (np.sqrt(own_weight * own), np.sqrt(own)),
        )
    )
    return (
        NormalMixtures(softmax(log_weight, axis=1), mean, sd),
        NormalMixtures(softmax(log_weight[:, 1:], axis=1), mean[:, 1:], sd[:, 1:]),
    )


def _fit_model(estimate: Floats, variance: Floats) -> _Fit:
    """Return the fit, factoring the likelihood as that of the other segments times that of y_k given them."""
    tau, log_prior = _build_tau_grid(estimate, variance)
    center = ((estimate / variance).sum(axis=1) / (1 / variance).sum(axis=1))[:, None, None]
    y, own, between = estimate[..., None] - center, variance[..., None], tau[:, None, :] ** 2

    weight = 1 / (own + between)
    others_weight = sum_other_segments(weight)
    others_mean = sum_other_segments(weight * y) / others_weight
    prior_variance = between + 1 / others_weight

    total_weight = weight.sum(axis=1, keepdims=True)
    residual = y - (weight * y).sum(axis=1, keepdims=True) / total_weight
    deviance = (weight * residual**2 - np.log(weight)).sum(axis=1, keepdims=True) + np.log(total_weight)
    log_joint = np.broadcast_to(log_prior[:, None, :] - deviance / 2, weight.shape)

    predictive = own + prior_variance
    log_others = log_joint + ((y - others_mean) ** 2 / predictive + np.log(2 * np.pi * predictive)) / 2
    log_height = np.log(OUTLIER_DENSITY / estimate.shape[1]) - np.log(predictive[..., 0]) / 2
    log_outlier = logsumexp(log_others, axis=-1) + log_height
    # NumPy's order of adding follows the memory layout, which would otherwise vary with the batch.
    return _Fit(*map(np.ascontiguousarray, (log_joint, log_outlier, others_mean + center, prior_variance)))


def _build_tau_grid(estimate: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Return values of τ and the log of their prior mass, each shaped (families, grid).

    The midpoint rule runs on u, with τ = typical_se × sinh(u): even steps near 0, geometric ones far out.
    More segments determine τ more precisely, and get more points.
    """
    segment_count = estimate.shape[1]
    points = int(6 + 3 * np.sqrt(segment_count))
    typical_se = np.sqrt(segment_count / (1 / variance).sum(axis=1, keepdims=True))
    half_width = 4 * np.maximum(np.ptp(estimate, axis=1, keepdims=True) / typical_se, 8)
    step = np.arcsinh(half_width) / points
    u = (np.arange(points) + 0.5) * step
    mass = (2 / np.pi) * TAU_SCALE * np.cosh(u) / (TAU_SCALE**2 + np.sinh(u) ** 2) * step
    tau = np.concatenate([np.zeros_like(typical_se), typical_se * np.sinh(u)], axis=1)
    prior = np.concatenate(
        [np.full_like(typical_se, PROB_HOMOGENEOUS), (1 - PROB_HOMOGENEOUS) * mass], axis=1
    )
    return tau, np.log(prior)
