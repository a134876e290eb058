"""Quantiles of many mixtures of normal distributions at once."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from facetlift.stats.arrays import Floats

_TOLERANCE = 1e-3  # In normal scores, before a last Newton step that about squares it.
_MAX_STEPS = 80


@dataclass(frozen=True)
class NormalMixtures:
    """One mixture a row, one component a column. Each row's weights add up to 1."""

    weight: Floats
    mean: Floats
    sd: Floats

    def compute_normal_score(self, value: float) -> Floats:
        """Return Φ⁻¹ of each mixture's probability below `value`."""
        return _to_normal_score((self.weight * ndtr((value - self.mean) / self.sd)).sum(axis=1))

    def quantile(self, score: Floats) -> Floats:
        """Return the point of each mixture that has probability Φ(`score`) below it.

        Newton's method runs on the normal score, where one component is a straight line, and bisects
        whenever a step leaves the bracket. Each row stops by itself, so that no row affects another.
        """
        weight, mean, sd = self.weight, self.mean, self.sd
        component_quantiles = mean + sd * score[:, None]
        low, high, point = (
            component_quantiles.min(axis=1),
            component_quantiles.max(axis=1),
            (weight * component_quantiles).sum(axis=1),
        )
        result, rows = np.empty_like(point), np.arange(len(point))
        for step in range(_MAX_STEPS):
            z = (point[:, None] - mean) / sd
            current_score = _to_normal_score((weight * ndtr(z)).sum(axis=1))
            slope = (weight / sd * np.exp(-z * z / 2)).sum(axis=1) * np.exp(current_score * current_score / 2)
            residual = current_score - score
            low, high = np.where(residual < 0, point, low), np.where(residual > 0, point, high)
            newton = point - residual / np.maximum(slope, 1e-200)
            is_inside = (newton >= low) & (newton <= high)
            is_done = np.abs(residual) < _TOLERANCE
            # Between two modes Newton can circle inside the bracket; late steps alternate with bisection.
            takes_newton = is_inside & (is_done | (step < 6 or step % 2 == 0))
            point = np.where(takes_newton, newton, np.where(is_done, point, (low + high) / 2))
            result[rows] = point
            if is_done.all():
                break
            if is_done.any():
                unconverged = np.flatnonzero(~is_done)
                rows, point, low, high, score = (
                    rows[unconverged],
                    point[unconverged],
                    low[unconverged],
                    high[unconverged],
                    score[unconverged],
                )
                weight, mean, sd = weight[unconverged], mean[unconverged], sd[unconverged]
        return result


def _to_normal_score(probability: Floats) -> Floats:
    return ndtri(np.clip(probability, 1e-15, 1 - 1e-15))
