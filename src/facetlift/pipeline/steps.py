"""The three deciding steps of a run, as functions from Arrow tables to an Arrow table."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from facetlift import limits
from facetlift.config.inputs import RunInputs, read_definitions
from facetlift.config.names import normalize_name
from facetlift.config.project import Project, compute_hash, load_project
from facetlift.errors import InputError
from facetlift.pipeline import lookback, records
from facetlift.pipeline.counts import HISTORY_MEASURES, Counts, ExperimentCounts
from facetlift.pipeline.migration import read_states
from facetlift.pipeline.plan import RefreshPlan, plan_refresh
from facetlift.pipeline.plan_records import CountingPlan, create_plan_table
from facetlift.pipeline.results import create_results_table
from facetlift.pipeline.retention import DEFINITION_ERRORS
from facetlift.refresh.sources import index_sources
from facetlift.version import __version__, code_hash

PLAN_COLUMNS = (*records.DOCUMENT_COLUMNS, "experiment_index", "slot_index", "metric_key")
HISTORY_COLUMNS = ("experiment_index", "slot_index", "variation_index", "day_index", *HISTORY_MEASURES)


@dataclass(frozen=True)
class SourcePlan:
    """What the models in models/summaries read as they are compiled."""

    as_of_us: int
    value_columns: list[str]
    filter_columns: list[str]
    filter_values: list[str]
    event_keys: list[str]
    unit_types: list[str]
    code_hash: str
    # With ab_recheck_days: the first day to read, and what the older summaries must have been built under.
    first_read_day: int | None
    recheck_days: int | None
    schema_hash: str
    max_logged_variations: int = limits.MAX_LOGGED_VARIATIONS


def validate_inputs(staged: pa.Table, stored: pa.Table) -> pa.Table:
    """Return int_ab__config, from stg_ab__inputs and stg_ab__stored. Raise InputError on bad input."""
    rows = records.group_records(staged, "input_name")
    inputs = records.load_json(RunInputs, rows["run"][0]["cell_0"])
    if inputs.package_version != __version__:
        raise InputError(
            f"The facetlift dbt package is {inputs.package_version}, but its Python library is "
            f"{__version__}. Run `dbt deps`, then `pip install ./dbt_packages/facetlift` in dbt's "
            "environment. On a cluster, install the same version there too."
        )
    columns = [f"cell_{index}" for index in range(staged.num_columns - 1)]
    inputs = read_definitions(
        inputs, {name: [[row[column] for column in columns] for row in own] for name, own in rows.items()}
    )
    project = load_project(inputs)
    metrics = project.metrics.values()
    source_plan = SourcePlan(
        as_of_us=project.settings.as_of,
        value_columns=project.value_columns,
        filter_columns=project.filter_columns,
        filter_values=sorted(
            {key for metric in metrics for value in metric.filters for key in value.value_keys}
        ),
        event_keys=project.event_keys,
        unit_types=sorted({experiment.unit_type for experiment in project.experiments.values()}),
        code_hash=compute_hash(inputs.code_hash, code_hash()),
        first_read_day=lookback.find_first_read_day(project, read_states(stored)),
        recheck_days=project.settings.recheck_days,
        schema_hash=lookback.compute_schema_hash(project),
    )
    documents = {"inputs": records.split_document(inputs), "source_plan": records.split_document(source_plan)}
    return records.create_table(documents, records.DOCUMENT_COLUMNS)


def create_plan(
    config: pa.Table, stored: pa.Table, exposure_days: pa.Table, event_days: pa.Table, attributes: pa.Table
) -> pa.Table:
    """Return the rows of int_ab__refresh."""
    summaries = (table.to_pylist() for table in (exposure_days, event_days, attributes))
    sources = index_sources(_load_project(config), *summaries)
    return create_plan_table(sources, plan_refresh(sources, read_states(stored)))


def settle_results(
    config: pa.Table,
    stored: pa.Table,
    errors: pa.Table,
    plan_table: pa.Table,
    counted: Mapping[str, pa.Table],
) -> pa.Table:
    """Return the rows of int_ab__results. `counted` has a table for each field of Counts but `slots`."""
    project, states = _load_project(config), read_states(stored)
    plan_rows = records.group_records(plan_table, "record_type")
    plan = records.join_document(RefreshPlan, plan_rows["refresh_plan"])
    layout = records.join_document(CountingPlan, plan_rows["counting_plan"]).layout
    slots: dict[int, dict] = defaultdict(dict)
    for row in plan_rows["slot"]:
        slots[row["experiment_index"]][row["metric_key"]] = layout.slots[row["slot_index"]]
    groups = {
        name: records.group_records(table, "experiment_index")
        for name, table in counted.items()
        if name != "history"
    }
    history = np.column_stack(
        [counted["history"][name].cast(pa.float64()).fill_null(0) for name in HISTORY_COLUMNS]
    )
    history = history[history[:, 0].argsort()]
    starts = np.searchsorted(history[:, 0], np.arange(len(slots) + 1))
    refreshes = {}
    for index, own_slots in slots.items():
        own_history = history[starts[index] : starts[index + 1], 1:]
        counts = Counts(
            own_slots, history=own_history, **{name: rows[index] for name, rows in groups.items()}
        )
        each = plan.experiments[index]
        refreshes[each.key] = ExperimentCounts(project, each, layout, counts).create_refresh(
            states.get(each.key)
        )
    error_keys = {
        normalize_name(row["experiment_id"])
        for row in errors.to_pylist()
        if row["check_name"] not in DEFINITION_ERRORS
    }
    undefined_units = {row["item_key"]: row["unit_count"] for row in groups["unit_diagnostics"][None]}
    return create_results_table(project, plan, states, refreshes, error_keys, undefined_units)


def _load_project(config: pa.Table) -> Project:
    return load_project(
        records.join_document(RunInputs, records.group_records(config, "record_type")["inputs"])
    )
