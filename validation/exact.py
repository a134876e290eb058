"""Exact answers for Beta posteriors, by Gauss-Legendre integration that shares no code with the library."""

from collections.abc import Callable

import numpy as np
from scipy import stats
from scipy.special import betainc

Arm = tuple[float, float]  # a and b

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_BETWEEN_SEGMENT_SDS = np.array([1, 2, 3, 4.5, 6, 9, 14, 22, 35])


def _find_breakpoints(arm: Arm) -> np.ndarray:
    a, b = arm
    mean, sd = a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)
    return np.clip(mean + sd * np.concatenate([-_BETWEEN_SEGMENT_SDS, [0], _BETWEEN_SEGMENT_SDS]), 0, 1)


def _integrate_expectation(
    arm: Arm, function: Callable[[np.ndarray], np.ndarray], landmarks: list[np.ndarray]
) -> float:
    """E[function(rate)], in pieces that end wherever the density or the function changes shape."""
    own = _find_breakpoints(arm)
    edges = np.unique(np.clip(np.concatenate([own, *landmarks]), own.min(), own.max()))
    half = np.diff(edges)[:, None] / 2
    x = edges[:-1, None] + half * (1 + _NODES)
    return float((stats.beta.pdf(x, *arm) * function(x) * half * _WEIGHTS).sum())


def cdf(arm: Arm, x: np.ndarray | float) -> np.ndarray:
    return betainc(*arm, np.clip(x, 0, 1))


def integrate_difference_cdf(arm: Arm, control: Arm, value: float) -> float:
    return _integrate_expectation(control, lambda y: cdf(arm, y + value), [_find_breakpoints(arm) - value])


def integrate_lift_cdf(arm: Arm, control: Arm, value: float) -> float:
    return _integrate_expectation(
        control, lambda y: cdf(arm, y * (1 + value)), [_find_breakpoints(arm) / (1 + value)]
    )


def best_and_loss(arms: list[Arm]) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's probability of being highest, and E[highest − its rate]."""
    landmarks = [_find_breakpoints(arm) for arm in arms]
    edges = np.unique(np.concatenate(landmarks))
    half = np.diff(edges)[:, None] / 2
    x, weights = (edges[:-1, None] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel()
    below = np.array([cdf(arm, x) for arm in arms])
    rivals = np.array([np.delete(below, i, axis=0).prod(axis=0) for i in range(len(arms))])
    densities = np.array([stats.beta.pdf(x, *arm) for arm in arms])
    return (densities * rivals) @ weights, (below * (1 - rivals)) @ weights
