"""Simulated inputs for the benchmarks, written straight into a DuckDB file.

Visitors return at random through the year. A visit logs two exposures, each to one of the
running experiments, and four events. Rows are stored in time order.
"""

import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

import duckdb

START = datetime(2025, 1, 1)
DAY_US = 86_400_000_000
DIMENSION_SIZES = (3, 8, 40, 200)
MEMORY_LIMIT = "4GB"
TOP_SEGMENTS = 5


@dataclass(frozen=True)
class Shape:
    """The parameters of the simulated inputs. The defaults are the `plain` shape."""

    exposures: int = 5_000_000
    experiments: int = 60
    days: int = 365
    experiment_days: int = 21
    metrics: int = 4
    dimensions: int = 4
    arms: int = 2
    text_ids: bool = False
    skewed_unit_events: int = 0
    enrolled_share: float = 1
    mixed_share: float = 0
    kind: str = "conversion"
    cuped_days: int | None = None
    largest_dimension: int = DIMENSION_SIZES[-1]
    clusters: int = 0
    units_of_one_alias: int = 0
    is_concurrent: bool = False  # every experiment starts on day 0
    is_team: bool = False  # the source tables are those of benchmarks.team_data

    @property
    def dimension_names(self) -> list[str]:
        return [f"dimension_{index}" for index in range(self.dimensions)]

    def get_as_of(self, day: int | None = None) -> datetime:
        """Return the midnight after `day` days of data; by default, after all of it."""
        return START + timedelta(days=self.days if day is None else day)

    def scale_rows(self, factor: float) -> Shape:
        """Return this shape with `factor` times the rows and units, and the same definitions and days."""
        counts = {
            name: math.ceil(getattr(self, name) * factor)
            for name in ("exposures", "skewed_unit_events", "clusters", "units_of_one_alias")
        }
        return replace(self, **counts)


ALMOST_NO_ROWS = Shape(exposures=2_000, days=30, experiments=2)


def create_sources(path: Path, shape: Shape, *, days: int | None = None) -> None:
    """Write the tables of schema `raw`, with the first `days` days of data."""
    # In a subprocess, because Linux includes this process's memory in the peak of its later children.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_create_sources, path, shape, days).result()


def _create_sources(path: Path, shape: Shape, days: int | None) -> None:
    with duckdb.connect(str(path)) as connection:
        connection.execute("set enable_progress_bar = false; create schema raw")
        connection.execute(f"create table raw.experiments as {build_experiments_query(shape)}")
        connection.execute(f"create table raw.metrics as {build_metrics_query(shape)}")
        last = shape.days if days is None else days
        connection.execute(f"create table raw.exposures as {build_exposures_query(shape, 0, last)}")
        connection.execute(f"create table raw.events as {build_events_query(shape, 0, last)}")
        # The skewed unit is the shared alias, if there is one.
        skewed_unit = "-1" if shape.units_of_one_alias else "(select unit_id from raw.exposures limit 1)"
        connection.execute(f"""
            insert into raw.events
            select {skewed_unit}, 'event_0', timestamp '{START}' + to_seconds(range), 1.0
            from range({shape.skewed_unit_events});
            create table raw.identities as
            select 'visitor' as unit_type, range as unit_id, 'login' as alias_type, -1 as alias_id
            from range({shape.units_of_one_alias})
        """)


def append_day(path: Path, shape: Shape, day: int) -> None:
    """Add the rows of one day, counted from 0."""
    with duckdb.connect(str(path)) as connection:
        connection.execute(f"insert into raw.exposures {build_exposures_query(shape, day, day + 1)}")
        connection.execute(f"insert into raw.events {build_events_query(shape, day, day + 1)}")


def _get_start_interval_us(shape: Shape) -> int:
    """Return the interval between starts. The last experiment is half complete when the data ends."""
    if shape.is_concurrent:
        return 0
    return int((shape.days - shape.experiment_days / 2) * DAY_US / max(shape.experiments - 1, 1))


def build_experiments_query(shape: Shape) -> str:
    return f"""
        select
            'experiment_' || range as experiment_id,
            'arm_0' as control_variation,
            timestamp '{START}' + to_microseconds(range * {_get_start_interval_us(shape)}) as started_at,
            started_at + to_days({shape.experiment_days}) as ended_at,
            'metric_0' as primary_metric
        from range({shape.experiments})
    """


