"""Which of several independent arms is highest, and what choosing another would cost."""

import numpy as np

from facetlift.stats.arrays import Floats, Integers, group_by_size, iterate_batches
from facetlift.stats.curves import TABLE_STEPS, BetaCurves, NormalCurves

_POINTS_PER_DOUBLING = 32


def rank_arms(
    family: type[BetaCurves] | type[NormalCurves], first: Floats, second: Floats
) -> tuple[Floats, Floats]:
    """Return the probability of being highest and the expected loss, for parameters shaped (cells, arms).

    Arm i is highest with probability E[Π F_j(X_i)] over the other arms j: its own draws are weighted by the
    chance that all the others fall below them. The loss is E[max X] − E[X_i].
    """
    cells, arms = first.shape
    prob_best, loss = np.empty_like(first), np.empty_like(first)
    for rows in iterate_batches(np.arange(cells), arms * TABLE_STEPS):
        curves = family(first[rows], second[rows])
        for count, group in group_by_size(_choose_point_counts(curves)):
            for part in iterate_batches(group, arms * count):
                is_full_batch = len(part) == len(rows)
                chosen = curves if is_full_batch else family(first[rows[part]], second[rows[part]])
                prob_best[rows[part]], loss[rows[part]] = _integrate_ranking(chosen, count)
    return prob_best, loss


def _bound_maximum(curves: BetaCurves | NormalCurves) -> tuple[Floats, Floats, Floats]:
    """Return the range of the maximum, as a start, the finest scale, and log(1 + length / scale).

    It is above every arm's lower end. So a narrow arm can matter only within its own width of that start,
    and points spaced geometrically from there resolve arms of very different sizes together.
    """
    start = curves.lower.max(axis=1, keepdims=True)
    widths = np.where(curves.upper >= start, curves.upper - curves.lower, np.inf)
    scale = widths.min(axis=1, keepdims=True)
    return start, scale, np.log1p((curves.upper.max(axis=1, keepdims=True) - start) / scale)


def _choose_point_counts(curves: BetaCurves | NormalCurves) -> Integers:
    doublings = np.ceil(_bound_maximum(curves)[2][:, 0] / np.log(2) - 0.2).clip(1)
    # The maximum of many arms is narrower than any of them, and a Beta with a small count has one steep side.
    resolution = np.full(len(doublings), 1 if curves.mean.shape[1] <= 6 else 2)
    if isinstance(curves, BetaCurves):
        resolution[np.minimum(curves.a, curves.b).min(axis=1) < 8] *= 2
    return (_POINTS_PER_DOUBLING * resolution * doublings).astype(np.int64)


def _integrate_ranking(curves: BetaCurves | NormalCurves, count: int) -> tuple[Floats, Floats]:
    start, scale, length = _bound_maximum(curves)
    growth = np.exp(length * ((np.arange(count) + 0.5) / count))
    points = start + scale * (growth - 1)
    widths = scale * growth * (length / count)

    cdf, density = curves.evaluate(points[:, None, :])
    cdf = np.maximum(cdf, 1e-12)
    all_below = cdf.prod(axis=1)
    wins = (density / cdf * (all_below * widths)[:, None, :]).sum(axis=-1)

    # The arm that sets the start lies wholly among the points, so its loss is ∫ (F_i − Π F_j) dx there.
    # The others' follow from the means.
    cells, anchor = np.arange(len(start)), curves.lower.argmax(axis=1)
    anchor_loss = ((cdf[cells, anchor] - all_below) * widths * curves.compute_jacobian(points)).sum(axis=-1)
    loss = anchor_loss[:, None] + (curves.mean[cells, anchor][:, None] - curves.mean)
    return wins / wins.sum(axis=1, keepdims=True), np.maximum(loss, 0)
