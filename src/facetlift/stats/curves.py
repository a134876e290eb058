"""Posterior distributions of many arms at once, each on a scale where its density is smooth and unimodal.

Parameters have any shape. Points have that shape and one more axis. Only element-wise operations and sums
along that axis are used, never matrix products, whose last digits depend on the shape of the batch.
"""

from functools import cached_property

import numpy as np
from scipy.special import betainc, expit, ndtr

from facetlift.stats.arrays import Floats

_SUPPORT_Z = 6.0  # a curve's support ends where its log density is `_SUPPORT_Z`² / 2 below the mode's
TABLE_STEPS = 64


class NormalCurves:
    """Large-sample posteriors of means."""

    def __init__(self, mean: Floats, sd: Floats) -> None:
        self.mean, self.sd = mean, sd
        self.lower, self.upper = mean - _SUPPORT_Z * sd, mean + _SUPPORT_Z * sd

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the cumulative distribution function and the density at `points`."""
        z = (points - self.mean[..., None]) / self.sd[..., None]
        return ndtr(z), np.exp(-z * z / 2) / (np.sqrt(2 * np.pi) * self.sd[..., None])

    @staticmethod
    def compute_jacobian(points: Floats) -> Floats:
        """Return the derivative of the metric with respect to the curve's scale, at `points`."""
        return np.ones_like(points)


class BetaCurves:
    """Beta(a, b) rates, for a and b of at least 1, on the log-odds scale."""

    def __init__(self, a: Floats, b: Floats) -> None:
        self.a, self.b = a, b
        self.mean = a / (a + b)
        self._mode = np.log(a / b)
        # Working from the rarer outcome avoids cancellation at rates near 1.
        self._rarer_sign = np.where(a <= b, 1.0, -1.0)[..., None]
        self._rarer, self._total = np.minimum(a, b)[..., None], (a + b)[..., None]

        ends = np.sqrt(1 / a + 1 / b)[..., None] * np.array([-_SUPPORT_Z, _SUPPORT_Z])
        for _ in range(5):
            log_density, slope = self._compute_log_density(ends)
            ends = ends - (log_density + _SUPPORT_Z**2 / 2) / slope
        self.lower, self.upper = self._mode + ends[..., 0], self._mode + ends[..., 1]

    def _compute_log_density(self, offsets: Floats) -> tuple[Floats, Floats]:
        """Return the log density relative to the mode's, and its slope, at `offsets` from the mode."""
        offsets = self._rarer_sign * offsets
        share = self._rarer / self._total
        growth = share * np.expm1(offsets)
        log_density = self._rarer * offsets - self._total * np.log1p(growth)
        return log_density, self._rarer_sign * (self._rarer - self._total) * growth / (1 + growth)

    def _space_points(self, fractions: Floats) -> Floats:
        return self.lower[..., None] + (self.upper - self.lower)[..., None] * fractions

    def draw_stratified(self, count: int) -> tuple[Floats, Floats]:
        """Return the log-odds at the midpoints of `count` equal strata, with weights that sum to 1."""
        points = self._space_points((np.arange(count) + 0.5) / count)
        weights = np.exp(self._compute_log_density(points - self._mode[..., None])[0])
        return points, weights / weights.sum(axis=-1, keepdims=True)

    @cached_property
    def _cdf_table(self) -> tuple[Floats, Floats]:
        """The distribution function and its increment per step, by the end-corrected trapezoid rule."""
        points = self._space_points(np.arange(TABLE_STEPS + 1) / TABLE_STEPS)
        log_density, slope = self._compute_log_density(points - self._mode[..., None])
        density = np.exp(log_density)
        step = (self.upper - self.lower)[..., None] / TABLE_STEPS
        mass = np.cumsum(density, axis=-1) - density * (0.5 + slope * (step / 12))
        mass -= mass[..., :1].copy()
        total = mass[..., -1:]
        return mass / total, density / total

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the cumulative distribution function and the density at `points`."""
        # Cubic interpolation of the table, with errors under 1e-4.
        mass, increments = self._cdf_table
        steps_per_unit = (TABLE_STEPS / (self.upper - self.lower))[..., None]
        position = np.clip((points - self.lower[..., None]) * steps_per_unit, 0, TABLE_STEPS)
        step = np.minimum(position.astype(np.int64), TABLE_STEPS - 1)
        t = position - step
        step += np.arange(0, mass.size, TABLE_STEPS + 1).reshape(*self.a.shape, 1)
        start, start_increment = mass.take(step), increments.take(step)
        step += 1
        gain = mass.take(step) - start
        cubic = start_increment + increments.take(step) - 2 * gain
        square = gain - start_increment - cubic
        cubic *= t
        cdf = start + t * (start_increment + t * (square + cubic))
        density = (start_increment + t * (2 * square + 3 * cubic)) * steps_per_unit
        return np.clip(cdf, 0, 1), np.maximum(density, 0)

    def quantile(self, mass_below: Floats) -> Floats:
        """Return the rates at `mass_below`, from the table and two Newton steps on the exact distribution.

        SciPy's own inverse is slow at large counts, and wrong at some, such as Beta(1000, 1e9).
        """
        mass, increments = self._cdf_table
        is_upper, target_tail = mass_below[..., None] > 0.5, np.minimum(mass_below, 1 - mass_below)[..., None]
        step = (mass < mass_below[..., None]).sum(axis=-1, keepdims=True) - 1
        start, end = np.take_along_axis(mass, step, -1), np.take_along_axis(mass, step + 1, -1)
        points = self._space_points((step + (mass_below[..., None] - start) / (end - start)) / TABLE_STEPS)
        middle = increments[..., TABLE_STEPS // 2, None] * TABLE_STEPS / (self.upper - self.lower)[..., None]
        level = self._compute_log_density(self._space_points(np.array([0.5])) - self._mode[..., None])[0]
        for _ in range(2):
            below = betainc(self.a[..., None], self.b[..., None], expit(points))
            density = middle * np.exp(self._compute_log_density(points - self._mode[..., None])[0] - level)
            # On the logarithm of the nearer tail, which is almost a straight line.
            tail = np.where(is_upper, 1 - below, below)
            points = points + np.where(is_upper, 1, -1) * np.log(tail / target_tail) * tail / density
        return expit(points[..., 0])

    @staticmethod
    def compute_jacobian(points: Floats) -> Floats:
        """Return the derivative of the metric with respect to the curve's scale, at `points`."""
        odds = np.exp(-np.abs(points))
        return odds / (1 + odds) ** 2
