"""A team's simulated year against both expert baselines: python -m benchmarks.team [--against]

Takes about ten minutes a round on two cores. Run it on an idle machine.
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb

from benchmarks import project, side_by_side, team_data
from benchmarks.data import Shape
from benchmarks.processes import Cost, measure_medians, measure_process, print_costs
from benchmarks.side_by_side import CURRENT

# The minimum of the baseline's time over facetlift's.
SPEEDUP_TARGETS = {
    ("expert", "first run"): 2,
    ("expert", "daily run"): 6,
    ("vectorised expert", "first run"): 0.5,
    ("vectorised expert", "daily run"): 1.5,
}
# The maximum of the run's time over a first run's.
CHANGE_TARGETS = {"new metric": 0.5, "new dimension": 1}
ADDED_METRIC = (
    "insert into raw.metrics select * replace ('added' as metric) from raw.metrics where metric = 'revenue'"
)
ADDED_DIMENSION = """create or replace table raw.visitors as
    select *, 'value_' || hash(unit_id) % 6 as added from raw.visitors"""


def check_estimates(host: project.Project, baseline_output: Path) -> None:
    """Require equal units and means. Quantiles may differ by 0.3%, as those of version 0.2.0 do."""
    with duckdb.connect(host.database, read_only=True) as connection:
        ((row_count, mismatch_count),) = connection.sql(f"""
            with actual as (
                select
                    *,
                    coalesce(quantile_value, sample_mean / nullif(coalesce(denominator_mean, 1), 0)) as mean,
                    if(kind = 'quantile', 0.003, 1e-9) as tolerance
                from ab__moments where units > 1 and 'added' not in (metric, dimension)
            )
            select count(*), count_if(
                actual.units != expert.units
                or not coalesce(abs(actual.mean - expert.mean) <= tolerance * expert.mean, false)
            ) filter (coalesce(actual.mean, expert.mean) is not null)
            from actual full join '{baseline_output}' as expert
                using (experiment_id, metric, dimension, segment, variation)
            where kind is distinct from 'quantile' or quantile_value is not null or expert.mean is not null
        """).fetchall()
    if mismatch_count or not row_count:
        raise RuntimeError(f"{mismatch_count} of {row_count} estimates differ from {baseline_output.name}.")


def measure_year(directory: Path, shape: Shape, commit: str | None, rounds: int) -> dict[str, Cost]:
    """Measure the baselines and each package on all days. A daily run starts from the day before."""
    sources = directory / "sources.duckdb"
    side_by_side.create_sources(sources, shape)
    hosts, previous_databases = {}, {}
    for label, package in side_by_side.extract_packages(commit, directory).items():
        host = hosts[label] = project.create_host_project(directory / "hosts" / label, shape, package)
        shutil.copy(sources, host.database)
        side_by_side.measure_cold_run(host, shape, shape.days - 1)
        previous_databases[label] = host.database.copy(host.directory / "previous_run.duckdb")
        (host.directory / "exports").rename(host.directory / "previous_exports")
    for database in (sources, *previous_databases.values()):
        side_by_side.append_last_day(database, shape)

    def measure_baseline(output_name: str, *arguments: str) -> Cost:
        output = directory / f"{output_name}.parquet"
        return measure_process(sys.executable, "-m", *arguments, sources, str(shape.get_as_of()), output)

    def measure_run(label: str, *, is_first_run: bool = False, change_sql: str = "") -> Cost:
        host = hosts[label]
        shutil.copy(sources if is_first_run else previous_databases[label], host.database)
        shutil.rmtree(host.directory / "exports", ignore_errors=True)
        if not is_first_run:
            shutil.copytree(host.directory / "previous_exports", host.directory / "exports")
        with duckdb.connect(host.database) as connection:
            connection.execute(change_sql)
        cost = side_by_side.measure_cold_run(host, shape)
        for output_name in ("expert", "vectorised"):
            check_estimates(host, directory / f"{output_name}.parquet")
        return cost

    runs = {
        "expert": partial(measure_baseline, "expert", "benchmarks.team_baseline", "all"),
        "expert, running only": partial(measure_baseline, "running", "benchmarks.team_baseline", "running"),
        "vectorised expert": partial(measure_baseline, "vectorised", "benchmarks.vectorised_baseline"),
    }
    for label in hosts:
        runs[f"first run, {label}"] = partial(measure_run, label, is_first_run=True)
        runs[f"daily run, {label}"] = partial(measure_run, label)
    runs[f"new metric, {CURRENT}"] = partial(measure_run, CURRENT, change_sql=ADDED_METRIC)
    runs[f"new dimension, {CURRENT}"] = partial(measure_run, CURRENT, change_sql=ADDED_DIMENSION)
    return measure_medians(runs, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exposures", type=int, default=Shape.exposures)
    parser.add_argument("--rounds", type=int, default=1, help="report the median of this many runs")
    side_by_side.add_against_option(parser)
    options = parser.parse_args()
    shape = replace(team_data.TEAM_YEAR, exposures=options.exposures)
    with tempfile.TemporaryDirectory() as name:
        costs = measure_year(Path(name), shape, options.against, options.rounds)

    seconds = print_costs("A team's year. All estimates agree.", costs)
    side_by_side.print_speedups(costs, options.against)
    for (baseline_name, run_name), target in SPEEDUP_TARGETS.items():
        ratio = seconds[baseline_name] / seconds[f"{run_name}, {CURRENT}"]
        print(f"  {f'{baseline_name} / {run_name}':32}{ratio:7.2f}  (target: at least {target})")
    for run_name, target in CHANGE_TARGETS.items():
        ratio = seconds[f"{run_name}, {CURRENT}"] / seconds[f"first run, {CURRENT}"]
        print(f"  {f'{run_name} / first run':32}{ratio:7.2f}  (target: at most {target})")


if __name__ == "__main__":
    main()
