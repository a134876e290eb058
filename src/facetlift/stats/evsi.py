"""The value of information for a choice between two arms, under a normal prior and normal errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx, ndtr

from facetlift.stats import arguments
from facetlift.stats.arrays import Floats
from facetlift.stats.prior import DEFAULT_PRIOR_SD

# Beyond this many standard deviations a normal tail is 0 in double precision.
_MAX_Z = 40.0


@dataclass(frozen=True)
class ValueOfInformation:
    """The result of `value_of_information`. All fields but the probability are on the estimate's scale."""

    posterior_mean: Floats
    posterior_sd: Floats
    evpi: Floats
    """The expected loss from choosing now, which is what knowing the true effect would be worth."""
    evsi: Floats
    """The part of that loss which the further sample is expected to avoid."""
    prob_decision_changes: Floats
    loss_avoided_if_changed: Floats
    """evsi ÷ prob_decision_changes; 0 where the decision cannot change."""


def value_of_information(
    estimate: ArrayLike, se: ArrayLike, future_se: ArrayLike, prior_sd: ArrayLike = DEFAULT_PRIOR_SD
) -> ValueOfInformation:
    """Return the value of a further sample. The arguments broadcast against each other.

    With a Normal(0, prior_sd²) prior the posterior has variance v = 1 / (1/se² + 1/prior_sd²) and mean
    m = v·estimate / se². The further sample moves m with standard deviation ω = v / √(v + future_se²).
    EVPI is the normal loss at √v and EVSI the normal loss at ω.

    Args:
        estimate: The observed effect.
        se: The standard error of `estimate`.
        future_se: The standard error of the further sample alone. Infinity means no more data.
        prior_sd: The prior standard deviation of the effect.
    """
    estimate, se, future_se, prior_sd = arguments.broadcast(
        estimate=arguments.finite("estimate", estimate),
        se=arguments.positive("se", se),
        future_se=arguments.checked("future_se", future_se, lambda x: x >= 0, "0 or more"),
        prior_sd=arguments.positive("prior_sd", prior_sd),
    )
    mean, sd = compute_normal_posterior(estimate, se, prior_sd)
    update_sd = sd * (sd / np.hypot(sd, future_se))
    gap = np.abs(mean)
    evsi, changes = compute_normal_loss(gap, update_sd), compute_prob_overtakes(gap, update_sd)
    return ValueOfInformation(
        mean, sd, compute_normal_loss(gap, sd), evsi, changes, _compute_loss_if_changed(evsi, changes)
    )


def compute_normal_posterior(estimate: Floats, se: Floats, prior_sd: Floats) -> tuple[Floats, Floats]:
    """Return the posterior mean and standard deviation, computed so that no square overflows."""
    total = np.hypot(se, prior_sd)
    return estimate * (prior_sd / total) ** 2, np.minimum(se, prior_sd) * (np.maximum(se, prior_sd) / total)


def standardize_gap(gap: Floats, update_sd: Floats) -> Floats:
    """Return `gap / update_sd`, at most `_MAX_Z`. It is `_MAX_Z` where `update_sd` is 0, even for a tie."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.fmin(gap / update_sd, _MAX_Z)


def compute_normal_loss(gap: Floats, update_sd: Floats) -> Floats:
    """Return E max(0, update_sd·Z − gap) = update_sd·φ(z) − gap·Φ(−z), with z = gap / update_sd ≥ 0."""
    z = standardize_gap(gap, update_sd)
    # With the exponential factored out, rounding cannot make the difference negative.
    return update_sd * np.exp(-z * z / 2) * (1 / np.sqrt(2 * np.pi) - z / 2 * erfcx(z / np.sqrt(2)))


def compute_prob_overtakes(gap: Floats, update_sd: Floats) -> Floats:
    return ndtr(-standardize_gap(gap, update_sd))


def _compute_loss_if_changed(evsi: Floats, prob_decision_changes: Floats) -> Floats:
    can_change = prob_decision_changes > 0
    return can_change * evsi / np.where(can_change, prob_decision_changes, 1.0)
