"""Conversion rates under Dirichlet(counts + 1), whose rate in a segment is Beta(successes + 1, failures + 1).

Comparisons resample those posteriors with two variance reductions. The narrower arm is drawn at fixed,
stratified points. Each draw then counts the wider arm's probability of falling below it, in place of a
0 or 1. A few dozen draws are then more exact than a million plain ones, and no seed can change the result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, ndtri, xlog1py, xlogy

from facetlift.stats.arrays import Floats, Integers, group_by_size, iterate_batches
from facetlift.stats.curves import TABLE_STEPS, BetaCurves

_TOLERANCE = 0.01  # of a tail's mass, before a last Newton step that squares the error
_MAX_STEPS = 100


@dataclass(frozen=True)
class _Scale:
    """A scale on which arms are subtracted: rates for the difference, their logarithms for the lift."""

    from_log_odds: Callable[[Floats], Floats]
    to_log_odds: Callable[[Floats], tuple[Floats, Floats]]  # and the derivative
    approximate_variance: Callable[[Floats, Floats], Floats]


def _rate_to_log_odds(rate: Floats) -> tuple[Floats, Floats]:
    inside = np.clip(rate, 1e-300, 1 - 1e-16)
    rest = 1 - inside
    return np.log(inside / rest), (inside == rate) / (inside * rest)


def _log_to_log_odds(log_rate: Floats) -> tuple[Floats, Floats]:
    rest = -np.expm1(np.minimum(log_rate, -1e-300))
    return log_rate - np.log(rest), (log_rate < 0) / rest


def compute_variance(a: Floats, b: Floats) -> Floats:
    return a * b / ((a + b) ** 2 * (a + b + 1))


_RATES = _Scale(lambda u: 1 / (1 + np.exp(-u)), _rate_to_log_odds, compute_variance)
_LOGS = _Scale(lambda u: -np.log1p(np.exp(-u)), _log_to_log_odds, lambda a, b: b / (a * (a + b)))


def compute_interval(a: Floats, b: Floats, tail: Floats) -> tuple[Floats, Floats]:
    """Return the rates that leave `tail` of the mass on each side."""
    lower, upper = np.empty_like(a), np.empty_like(a)
    for rows in iterate_batches(np.arange(len(a)), TABLE_STEPS):
        curves = BetaCurves(a[rows], b[rows])
        lower[rows], upper[rows] = curves.quantile(tail[rows]), curves.quantile(1 - tail[rows])
    return lower, upper


def compute_density(a: Floats, b: Floats, rate: Floats) -> Floats:
    return np.exp(xlogy(a - 1, rate) + xlog1py(b - 1, -rate) - betaln(a, b))


def compare_arms(
    a: Floats, b: Floats, control_a: Floats, control_b: Floats, tail: Floats
) -> dict[str, Floats]:
    """Return `prob_higher`, the difference and the lift, with intervals, for Beta posteriors."""
    arms = np.stack([a, b, control_a, control_b])
    levels = np.stack([tail, np.full_like(tail, 0.5), 1 - tail], axis=1)
    differences, log_ratios = np.empty((len(a), 2)), np.empty((len(a), 3))
    prob_higher = np.empty_like(a)
    rarest = arms.min(axis=0)
    for count, group in group_by_size(_choose_draw_counts(rarest, rarest)):
        for rows in iterate_batches(group, 3 * count):
            differences[rows] = _DifferencePosterior(arms[:, rows], _RATES, count).compute_quantiles(
                levels[rows][:, [0, 2]]
            )
    # The logarithm takes the corner at 0 away, and leaves the one at 1.
    for count, group in group_by_size(_choose_draw_counts(rarest, np.minimum(b, control_b))):
        for rows in iterate_batches(group, 3 * count):
            ratio = _DifferencePosterior(arms[:, rows], _LOGS, count)
            log_ratios[rows], prob_higher[rows] = (
                ratio.compute_quantiles(levels[rows]),
                ratio.compute_prob_positive(),
            )
    lifts = np.expm1(log_ratios)
    return {
        "prob_higher": prob_higher,
        "difference": a / (a + b) - control_a / (control_a + control_b),
        "difference_lower": differences[:, 0],
        "difference_upper": differences[:, 1],
        "lift": lifts[:, 1],
        "lift_lower": lifts[:, 0],
        "lift_upper": lifts[:, 2],
    }


def _choose_draw_counts(rarest: Floats, at_corner: Floats) -> Integers:
    """Return more draws for small counts, which skew a density and at their smallest make it non-smooth."""
    return np.select([at_corner < 2, at_corner < 3, rarest < 16], [160, 64, 36], 18)


class _DifferencePosterior:
    """The posterior of variation − control on one scale, computed as wider arm − narrower arm."""

    def __init__(self, arms: Floats, scale: _Scale, count: int) -> None:
        self._scale = scale
        self._is_swapped = scale.approximate_variance(*arms[:2]) < scale.approximate_variance(*arms[2:])
        self._wide = BetaCurves(*np.where(self._is_swapped, arms[2:], arms[:2]))
        narrow = BetaCurves(*np.where(self._is_swapped, arms[:2], arms[2:]))
        self._draws, self._weights = self._draw(narrow, count)
        wide, own = (
            _compute_cumulants(*self._draw(self._wide, 18)),
            _compute_cumulants(self._draws, self._weights),
        )
        self._mean, self._sd = wide[0] - own[0], np.sqrt(wide[1] + own[1])
        self._skew = (wide[2] - own[2]) / self._sd**3

    def _draw(self, curves: BetaCurves, count: int) -> tuple[Floats, Floats]:
        points, weights = curves.draw_stratified(count)
        return self._scale.from_log_odds(points), weights

    def _evaluate(self, gaps: Floats) -> tuple[Floats, Floats]:
        """Return the distribution function and the density at `gaps`, shaped (pairs, points)."""
        log_odds, derivative = self._scale.to_log_odds(gaps[:, :, None] + self._draws[:, None, :])
        cdf, pdf = (v.reshape(log_odds.shape) for v in self._wide.evaluate(log_odds.reshape(len(gaps), -1)))
        weights = self._weights[:, None, :]
        return (cdf * weights).sum(axis=-1), (pdf * derivative * weights).sum(axis=-1)

    def compute_prob_positive(self) -> Floats:
        below = np.minimum(self._evaluate(np.zeros((len(self._mean), 1)))[0][:, 0], 1)
        return np.where(self._is_swapped, below, 1 - below)

    def compute_quantiles(self, levels: Floats) -> Floats:
        """Return the quantiles at `levels`, which ascend and are symmetric about 0.5.

        Newton's method runs on the normal score from a Cornish-Fisher start, and bisects where a step would
        leave the bracket. A quantile that has converged is left alone, whatever the rest of its batch does.
        """
        mean, sd, z = self._mean[:, None], self._sd[:, None], ndtri(levels)
        tail = np.minimum(levels, 1 - levels)
        half_width = sd * (2 - np.log(tail))  # the gap is log-concave, so its tails are at most exponential
        low, high = mean - half_width, mean + half_width
        gaps = mean + sd * (z + self._skew[:, None] * (z * z - 1) / 6)
        is_unconverged = np.ones(levels.shape, dtype=bool)
        for step in range(_MAX_STEPS):
            cdf, pdf = self._evaluate(gaps)
            low, high = np.where(cdf < levels, gaps, low), np.where(cdf < levels, high, gaps)
            with np.errstate(divide="ignore", invalid="ignore"):
                score = ndtri(cdf)
                stepped = gaps + (z - score) * np.exp(-score * score / 2) / (np.sqrt(2 * np.pi) * pdf)
            is_close = np.abs(cdf - levels) < _TOLERANCE * tail
            # Past the end of the wider arm's curve the slope is rounding error, and Newton converges slowly.
            is_valid_step = (
                (stepped >= low) & (stepped <= high) & (np.abs(score) < 5) & (is_close | (step % 8 < 6))
            )
            fallback = np.where(is_close, gaps, (low + high) / 2)
            gaps = np.where(is_unconverged, np.where(is_valid_step, stepped, fallback), gaps)
            is_unconverged &= ~is_close
            if not is_unconverged.any():
                break
        return np.where(self._is_swapped[:, None], -gaps[:, ::-1], gaps)


def _compute_cumulants(draws: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    mean = (draws * weights).sum(axis=-1)
    centered = draws - mean[:, None]
    squares = centered * centered * weights
    return mean, squares.sum(axis=-1), (squares * centered).sum(axis=-1)
