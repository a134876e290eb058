"""Which arm to give each segment of a dimension, and whether that beats one arm for everyone.

A treatment's estimate in segment s is y ~ Normal(θₛ, v). The θₛ vary around their precision-weighted
mean with standard deviation σ, and that mean is the overall effect, Normal(0, τ²). Most dimensions do not
matter, so σ is usually exactly 0, and otherwise half-Cauchy.
Given σ all is closed-form, and σ is integrated on a grid.

Everything here is a posterior expectation. That is what allows for having chosen the dimension and its
segments from the same data: a difference that may be luck is shrunk before it is promised.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from facetlift.stats.arrays import Flags, Floats, Integers

_BETWEEN_SEGMENT_SDS = np.concatenate([[0], np.geomspace(0.002, 2, 16)])
_SD_SCALE = 0.5  # of the half-Cauchy, in prior standard deviations
_ODDS_OF_VARYING = 1.0  # that an experiment's effect varies along some dimension
_UNINFORMATIVE_VARIANCE = 1e4  # the variance of a missing estimate

# With four dimensions this asks for data six times likelier if the effect varies than if it does not.
_MIN_PROB_VARIES = 0.6
_MIN_PROB_VARIES_TO_WAIT = 0.35  # from which a plan is worth waiting for
_MIN_PROB_PAYS = 0.8  # given that the effect varies
_MIN_PROB_DIFFERS = 0.975
_MIN_OWN_WEIGHT = 1 / 3  # of a segment's own data in its estimate, for it to be decided by itself


@dataclass(frozen=True)
class DimensionEstimates:
    """Estimates by segment, for dimensions with the same numbers of treatments and segments."""

    estimates: Floats
    """Dimensions by treatments by segments, signed so that more is better. NaN with too little data."""
    variances: Floats
    weights: Floats
    """Dimensions by segments: each one's part of the metric's total."""
    is_catch_all: Flags
    """Dimensions by segments: `other` and `unknown`. The rest have a value for each dimension."""
    prior_sd: Floats
    fitted_prior_sd: Floats
    break_even: Floats
    growth: Floats
    candidates: Floats
    """The experiment's dimensions times its treatments, among which the odds of varying are shared."""


@dataclass(frozen=True)
class Plans:
    """Arms are numbered from 0, the control. `arms`, `effect` and `effect_sd` are dimensions by segments."""

    arms: Integers
    effect: Floats
    effect_sd: Floats
    is_supported: Flags
    """The effect varies, and the plan beats every single arm, both surely enough."""
    gain: Floats
    """Over the best single arm."""
    evsi: Floats
    """What the rest of the run is worth to the plan if it is supported, or else to finding one."""


