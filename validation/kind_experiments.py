"""Simulated arms of ratio, quantile and clustered experiments, as the columns that the library takes.

A design draws one arm for many runs at once, and gives its columns at each look: the first look has the first
few of its units or clusters, and the last has all of them. Every column is shaped (looks, runs).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from facetlift import quantile_moments
from facetlift.inputs.unit_rows import of_totals

Random = np.random.Generator
Columns = dict[str, np.ndarray]
MOST_EVENTS = 10_000


@dataclass(frozen=True)
class Design:
    kind: str
    truth: float
    draw: Callable[[Random, int, int, int], Columns]  # from runs, size and looks


def _compute_look_sizes(size: int, looks: int) -> np.ndarray:
    return np.ceil(size * np.arange(1, looks + 1) / looks).astype(int)


def _stack_looks(looks: list[dict], runs: int) -> Columns:
    return {name: np.array([np.broadcast_to(look[name], runs) for look in looks]) for name in looks[0]}


def _build_design(kind: str, truth: float, totals: Callable[[Random, tuple[int, int]], Columns]) -> Design:
    """`totals` gives the variables y, x, d and w, with `sizes` and counts of units if they are clusters'."""

    def draw(random: Random, runs: int, size: int, looks: int) -> Columns:
        drawn = totals(random, (runs, size))
        drawn.setdefault("nonzero_units", drawn["y"] != 0)
        if "d" in drawn:
            drawn.setdefault("denominator_units", drawn["d"] != 0)
        seen = [
            {name: values[:, :end] for name, values in drawn.items()}
            for end in _compute_look_sizes(size, looks)
        ]
        return _stack_looks([_compute_columns(look) for look in seen], runs)

    return Design(kind, truth, draw)


def _compute_columns(look: Columns) -> Columns:
    variables = {name: values for name, values in look.items() if len(name) == 1}
    counts = {name: values.sum(axis=1) for name, values in look.items() if len(name) > 1 and name != "sizes"}
    return of_totals(variables, look.get("sizes")) | counts


def _draw_lognormal(random: Random, sigma: float, shape: tuple[int, ...] | int) -> np.ndarray:
    """With a mean of 1."""
    return np.exp(sigma * random.standard_normal(shape) - sigma**2 / 2)


def _draw_event_counts(random: Random, shape: tuple[int, ...] | int, power: float) -> np.ndarray:
    """From 1 to 10,000 a unit, by a power law."""
    return np.floor((1 - random.random(shape) * (1 - (MOST_EVENTS + 1) ** -power)) ** (-1 / power)).astype(
        int
    )


def _draw_cluster_sizes(random: Random, shape: tuple[int, ...] | int, unevenness: float) -> np.ndarray:
    """About 50 units a cluster. `unevenness` is the deviation of their logarithm."""
    return np.ceil(50 * _draw_lognormal(random, unevenness, shape)).astype(int)


def build_unit_spend(sigma: float) -> Design:
    """Every unit spends a log-normal amount, whose logarithm has standard deviation `sigma`."""
    return _build_design("sum", 50, lambda random, shape: {"y": 50 * _draw_lognormal(random, sigma, shape)})


def build_order_value(sigma: float, is_adjusted: bool = False) -> Design:
    """Some units order often and most never. Each has its own typical order, log-normal with `sigma`."""

    def totals(random: Random, shape: tuple[int, int]) -> Columns:
        pace, typical = random.gamma(0.5, 1, shape), _draw_lognormal(random, sigma, shape)
        drawn = {}
        for value, count in ("yd", "xw")[: 1 + is_adjusted]:
            drawn[count] = random.poisson(pace)
            drawn[value] = 50 * typical * random.gamma(4 * drawn[count], 1 / 4)
        return drawn

    return _build_design("ratio", 50, totals)


