"""The plain year on this checkout, an earlier commit and the expert baseline: python -m benchmarks.release

It needs a full clone, and about four minutes a round at the default size.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import data, project, side_by_side
from benchmarks.processes import Cost, measure_medians, measure_process, print_costs
from benchmarks.side_by_side import CURRENT


def measure_year(directory: Path, shape: data.Shape, commit: str, rounds: int) -> dict[str, Cost]:
    hosts = {
        label: project.create_host_project(directory / "hosts" / label, shape, package)
        for label, package in side_by_side.extract_packages(commit, directory).items()
    }
    side_by_side.create_sources(directory / "sources.duckdb", shape)
    costs = side_by_side.measure_hosts(hosts, directory / "sources.duckdb", shape, rounds)

    host, output = hosts[CURRENT], directory / "expert.parquet"
    arguments = ("-m", "benchmarks.baselines", "expert", host.database, str(shape.get_as_of()), output)
    costs |= measure_medians({"expert": lambda: measure_process(sys.executable, *arguments)}, rounds)
    relations = {CURRENT: "ab__counts", "expert": f"'{output}'"}
    side_by_side.check_same_counts(
        {label: side_by_side.read_counts(host, relation) for label, relation in relations.items()}
    )
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=side_by_side.RELEASED_COMMIT)
    parser.add_argument("--exposures", type=int, default=10 * data.Shape.exposures)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        costs = measure_year(
            Path(name), data.Shape(exposures=options.exposures), options.commit, options.rounds
        )

    seconds = print_costs("\nAll counts agree. Medians:", costs)
    side_by_side.print_speedups(costs, options.commit)
    for run_name, target in {"first run": 1.2, "daily run": 4}.items():
        ratio = seconds["expert"] / seconds[f"{run_name}, {CURRENT}"]
        print(f"  expert / {run_name} {ratio:6.2f}  (target: at least {target})")


if __name__ == "__main__":
    main()
