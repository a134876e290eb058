"""A heterogeneity test: which segments differ from the rest of their dimension.

Each segment is tested against the precision-weighted mean of the others. A strong outlier biases that
mean, so that ordinary segments seem to differ too. If a majority is homogeneous once the outliers are
removed, its segments are not flagged.
"""

import numpy as np
from scipy.special import ndtri

from facetlift.stats.arrays import Flags, Floats, Integers
from facetlift.stats.families import iterate_family_batches, sum_other_segments
from facetlift.stats.verdict import compute_boundary

# The false rejection rate of the test that a majority is homogeneous.
_HOMOGENEITY_ALPHA = 0.05
# The multiple of its critical value that an outlier must reach before a majority is unflagged. With a
# weaker outlier, segments that share its effect could be counted in the majority.
_OUTLIER_FACTOR = 2.0


def detect_differing_segments(
    family: Integers,
    estimate: Floats,
    variance: Floats,
    is_included: Flags,
    units: tuple[Floats, Floats],
    alpha: Floats,
    is_final: Flags,
) -> tuple[Flags, Flags]:
    """Return whether each row was tested, and whether it differs from the rest of its family.

    With one effect in all segments, a family has any flagged segment with probability at most `alpha`
    (Bonferroni), over all looks while not final. `units` are those of the variation and of the control.
    """
    is_tested, is_different = np.zeros((2, len(family)), dtype=bool)
    for batch in iterate_family_batches(family, is_included):
        y, variances, segment_count = estimate[batch], variance[batch], batch.shape[1]
        test_count = 1 if segment_count == 2 else segment_count  # Of two segments, each is the other's rest.
        sizes = [1 / (1 / arm[batch] + 1 / sum_other_segments(arm[batch])) for arm in units]
        critical_value = compute_boundary(sizes[0], sizes[1], alpha[batch] / test_count, is_final[batch])
        excess = _compute_z_scores(y, variances, np.ones(batch.shape, dtype=bool)) / critical_value
        passes, has_outlier = excess > 1, excess.max(axis=1) > _OUTLIER_FACTOR
        passes[has_outlier] &= ~_find_homogeneous_majority(
            y[has_outlier], variances[has_outlier], excess[has_outlier]
        )
        is_tested[batch], is_different[batch] = True, passes
    return is_tested, is_different


def _compute_z_scores(estimate: Floats, variance: Floats, is_member: Flags) -> Floats:
    """Return |z| of each member against the other members, and 0 for non-members."""
    weight = is_member / variance
    others_weight = sum_other_segments(weight)
    gap = estimate - sum_other_segments(weight * estimate) / others_weight
    return is_member * np.abs(gap) / np.sqrt(variance + 1 / others_weight)


def _find_homogeneous_majority(estimate: Floats, variance: Floats, z_scores: Floats) -> Flags:
    """Remove the furthest segment until the rest are homogeneous. All false if no majority remains."""
    family_count, segment_count = estimate.shape
    homogeneity_limit = -ndtri(_HOMOGENEITY_ALPHA / (2 * segment_count))
    is_member = np.ones(estimate.shape, dtype=bool)
    is_unresolved = np.ones(family_count, dtype=bool)
    for _ in range((segment_count - 1) // 2):
        is_member[is_unresolved, z_scores[is_unresolved].argmax(axis=1)] = False
        z_scores = _compute_z_scores(estimate, variance, is_member)
        is_unresolved &= z_scores.max(axis=1) > homogeneity_limit
        if not is_unresolved.any():
            break
    return is_member & ~is_unresolved[:, None]