class _Posterior:
    """Arrays are dimensions by treatments by segments by values of σ, less the axes that they do not need."""

    def __init__(self, dimensions: DimensionEstimates, *, given_heterogeneity: bool = False) -> None:
        self.is_measured = np.isfinite(dimensions.estimates) & (dimensions.variances > 0)
        y = np.where(self.is_measured, dimensions.estimates, 0)[..., None]
        self.noise = np.where(self.is_measured, dimensions.variances, _UNINFORMATIVE_VARIANCE)[..., None]
        precision = 1 / (self.noise + _BETWEEN_SEGMENT_SDS**2)
        self.total = precision.sum(axis=2, keepdims=True)
        center = (precision * y).sum(axis=2, keepdims=True) / self.total
        deviance = (precision * (y - center) ** 2 - np.log(precision)).sum(axis=2, keepdims=True)
        log_mass = _compute_log_prior(dimensions) - (deviance + np.log(self.total)) / 2
        self.mass = softmax(
            np.where(given_heterogeneity & (_BETWEEN_SEGMENT_SDS == 0), -np.inf, log_mass), axis=3
        )

        # At σ = 0, the center is the overall estimate. The prior takes this share of it away.
        overall, overall_variance = center[..., :1], 1 / self.total[..., :1]
        shrinkage = overall_variance / (
            overall_variance + dimensions.fitted_prior_sd[:, None, None, None] ** 2
        )
        self.removed = shrinkage * overall_variance
        self.own_weight = _BETWEEN_SEGMENT_SDS**2 * precision
        self.means = center + self.own_weight * (y - center) - shrinkage * overall

    def average(self, values: Floats) -> Floats:
        return (self.mass * values).sum(axis=3)

    @cached_property
    def prob_varies(self) -> Floats:
        return 1 - self.mass[:, :, 0, 0]

    @cached_property
    def mean(self) -> Floats:
        return self.average(self.means)

    @cached_property
    def variance(self) -> Floats:
        within = self.own_weight * self.noise + (1 - self.own_weight) ** 2 / self.total - self.removed
        return self.average(np.maximum(within, 0) + (self.means - self.mean[..., None]) ** 2)

    def compute_variance_of_sum(self, factors: Floats) -> Floats:
        """Return the variance of Σ factor × θ. Treatments count as independent, which overstates it."""
        c = factors[..., None]
        own, pooled, total, deviation = (
            x.sum(axis=2, keepdims=True)
            for x in (
                c**2 * self.own_weight * self.noise,
                c * (1 - self.own_weight),
                c,
                c * (self.means - self.mean[..., None]),
            )
        )
        within = np.maximum(own + pooled**2 / self.total - total**2 * self.removed, 0)
        return self.average(within + deviation**2).sum(axis=(1, 2))


def plan_segments(dimensions: DimensionEstimates) -> Plans:
    """Return each dimension's assignment of arms to segments, with its gain and EVSI."""
    posterior, varying = _Posterior(dimensions), _Posterior(dimensions, given_heterogeneity=True)
    payoff = _compute_payoff(dimensions, posterior)
    is_measured = _prepend_control(posterior.is_measured, True).any(axis=2)
    totals = np.where(is_measured, (dimensions.weights[:, None] * payoff).sum(axis=2), -np.inf)
    single_arm = totals.argmax(axis=1)
    arms, uses_default = _assign_arms(dimensions, posterior, single_arm)

    is_assigned = _encode_one_hot(arms, payoff)[:, 1:].any(axis=2)
    is_supported = (posterior.prob_varies * is_assigned).max(axis=1) >= _MIN_PROB_VARIES
    is_supported &= (_compare_with_single_arms(dimensions, varying, arms) | ~is_measured).all(axis=1)

    chosen = np.where(is_supported[:, None], arms, single_arm[:, None])
    critical_value = np.where(
        uses_default, ndtri(_MIN_PROB_DIFFERS), np.where(is_supported, 0, ndtri(_MIN_PROB_PAYS))[:, None]
    )
    evsi = _compute_evsi(dimensions, posterior, chosen, critical_value)
    # An interval that includes σ = 0 is too narrow wherever σ > 0.
    squared_error = varying.variance + (varying.mean - posterior.mean) ** 2
    return Plans(
        arms=arms,
        effect=_select_arms(_prepend_control(posterior.mean), arms),
        effect_sd=np.sqrt(_select_arms(_prepend_control(squared_error), arms)),
        is_supported=is_supported,
        gain=(dimensions.weights * _select_arms(payoff, arms)).sum(axis=1) - totals.max(axis=1),
        evsi=np.where(posterior.prob_varies.max(axis=1) >= _MIN_PROB_VARIES_TO_WAIT, evsi, 0),
    )


