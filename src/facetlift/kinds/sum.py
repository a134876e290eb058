"""The total value of a unit's events, averaged over units."""

from facetlift.kinds.base import Kind
from facetlift.stats import samples, status

KIND = Kind(
    name="sum",
    value_name="mean",
    has_total=True,
    can_be_capped=True,
    variables="y",
    covariates="x",
    needs="sums and counts need units, sample_mean and sample_variance",
    sample=samples.build_mean_sample,
    has_enough_data=status.is_near_normal,
    is_large_sample=status.is_large_sample,
)
