"""A ratio of two means as a plain mean, by the delta method.

A unit, or a cluster of units, has up to four variables: the outcome y, its covariate x, the denominator d
and the denominator's covariate w. With R = ȳ / d̄, the error of R is that of the mean of (y − R d) / d̄. The
covariate x̄ / w̄ is treated alike.
"""

from collections.abc import Mapping

import numpy as np

from facetlift.stats.arrays import Floats
from facetlift.stats.moments import Moments

Columns = Mapping[str, Floats]

MEANS = {
    "y": "sample_mean",
    "x": "covariate_mean",
    "d": "denominator_mean",
    "w": "denominator_covariate_mean",
}
COVARIANCES = {
    "yy": "sample_variance",
    "xx": "covariate_variance",
    "dd": "denominator_variance",
    "ww": "denominator_covariate_variance",
    "yx": "sample_covariance",
    "yd": "denominator_covariance",
    "dx": "covariance_dx",
    "yw": "covariance_yw",
    "xw": "covariance_xw",
    "dw": "covariance_dw",
}
# A difference of variances this much smaller than its terms is rounding error.
_CANCELLATION_TOLERANCE = 1e-12


def columns_of(variables: str) -> dict[str, int]:
    """Return the columns that describe `variables`, each with the least sample size at which it exists.

    >>> columns_of("y")
    {'sample_mean': 1, 'sample_variance': 2}
    """
    means = {MEANS[variable]: 1 for variable in variables}
    return means | {name: 2 for pair, name in COVARIANCES.items() if set(pair) <= set(variables)}


def pair_columns(pair: str) -> tuple[str, ...]:
    """Return the columns of the two variables in `pair`, in the order of `Moments`' fields after `units`."""
    first, second = pair[0], pair[1]
    return MEANS[first], COVARIANCES[2 * first], MEANS[second], COVARIANCES[2 * second], COVARIANCES[pair]


def linearize(size: Floats, columns: Columns, covariate_denominator: str = "w") -> Moments:
    """Return the moments of ȳ / d̄ and of its covariate, over `size` units or clusters. NaN where d̄ is 0."""

    def get_covariance(first: str, second: str) -> Floats:
        return columns[COVARIANCES.get(first + second) or COVARIANCES[second + first]]

    def compute_ratio(numerator: str, denominator: str) -> Floats:
        return columns[MEANS[numerator]] / np.where(
            columns[MEANS[denominator]] == 0, np.nan, columns[MEANS[denominator]]
        )

    def compute_ratio_covariance(first: tuple[str, str], second: tuple[str, str]) -> Floats:
        terms = np.array(
            [
                get_covariance(first[0], second[0]),
                -compute_ratio(*first) * get_covariance(first[1], second[0]),
                -compute_ratio(*second) * get_covariance(first[0], second[1]),
                compute_ratio(*first) * compute_ratio(*second) * get_covariance(first[1], second[1]),
            ]
        )
        total = terms.sum(axis=0)
        total[np.abs(total) <= _CANCELLATION_TOLERANCE * np.abs(terms).sum(axis=0)] = 0
        return total / (columns[MEANS[first[1]]] * columns[MEANS[second[1]]])

    outcome, covariate = ("y", "d"), ("x", covariate_denominator)
    value = compute_ratio(*outcome)
    return Moments(
        np.where(np.isnan(value), 0, size),
        value,
        np.maximum(compute_ratio_covariance(outcome, outcome), 0),
        compute_ratio(*covariate),
        np.maximum(compute_ratio_covariance(covariate, covariate), 0),
        compute_ratio_covariance(outcome, covariate),
    )


def compute_effective_size(size: Floats, mean: Floats, variance: Floats) -> Floats:
    """Return Kish's effective sample size, (Σv)² / Σv², of weights with these moments, or 0 if all are 0."""
    square = mean**2 + np.nan_to_num(variance) * (1 - 1 / np.maximum(size, 1))
    return np.divide(size * mean**2, square, out=np.zeros(len(size)), where=square > 0)
