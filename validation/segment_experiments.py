"""Simulated experiments with known segment effects, as frames for `analyze_experiment_by_group`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

EVEN = np.full(6, 1 / 6)
UNEVEN = np.array([0.35, 0.25, 0.15, 0.12, 0.08, 0.05])
ORDER_SIGMA = 1.0  # An order's value is lognormal.


@dataclass(frozen=True)
class Design:
    """Dimensions are independent. Only the first, `d0`, affects the rate or the lift."""

    units: tuple[int, ...]  # of each arm, control first
    shares: tuple[np.ndarray, ...] = (UNEVEN, EVEN, UNEVEN, EVEN)  # of each dimension's segments
    rate: float = 0.1

    @property
    def rates(self) -> np.ndarray:
        """The control's rate in each segment of d0."""
        swing = 0.3 * min(self.rate, 1 - self.rate)
        return self.rate + swing * np.cos(2.0 * np.arange(len(self.shares[0])))

    @property
    def errors(self) -> np.ndarray:
        """The standard error of each d0 segment's log ratio, with no effect."""
        per_unit = (1 - self.rates) / (self.rates * self.shares[0])
        return np.sqrt(per_unit * (1 / self.units[0] + 1 / self.units[1]))


def simulate_conversions(
    rng: np.random.Generator, design: Design, log_ratios: np.ndarray, looks: int = 1
) -> pd.DataFrame:
    """One experiment for each row of `log_ratios`, the true effects in the segments of d0.

    With several looks, each is a metric that holds the counts so far, and none is final.
    """
    effects = np.stack([np.zeros_like(log_ratios)] + [log_ratios] * (len(design.units) - 1), axis=1)
    rates = np.minimum(design.rates * np.exp(effects), 1)[:, None]
    daily = np.broadcast_to(np.array(design.units) // looks, (len(effects), looks, len(design.units)))
    units = rng.multinomial(daily, design.shares[0])
    successes = rng.binomial(units, rates)
    outcomes = [successes, units - successes]
    successes, failures = (
        np.concatenate(
            [counts, *(rng.multinomial(counts.sum(axis=-1), shares) for shares in design.shares[1:])], axis=-1
        ).cumsum(axis=1)
        for counts in outcomes
    )
    return _build_frame(design, successes=successes, failures=failures).assign(is_final=looks == 1)


def simulate_revenue(rng: np.random.Generator, design: Design, log_ratios: np.ndarray) -> pd.DataFrame:
    """Revenue per unit, from single orders. The effect is on the order's value."""
    units, nonzero, total, squares = np.zeros(
        (4, len(log_ratios), 1, len(design.units), sum(map(len, design.shares)))
    )
    for experiment, arm in np.ndindex(len(log_ratios), len(design.units)):
        buyers = rng.binomial(design.units[arm], design.rate)
        counts = [rng.multinomial(buyers, shares) for shares in design.shares]
        value = rng.lognormal(3 + (arm > 0) * np.repeat(log_ratios[experiment], counts[0]), ORDER_SIGMA)
        # Orders lie in the order of d0's segments; shuffling deals them out again for each other dimension.
        values = np.concatenate([value, *(rng.permutation(value) for _ in counts[1:])])
        orders = np.concatenate(counts)
        segment = np.repeat(np.arange(len(orders)), orders)
        others = [rng.multinomial(design.units[arm] - buyers, shares) for shares in design.shares]
        units[experiment, 0, arm] = orders + np.concatenate(others)
        nonzero[experiment, 0, arm] = orders
        total[experiment, 0, arm] = np.bincount(segment, values, len(orders))
        squares[experiment, 0, arm] = np.bincount(segment, values**2, len(orders))
    mean = total / np.maximum(units, 1)
    variance = np.maximum(squares - units * mean**2, 0) / np.maximum(units - 1, 1)
    return _build_frame(
        design, units=units, nonzero_units=nonzero, sample_mean=mean, sample_variance=variance
    )


def simulate_margins(rng: np.random.Generator, design: Design, experiments: int, mean: float) -> pd.DataFrame:
    """A/A tests of a normal outcome with standard deviation 1, such as a margin, which can be negative."""
    sizes = np.broadcast_to(design.units, (experiments, 1, len(design.units)))
    whole = rng.normal(mean, 1 / np.sqrt(sizes))[..., None]
    units, means = [], []
    for shares in design.shares:
        units.append(rng.multinomial(sizes, shares))
        noise = rng.normal(0, 1 / np.sqrt(units[-1]))
        means.append(whole + noise - (noise * units[-1]).sum(axis=-1, keepdims=True) / sizes[..., None])
    count = np.concatenate(units, axis=-1)
    variance = rng.chisquare(count - 1) / (count - 1)
    return _build_frame(
        design,
        units=count,
        nonzero_units=count,
        sample_mean=np.concatenate(means, axis=-1),
        sample_variance=variance,
    )


def _build_frame(design: Design, **measures: np.ndarray) -> pd.DataFrame:
    """Measures are shaped (experiment, look, arm, segment of any dimension)."""
    experiment, look, arm, place = np.indices(next(iter(measures.values())).shape).reshape(4, -1)
    dimension = np.concatenate([np.full(len(shares), d) for d, shares in enumerate(design.shares)])
    segment = np.concatenate([np.arange(len(shares)) for shares in design.shares])
    keys = {
        "experiment_id": _generate_names("e", experiment),
        "metric": _generate_names("look", look),
        "dimension": _generate_names("d", dimension[place]),
        "segment": _generate_names("s", segment[place]),
        "variation": _generate_names("arm", arm),
        "is_control": arm == 0,
    }
    return pd.DataFrame(keys | {name: values.ravel() for name, values in measures.items()})


def _generate_names(prefix: str, numbers: np.ndarray) -> pd.Index:
    """Padded, so that names sort as the numbers do."""
    last = int(numbers.max())
    return pd.Index([f"{prefix}{n:0{len(str(last))}d}" for n in range(last + 1)]).take(numbers)
