"""An arm's total of one metric over its total of another, such as revenue over orders."""

from dataclasses import replace

import numpy as np

from facetlift.kinds.base import Kind
from facetlift.stats import delta, samples, status
from facetlift.stats.arrays import Flags
from facetlift.stats.delta import Columns
from facetlift.stats.samples import Sample
from facetlift.stats.status import ComparisonStatistics

_MIN_PRE_PERIOD_SIZE = 30  # effective ones, for the earlier ratio to serve as a covariate
_MIN_FAILURES = 10


def _build_sample(columns: Columns) -> Sample:
    size = samples.randomised(columns)
    moments = delta.linearize(size, columns)
    pre_period_size = delta.compute_effective_size(
        size, columns["denominator_covariate_mean"], columns["denominator_covariate_variance"]
    )
    covariate = np.where(pre_period_size >= _MIN_PRE_PERIOD_SIZE, moments.covariate_mean, np.nan)
    observations = np.fmin(columns["denominator_units"], columns["units"])
    return Sample(
        replace(moments, covariate_mean=covariate),
        observations,
        np.minimum(columns["nonzero_units"], observations),
        samples.count_effective_denominators(columns),
    )


def _has_enough_data(statistics: ComparisonStatistics) -> Flags:
    """Return whether the ratio is near normal. A proportion near 1 also needs `_MIN_FAILURES` failures.

    A proportion is recognised by its variance, which is about its distance from 1.
    """
    distance_from_one = 1 - statistics.mean
    is_share = statistics.variance <= 2 * distance_from_one
    has_failures = statistics.observations * distance_from_one**2 >= _MIN_FAILURES * statistics.variance
    return status.is_near_normal(statistics) & (has_failures | ~is_share)


KIND = Kind(
    name="ratio",
    value_name="ratio",
    variables="yd",
    covariates="xw",
    needs=(
        "ratios need units, the numerator's sample_mean and sample_variance, denominator_mean, "
        "denominator_variance and denominator_covariance"
    ),
    sample=_build_sample,
    has_enough_data=_has_enough_data,
    is_large_sample=status.is_large_sample,
)
