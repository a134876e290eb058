"""Significance tests for verdicts, with a sequential boundary for daily looks."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from facetlift.stats.arrays import Flags, Floats
from facetlift.stats.moments import Moments

# Effect sizes, in standard deviations of one unit's outcome, and the weight that each has in the mixture.
# One size would suit tests of one size only: these keep the boundary near its lowest from tens of units
# to tens of millions.
_MIXTURE = ((0.004, 0.2), (0.025, 0.45), (0.15, 0.25), (1.0, 0.1))
_NEWTON_STEPS = 4
_MAX_BALANCED_IMBALANCE = 0.1  # a split no wider than 55/45


def compute_z_score(arm: Moments, control: Moments, pooled: Moments) -> Floats:
    """Return the CUPED-adjusted difference over the larger of its unpooled and pooled standard errors.

    With uneven arms and skewed outcomes, the unpooled error is too small when the small arm falls short, and
    the pooled one when it runs ahead. The larger is safe on both sides. No prior enters, as the flat one
    favours the smaller arm.
    """
    theta = pooled.compute_theta()
    difference = arm.sample_mean - control.sample_mean + arm.compute_shift(theta, control.covariate_mean)
    own, controls, common = (
        m.sample_variance + m.compute_variance_change(theta) for m in (arm, control, pooled)
    )
    unpooled = own / arm.units + controls / control.units
    with np.errstate(divide="ignore", invalid="ignore"):
        return difference / np.sqrt(np.maximum(unpooled, common * (1 / arm.units + 1 / control.units)))


def compute_boundary(
    units: ArrayLike, control_units: ArrayLike, alpha: ArrayLike, is_final: ArrayLike
) -> Floats:
    """Return the |z| that a null effect reaches with probability at most `alpha`, in either direction.

    Where final, this is the fixed-sample quantile. Otherwise it holds over all looks at once: with
    information n = 1 / (1/units + 1/control_units) and g = n τ², the likelihood ratio of a Normal(0, τ²)
    effect to none is exp(z² g / (2 (1 + g))) / √(1 + g). A mixture of these is a martingale under the null,
    so by Ville's inequality it ever reaches 1 / alpha with probability at most alpha.
    """
    alpha = np.asarray(alpha, dtype=float)
    fixed = -ndtri(alpha / 2)
    information = 1 / (1 / np.maximum(units, 1.0) + 1 / np.maximum(control_units, 1.0))
    gains = [information * size**2 for size, _ in _MIXTURE]
    slopes = [gain / (2 * (1 + gain)) for gain in gains]
    offsets = [np.log(alpha * w) - np.log1p(gain) / 2 for gain, (_, w) in zip(gains, _MIXTURE, strict=True)]

    # The log of the mixture is convex in z², so Newton's steps fall towards the root and never pass it.
    square = np.min([-offset / slope for offset, slope in zip(offsets, slopes, strict=True)], axis=0)
    for _ in range(_NEWTON_STEPS):
        terms = [np.exp(offset + slope * square) for offset, slope in zip(offsets, slopes, strict=True)]
        total = sum(terms)
        rise = sum(term * slope for term, slope in zip(terms, slopes, strict=True))
        square = square - np.log(total) * total / rise
    return np.where(is_final, fixed, np.sqrt(square))


def label_verdicts(
    sign: ArrayLike, is_significant: ArrayLike, is_evaluated: ArrayLike
) -> NDArray[np.object_]:
    """Return `better` (`sign` > 0) or `worse` where significant, else `unclear`. None where not evaluated."""
    names = np.array([None, "unclear", "better", "worse"], dtype=object)
    return names[np.where(is_evaluated, np.where(is_significant, np.where(np.greater(sign, 0), 2, 3), 1), 0)]


def is_overall_significant(
    z: Floats, units: Floats, control_units: Floats, alpha: Floats, is_final: Flags, is_large_sample: Flags
) -> Flags:
    """Return whether an overall row whose interval excludes 0 is significant at the comparison's `alpha`.

    `is_large_sample` marks a single comparison with a large sample. If it is also final and balanced, its
    interval is calibrated and decides alone.
    """
    is_balanced = np.abs(units - control_units) <= _MAX_BALANCED_IMBALANCE * (units + control_units)
    return (is_final & is_balanced & is_large_sample) | (
        np.abs(z) >= compute_boundary(units, control_units, alpha, is_final)
    )
