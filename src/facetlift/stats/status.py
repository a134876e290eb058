"""Whether there is enough data for a verdict. `validation/revenue.py` measures the rule for sums."""

from dataclasses import dataclass

import numpy as np

from facetlift.stats.arrays import Flags, Floats
from facetlift.stats.moments import has_variance

MIN_OUTCOMES = 5  # expected successes, and failures
LARGE_SAMPLE_OUTCOMES = 50  # from here, even arms need no check beyond the interval
LARGE_SAMPLE_UNITS = 250  # likewise, for sums and counts
LARGE_SAMPLE_CLUSTERS = 2_000  # likewise, effective clusters or denominators

_ENOUGH_EFFECTIVE_UNITS = 300
_MIN_EFFECTIVE_UNITS = 60
_ENOUGH_NONZERO_UNITS = 1_500
_ENOUGH_UNITS = 50_000

_MIN_CLUSTERS = 8  # effective ones, in each arm
_MIN_PRECISION = 20  # the square of a mean over its standard error
DENSE_SHARE = 0.8
_MAX_SQUARED_CV = 6  # of the values of dense units or clusters


@dataclass(frozen=True)
class ComparisonStatistics:
    """The sample sizes and pooled moments of an arm and its control."""

    observations: Floats  # of the smaller arm
    effective: Floats  # the fewer of their effective clusters or denominators
    all_observations: Floats
    all_outcomes: Floats
    mean: Floats
    variance: Floats  # of one observation, if they were independent

    @property
    def rarer_outcomes(self) -> Floats:
        """The expected count of the rarer outcome in the smaller arm, at the pooled rate."""
        rarer = np.minimum(self.all_outcomes, self.all_observations - self.all_outcomes)
        return self.observations * rarer / np.maximum(self.all_observations, 1)


def has_enough_clusters(statistics: ComparisonStatistics) -> Flags:
    """Return whether the effective sample size is large, or small with a precise mean."""
    return (statistics.effective >= _ENOUGH_EFFECTIVE_UNITS) | _is_precise(statistics)


def _is_precise(statistics: ComparisonStatistics) -> Flags:
    """Return whether the mean is far enough from 0.

    Skew cancels between equal arms, so unequal ones need up to three times the precision.
    """
    imbalance = np.abs(1 - 2 * statistics.observations / np.maximum(statistics.all_observations, 1))
    min_precision = _MIN_PRECISION * (1 + 2 * imbalance)
    is_precise = statistics.observations * statistics.mean**2 >= min_precision * statistics.variance
    return is_precise & (statistics.effective >= _MIN_CLUSTERS)


def is_near_normal(statistics: ComparisonStatistics) -> Flags:
    """Return whether a comparison of means has enough data.

    Where nearly every randomised unit or cluster has a non-zero value, a precise mean is enough, so that
    a store gets one answer as a unit and as a cluster. Sparse values must also pass `has_enough_values`.
    """
    share = statistics.all_outcomes / np.maximum(statistics.all_observations, 1)
    squared_mean = statistics.mean**2
    with np.errstate(divide="ignore", invalid="ignore"):
        # By the Cauchy-Schwarz inequality, which matters where `share` is unknown.
        min_share = squared_mean / (squared_mean + statistics.variance)
        squared_cv = statistics.effective * statistics.variance / (statistics.observations * squared_mean)
    nonzero_count = statistics.observations * np.where(np.isnan(share), min_share, share)
    is_dense = (nonzero_count >= DENSE_SHARE * statistics.effective) & has_variance(
        statistics.mean, statistics.variance
    )
    # With a heavier tail, the only small samples that look precise are those that missed it.
    is_dense &= squared_cv <= _MAX_SQUARED_CV
    has_values = has_enough_values(statistics.observations, statistics.mean, statistics.variance, share)
    return (is_dense & _is_precise(statistics)) | (has_enough_clusters(statistics) & has_values)


def is_large_sample(statistics: ComparisonStatistics) -> Flags:
    return statistics.observations >= LARGE_SAMPLE_UNITS


def has_enough_values(units: Floats, mean: Floats, variance: Floats, nonzero_share: Floats) -> Flags:
    """Return whether the mean of `units` such values is close to normal. `nonzero_share` may be NaN.

    Effective units, (Σy)² / Σy², are the number of equal orders that would give the same precision. Few are
    needed where the tail is light, which is where they are at least half of the non-zero units. A count of
    non-zero units that is large enough passes by itself: effective units alone would pass just the samples
    that have missed their largest orders, and would never pass a signed metric whose mean is near 0.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        effective = units * mean**2 / (mean**2 + variance)
    nonzero = units * nonzero_share
    is_light = 2 * effective >= np.fmin(nonzero, units)
    return has_variance(mean, variance) & (
        (effective >= _ENOUGH_EFFECTIVE_UNITS)
        | ((effective >= _MIN_EFFECTIVE_UNITS) & (is_light | (np.isnan(nonzero) & (units >= _ENOUGH_UNITS))))
        | (nonzero >= _ENOUGH_NONZERO_UNITS)
    )
