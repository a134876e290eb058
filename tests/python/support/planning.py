"""Validation and planning without dbt: a scenario's rows, shaped as the staging and summary models'."""

from collections import defaultdict
from zlib import crc32

from facetlift.config.inputs import DefinitionsInput, DimensionColumn, RunInputs, Source, read_definitions
from facetlift.config.project import Project, load_project
from facetlift.refresh.sources import Sources, index_sources
from facetlift.timestamps import DAY_US, HOUR_US, convert_to_us
from facetlift.version import __version__
from support.inputs import DEFINITIONS, Inputs, Row

EVENT_COLUMNS = {"unit_id": "text", "event_name": "text", "occurred_at": "unzoned", "value": "double"}


def load_inputs(inputs: Inputs, paths: dict[str, str] | None = None, **variables: object) -> Project:
    """Validate `inputs`. `paths` has a seed file for some of the definitions, in place of their rows."""
    sources, cells = {}, {}
    for name, required in (DEFINITIONS | inputs.further_definitions()).items():
        rows, var_name = getattr(inputs, name), f"ab_{name}"
        headers = list(dict.fromkeys([*required, *(column for row in rows for column in row)]))
        sources[var_name] = DefinitionsInput(f"{name} ({var_name})", headers, (paths or {}).get(name))
        cells[var_name] = [
            [None if row.get(each) is None else str(row[each]) for each in headers] for row in rows
        ]
    run_inputs = RunInputs(
        package_version=__version__,
        code_hash="",
        is_full_refresh=bool(variables.pop("is_full_refresh", False)),
        text_type="string",
        variables={"ab_as_of": str(inputs.as_of), **variables},
        event_sources=[
            Source("events (ab_events)", "events", "events", EVENT_COLUMNS | {"price": "decimal"})
        ],
        other_sources=[Source("exposures (ab_exposures)", "exposures", "exposures", {})],
        dimension_columns=[
            DimensionColumn(name, "ab_exposure_dimensions", "text", True)
            for name in inputs.exposure_dimensions
        ],
        definitions_inputs=sources,
    )
    return load_project(read_definitions(run_inputs, cells))


def summarize_inputs(inputs: Inputs, project: Project) -> Sources:
    exposure_days = [
        {"raw_experiment": name, "raw_variation": variation, **record}
        | {"cluster_rows": 0, "attribute_rows": 0, "spelling_count": 1}
        for (name, variation), record in _summarize(
            inputs, inputs.exposures, "exposed_at", "experiment_id", "variation"
        )
    ]
    event_days = [
        {"raw_event": name, "raw_unit_type": "", "relation_index": 0, "is_date_column": False, **record}
        for (name,), record in _summarize(inputs, inputs.events, "occurred_at", "event_name")
    ]
    return index_sources(project, exposure_days, event_days, [])


def _summarize(
    inputs: Inputs, rows: list[Row], time_column: str, *name_columns: str
) -> list[tuple[tuple, Row]]:
    groups = defaultdict(list)
    for row in rows:
        timestamp_us = convert_to_us(row[time_column])
        names = tuple(row[column] for column in name_columns)
        groups[names, timestamp_us // DAY_US, row[time_column] >= inputs.as_of].append((timestamp_us, row))
    summaries = []
    for (names, day, is_future), group in groups.items():
        times_us = [timestamp_us for timestamp_us, _ in group]
        record = {
            "day_index": day,
            "is_future": is_future,
            "row_count": len(group),
            "value_sum_0": len(group),
        }
        record |= {"first_us": min(times_us), "last_us": max(times_us)}
        record |= {
            "checksum": str(sum(crc32(f"{row['unit_id']} {time_us}".encode()) for time_us, row in group))
        }
        record |= {f"hour_{hour}": 0 for hour in range(24)}
        for timestamp_us in times_us:
            record[f"hour_{timestamp_us % DAY_US // HOUR_US}"] += 1
        summaries.append((names, record))
    return summaries