def build_metrics_query(shape: Shape) -> str:
    """With ratios, half the metrics are their parts: sums, and one count as the denominator."""
    last, half = shape.metrics - 1, shape.metrics // 2
    part_or_ratio = f"case when range < {half} then 'ratio' when range < {last} then 'sum' else 'count' end"
    return f"""
        select
            'metric_' || range as metric,
            {part_or_ratio if shape.kind == "ratio" else repr(shape.kind)} as kind,
            case when kind != 'ratio' then 'event_' || range end as event_name,
            case when kind != 'ratio' and range % 2 = 1 then 72 end as window_hours,
            case when kind = 'ratio' then 'metric_{half}' end as numerator,
            case when kind = 'ratio' then 'metric_{last}' end as denominator,
            case when kind = 'quantile' then 0.95 end::double as quantile,
            {shape.cuped_days or "null"}::integer as cuped_days
        from range({shape.metrics})
    """


def build_visits_query(shape: Shape, first_day: int, last_day: int, rows_per_visit: int) -> str:
    visits_per_day = max(shape.exposures // 2 // shape.days, 1)
    rows_per_day = visits_per_day * rows_per_visit
    visitor_count = max(shape.exposures // 5, 1)
    unit_id = "md5(visitor::varchar)" if shape.text_ids else "visitor"
    return f"""
        select
            range as line,
            range // {rows_per_visit} as visit,
            (hash(visit) % {visitor_count})::bigint as visitor,
            {unit_id} as unit_id,
            visit * {DAY_US // visits_per_day} + range % {rows_per_visit} * 1000 as elapsed
        from range({first_day * rows_per_day}, {last_day * rows_per_day})
    """


def build_uniform_sql(*keys: object) -> str:
    return f"(hash(hash({', '.join(map(str, keys))})) % 1000000007 / 1000000007)"


def build_exposures_query(shape: Shape, first_day: int, last_day: int) -> str:
    sizes = [*DIMENSION_SIZES[:-1], shape.largest_dimension]
    dimensions = "".join(
        f", 'value_' || floor(pow({build_uniform_sql('visit', index)}, 2) * {sizes[index % 4]})::integer"
        f" as {name}"
        for index, name in enumerate(shape.dimension_names)
    )
    interval_us, duration_us = _get_start_interval_us(shape), shape.experiment_days * DAY_US
    newest = f"least(elapsed // {interval_us}, {shape.experiments - 1})"
    oldest = f"greatest(floor((elapsed - {duration_us}) / {interval_us})::bigint + 1, 0)"
    if shape.is_concurrent:
        oldest, newest = "0", str(shape.experiments - 1)
    randomization_unit = f"visitor % {shape.clusters}" if shape.clusters else "visitor"
    arm = f"""case
        when {build_uniform_sql("line", -5)} < {shape.mixed_share} then {build_uniform_sql("line", -7)}
        else {build_uniform_sql(f"{randomization_unit} * 100003 + experiment")}
    end"""
    return f"""
        with assignments as (
            select
                *,
                {newest} as newest,
                {oldest} as oldest,
                oldest + floor({build_uniform_sql("line", -1)} * (newest - oldest + 1))::bigint as experiment
            from ({build_visits_query(shape, first_day, last_day, 2)})
        )
        select
            'experiment_' || experiment as experiment_id,
            unit_id,
            'arm_' || floor({arm} * {shape.arms})::integer as variation,
            timestamp '{START}' + to_microseconds(elapsed) as exposed_at
            {dimensions} {f", {randomization_unit} as cluster_id" if shape.clusters else ""}
        from assignments
        where {build_uniform_sql("visitor", -6)} < {shape.enrolled_share}
    """


def build_events_query(shape: Shape, first_day: int, last_day: int) -> str:
    """Six events in ten are page views, which no metric counts; the first metric is the commonest."""
    return f"""
        select
            unit_id,
            case
                when {build_uniform_sql("line", -2)} < 0.6 then 'page_view'
                else 'event_' || floor(pow({build_uniform_sql("line", -3)}, 2) * {shape.metrics})::integer
            end as event_name,
            timestamp '{START}' + to_microseconds(elapsed + 2000) as occurred_at,
            round(exp(3 + 2 * {build_uniform_sql("line", -4)}), 2) as value
        from ({build_visits_query(shape, first_day, last_day, 4)})
    """
