"""The sample ratio mismatch test."""

import numpy as np
from scipy.special import betainc, chdtrc

from facetlift.stats.arrays import Floats, Integers, group_sum

_MIN_EXPECTED = 5


def compute_sample_ratio_p_value(
    units: Floats, weights: Floats, groups: Integers, unsampled: Floats | float = 1.0
) -> Floats:
    """Return, on each of a group's rows, Pearson's p-value for the group's `units` against its `weights`.

    An arm of zero weight takes no part. Where the weights are counts that include these units, `unsampled`
    is the share of them outside the group, which makes this the test of the group against the rest.

    Pearson's p is far too small when an arm expects only a few units. There it is raised to the smallest
    exact binomial p of one arm, times the number of arms, if that is larger.
    """
    is_included = weights > 0
    units = np.where(is_included, units, 0)
    total, arm_count = group_sum(units, groups), group_sum(is_included, groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = weights / group_sum(weights, groups)
        expected = total * share
        statistic = group_sum(np.where(expected > 0, (units - expected) ** 2 / expected, 0), groups)
        p_value = np.where((arm_count > 1) & (unsampled > 0), chdtrc(arm_count - 1, statistic / unsampled), 1)

    is_small_sample = (
        is_included & (p_value < 0.05) & (group_sum(is_included & (expected < _MIN_EXPECTED), groups) > 0)
    )
    k, n, q = units[is_small_sample], total[is_small_sample], share[is_small_sample]
    is_high = k > n * q
    k, q = np.where(is_high, k, n - k), np.where(is_high, q, 1 - q)
    exact = np.ones(len(units))
    np.minimum.at(exact, groups[is_small_sample], 2 * arm_count[is_small_sample] * betainc(k, n - k + 1, q))
    return np.where(group_sum(is_small_sample, groups) > 0, np.maximum(p_value, exact[groups]), p_value)
