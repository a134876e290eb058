"""The SQL that both expert baselines run on the team's year: one wide query for each experiment."""

from datetime import datetime, timedelta
from typing import Any

from benchmarks.data import TOP_SEGMENTS
from benchmarks.team_data import EXPOSURE_DIMENSIONS, METRICS, MODEL_DIMENSIONS, RELATIONS

Row = dict[str, Any]
DIMENSIONS = [*(f"dimension_{index}" for index in range(EXPOSURE_DIMENSIONS)), *MODEL_DIMENSIONS]
DEFINITIONS: dict[str, Row] = (
    METRICS.astype(object).where(METRICS.notna(), None).set_index("metric").to_dict("index")
)
MAX_WINDOW = timedelta(hours=336)
COVARIATE_WINDOW = timedelta(days=14)


def _get_window_end_hours(metric: Row) -> float:
    if metric["kind"] == "ratio":
        return max(_get_window_end_hours(DEFINITIONS[metric[part]]) for part in ("numerator", "denominator"))
    return (metric["delay_hours"] or 0) + metric["window_hours"]


def _get_source_name(metric: Row) -> str:
    return metric["event_name"] if metric["event_name"] in RELATIONS else "clicks"


def _build_event_filter(metric: Row, is_covariate: bool = False) -> str:
    hours = (
        (-24 * metric["cuped_days"], 0)
        if is_covariate
        else (metric["delay_hours"] or 0, _get_window_end_hours(metric))
    )
    name = f"event_name = '{metric['event_name']}' and " if _get_source_name(metric) == "clicks" else ""
    return f"{name}after_us >= {int(hours[0] * 3.6e9)} and after_us < {int(hours[1] * 3.6e9)}"


def _build_total_sql(metric: Row, is_covariate: bool) -> str:
    event_filter = _build_event_filter(metric, is_covariate)
    if metric["kind"] == "conversion" and is_covariate:
        return f"ln(1 + count(distinct case when {event_filter} then occurred_at::date end) / 4)"
    function = "max" if metric["kind"] == "conversion" else "sum"
    return f"{function}(case when {event_filter} then {metric['value_column'] or 1} else 0 end)::double"


def build_setup_sql(experiment: Row, as_of: datetime) -> str:
    """Return SQL that creates the experiment's units with their top segments, and views of their events."""
    start, cutoff = experiment["started_at"], min(experiment["ended_at"], as_of)
    exposures = f"""(from raw.exposures where experiment_id = '{experiment["experiment_id"]}'
        and exposed_at >= '{start}' and exposed_at < '{cutoff}')"""
    segments = ", ".join(
        f"""case when {name} in (
            select {name} from first_exposures group by all
            order by count(*) desc, {name} limit {TOP_SEGMENTS}
        ) then {name} else 'other' end as {name}"""
        for name in DIMENSIONS
    )
    events = "".join(
        f"""create or replace temp view {name} as
        select events.* exclude (unit_id), owner, epoch_us(occurred_at) - epoch_us(exposed_at) as after_us
        from raw.{name} as events
        join {"visitors" if name == "clicks" else "users"} using (unit_id)
        where occurred_at >= '{start - COVARIATE_WINDOW}'
            and occurred_at < '{min(cutoff + MAX_WINDOW, as_of)}';"""
        for name in RELATIONS
    )
    return f"""
        create or replace temp table units as
        with first_exposures as materialized (
            from {exposures}
            join (select unit_id, min(exposed_at) as exposed_at from {exposures} group by all)
                using (unit_id, exposed_at)
            join raw.visitors using (unit_id)
        )
        select unit_id, exposed_at, variation, {segments} from first_exposures;
        create or replace temp table users as
        select alias_id as unit_id, arg_min(unit_id, exposed_at) as owner, min(exposed_at) as exposed_at
        from raw.identities join units using (unit_id) group by alias_id;
        create or replace temp view visitors as select unit_id, unit_id as owner, exposed_at from units;
        {events}"""


def _build_cells_query(aggregates: list[str], source: str) -> str:
    cases = " ".join(f"when grouping({name}) = 0 then '{name}'" for name in DIMENSIONS)
    return f"""
        select
            case {cases} else 'overall' end as dimension,
            coalesce({", ".join(DIMENSIONS)}, 'all') as segment, variation, {", ".join(aggregates)}
        from {source}
        group by grouping sets (variation, {", ".join(f"(variation, {name})" for name in DIMENSIONS)})"""


def get_variables(name: str) -> dict[str, str]:
    """Return the columns of a unit's totals that a metric reads: y, and x as its covariate or denominator."""
    metric = DEFINITIONS[name]
    if metric["kind"] == "ratio":
        return {"y": metric["numerator"], "x": metric["denominator"]}
    return {"y": name} | ({"x": f"{name}_before"} if metric["cuped_days"] else {})


def build_means_query(as_of: datetime) -> str:
    """Return SQL for sums, squares and products by combination of segments, rolled up by segment."""
    totals: dict[str, list[str]] = {name: [] for name in RELATIONS}
    columns, sums = [], {}
    for name, metric in DEFINITIONS.items():
        if metric["kind"] == "quantile":
            continue
        is_complete = f"exposed_at <= '{as_of - timedelta(hours=_get_window_end_hours(metric))}'"
        for column in get_variables(name).values() if metric["kind"] != "ratio" else []:
            totals[_get_source_name(metric)].append(f"{_build_total_sql(metric, column != name)} as {column}")
            cap = f"""(select quantile_cont({column}, {metric["cap_quantile"]})
                from {_get_source_name(metric)}_totals
                join units on owner = unit_id where {column} != 0 and {is_complete})"""
            value = f"coalesce({column}, 0)"
            columns.append(f"{f'least({value}, {cap})' if metric['cap_quantile'] else value} as {column}")
        y, x = (get_variables(name).get(variable) for variable in "yx")
        terms = {"n": "1", "y": y} | (
            {} if metric["kind"] == "conversion" and not x else {"yy": f"{y} * {y}"}
        )
        for key, term in (terms | ({"x": x, "xx": f"{x} * {x}", "yx": f"{y} * {x}"} if x else {})).items():
            sums[f"{name}__{key}"] = f"sum(case when {is_complete} then {term} else 0 end)::double"
    ctes = [
        f"{name}_totals as (select owner, {', '.join(each)} from {name} group by owner)"
        for name, each in totals.items()
    ]
    joins = " ".join(f"left join {name}_totals on unit_id = {name}_totals.owner" for name in RELATIONS)
    combinations = f"""(
        select variation, {", ".join(DIMENSIONS)},
            {", ".join(f"{term} as {key}" for key, term in sums.items())}
        from (select units.*, {", ".join(columns)} from units {joins}) group by all)"""
    return (
        f"with {', '.join(ctes)} {_build_cells_query([f'sum({key}) as {key}' for key in sums], combinations)}"
    )


def build_quantile_query(metric: Row, as_of: datetime) -> str:
    """Return SQL for the point estimate only: tea-tasting needs resampling for an interval."""
    source = f"""{_get_source_name(metric)} join units on owner = unit_id
        where {_build_event_filter(metric)}
            and exposed_at <= '{as_of - timedelta(hours=_get_window_end_hours(metric))}'"""
    return _build_cells_query(
        [f"quantile_disc({metric['value_column']}, {metric['quantile']}) as mean"], source
    )
