"""The probability that a single look at a test finds a significant difference."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from facetlift.stats import arguments
from facetlift.stats.arrays import Floats


def power(
    effect: ArrayLike, se: ArrayLike, alpha: ArrayLike = 0.05, prior_sd: ArrayLike | None = None
) -> Floats:
    """Return Φ(−c − effect/se) + Φ(−c + effect/se), the power of a two-sided rule. Arguments broadcast.

    Args:
        effect: The true effect.
        se: The standard error of its estimate, on the same scale.
        alpha: The significance level. Without `prior_sd`, c = z(1 − alpha/2).
        prior_sd: With it, the rule is "the credible interval excludes 0" under a Normal(0, prior_sd²) prior.
            Its c is larger by √(1 + se²/prior_sd²), so it always has less power.
    """
    effect, se, alpha, prior_sds = arguments.broadcast(
        effect=arguments.finite("effect", effect),
        se=arguments.positive("se", se),
        alpha=arguments.fraction("alpha", alpha),
        prior_sd=np.array(np.inf) if prior_sd is None else arguments.positive("prior_sd", prior_sd),
    )
    with np.errstate(over="ignore"):
        # Subtracting before dividing keeps ∞ − ∞ out at extreme scales.
        margin = -ndtri(alpha / 2) * se * np.hypot(1, se / prior_sds)
        return ndtr((-margin - effect) / se) + ndtr((-margin + effect) / se)
