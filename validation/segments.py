"""Calibration of the segment columns on simulated experiments: python -m validation.segments

Every figure comes through `facetlift.analyze_experiment_by_group`. The exit status is 1 if one misses
its target.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

import facetlift
from validation.segment_experiments import (
    EVEN,
    UNEVEN,
    Design,
    simulate_conversions,
    simulate_margins,
    simulate_revenue,
)

SIZES = (5_000, 50_000, 500_000)
LOOKS = 28
ONE, HALF = np.array([0, 0, 1, 0, 0, 0], dtype=bool), np.array([0, 1, 0, 1, 0, 1], dtype=bool)
REVERSAL_Z = 3.5  # The planted gap in standard errors, where a test finds about two in three.


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_most: float = np.inf
    at_least: float = -np.inf

    @property
    def is_met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    @property
    def target(self) -> str:
        if np.isfinite(self.at_most):
            return f"at most {self.at_most:g}"
        return f"at least {self.at_least:g}" if np.isfinite(self.at_least) else ""


def analyze_segments(frame: pd.DataFrame) -> pd.DataFrame:
    """The segments' comparisons, in the order in which they were simulated."""
    table = facetlift.analyze_experiment_by_group(frame).table
    rows = table[~table["is_control"] & (table["dimension"] != "overall")]
    return rows.assign(
        is_significant=rows["verdict"].isin(["better", "worse"]),
        is_flagged=rows["differs_from_rest"].fillna(False).astype(bool),
    ).sort_values(["experiment_id", "metric", "variation", "dimension", "segment"])


def compute_share_with_any(rows: pd.DataFrame, column: str) -> float:
    return float(rows.groupby("experiment_id")[column].any().mean())


def simulate_no_effect(name: str, frame: pd.DataFrame) -> Iterator[Figure]:
    rows = analyze_segments(frame)
    yield Figure(f"{name}: any segment verdict", compute_share_with_any(rows, "is_significant"), at_most=0.08)
    yield Figure(f"{name}: any differs_from_rest", compute_share_with_any(rows, "is_flagged"), at_most=0.05)


def simulate_same_lift(name: str, frame: pd.DataFrame) -> Iterator[Figure]:
    flagged = compute_share_with_any(analyze_segments(frame), "is_flagged")
    yield Figure(f"{name}: any differs_from_rest", flagged, at_most=0.05)


def measure_false_alarms(rng: np.random.Generator, size: int, runs: int) -> Iterator[Figure]:
    design, none = Design((size, size)), np.zeros((runs, 6))
    yield from simulate_no_effect("A/A", simulate_conversions(rng, design, none))
    for lift in (0.1, 0.5):
        yield from simulate_same_lift(
            f"Lift of {lift:.0%} everywhere", simulate_conversions(rng, design, none + np.log1p(lift))
        )


def measure_daily_false_alarms(rng: np.random.Generator, size: int, runs: int) -> Iterator[Figure]:
    frame = simulate_conversions(rng, Design((size, size)), np.zeros((runs, 6)), LOOKS)
    yield from simulate_no_effect(f"A/A, {LOOKS} looks", frame)


def measure_accuracy(rng: np.random.Generator, size: int, runs: int) -> Iterator[Figure]:
    """Each figure is the worse of even and uneven segments, and the worst of its scenarios."""
    alike, differing, coverage = [], [], []
    for shares in (EVEN, UNEVEN):
        design = Design((size, size), (shares,))
        error = np.sqrt(1 / np.mean(design.errors**-2))
        alike += [
            _compute_errors(rng, design, np.full((runs, 6), effect))[0] for effect in (0, np.log1p(0.1))
        ]
        for planted, gaps in ((ONE, (4,)), (HALF, (3, 6))):
            for gap in gaps:
                effects = np.tile(gap * error * (0.5 - planted), (runs, 1))
                differing.append(_compute_errors(rng, design, effects)[0])
        for spread in (0.5, 1, 2, 4):
            ratio, covered = _compute_errors(rng, design, rng.normal(0.05, spread * error, (runs, 6)))
            differing.append(ratio)
            coverage.append(covered)
    yield Figure("RMSE, pooled over plain: effects alike", max(alike), at_most=0.5)
    yield Figure("RMSE, pooled over plain: effects differ", max(differing), at_most=1.1)
    yield Figure("Coverage of 95% pooled intervals: random effects", min(coverage), at_least=0.93)


def _compute_errors(rng: np.random.Generator, design: Design, log_ratios: np.ndarray) -> tuple[float, float]:
    """The pooled lift's RMSE over the plain lift's, and the share of pooled intervals that cover."""
    rows = analyze_segments(simulate_conversions(rng, design, log_ratios))
    truth = (np.minimum(np.exp(log_ratios), 1 / design.rates) - 1).ravel()
    pooled, plain = (
        np.sqrt(np.mean((rows[name].to_numpy() - truth) ** 2)) for name in ("pooled_lift", "lift")
    )
    is_covered = (rows["pooled_lift_lower"] <= truth) & (truth <= rows["pooled_lift_upper"])
    return float(pooled / plain), float(is_covered.mean())


