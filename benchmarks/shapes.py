"""First and daily runs on inputs of many shapes: python -m benchmarks.shapes [NAME ...] [--against]

Each run is printed with its wall time, CPU time, peak memory and three slowest models.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb

from benchmarks import data, project, side_by_side, team_data
from benchmarks.processes import get_executable, measure_process, print_costs

PLAIN = data.Shape()
SHAPES = {
    "plain": PLAIN,
    "team": team_data.TEAM_YEAR,
    "almost-no-rows": data.ALMOST_NO_ROWS,
    "156-small-experiments": data.Shape(
        exposures=640_000,
        experiments=156,
        days=14,
        experiment_days=14,
        is_concurrent=True,
        metrics=3,
        dimensions=0,
    ),
    "2000-experiments": replace(PLAIN, experiments=2000),
    "40-metrics": replace(PLAIN, metrics=40),
    "20-dimensions": replace(PLAIN, dimensions=20),
    "50-dimensions": replace(PLAIN, dimensions=50, exposures=500_000, days=37, experiments=5),
    "14-arms": replace(PLAIN, arms=14),
    "text-ids": replace(PLAIN, text_ids=True),
    "skewed-unit": replace(PLAIN, skewed_unit_events=1_000_000),
    "mixed-arms": replace(PLAIN, mixed_share=0.01),
    "few-enrolled": replace(PLAIN, exposures=50_000_000, enrolled_share=0.01),
    "million-values": replace(PLAIN, largest_dimension=2_000_000),
    "cuped-sums": replace(PLAIN, kind="sum", cuped_days=28),
    "180-days": replace(PLAIN, experiment_days=180),
    **{f"{kind}s": replace(PLAIN, kind=kind) for kind in ("sum", "count", "ratio", "quantile")},
    "million-clusters": replace(PLAIN, clusters=1_000_000),
    "million-clusters-one-experiment": replace(
        PLAIN, exposures=10_000_000, clusters=1_000_000, days=21, experiments=1
    ),
    "shared-alias": replace(PLAIN, units_of_one_alias=10_000, skewed_unit_events=1_000_000),
}


def measure_commands(host: project.Project, unit_count: int) -> None:
    """Time the command line on the exports of `host`, and on a file of `unit_count` units."""
    counts = host.directory / "counts.csv"
    counts.write_text("variation,successes,failures\nA,100,900\nB,123,877\n")
    units = host.directory / "units.csv"
    duckdb.sql(f"""
        select range as unit_id, 'AB'[1 + range % 2] as variation, hash(range) % 10 = 0 as ordered,
            hash(range, 1) % 9973 / 100 as spend,
            'platform_' || range % 3 as platform, 'country_' || range % 41 as country
        from range({unit_count})""").to_csv(str(units))
    per_unit = "--variation=variation --control=A --metric=ordered --metric=spend --by=platform --by=country"
    source = ("--source", host.directory / "exports")
    for name, command in {
        "import facetlift": (sys.executable, "-c", "import facetlift"),
        "import the analysis": (sys.executable, "-c", "from facetlift import analyze_experiment_by_group"),
        "facetlift --help": (get_executable("facetlift"), "--help"),
        "facetlift init": (get_executable("facetlift"), "init", host.directory / "new"),
        "facetlift analyze": (get_executable("facetlift"), "analyze", counts, "--control", "A"),
        f"facetlift analyze, {unit_count:,} units": (
            get_executable("facetlift"),
            "analyze",
            units,
            *per_unit.split(),
        ),
        "facetlift plan": (
            get_executable("facetlift"),
            "plan",
            "--baseline=0.05",
            "--traffic=5000",
            "--effect=0.05",
        ),
        "facetlift summary": (get_executable("facetlift"), "summary", *source),
        "facetlift report": (get_executable("facetlift"), "report", "experiment_1", *source),
    }.items():
        print(f"{name:36} {measure_process(*command, directory=host.directory).seconds:7.2f} s", flush=True)


def measure_shape(name: str, directory: Path, options: argparse.Namespace) -> None:
    shape = SHAPES[name].scale_rows(options.scale)
    print(f"{name}, scale {options.scale:g}", flush=True)
    hosts = {
        label: project.create_host_project(directory / "hosts" / label, shape, package, options.memory_limit)
        for label, package in side_by_side.extract_packages(options.against, directory).items()
    }
    side_by_side.create_sources(directory / "sources.duckdb", shape)
    costs = side_by_side.measure_hosts(hosts, directory / "sources.duckdb", shape, options.rounds)
    if options.rounds > 1:
        print_costs("  medians:", costs)
    side_by_side.print_speedups(costs, options.against)
    if name == "plain":
        measure_commands(hosts[side_by_side.CURRENT], shape.exposures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=SHAPES, metavar="NAME", help="%(choices)s (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="multiply the rows and units by this factor")
    parser.add_argument("--memory-limit", default=data.MEMORY_LIMIT, help="DuckDB's (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=1, help="report the median of this many runs")
    side_by_side.add_against_option(parser)
    options = parser.parse_args()
    failed_names = []
    for name in options.names or SHAPES:
        with tempfile.TemporaryDirectory() as directory:
            try:
                measure_shape(name, Path(directory), options)
            except RuntimeError as error:
                print(error, flush=True)
                failed_names.append(name)
    if failed_names:
        sys.exit(f"These shapes failed: {', '.join(failed_names)}.")


if __name__ == "__main__":
    main()
