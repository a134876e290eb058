"""A team's simulated year: 20 metrics of all kinds from three relations, logins, and 8 dimensions.

Experiments count visitors. Clicks are logged under the visitor, and orders and tickets under
the user who logged in.
"""

from concurrent.futures import ProcessPoolExecutor
from io import StringIO
from multiprocessing import get_context
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.data import (
    START,
    Shape,
    build_experiments_query,
    build_exposures_query,
    build_uniform_sql,
    build_visits_query,
)

EXPOSURE_DIMENSIONS = 6
MODEL_DIMENSIONS = {"plan": 3, "country": 30}
RELATIONS = ("clicks", "orders", "tickets")
METRICS = pd.read_csv(
    StringIO("""\
metric,kind,event_name,window_hours,delay_hours,cuped_days,value_column,cap_quantile,quantile,numerator,denominator,is_guardrail
metric_0,conversion,orders,72,,14
searched,conversion,search,72
carted,conversion,add_to_cart,72
signed_up,conversion,sign_up,168
retained,conversion,page_view,168,168
saw_error,conversion,error,24,,,,,,,,true
opened_ticket,conversion,tickets,168,,,,,,,,true
ordered,conversion,orders,72
revenue,sum,orders,72,,14,amount
capped_revenue,sum,orders,168,,,amount,0.99
items,sum,orders,72,,,items
page_views,count,page_view,72
searches,count,search,72,,14
carts,count,add_to_cart,72
order_count,count,orders,72
order_value,ratio,,,,,,,,revenue,order_count
carts_a_search,ratio,,,,,,,,carts,searches
checkout_step,ratio,,,,,,,,ordered,carted
p95_latency,quantile,page_view,72,,,latency,,0.95
p90_order,quantile,orders,72,,,amount,,0.9
""")
)
SETTINGS = {
    "ab_events": [f"source('raw', '{name}')" for name in RELATIONS],
    "ab_identities": "source('raw', 'identities')",
    "ab_dimension_models": ["source('raw', 'visitors')"],
}
SOURCES = ("exposures", *RELATIONS, "identities", "visitors", "experiments", "metrics")
TEAM_YEAR = Shape(dimensions=EXPOSURE_DIMENSIONS, is_team=True)


def create_sources(path: Path, shape: Shape, *, days: int) -> None:
    """Write the tables of schema `raw`, with the first `days` days of data."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(_create_sources, path, shape, days).result()


def _create_sources(path: Path, shape: Shape, days: int) -> None:
    visitors = f"(select range as unit_id from range({shape.exposures // 5}))"
    values = ", ".join(
        f"'value_' || floor(pow({build_uniform_sql('unit_id', size)}, 2) * {size})::integer as {name}"
        for name, size in MODEL_DIMENSIONS.items()
    )
    tables = _build_source_queries(shape, 0, days) | {
        "experiments": f"select *, 'visitor' as unit_type from ({build_experiments_query(shape)})",
        "metrics": "from definitions",
        "visitors": f"select unit_id, null::timestamp as valid_from, {values} from {visitors}",
        "identities": f"""
            select 'visitor' as unit_type, unit_id, 'user' as alias_type,
                {_build_user_id_sql("unit_id")} as alias_id
            from {visitors} where unit_id % 5 < 2""",
    }
    with duckdb.connect(str(path)) as connection:
        connection.execute("set enable_progress_bar = false; create schema raw")
        connection.register("definitions", METRICS)
        for name, query in tables.items():
            connection.execute(f"create table raw.{name} as {query}")


def append_day(path: Path, shape: Shape, day: int) -> None:
    with duckdb.connect(str(path)) as connection:
        for name, query in _build_source_queries(shape, day, day + 1).items():
            connection.execute(f"insert into raw.{name} {query}")


def _build_user_id_sql(visitor: str) -> str:
    """Two visitors in five log in, and some of those share a user."""
    return f"case when {visitor} % 25 = 1 then {visitor} - 1 else {visitor} end"


def _build_source_queries(shape: Shape, first_day: int, last_day: int) -> dict[str, str]:
    occurred_at = f"timestamp '{START}' + to_microseconds(elapsed + 2000) as occurred_at"
    user_rows = f"""{_build_user_id_sql("visitor")} as unit_id, 'user' as unit_type, {occurred_at}
        from ({build_visits_query(shape, first_day, last_day, 1)}) where visitor % 5 < 2"""
    return {
        "exposures": build_exposures_query(shape, first_day, last_day),
        "clicks": f"""
            select
                unit_id, 'visitor' as unit_type, {occurred_at},
                case
                    when {build_uniform_sql("line", -2)} < 0.7 then 'page_view'
                    when {build_uniform_sql("line", -2)} < 0.9 then 'search'
                    when {build_uniform_sql("line", -2)} < 0.98 then 'add_to_cart'
                    when {build_uniform_sql("line", -2)} < 0.995 then 'sign_up'
                    else 'error'
                end as event_name,
                round(exp(4 + 3 * {build_uniform_sql("line", -4)} * {build_uniform_sql("line", -3)}))
                    as latency
            from ({build_visits_query(shape, first_day, last_day, 4)})""",
        "orders": f"""
            select
                round(exp(3 + 2 * {build_uniform_sql("line", -4)}), 2) as amount, 1 + line % 4 as items,
                {user_rows} and {build_uniform_sql("line", -8)} < 0.2""",
        "tickets": f"select {user_rows} and {build_uniform_sql('line', -9)} < 0.03",
    }
