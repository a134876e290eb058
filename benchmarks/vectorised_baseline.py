"""The vectorised expert baseline: team_baseline's SQL in two processes, then z-tests on whole arrays.

    python -m benchmarks.vectorised_baseline DATABASE AS_OF OUTPUT.parquet

It gives the rows and columns that `benchmarks.team_baseline all` gives. Its peak memory, as
benchmarks.processes measures it, is that of one worker.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import partial
from multiprocessing import get_context

import duckdb
import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.team_queries import (
    DEFINITIONS,
    build_means_query,
    build_quantile_query,
    build_setup_sql,
    get_variables,
)

WORKER_COUNT = 2
WORKER_CONFIG = {"threads": 1, "memory_limit": "2GB"}
QUANTILE_METRICS = [name for name, metric in DEFINITIONS.items() if metric["kind"] == "quantile"]
CELL_COLUMNS = ["experiment_id", "dimension", "segment"]
ARMS = ["arm_0", "arm_1"]


def aggregate_experiments(
    database: str, as_of: datetime, worker_index: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the sums and the quantiles of every WORKER_COUNT-th experiment, from `worker_index` on."""
    sums, quantiles = [], []
    with duckdb.connect(database, read_only=True, config=WORKER_CONFIG) as connection:
        experiments = connection.sql("from raw.experiments order by started_at").to_arrow_table().to_pylist()
        for experiment in experiments[worker_index::WORKER_COUNT]:
            connection.execute(build_setup_sql(experiment, as_of))
            experiment_id = experiment["experiment_id"]
            rows = connection.sql(build_means_query(as_of)).to_arrow_table().to_pandas()
            sums.append(rows.assign(experiment_id=experiment_id))
            for name in QUANTILE_METRICS:
                rows = (
                    connection.sql(build_quantile_query(DEFINITIONS[name], as_of))
                    .to_arrow_table()
                    .to_pandas()
                )
                quantiles.append(rows.assign(experiment_id=experiment_id, metric=name))
    return pd.concat(sums), pd.concat(quantiles)


def compare_arms(metric_name: str, sums: pd.DataFrame) -> pd.DataFrame:
    """Return each arm's units, mean and p-value. `sums` has a row for each cell, and columns by arm."""

    def get_sum(term: str) -> np.ndarray:
        # A conversion without a covariate has only y, which equals its square.
        column = f"{metric_name}__{term}"
        return sums[column if column in sums else f"{metric_name}__y"][ARMS].to_numpy()

    n, y, x, yy, xx, yx = map(get_sum, ("n", "y", "x", "yy", "xx", "yx"))
    yy, xx, yx = yy - y * y / n, xx - x * x / n, yx - y * x / n
    is_ratio = DEFINITIONS[metric_name]["kind"] == "ratio"
    divisor = x if is_ratio else n
    mean = y / divisor
    if is_ratio:
        slope, estimate = mean, mean
    else:
        has_covariate = "x" in get_variables(metric_name)
        slope = yx.sum(axis=1, keepdims=True) / xx.sum(axis=1, keepdims=True) if has_covariate else 0
        estimate = mean - slope * x / n
    variance = (yy - 2 * slope * yx + slope**2 * xx) / divisor**2 * n / (n - 1)
    p_value = 2 * ndtr(-abs(estimate[:, 1] - estimate[:, 0]) / np.sqrt(variance.sum(axis=1)))

    rows = sums.index.repeat(len(ARMS)).to_frame(index=False)
    rows = rows.assign(
        metric=metric_name,
        variation=np.tile(ARMS, len(sums)),
        units=n.ravel(),
        mean=np.where(divisor != 0, mean, np.nan).ravel(),
        p_value=p_value.repeat(len(ARMS)),
    )
    return rows[rows["units"] > 1]


def main(database: str, as_of: str, output: str) -> None:
    aggregate = partial(aggregate_experiments, database, datetime.fromisoformat(as_of))
    # Spawned workers are children of this process, so their CPU time is counted in its own.
    with ProcessPoolExecutor(WORKER_COUNT, get_context("spawn")) as pool:
        sums, quantiles = map(pd.concat, zip(*pool.map(aggregate, range(WORKER_COUNT)), strict=True))
    sums = sums.pivot(index=CELL_COLUMNS, columns="variation")
    with np.errstate(divide="ignore", invalid="ignore"):
        results = [compare_arms(name, sums) for name in DEFINITIONS if name not in QUANTILE_METRICS]
    pd.concat([*results, quantiles]).to_parquet(output, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
