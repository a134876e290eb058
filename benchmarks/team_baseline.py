"""The expert baseline for the team's year: one wide query an experiment, then tea-tasting on each cell.

    python -m benchmarks.team_baseline all|running DATABASE AS_OF OUTPUT.parquet

It assumes clean inputs, and gives the overall and segment estimates only. With `running` it refreshes
only the experiments that have a window open, and so misses late rows.
"""

import sys
from collections.abc import Iterator
from datetime import datetime, timedelta

import duckdb
import pandas as pd
import tea_tasting
from tea_tasting.aggr import Aggregates

from benchmarks.data import MEMORY_LIMIT
from benchmarks.team_queries import (
    DEFINITIONS,
    MAX_WINDOW,
    Row,
    build_means_query,
    build_quantile_query,
    build_setup_sql,
    get_variables,
)


def compare_arms(name: str, arms: list[Row]) -> Iterator[Row]:
    variables, arm_aggregates = get_variables(name), {}
    for arm in arms:
        n, *sums = (arm.get(f"{name}__{key}") for key in ("n", "y", "x", "yy", "xx", "yx"))
        y, x, yy, xx, yx = (each if each is not None else sums[0] for each in sums)
        if n > 1:
            variances = {"y": (yy - y * y / n) / (n - 1), "x": (xx - x * x / n) / (n - 1)}
            covariance = {("x", "y"): (yx - x * y / n) / (n - 1)}
            arm_aggregates[arm["variation"]] = Aggregates(
                int(n), {"y": y / n, "x": x / n}, variances, covariance
            )
    is_ratio = DEFINITIONS[name]["kind"] == "ratio"
    test = TESTS["ratio" if is_ratio else "cuped" if "x" in variables else "mean"]
    is_evaluated = len(arm_aggregates) == 2 and all(
        each.mean("y") > 0 and each.mean("x") > 0 for each in arm_aggregates.values()
    )
    p_value = (
        test.analyze_aggregates(arm_aggregates["arm_0"], arm_aggregates["arm_1"]).pvalue
        if is_evaluated
        else None
    )
    for variation, each in arm_aggregates.items():
        divisor = each.mean("x") if is_ratio else 1
        mean = each.mean("y") / divisor if divisor else None
        yield {
            "metric": name,
            "variation": variation,
            "units": each.count(),
            "mean": mean,
            "p_value": p_value,
        }


TESTS = {
    "mean": tea_tasting.Mean("y"),
    "cuped": tea_tasting.Mean("y", "x"),
    "ratio": tea_tasting.RatioOfMeans("y", "x"),
}


def analyze_experiment(
    connection: duckdb.DuckDBPyConnection, experiment: Row, as_of: datetime
) -> Iterator[Row]:
    connection.execute(build_setup_sql(experiment, as_of))
    cells: dict[tuple[str, str], list[Row]] = {}
    for row in connection.sql(build_means_query(as_of)).to_arrow_table().to_pylist():
        cells.setdefault((row["dimension"], row["segment"]), []).append(row)
    for name, metric in DEFINITIONS.items():
        if metric["kind"] == "quantile":
            rows = connection.sql(build_quantile_query(metric, as_of)).to_arrow_table().to_pylist()
            yield from (row | {"metric": name} for row in rows)
            continue
        for (dimension, segment), arms in cells.items():
            yield from (
                row | {"dimension": dimension, "segment": segment} for row in compare_arms(name, arms)
            )


def main(scope: str, database: str, as_of: str, output: str) -> None:
    as_of_time = datetime.fromisoformat(as_of)
    with duckdb.connect(database, read_only=True, config={"memory_limit": MEMORY_LIMIT}) as connection:
        rows = [
            row | {"experiment_id": experiment["experiment_id"]}
            for experiment in connection.sql("from raw.experiments").to_arrow_table().to_pylist()
            if scope == "all" or experiment["ended_at"] + MAX_WINDOW > as_of_time - timedelta(days=1)
            for row in analyze_experiment(connection, experiment, as_of_time)
        ]
    pd.DataFrame(rows).to_parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
