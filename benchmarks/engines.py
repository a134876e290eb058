"""Rows a second of a whole `dbt run` on DuckDB and on local Spark: python -m benchmarks.engines

Both count the same simulated rows, at two sizes. The rate between the sizes leaves out what a run costs
whatever its size, which on Spark is most of a small one. Needs the `spark` extra and Java.
"""

import argparse
import json
import tempfile
from pathlib import Path

import duckdb

from benchmarks import data, project, side_by_side
from benchmarks.processes import ROOT

SPARK_MEMORY = "6g"


def measure_engines(directory: Path, shape: data.Shape, package: Path = ROOT) -> tuple[int, dict[str, float]]:
    """Return the number of input rows, and each engine's time for a first run."""
    host = project.create_host_project(directory, shape, package)
    data.create_sources(host.database, shape)
    with duckdb.connect(host.database) as connection:
        for name in project.INPUTS:
            connection.table(f"raw.{name}").to_parquet(str(directory / f"{name}.parquet"))
        row_count = sum(len(connection.table(f"raw.{name}")) for name in ("exposures", "events"))
    _add_spark_target(host)

    seconds = {}
    for engine in ("duckdb", "spark"):
        host.run_dbt("parse", "--target", engine, as_of=shape.get_as_of())
        seconds[engine] = host.run_dbt("run", "--target", engine, as_of=shape.get_as_of()).seconds
    _check_same_counts(host)
    return row_count, seconds


def _add_spark_target(host: project.Project) -> None:
    """Add a target, whose catalogue lists the Parquet files under the names of the sources."""
    path = host.directory / "profiles.yml"
    profiles = json.loads(path.read_text())
    profiles["bench"]["outputs"]["spark"] = {
        "type": "facetlift_spark",
        "path": str(host.directory / "spark"),
        "schema": "bench",
        "threads": 4,
        "server_side_parameters": {"spark.driver.memory": SPARK_MEMORY},
    }
    path.write_text(json.dumps(profiles))
    statements = ["create schema raw"] + [
        f"create table raw.{name} using parquet location '{host.directory / name}.parquet'"
        for name in project.INPUTS
    ]
    (host.directory / "macros").mkdir()
    (host.directory / "macros" / "list_inputs.sql").write_text(
        f"{{% macro list_inputs() %}}{{% for sql in {statements} %}}{{% do run_query(sql) %}}"
        "{% endfor %}{% endmacro %}"
    )
    host.run_dbt("run-operation", "list_inputs", "--target", "spark")


def _check_same_counts(host: project.Project) -> None:
    files = host.directory / "spark/warehouse/bench.db/ab__counts/*.parquet"
    with duckdb.connect(host.database) as connection:
        expected = connection.table("ab__counts").order("all").fetchall()
        if not expected or connection.read_parquet(str(files)).order("all").fetchall() != expected:
            raise RuntimeError("The engines' counts differ.")


def measure_fixed_costs() -> None:
    """Print each engine's time on almost no rows, for this checkout and for the released commit."""
    with tempfile.TemporaryDirectory() as name:
        for label, package in side_by_side.extract_packages(side_by_side.RELEASED_COMMIT, Path(name)).items():
            _, seconds = measure_engines(Path(name, "hosts", label), data.ALMOST_NO_ROWS, package)
            for engine, elapsed in seconds.items():
                print(f"almost no rows, {engine}, {label}: {elapsed:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exposures", type=int, nargs=2, default=[500_000, 5_000_000], metavar="N")
    parser.add_argument("--fixed-cost-only", action="store_true", help="only the runs on almost no rows")
    options, runs = parser.parse_args(), []
    measure_fixed_costs()
    if options.fixed_cost_only:
        return
    for exposures in options.exposures:
        with tempfile.TemporaryDirectory() as directory:
            runs.append(measure_engines(Path(directory), data.Shape(exposures=exposures)))

    (small_row_count, small_seconds), (large_row_count, large_seconds) = runs
    print(f"| engine | {small_row_count:,} rows | {large_row_count:,} rows | rows/s | marginal rows/s |")
    print("|---|---|---|---|---|")
    for engine in large_seconds:
        marginal_rate = (large_row_count - small_row_count) / (large_seconds[engine] - small_seconds[engine])
        print(
            f"| {engine} | {small_seconds[engine]:.1f} s | {large_seconds[engine]:.1f} s "
            f"| {large_row_count / large_seconds[engine]:,.0f} | {marginal_rate:,.0f} |"
        )


if __name__ == "__main__":
    main()