def _assign_arms(
    dimensions: DimensionEstimates, posterior: _Posterior, single_arm: Integers
) -> tuple[Integers, Flags]:
    """Return each segment's arm, and whether it takes the default arm unless it clearly differs.

    The default arm is the one that is best for most of the other traffic.
    """
    payoff, variance = _compute_payoff(dimensions, posterior), _prepend_control(posterior.variance)
    best = np.where(_prepend_control(posterior.is_measured, True), payoff, -np.inf).argmax(axis=1)
    own_weight = (posterior.average(posterior.own_weight) * posterior.is_measured).max(axis=1)
    uses_default = dimensions.is_catch_all | (own_weight < _MIN_OWN_WEIGHT)
    shares = (_encode_one_hot(best, payoff) * (dimensions.weights * ~uses_default)[:, None]).sum(axis=2)
    default_arm = np.broadcast_to(
        np.where(uses_default.all(axis=1), single_arm, shares.argmax(axis=1))[:, None], best.shape
    )
    advantage = _select_arms(payoff, best) - _select_arms(payoff, default_arm)
    differs = advantage > ndtri(_MIN_PROB_DIFFERS) * np.sqrt(
        _select_arms(variance, best) + _select_arms(variance, default_arm)
    )
    return np.where(
        uses_default & ~(differs & posterior.is_measured.any(axis=1)), default_arm, best
    ), uses_default


def _compare_with_single_arms(dimensions: DimensionEstimates, posterior: _Posterior, arms: Integers) -> Flags:
    """Return, dimensions by arms, whether the plan beats that single arm with `_MIN_PROB_PAYS`."""
    payoff = _compute_payoff(dimensions, posterior)
    beats = np.empty(payoff.shape[:2], dtype=bool)
    for arm in range(payoff.shape[1]):
        factors = dimensions.weights[:, None] * (
            _encode_one_hot(arms, payoff) - _encode_one_hot(np.full_like(arms, arm), payoff)
        )
        min_gain = ndtri(_MIN_PROB_PAYS) * np.sqrt(posterior.compute_variance_of_sum(factors[:, 1:]))
        beats[:, arm] = (factors * payoff).sum(axis=(1, 2)) > min_gain
    return beats


def _compute_payoff(dimensions: DimensionEstimates, posterior: _Posterior) -> Floats:
    return _prepend_control(posterior.mean - dimensions.break_even[:, None, None])


def _compute_evsi(
    dimensions: DimensionEstimates, posterior: _Posterior, chosen: Integers, critical_value: Floats
) -> Floats:
    """Return the expected gain from switching each segment where another arm will exceed `critical_value`.

    Further data move the advantage m with standard deviation ω, so the gain is m Φ(z) + ω φ(z).
    """
    variance, growth = posterior.variance, dimensions.growth[:, None, None]
    variance_removed = (
        growth * variance**2 / (growth * variance + posterior.noise[..., 0]) * posterior.is_measured
    )
    payoff = _compute_payoff(dimensions, posterior)
    advantage = payoff - _select_arms(payoff, chosen)[:, None]
    update_sd, remaining_sd = (
        np.sqrt(x + _select_arms(x, chosen)[:, None])
        for x in map(_prepend_control, (variance_removed, variance - variance_removed))
    )
    can_switch = (
        (update_sd > 0)
        & (_encode_one_hot(chosen, payoff) == 0)
        & _prepend_control(posterior.is_measured, True)
    )
    z = (advantage - critical_value[:, None] * remaining_sd) / np.where(can_switch, update_sd, 1)
    gain = can_switch * (advantage * ndtr(z) + update_sd * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
    return (dimensions.weights * gain.max(axis=1)).sum(axis=1)


def _compute_log_prior(dimensions: DimensionEstimates) -> Floats:
    """Return the log prior mass of each σ.

    The grid is uniform in log σ, so the density is multiplied by σ.
    """
    scaled = _BETWEEN_SEGMENT_SDS[1:] / (_SD_SCALE * dimensions.prior_sd[:, None])
    mass = scaled / (1 + scaled**2)
    mass *= _ODDS_OF_VARYING / dimensions.candidates[:, None] / mass.sum(axis=1, keepdims=True)
    return np.log(np.insert(mass, 0, 1, axis=1))[:, None, None, :]


def _prepend_control(values: np.ndarray, control: float = 0) -> np.ndarray:
    return np.insert(values, 0, control, axis=1)


def _select_arms(values: Floats, arms: Integers) -> Floats:
    return np.take_along_axis(values, arms[:, None], axis=1)[:, 0]


def _encode_one_hot(arms: Integers, like: Floats) -> Floats:
    return (arms[:, None] == np.arange(like.shape[1])[:, None]).astype(float)
