"""Whole `dbt run`s against the baselines and the targets: python -m benchmarks.run

Takes about twenty minutes on two cores, and 4 GB of disk. Run it on an idle machine.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks import data, library, project
from benchmarks.processes import ROOT, Cost, get_executable, measure_medians, measure_process, print_costs

YEAR_ROUNDS, DEMO_ROUNDS = 3, 7


def measure_year(directory: Path, shape: data.Shape) -> dict[str, Cost]:
    """Measure facetlift and each baseline on 365 days. The daily run starts from the day before.

    Every run of dbt parses afresh, as it does in a scheduler's new container.
    """
    host = project.create_host_project(directory, shape)
    last_day = shape.days - 1
    data.create_sources(host.database, shape, days=last_day)
    host.run_dbt("run", as_of=shape.get_as_of(last_day))
    data.append_day(host.database, shape, last_day)
    previous_run_database = shutil.copy(host.database, directory / "previous_run.duckdb")

    def measure_baseline(baseline_name: str) -> Cost:
        arguments = (
            baseline_name,
            host.database,
            str(shape.get_as_of()),
            directory / f"{baseline_name}.parquet",
        )
        return measure_process(sys.executable, "-m", "benchmarks.baselines", *arguments)

    def run_and_check() -> Cost:
        cost = host.run_dbt("run", as_of=shape.get_as_of())
        check_counts(host)
        return cost

    def measure_daily_run() -> Cost:
        shutil.copy(previous_run_database, host.database)
        shutil.rmtree(directory / "target")
        os.sync()
        return run_and_check()

    def measure_first_run() -> Cost:
        with duckdb.connect(host.database) as connection:
            built_tables = connection.execute(
                "select table_name from duckdb_tables where schema_name = 'main'"
            )
            for (table,) in built_tables.fetchall():
                connection.execute(f"drop table {table}")
        shutil.rmtree(directory / "target")
        return run_and_check()

    per_query_cost = measure_baseline("per-query")
    runs = {
        "expert": lambda: measure_baseline("expert"),
        "daily run": measure_daily_run,
        "first run": measure_first_run,
    }
    return {"per-query": per_query_cost, **measure_medians(runs, YEAR_ROUNDS)}


def check_counts(host: project.Project) -> None:
    columns = "experiment_id, metric, dimension, segment, variation, units, successes"
    with duckdb.connect(host.database, read_only=True) as connection:
        actual = connection.table("ab__counts").select(columns).order("all").fetchall()
        for baseline_name in ("expert", "per-query"):
            expected = connection.read_parquet(str(host.directory / f"{baseline_name}.parquet"))
            if not actual or expected.select(columns).order("all").fetchall() != actual:
                raise RuntimeError(f"The counts of the {baseline_name} baseline differ from ab__counts.")


def measure_demo(directory: Path) -> dict[str, Cost]:
    """Measure the demo and a trivial project, both with dbt's parse cache."""
    trivial_project = project.create_trivial_project(directory / "trivial")
    env = {
        "FACETLIFT_OUTPUT": str(directory),
        "DBT_PROFILES_DIR": str(ROOT / "profiles"),
        "DBT_TARGET_PATH": str(directory / "target"),
        "DBT_LOG_PATH": str(directory / "logs"),
    }
    runs = {
        "trivial model": lambda: trivial_project.run_dbt("run"),
        "demo": lambda: measure_process(get_executable("dbt"), "run", env=env),
        "demo, full refresh": lambda: measure_process(
            get_executable("dbt"), "run", "--full-refresh", env=env
        ),
    }
    measure_process(get_executable("dbt"), "seed", env=env)
    measure_medians(runs, 1)
    return measure_medians(runs, DEMO_ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exposures", type=int, default=data.Shape.exposures, help="at the default size")
    exposures = parser.parse_args().exposures

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        print_costs("demo", measure_demo(directory))
        default_seconds = print_costs(
            "default size", measure_year(directory / "default", data.Shape(exposures=exposures))
        )
        large_seconds = print_costs(
            "large size", measure_year(directory / "large", data.Shape(exposures=10 * exposures))
        )

    print(f"\nAll counts agree. DuckDB was limited to {data.MEMORY_LIMIT} throughout.")
    for label, ratio, target in [
        ("expert / daily run, large", large_seconds["expert"] / large_seconds["daily run"], "at least 4"),
        ("expert / first run, large", large_seconds["expert"] / large_seconds["first run"], "at least 1.2"),
        (
            "per-query / first run, large",
            large_seconds["per-query"] / large_seconds["first run"],
            "at least 5",
        ),
        (
            "first run, large / default",
            large_seconds["first run"] / default_seconds["first run"],
            "at most 11",
        ),
    ]:
        print(f"  {label:38}{ratio:6.2f}  (target: {target})")
    print()
    library.main()


if __name__ == "__main__":
    main()
