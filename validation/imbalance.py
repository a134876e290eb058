"""How often healthy, simulated experiments get `pre_period_imbalance`: python -m validation.imbalance"""

import numpy as np
import pandas as pd

from facetlift.analysis.covariates import find_imbalanced_rows
from facetlift.inputs.cells import read_cells
from validation.frames import build_daily_frame

DAILY_UNITS = 200


def measure_warning_rate(metrics: int, looks: int, runs: int) -> float:
    """The share warned at any look. Covariates are normal and unrelated, which is the worst case."""
    random, frames = np.random.default_rng([metrics, looks]), []
    units = np.broadcast_to(DAILY_UNITS * np.arange(1, looks + 1)[:, None, None], (looks, runs, 2))
    for metric in range(metrics):
        totals = random.normal(0, np.sqrt(DAILY_UNITS), units.shape).cumsum(axis=0)
        frames.append(build_daily_frame(units=units, covariate_mean=totals / units).assign(metric=metric))
    data = pd.concat(frames).assign(
        sample_mean=1, sample_variance=1, covariate_variance=1, sample_covariance=0.5, is_final=looks == 1
    )
    cells = read_cells(data, days=pd.factorize(data["as_of_date"])[0])
    return len(set(cells["experiment_id"].codes[find_imbalanced_rows(cells)])) / runs


def main() -> None:
    for metrics in (1, 4, 12):
        final, daily = measure_warning_rate(metrics, 1, 50_000), measure_warning_rate(metrics, 28, 2500)
        print(f"{metrics} metrics with CUPED: {final:.2%} at one look, {daily:.2%} in 28 looks")


if __name__ == "__main__":
    main()
