"""Corrections to the normal posterior of a mean whose values are skewed.

A sample that misses the largest values has both a low mean and a low variance, so its normal interval
is too short on the side away from 0. `validation/heavy_tails.py` measures the corrected coverage.
"""

import numpy as np

from facetlift.stats.arrays import Floats

# The skewness of a mean at which the corrections reach their full size.
_FULL_CORRECTION_SKEWNESS = 0.6
# The largest extension of an interval, in half-widths.
_MAX_INTERVAL_EXTENSION = 1.0
# An arm with at least this share of the largest arm's size (45/55) keeps its own variance.
_BALANCED_SIZE_RATIO = 0.8


def estimate_skewness(sample_size: Floats, mean: Floats, variance: Floats, nonzero_share: Floats) -> Floats:
    """Return the skewness of the mean of `sample_size` values, assuming log-normal non-zero values.

    `variance` is that of the mean. A NaN `nonzero_share` is inferred from a log standard deviation of 1.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        squared_cv = np.minimum(sample_size * variance / mean**2, 1e12)
        second_moment = 1 + squared_cv
        share = np.minimum(np.where(np.isnan(nonzero_share), np.e / second_moment, nonzero_share), 1)
        third_cumulant = share * second_moment**3 - 3 * second_moment + 2
        skewness = third_cumulant / np.sqrt(squared_cv**3 * sample_size)
    return np.where(np.isfinite(skewness) & (squared_cv > 1e-6), np.maximum(skewness, 0), 0)


def extend_interval(mean: Floats, lower: Floats, upper: Floats, skewness: Floats) -> tuple[Floats, Floats]:
    """Return `lower` and `upper`, with the limit on the side away from 0 moved outwards."""
    extension = _MAX_INTERVAL_EXTENSION * _compute_correction_weight(skewness) * (upper - lower) / 2
    return lower - extension * (mean < 0), upper + extension * (mean > 0)


def compute_variance_floor(
    variance: Floats, largest_arm_variance: Floats, size_ratio: Floats, largest_arm_skewness: Floats
) -> Floats:
    """Return the `variance` of a small arm's values, raised towards that of the largest arm.

    The largest arm has seen more of the tail. `size_ratio` is this arm's size over the largest arm's.
    """
    imbalance = np.clip(1 - size_ratio / _BALANCED_SIZE_RATIO, 0, 1)
    shortfall = np.fmax(largest_arm_variance - variance, 0)
    weight = _compute_correction_weight(largest_arm_skewness / np.sqrt(size_ratio))
    return variance + imbalance * weight * shortfall


def _compute_correction_weight(skewness: Floats) -> Floats:
    """Return a weight from 0 to 1. A two-sided interval loses coverage with the square of `skewness`."""
    return np.minimum(skewness / _FULL_CORRECTION_SKEWNESS, 1) ** 2
