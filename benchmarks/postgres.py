"""The plain year on a throwaway Postgres, against the baselines there: python -m benchmarks.postgres

With --team, it measures a first run on the team's year instead. Exposures and events are partitioned by
week. All runs share the server's settings. Needs the `postgres` extra.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import psycopg2

from benchmarks import data, project, side_by_side, team_data
from benchmarks.processes import ROOT, Cost, measure_medians, measure_process, print_costs
from benchmarks.side_by_side import COUNTS_QUERY
from tests.python.postgres.server import server

SETTINGS = (
    "-c shared_buffers=2GB -c work_mem=256MB -c max_wal_size=8GB -c random_page_cost=1.1"
    " -c max_parallel_workers_per_gather=1"
)
TIME_COLUMNS = {"exposures": "exposed_at", **dict.fromkeys(("events", *team_data.RELATIONS), "occurred_at")}
POSTGRES_TYPES = {"DOUBLE": "double precision", "VARCHAR": "text"}
LOOKBACK_DAYS, ROUNDS = 3, 3
DAILY_RUNS = 2 + ROUNDS


@dataclass(frozen=True)
class Warehouse:
    """One database of the server, with a year's source tables, and the project that reads them."""

    login: dict[str, Any]
    host: project.Project
    shape: data.Shape

    @property
    def url(self) -> str:
        return "postgresql://{user}@{host}:{port}/{dbname}".format(**self.login)

    def execute(self, sql: str) -> list[tuple[Any, ...]]:
        with closing(psycopg2.connect(self.url)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def load_tables(self, relations: dict[str, duckdb.DuckDBPyRelation]) -> None:
        """Append each of `relations` to the table of its name, which is created if it is new."""
        for name, relation in relations.items():
            self._copy_to_staging_table(relation)
            column = TIME_COLUMNS.get(name)
            partitioning = f"partition by range ({column})" if column else ""
            self.execute(f"create table if not exists raw.{name} (like raw.loaded) {partitioning}")
            for day in range(0, self.shape.days, 7) if column else []:
                self.execute(f"""create table if not exists raw.{name}_{day} partition of raw.{name}
                    for values from ('{self.shape.get_as_of(day)}') to ('{self.shape.get_as_of(day + 7)}')""")
            self.execute(f"insert into raw.{name} select * from raw.loaded; drop table raw.loaded")
            self.execute(f"vacuum analyze raw.{name}")

    def _copy_to_staging_table(self, relation: duckdb.DuckDBPyRelation) -> None:
        columns = ", ".join(
            f'"{name}" {POSTGRES_TYPES.get(str(column_type), column_type)}'
            for name, column_type in zip(relation.columns, relation.types, strict=True)
        )
        self.execute(f"create table raw.loaded ({columns})")
        path = self.host.directory / "loaded.csv"
        relation.to_csv(str(path), header=False)
        with closing(psycopg2.connect(self.url)) as connection, connection, path.open() as file:
            connection.cursor().copy_expert("copy raw.loaded from stdin (format csv)", file)

    def load_days(self, first: int, last: int) -> None:
        queries = {"exposures": data.build_exposures_query, "events": data.build_events_query}
        self.load_tables(
            {name: duckdb.sql(query(self.shape, first, last)) for name, query in queries.items()}
        )

    def measure_run(self, day: int, lookback_days: int | None = None) -> Cost:
        """Run dbt as of `day` without a parse cache, as a scheduler's new container does."""
        options = ("--no-partial-parse", "--vars", json.dumps({"ab_recheck_days": lookback_days}))
        return self.host.run_dbt("run", *options, as_of=self.shape.get_as_of(day))

    def measure_baseline(self, baseline_name: str, day: int) -> Cost:
        """Run a baseline, and check that its counts equal those of the last dbt run."""
        output = self.host.directory / f"{baseline_name}.parquet"
        arguments = (baseline_name, self.url, str(self.shape.get_as_of(day)), output)
        cost = measure_process(sys.executable, "-m", "benchmarks.baselines", *arguments)
        expected = duckdb.sql(COUNTS_QUERY.format(f"'{output}'")).fetchall()
        if not expected or sorted(expected) != sorted(self.execute(COUNTS_QUERY.format("bench.ab__counts"))):
            raise RuntimeError(f"The counts of the {baseline_name} baseline differ from ab__counts.")
        return cost


def create_warehouse(
    login: dict[str, Any], directory: Path, shape: data.Shape, package: Path = ROOT
) -> Warehouse:
    """Create a database named after `directory`, with an empty schema `raw`."""
    admin = login | {"user": "admin", "dbname": "postgres"}
    host = project.create_host_project(directory, shape, package)
    Warehouse(admin, host, shape).execute(f"create database {directory.name}")
    warehouse = Warehouse(admin | {"dbname": directory.name}, host, shape)
    output = {"type": "postgres", **warehouse.login, "schema": "bench", "threads": 4}
    profiles = {"bench": {"target": "postgres", "outputs": {"postgres": output}}}
    (directory / "profiles.yml").write_text(json.dumps(profiles))
    warehouse.execute("create schema raw")
    return warehouse


def create_plain_warehouse(login: dict[str, Any], directory: Path, shape: data.Shape) -> Warehouse:
    """Create a database with the source tables of `shape`, up to the first of the daily runs."""
    warehouse = create_warehouse(login, directory, shape)
    queries = {"experiments": data.build_experiments_query(shape), "metrics": data.build_metrics_query(shape)}
    warehouse.load_tables({name: duckdb.sql(query) for name, query in queries.items()})
    warehouse.load_days(0, shape.days - DAILY_RUNS)
    return warehouse


def measure_daily_runs(warehouse: Warehouse) -> Iterator[Cost]:
    """Load a day and run, repeatedly. The second run enables the lookback window, and so reads all rows."""
    first_day = warehouse.shape.days - DAILY_RUNS
    for day in range(first_day, warehouse.shape.days):
        warehouse.load_days(day, day + 1)
        yield warehouse.measure_run(day + 1, LOOKBACK_DAYS if day > first_day else None)


def measure_warehouses(warehouses: dict[str, Warehouse]) -> dict[str, Cost]:
    costs, days = {}, {name: measure_daily_runs(warehouse) for name, warehouse in warehouses.items()}
    for name, warehouse in warehouses.items():
        costs[f"{name}, first run"] = warehouse.measure_run(warehouse.shape.days - DAILY_RUNS)
        costs[f"{name}, daily run"] = next(days[name])
        next(days[name])
    return costs | measure_medians(
        {f"{name}, lookback": partial(next, runs) for name, runs in days.items()}, ROUNDS
    )


def report_team_year(shape: data.Shape, commit: str | None) -> None:
    """Print the cost of a first run of this checkout, and of `commit`. It excludes the server's memory."""
    costs, counts = {}, {}
    with server(SETTINGS) as login, tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        team_data.create_sources(directory / "sources.duckdb", shape, days=shape.days)
        for index, (label, package) in enumerate(side_by_side.extract_packages(commit, directory).items()):
            warehouse = create_warehouse(login, directory / f"team_{index}", shape, package)
            with duckdb.connect(directory / "sources.duckdb", read_only=True) as connection:
                warehouse.load_tables(
                    {table: connection.table(f"raw.{table}") for table in team_data.SOURCES}
                )
            costs[f"first run, {label}"] = warehouse.measure_run(shape.days)
            counts[label] = warehouse.execute(COUNTS_QUERY.format("bench.ab__counts"))
    side_by_side.check_same_counts(counts)
    print_costs("A team's year on Postgres", costs)
    side_by_side.print_speedups(costs, commit)


def report_plain_year(year: data.Shape) -> None:
    # The same traffic, and as many experiments running at a time.
    tenth = replace(year, days=37, exposures=year.exposures * 37 // 365, experiments=5)

    with server(SETTINGS) as login, tempfile.TemporaryDirectory() as name:
        shapes = {"tenth": tenth, "year": year}
        warehouses = {
            label: create_plain_warehouse(login, Path(name, label), shape) for label, shape in shapes.items()
        }
        costs = measure_warehouses(warehouses)
        costs |= {
            baseline_name: warehouses["year"].measure_baseline(baseline_name, year.days)
            for baseline_name in ("expert", "per-query")
        }
        seconds = print_costs("Postgres", costs)

    print("\nAll counts agree.")
    for label, ratio, target in [
        ("expert / daily run", seconds["expert"] / seconds["year, daily run"], "at least 3"),
        ("per-query / first run", seconds["per-query"] / seconds["year, first run"], "at least 3"),
        (
            "lookback, year / tenth",
            seconds["year, lookback"] / seconds["tenth, lookback"],
            "at most 1.3",
        ),
    ]:
        print(f"  {label:34}{ratio:6.2f}  (target: {target})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exposures", type=int, default=data.Shape.exposures)
    parser.add_argument("--team", action="store_true", help="measure a first run on the team's year")
    side_by_side.add_against_option(parser)
    options = parser.parse_args()
    if options.team:
        report_team_year(replace(team_data.TEAM_YEAR, exposures=options.exposures), options.against)
    elif options.against:
        parser.error("--against requires --team")
    else:
        report_plain_year(data.Shape(exposures=options.exposures))


if __name__ == "__main__":
    main()