def measure_reversals(rng: np.random.Generator, size: int, runs: int) -> Iterator[Figure]:
    """How often a reversed segment is flagged, beside z-tests of each of the 24 segments against its rest.

    The z-tests run at Bonferroni's 5%, the rate that differs_from_rest promises; their own is reported.
    """
    design = Design((size, size))
    critical = -ndtri(0.05 / 24 / 2)
    null = _compute_rest_z_scores(simulate_conversions(rng, design, np.zeros((runs, 6))))
    yield Figure("A/A: any Bonferroni z-test", float((null > critical).any(axis=(1, 2)).mean()))
    for name, planted in (("One segment reversed", ONE), ("Half reversed", HALF)):
        effects = 0.5 - planted
        effects = effects * REVERSAL_Z / _compare_with_rest(effects, design.errors**2)[planted].max()
        frame = simulate_conversions(rng, design, np.tile(effects, (runs, 1)))
        flagged = analyze_segments(frame)["is_flagged"].to_numpy().reshape(runs, 4, 6)
        found = float(flagged[:, 0, planted].any(axis=1).mean())
        tested = float((_compute_rest_z_scores(frame)[:, 0, planted] > critical).any(axis=1).mean())
        yield Figure(f"{name}: found by differs_from_rest", found)
        yield Figure(f"{name}: found by z-tests", tested)
        yield Figure(f"{name}: shortfall", tested - found, at_most=0.05)


def _compute_rest_z_scores(frame: pd.DataFrame) -> np.ndarray:
    """Textbook log risk ratios, straight from the counts. Shaped (experiment, dimension, segment)."""
    successes, failures = (frame[name].to_numpy().reshape(-1, 2, 4, 6) for name in ("successes", "failures"))
    log_rate = np.log(successes / (successes + failures))
    variance = (1 / successes - 1 / (successes + failures)).sum(axis=1)
    return _compare_with_rest(log_rate[:, 1] - log_rate[:, 0], variance)


def _compare_with_rest(estimate: np.ndarray, variance: np.ndarray) -> np.ndarray:
    rest_weight = (1 / variance).sum(axis=-1, keepdims=True) - 1 / variance
    rest = ((estimate / variance).sum(axis=-1, keepdims=True) - estimate / variance) / rest_weight
    return np.abs(estimate - rest) / np.sqrt(variance + 1 / rest_weight)


def measure_hard_cases(rng: np.random.Generator, runs: int) -> Iterator[Figure]:
    """Designs in which normal approximations are at their weakest."""
    none = np.zeros((runs, 6))
    long_tail = 1 / np.arange(1, 102) / np.sum(1 / np.arange(1, 102))
    for name, design in {
        "A/A, 90/10 split, rate 3%": Design((45_000, 5_000), rate=0.03),
        "A/A, 90/10 split, rate 97%": Design((45_000, 5_000), rate=0.97),
        "A/A, three arms": Design((5_000,) * 3),
        "A/A, 101 segments, 90/10 split": Design((45_000, 5_000), (long_tail,)),
    }.items():
        yield from simulate_no_effect(
            name, simulate_conversions(rng, design, np.zeros((runs, len(design.shares[0]))))
        )
    yield from simulate_no_effect("A/A, revenue", simulate_revenue(rng, Design((50_000, 50_000)), none))
    uneven = Design((72_000, 8_000), rate=0.5)
    yield from simulate_no_effect("A/A, revenue, 90/10 split", simulate_revenue(rng, uneven, none))
    yield from simulate_same_lift(
        "Revenue up 50% everywhere, 90/10 split", simulate_revenue(rng, uneven, none + np.log1p(0.5))
    )
    yield from simulate_no_effect(
        "A/A, negative mean", simulate_margins(rng, Design((5_000, 5_000)), runs, mean=-1)
    )
    yield from simulate_no_effect(
        "A/A, mean near zero", simulate_margins(rng, Design((50_000, 50_000)), runs, mean=0.05)
    )


def main() -> int:
    by_size = []
    for size in SIZES:
        rng = np.random.default_rng([4, size])
        by_size.append(
            [
                *measure_false_alarms(rng, size, 3_000),
                *measure_daily_false_alarms(rng, size, 300),
                *measure_accuracy(rng, size, 1_000),
                *measure_reversals(rng, size, 2_000),
            ]
        )
    hard = list(measure_hard_cases(np.random.default_rng(4), 2_000))

    print("| figure | " + " | ".join(f"{size:,}" for size in SIZES) + " | target |")
    for row in zip(*by_size, strict=True):
        print(f"| {row[0].name} | " + " | ".join(f"{one.value:.3f}" for one in row) + f" | {row[0].target} |")
    print("\n| figure | value | target |")
    for one in hard:
        print(f"| {one.name} | {one.value:.3f} | {one.target} |")
    missed = [one for figures in (*by_size, hard) for one in figures if not one.is_met]
    for one in missed:
        print(f"Missed: {one.name} is {one.value:.3f}, and should be {one.target}.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
