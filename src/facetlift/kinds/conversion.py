"""The share of units that have the event. Without clusters, its posterior is the Dirichlet."""

from dataclasses import replace

import numpy as np

from facetlift.kinds.base import Kind
from facetlift.stats import dirichlet, samples, status
from facetlift.stats.arrays import Flags
from facetlift.stats.delta import Columns
from facetlift.stats.samples import Sample
from facetlift.stats.status import ComparisonStatistics


def _build_sample(columns: Columns) -> Sample:
    """Return the sample.

    Clusters that all have one rate, as before the first success, get a Beta variance.
    """
    sample = samples.build_mean_sample(columns)
    size, rate, variance = sample.moments.units, sample.moments.sample_mean, sample.moments.sample_variance
    is_clustered = ~np.isnan(columns["clusters"])
    has_zero_variance = (variance == 0) & is_clustered
    beta_variance = size * dirichlet.compute_variance(size * rate + 1, size * (1 - rate) + 1)
    return replace(
        sample,
        moments=replace(sample.moments, sample_variance=np.where(has_zero_variance, beta_variance, variance)),
        effective=np.where(is_clustered, sample.effective, np.inf),
    )


def _has_enough_data(statistics: ComparisonStatistics) -> Flags:
    has_failures = status.has_enough_clusters(replace(statistics, mean=1 - statistics.mean))
    return (
        (statistics.rarer_outcomes >= status.MIN_OUTCOMES)
        & status.has_enough_clusters(statistics)
        & has_failures
    )


KIND = Kind(
    name="conversion",
    value_name="rate",
    is_rate=True,
    has_total=True,
    noun="conversion",
    variables="y",
    covariates="x",
    needs="conversions need successes and failures",
    sample=_build_sample,
    has_enough_data=_has_enough_data,
    is_large_sample=lambda statistics: statistics.rarer_outcomes >= status.LARGE_SAMPLE_OUTCOMES,
)
