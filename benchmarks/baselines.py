"""What a team would run without facetlift: SQL for the counts, then bayesian-testing on each cell.

    python -m benchmarks.baselines expert|per-query DATABASE AS_OF OUTPUT.parquet

DATABASE is a DuckDB file, or a postgresql:// URL. Both baselines assume clean inputs:
no names to normalize, ties, conditions or activation.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any

import duckdb
import pandas as pd
from bayesian_testing.experiments import BinaryDataTest

from benchmarks.data import MEMORY_LIMIT, TOP_SEGMENTS

CELL_COLUMNS = ["experiment_id", "metric", "dimension", "segment"]
Row = dict[str, Any]


# First exposures. On DuckDB, joining the minimum back is faster than arg_min or a window.
FIRST_EXPOSURE_QUERIES = {
    "duckdb": """select {columns} from ({rows})
        join (select unit_id, min(exposed_at) as exposed_at from ({rows}) group by unit_id)
            using (unit_id, exposed_at)""",
    "postgres": "select distinct on (unit_id) {columns} from ({rows}) as logged order by unit_id, exposed_at",
}


def build_counts_query(
    experiment: Row, metrics: list[Row], dimensions: list[str], as_of: datetime, engine: str
) -> str:
    """Return SQL for one experiment's counts by grouping sets, with time bounds on both scans."""
    start, cutoff = experiment["started_at"], min(experiment["ended_at"], as_of)
    max_window = timedelta(hours=max(metric["window_hours"] or 0 for metric in metrics))
    exposures = f"""
        select * from raw.exposures
        where experiment_id = '{experiment["experiment_id"]}'
            and exposed_at >= '{start}' and exposed_at < '{cutoff}'
    """
    flags, count_columns = [], []
    for metric in metrics:
        name, hours = metric["metric"], metric["window_hours"]
        end = f"exposed_at + interval '{hours} hours'" if hours else f"timestamp '{cutoff}'"
        is_complete = f"{end} <= '{as_of}'"
        flags.append(f"bool_or(event_name = '{metric['event_name']}' and occurred_at < {end}) as {name}")
        count_columns.append(f"count(*) filter (where {is_complete}) as units_{name}")
        count_columns.append(f"count(*) filter (where {name} and {is_complete}) as successes_{name}")
    columns = ", ".join(["unit_id", "exposed_at", "variation", *dimensions])
    return f"""
        with units as materialized ({FIRST_EXPOSURE_QUERIES[engine].format(columns=columns, rows=exposures)}),
        flags as (
            select unit_id, {", ".join(flags)}
            from raw.events join units using (unit_id)
            where occurred_at >= '{start}' and occurred_at < '{min(cutoff + max_window, as_of)}'
                and event_name in ({", ".join(repr(metric["event_name"]) for metric in metrics)})
                and occurred_at >= exposed_at
            group by unit_id
        )
        select
            case {" ".join(f"when grouping({name}) = 0 then '{name}'" for name in dimensions)} end
                as dimension,
            coalesce({", ".join(dimensions)}) as segment,
            variation, count(*) as exposed, {", ".join(count_columns)}
        from units left join flags using (unit_id)
        group by grouping sets ({", ".join(f"(variation, {name})" for name in dimensions)})
    """


def fetch_counts(
    fetch: Callable[[str], list[Row]], engine: str, route: str, as_of_time: datetime
) -> Iterator[pd.DataFrame]:
    metrics = fetch("select * from raw.metrics")
    (exposure,) = fetch("select * from raw.exposures limit 1")
    dimensions = [name for name in exposure if name.startswith("dimension_")]
    if route == "expert":
        jobs = [(metrics, dimensions)]
    else:
        jobs = [([metric], [dimension]) for metric in metrics for dimension in dimensions]
    for experiment in fetch("select * from raw.experiments"):
        for job_metrics, job_dimensions in jobs:
            wide = pd.DataFrame(
                fetch(build_counts_query(experiment, job_metrics, job_dimensions, as_of_time, engine))
            )
            for name in (metric["metric"] for metric in job_metrics):
                yield wide[["dimension", "segment", "variation", "exposed"]].assign(
                    experiment_id=experiment["experiment_id"],
                    metric=name,
                    units=wide[f"units_{name}"],
                    successes=wide[f"successes_{name}"],
                )


def group_top_segments(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep five values of each dimension, group the rest as `other`, and add the whole experiment."""
    sizes = rows.groupby(CELL_COLUMNS, as_index=False)["exposed"].sum()
    top = (
        sizes.sort_values(["exposed", "segment"], ascending=[False, True])
        .groupby(CELL_COLUMNS[:3])
        .head(TOP_SEGMENTS)
    )
    is_top = rows.set_index(CELL_COLUMNS).index.isin(top.set_index(CELL_COLUMNS).index)
    overall = rows[rows["dimension"] == "dimension_0"].assign(dimension="overall", segment="all")
    both = pd.concat([rows.assign(segment=rows["segment"].where(is_top, "other")), overall])
    return both.groupby([*CELL_COLUMNS, "variation"], as_index=False)[["units", "successes"]].sum()


def compute_prob_best(cells: pd.DataFrame) -> list[float]:
    """Return each row's probability of being best, by bayesian-testing at its defaults."""
    rows = list(cells[["variation", "units", "successes"]].itertuples(index=False))
    probabilities: list[float] = []
    for size in cells.groupby(CELL_COLUMNS, sort=False).size():
        test = BinaryDataTest()
        for variation, units, successes in rows[len(probabilities) : len(probabilities) + size]:
            test.add_variant_data_agg(variation, units, successes)
        probabilities += [arm["prob_being_best"] for arm in test.evaluate()]
    return probabilities


def connect(database: str) -> tuple[str, Any]:
    if database.startswith("postgresql://"):
        import psycopg2  # only the `postgres` extra has it

        return "postgres", psycopg2.connect(database)
    return "duckdb", duckdb.connect(database, read_only=True, config={"memory_limit": MEMORY_LIMIT})


def main(route: str, database: str, as_of: str, output: str) -> None:
    engine, connection = connect(database)
    cursor = connection.cursor()

    def fetch(sql: str) -> list[Row]:
        cursor.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    with closing(connection):
        cells = group_top_segments(
            pd.concat(fetch_counts(fetch, engine, route, datetime.fromisoformat(as_of)))
        )
    cells.assign(prob_best=compute_prob_best(cells)).to_parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
