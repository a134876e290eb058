"""The library against bayesian-testing at its defaults, in CPU time: python -m benchmarks.library

facetlift is timed from the input frame to the finished table, with every column. bayesian-testing gives each
arm's interval, probability of being best and expected loss, from 20,000 draws.
"""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from bayesian_testing.experiments import BinaryDataTest

from facetlift import analyze_experiment_by_group
from validation import exact
from validation.frames import frame

ROWS = 40_000
PEER_EXPERIMENTS = 200


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Return the minimum CPU time of three calls."""
    times = []
    for _ in range(3):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def compute_peer_prob_best(successes: np.ndarray, units: np.ndarray) -> np.ndarray:
    results = []
    for seed, arms in enumerate(np.stack([units, successes], axis=-1).tolist()):
        test = BinaryDataTest()
        for name, (totals, positives) in enumerate(arms):
            test.add_variant_data_agg(str(name), totals=totals, positives=positives)
        results.append([arm["prob_being_best"] for arm in test.evaluate(seed=seed)])
    return np.array(results)


def compute_max_error(prob_best: np.ndarray, successes: np.ndarray, units: np.ndarray, prior: float) -> float:
    """Return the largest error against exact integration under the tool's own prior."""
    parameters = np.stack([successes, units - successes], axis=-1) + prior
    expected = [exact.best_and_loss([(a, b) for a, b in arms])[0] for arms in parameters]
    return float(np.abs(prob_best - expected).max())


def measure_throughput(arms: int, is_small_sample: bool) -> dict[str, object]:
    """Ordinary arms have 1,000 to a million units. Small ones, the slowest case, expect 2 successes."""
    random = np.random.default_rng(arms)
    experiments = ROWS // arms
    size = 40 if is_small_sample else 10 ** random.uniform(3, 6, (experiments, 1))
    units = random.poisson(size, (experiments, arms))
    successes = random.binomial(
        units, 0.05 if is_small_sample else random.uniform(0.01, 0.3, (experiments, 1))
    )
    data, peer_sample = (
        frame(successes=successes, units=units),
        (successes[:PEER_EXPERIMENTS], units[:PEER_EXPERIMENTS]),
    )

    library_seconds = measure_cpu_seconds(lambda: analyze_experiment_by_group(data).table) / experiments
    peer_seconds = measure_cpu_seconds(lambda: compute_peer_prob_best(*peer_sample)) / PEER_EXPERIMENTS
    single_experiment = data[:arms]
    single_seconds = (
        measure_cpu_seconds(lambda: [analyze_experiment_by_group(single_experiment).table for _ in range(20)])
        / 20
    )
    row = {
        "arms": arms,
        "cells": "small" if is_small_sample else "ordinary",
        "comparisons/s": round((arms - 1) / library_seconds),
        "peer's": round((arms - 1) / peer_seconds),
        "ratio": round(peer_seconds / library_seconds, 1),
        "one test, ms": round(1000 * single_seconds, 1),
        "peer's, ms": round(1000 * peer_seconds, 1),
    }
    if not is_small_sample:  # the integrator is not exact at the poles of the peer's Beta(0.5, 0.5) prior
        prob_best = analyze_experiment_by_group(data[: arms * PEER_EXPERIMENTS]).table["prob_best"].to_numpy()
        row["worst error"] = f"{compute_max_error(prob_best.reshape(-1, arms), *peer_sample, prior=1):.5f}"
        row["peer's error"] = (
            f"{compute_max_error(compute_peer_prob_best(*peer_sample), *peer_sample, prior=0.5):.5f}"
        )
    return row


def main() -> None:
    rows = [
        measure_throughput(arms, is_small_sample) for is_small_sample in (False, True) for arms in (2, 4, 14)
    ]
    print(pd.DataFrame(rows).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
