"""An arm's data in the one form that the posteriors take, whatever the kind of metric."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from facetlift.stats import delta
from facetlift.stats.arrays import Floats
from facetlift.stats.delta import Columns
from facetlift.stats.moments import Moments
from facetlift.stats.status import DENSE_SHARE

# From this many degrees of freedom, Student's t is within 1.2% of the normal, and errors stay as they are.
_MAX_DEGREES_OF_FREEDOM = 100


@dataclass(frozen=True)
class Sample:
    """`moments.units` counts what was randomised, so a value's variance is `sample_variance` over it."""

    moments: Moments
    observations: Floats  # what the value is an average over, for `status`
    outcomes: Floats  # how many of those are not 0. NaN if unknown
    effective: Floats  # Kish's effective number of units or clusters. Infinite if t is not needed


def randomised(columns: Columns) -> Floats:
    """Return the number of randomisation units: clusters if there are any, or else units."""
    return np.where(np.isnan(columns["clusters"]), columns["units"], columns["clusters"])


def build_mean_sample(columns: Columns) -> Sample:
    """Return the sample of a mean over units. With clusters it is a ratio: their totals over their sizes."""
    units, is_clustered = columns["units"], ~np.isnan(columns["clusters"])
    moments = Moments(units, *(columns[name] for name in delta.pair_columns("yx")))
    # Sparse values need no Student's t: `has_enough_values` requires a large sample of them.
    effective = np.where(columns["nonzero_units"] < DENSE_SHARE * units, np.inf, units)
    if is_clustered.any():
        size, one = randomised(columns), np.ones(len(units))
        by_cluster = delta.linearize(size, {**columns, "denominator_mean": one}, covariate_denominator="d")
        moments = Moments(*np.where(is_clustered, [*vars(by_cluster).values()], [*vars(moments).values()]))
        effective[is_clustered] = delta.compute_effective_size(size, one, columns["denominator_variance"])[
            is_clustered
        ]
    return Sample(moments, units, columns["nonzero_units"], effective)


def count_effective_denominators(columns: Columns) -> Floats:
    """Return the effective number of units or clusters that a ratio's denominator comes from."""
    return delta.compute_effective_size(
        randomised(columns), columns["denominator_mean"], columns["denominator_variance"]
    )


def widened(moments: Moments, effective: Floats, contributing: Floats, tail: Floats) -> Moments:
    """Return `moments` with variances inflated so that a normal interval at `tail` equals Student's t.

    The degrees of freedom start from the effective number. They are fewer where that is a small part of the
    `contributing` ones, since the heaviest then decide the variance, and where the value is only a few
    standard errors from 0, which is the sign of a skewed one. `validation/kinds.py` measures the result.
    """
    rows = np.flatnonzero(np.isfinite(effective) & (moments.sample_variance > 0))
    effective_size, selected = effective[rows], moments[rows]
    precision = selected.units * selected.sample_mean**2 / selected.sample_variance
    evenness = np.minimum(effective_size / np.maximum(contributing[rows], 1), 1)
    degrees_of_freedom = np.minimum(
        effective_size * np.sqrt(evenness) - 1, np.maximum(precision / 8, effective_size / 4)
    )
    inflation = np.ones(len(effective))
    inflation[rows] = (
        stdtrit(np.clip(degrees_of_freedom, 1, _MAX_DEGREES_OF_FREEDOM), tail[rows])
        / stdtrit(_MAX_DEGREES_OF_FREEDOM, tail[rows])
    ) ** 2
    return replace(
        moments,
        sample_variance=moments.sample_variance * inflation,
        covariate_variance=moments.covariate_variance * inflation,
        sample_covariance=moments.sample_covariance * inflation,
    )


def compute_z_discount(effective: Floats, tail: Floats) -> Floats:
    """Return the factor for the last 1.2% of Student's t, which applies to z-scores and not to intervals."""
    discount, rows = np.ones(len(effective)), np.isfinite(effective)
    discount[rows] = ndtri(tail[rows]) / stdtrit(
        np.maximum(effective[rows] / 4, _MAX_DEGREES_OF_FREEDOM), tail[rows]
    )
    return discount