def build_click_through(power: float) -> Design:
    """Each unit has its own rate, around 10%, and from 1 to 10,000 views."""

    def totals(random: Random, shape: tuple[int, int]) -> Columns:
        views = _draw_event_counts(random, shape, power)
        return {"y": random.binomial(views, random.beta(1, 9, shape)), "d": views}

    return _build_design("ratio", 0.1, totals)


def build_funnel_step(rate: float) -> Design:
    def totals(random: Random, shape: tuple[int, int]) -> Columns:
        reached = random.random(shape) < 0.4
        return {"y": 1.0 * (reached & (random.random(shape) < rate)), "d": 1.0 * reached}

    return _build_design("ratio", rate, totals)


def build_clustered_conversion(
    rate: float, intraclass_correlation: float, unevenness: float, is_adjusted: bool = False
) -> Design:
    """`intraclass_correlation` is the correlation between two units of one cluster."""

    def totals(random: Random, shape: tuple[int, int]) -> Columns:
        sizes, weight = _draw_cluster_sizes(random, shape, unevenness), 1 / intraclass_correlation - 1
        own = random.beta(rate * weight, (1 - rate) * weight, shape)
        successes = random.binomial(sizes, own)
        earlier = {"x": random.binomial(sizes, own)} if is_adjusted else {}
        return {"y": successes, "successes": successes, "sizes": sizes, **earlier}

    return _build_design("conversion", rate, totals)


def build_clustered_spend(kind: str, sigma: float, unevenness: float) -> Design:
    """Three units in ten buy. A cluster's typical order is log-normal with `sigma`. A ratio is per buyer."""

    def totals(random: Random, shape: tuple[int, int]) -> Columns:
        sizes = _draw_cluster_sizes(random, shape, unevenness)
        buyers = random.binomial(sizes, 0.3)
        spend = 50 * _draw_lognormal(random, sigma, shape) * random.gamma(buyers, 1)
        per_buyer = {"d": buyers, "denominator_units": buyers} if kind == "ratio" else {}
        return {"y": spend, "nonzero_units": buyers, "sizes": sizes, **per_buyer}

    return _build_design(kind, 50 if kind == "ratio" else 15, totals)


def build_latency(
    quantile: float, power: float = 1.5, step: float = 0, unevenness: float | None = None
) -> Design:
    """Log-normal values around 100, alike within a unit, and rounded up to a multiple of `step`.

    With `unevenness` they are alike within a cluster instead, and each unit has one.
    """

    def rounded(values: np.ndarray) -> np.ndarray:
        return np.ceil(values / step) * step if step else values

    def one_run(random: Random, size: int, looks: int) -> list[dict]:
        counts = (
            _draw_event_counts(random, size, power)
            if unevenness is None
            else _draw_cluster_sizes(random, size, unevenness)
        )
        owner = np.repeat(np.arange(size), counts)
        values = rounded(100 * np.exp(random.normal(0, 0.3, size)[owner] + random.normal(0, 0.4, len(owner))))
        ends = counts.cumsum()[_compute_look_sizes(size, looks) - 1]
        if unevenness is None:
            return [quantile_moments(values[:end], owner[:end], quantile) for end in ends]
        return [quantile_moments(values[:end], np.arange(end), quantile, cluster=owner[:end]) for end in ends]

    def draw(random: Random, runs: int, size: int, looks: int) -> Columns:
        rows = pd.DataFrame([row for _ in range(runs) for row in one_run(random, size, looks)])
        return {name: rows[name].to_numpy().reshape(runs, looks).T for name in rows}

    return Design("quantile", float(rounded(_compute_true_latency(quantile))), draw)


def _compute_true_latency(quantile: float) -> float:
    return 100 * np.exp(0.5 * stats.norm.ppf(quantile))


def build_tied_latency(quantile: float, gap: float) -> Design:
    """A handful of distinct values. The true quantile's has `gap` more than that share at or below it."""
    return build_latency(quantile, step=_compute_true_latency(quantile + gap) / 3)
