"""First and daily runs of this checkout and of an earlier commit, interleaved on the same source tables."""

import argparse
import json
import os
import shutil
import subprocess
from collections import Counter
from functools import partial
from pathlib import Path

import duckdb

from benchmarks import data, project, team_data
from benchmarks.processes import ROOT, Cost, measure_medians

RELEASED_COMMIT = "5b938a1"
CURRENT = "current"
COUNTS_QUERY = "select experiment_id, metric, dimension, segment, variation, units, successes from {}"


def add_against_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        nargs="?",
        const=RELEASED_COMMIT,
        metavar="COMMIT",
        help=f"also run COMMIT (default: {RELEASED_COMMIT}); needs a full clone",
    )


def extract_packages(commit: str | None, directory: Path) -> dict[str, Path]:
    """Return package directories by label: this checkout, and `commit` extracted into `directory`."""
    if commit is None:
        return {CURRENT: ROOT}
    subprocess.run(["git", "archive", commit, "--output", directory / "package.zip"], cwd=ROOT, check=True)
    shutil.unpack_archive(directory / "package.zip", directory / "package")
    # This checkout is first, so that it is measured even if `commit` runs out of memory.
    return {CURRENT: ROOT, commit: directory / "package"}


def create_sources(database: Path, shape: data.Shape) -> None:
    """Write the source tables of `shape`, without its last day."""
    (team_data if shape.is_team else data).create_sources(database, shape, days=shape.days - 1)


def append_last_day(database: Path, shape: data.Shape) -> None:
    (team_data if shape.is_team else data).append_day(database, shape, shape.days - 1)


def measure_cold_run(host: project.Project, shape: data.Shape, day: int | None = None) -> Cost:
    """Run dbt as of `day` without a parse cache, as a scheduler's new container does."""
    shutil.rmtree(host.directory / "target", ignore_errors=True)
    os.sync()
    return host.run_dbt("run", as_of=shape.get_as_of(day))


def measure_hosts(
    hosts: dict[str, project.Project], sources: Path, shape: data.Shape, rounds: int
) -> dict[str, Cost]:
    """Measure each host's first run on `sources` and its daily run, and check that their counts agree."""

    def measure_first_run(label: str) -> Cost:
        shutil.copy(sources, hosts[label].database)
        shutil.rmtree(hosts[label].directory / "exports", ignore_errors=True)
        return report_run(f"first run, {label}", hosts[label], shape.days - 1)

    def measure_daily_run(label: str) -> Cost:
        append_last_day(hosts[label].database, shape)
        return report_run(f"daily run, {label}", hosts[label], shape.days)

    def report_run(name: str, host: project.Project, day: int) -> Cost:
        cost = measure_cold_run(host, shape, day)
        print(f"  {name:22}{cost}  {format_slowest_models(host)}", flush=True)
        return cost

    runs = {}
    for label in hosts:
        runs[f"first run, {label}"] = partial(measure_first_run, label)
        runs[f"daily run, {label}"] = partial(measure_daily_run, label)
    costs = measure_medians(runs, rounds)
    check_same_counts({label: read_counts(host, "ab__moments") for label, host in hosts.items()})
    return costs


def read_counts(host: project.Project, relation: str) -> list[tuple]:
    with duckdb.connect(host.database, read_only=True) as connection:
        return connection.sql(COUNTS_QUERY.format(relation)).fetchall()


def check_same_counts(counts_by_label: dict[str, list[tuple]]) -> None:
    for label, counts in counts_by_label.items():
        if not counts or Counter(counts) != Counter(counts_by_label[CURRENT]):
            raise RuntimeError(f"The counts of {label} are empty, or differ from those of this checkout.")


def format_slowest_models(host: project.Project) -> str:
    results = json.loads((host.directory / "target" / "run_results.json").read_text())["results"]
    results.sort(key=lambda result: -result["execution_time"])
    return ", ".join(
        f"{node['unique_id'].split('.')[-1]} {node['execution_time']:.1f}" for node in results[:3]
    )


def print_speedups(costs: dict[str, Cost], commit: str | None) -> None:
    """Print `commit`'s time and peak memory over this checkout's, for each run that both have in `costs`."""
    for name, earlier in costs.items():
        run_name = name.removesuffix(f", {commit}")
        if current := costs.get(f"{run_name}, {CURRENT}"):
            time_ratio, memory_ratio = earlier.seconds / current.seconds, earlier.peak_gb / current.peak_gb
            print(
                f"  {run_name}, {commit} / {CURRENT}: time {time_ratio:.2f}, peak memory {memory_ratio:.2f}"
            )
