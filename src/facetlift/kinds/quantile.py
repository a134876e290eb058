"""A quantile of the values of an arm's events, such as the 95th percentile of latency.

As in Deng, Knoblich and Lu (2018), the share of events at or below the quantile is a ratio, whose
error allows for correlation within a unit. The values found that far from the quantile's rank give the
quantile's own error. The dbt models read them in SQL, and the functions here from arrays.
Both y and d are a unit's number of events.
"""

from dataclasses import replace

import numpy as np

from facetlift.kinds.base import Kind
from facetlift.stats import samples
from facetlift.stats.arrays import Flags, Floats
from facetlift.stats.delta import Columns
from facetlift.stats.samples import Sample
from facetlift.stats.status import ComparisonStatistics

# In standard errors of the rank: a nearer jump counts as this near, and a further one is ignored.
_MIN_JUMP_Z, _MAX_JUMP_Z = 1.25, 4.0
_MIN_TAIL_EVENTS = 20  # effective events beyond the quantile
_MIN_EFFECTIVE_UNITS = 20
# Where ties give an error of 0, densities and EVSI still need a positive one.
_TIED_RELATIVE_ERROR = 1e-4


def effective_events(below: Floats, events: Floats) -> float:
    """Return the number of events divided by the design effect of their correlation within units.

    Each unit, or cluster, has `events`, of which `below` are at or below the quantile. With none above it,
    the correlation cannot be estimated, and is taken to be 1.
    """
    size, total = len(events), events.sum()
    share = below.sum() / total
    if share == 1 or size == 1:
        return total**2 / (events**2).sum()
    residual_variance = ((below - share * events) ** 2).sum() * size / (size - 1)
    return total / max(residual_variance / (total * share * (1 - share)), 1)


def value_at(sorted_values: Floats, quantile: float) -> float:
    """Return the smallest of `sorted_values` that has a share `quantile` of them at or below it."""
    return sorted_values[max(int(np.ceil(quantile * len(sorted_values) - 1e-6)), 1) - 1]


def standard_error(sorted_values: Floats, quantile: float, effective: float) -> float:
    """Return the standard error of the `quantile` of sorted values, given `effective` independent events.

    It is Woodruff's: the slope of the values over two standard errors of the rank on each side. A slope
    understates a jump between consecutive values, as at the edge of a tie, so a jump that is z standard
    errors from the rank also requires an error of jump / z. Beyond z = 2 the divisor is z² / 2.
    """
    rank_error = np.sqrt(quantile * (1 - quantile) / effective)
    lower, upper = (value_at(sorted_values, min(quantile + z * rank_error, 1)) for z in (-2, 2))
    z = np.maximum(
        np.abs(np.arange(1, len(sorted_values)) / len(sorted_values) - quantile) / rank_error, _MIN_JUMP_Z
    )
    jump_errors = np.diff(sorted_values) / np.maximum(z, z * z / 2)
    return jump_errors.max(where=z <= _MAX_JUMP_Z + 1e-9, initial=(upper - lower) / 4)


def _build_sample(columns: Columns) -> Sample:
    value, quantile = columns["quantile_value"], columns["quantile"]
    size = np.where(np.isnan(value), 0, samples.randomised(columns))
    error = np.where(
        columns["quantile_error"] == 0, _TIED_RELATIVE_ERROR * np.abs(value), columns["quantile_error"]
    )
    effective, events = (
        samples.count_effective_denominators(columns),
        np.nan_to_num(columns["effective_events"]),
    )
    # One unit gives no estimate of the variance between units.
    variance = np.where(effective > 1 + 1e-9, size * error**2, np.nan)
    moments = replace(
        samples.build_mean_sample(columns).moments, units=size, sample_mean=value, sample_variance=variance
    )
    return Sample(moments, events, events * np.minimum(quantile, 1 - quantile), effective)


def _has_enough_data(statistics: ComparisonStatistics) -> Flags:
    has_tail = (statistics.rarer_outcomes >= _MIN_TAIL_EVENTS) & (
        statistics.effective >= _MIN_EFFECTIVE_UNITS
    )
    return has_tail & (statistics.variance > 0)


KIND = Kind(
    name="quantile",
    value_name="quantile",
    variables="yd",
    covariates="",
    own_columns=("quantile", "quantile_value", "quantile_error", "effective_events"),
    adds_up=False,
    is_mean=False,
    needs="a quantile's row needs the columns that facetlift.quantile_moments gives",
    sample=_build_sample,
    has_enough_data=_has_enough_data,
    is_large_sample=lambda statistics: np.zeros(len(statistics.mean), dtype=bool),
)
