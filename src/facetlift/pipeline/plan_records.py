"""The refresh plan as the rows of int_ab__refresh, which the counting models join and are generated from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, combinations
from math import ceil

import pyarrow as pa

from facetlift import limits
from facetlift.config.project import Project
from facetlift.pipeline import records
from facetlift.pipeline.batches import Batch, Scan, create_batch, divide_into_batches
from facetlift.pipeline.layout import Layout, LayoutBuilder
from facetlift.pipeline.plan import ExperimentPlan, RefreshPlan
from facetlift.pipeline.selectors import Assignment, Selection, select_events
from facetlift.refresh.sources import DaySeries, Record, Sources, match_unit_types
from facetlift.refresh.summaries import REPEAT_SECONDS
from facetlift.refresh.windows import TIME_ZONE_US
from facetlift.schemas import COUNT, FLAG, NUMBER, TEXT
from facetlift.timestamps import DAY_US, MIN_US, SECOND_US

# Repeats are looked for in a sample of units that holds about this many exposures or events.
REPEAT_SAMPLE_ROWS = 10_000
# Each unit has one of this many keys, and a sample is the units with the lowest ones.
SAMPLE_KEYS = 4_096
_INDEX = pa.int32()
_COLUMNS = {
    **records.DOCUMENT_COLUMNS,
    **dict.fromkeys(("experiment_key", "metric_key", "variation_key", "dimension_key", "value_key"), TEXT),
    **dict.fromkeys(("raw_name", "raw_subtype", "unit_type"), TEXT),
    **dict.fromkeys(("experiment_index", "variation_index", "slot_index", "dimension_index"), _INDEX),
    **dict.fromkeys(
        ("selector_index", "type_index", "value_index", "opened_day", "last_history_day"), _INDEX
    ),
    **dict.fromkeys(("exposure_conditions", "unit_conditions", "sampled_keys"), _INDEX),
    **dict.fromkeys(("block_index", "dimension_a", "dimension_b"), _INDEX),
    **dict.fromkeys(("is_stale", "is_clustered", "is_listed", "is_defined", "needs_activation"), FLAG),
    **dict.fromkeys(("is_cumulative", "has_covariate", "has_denominator"), FLAG),
    **dict.fromkeys(("started_us", "cutoff_us", "until_us", "lookback_us", "max_offset_us"), COUNT),
    **dict.fromkeys(
        ("opens_offset_us", "closes_offset_us", "closes_us", "first_clock_us", "last_clock_us"), COUNT
    ),
    "span_us": COUNT,
    "quantile": NUMBER,
    **dict.fromkeys(("experiment_id", "variation"), TEXT),
}


@dataclass(frozen=True)
class Scope:
    """What some experiments need of the unit models, so that SQL can leave out the rest."""

    exposure_conditions: list[int]  # dimension indexes
    unit_conditions: list[int]
    has_activation: bool
    has_clusters: bool
    has_unlisted_variations: bool


@dataclass(frozen=True)
class CountingPlan:
    """What the counting models read as they are compiled."""

    layout: Layout
    stale: Scope
    all: Scope
    batches: list[Batch]
    exposures: Scan
    events: Scan
    undefined_exposures: Scan | None
    # For each selector with filters: the allowed values, by the index of their column.
    filters: dict[int, dict[int, list[str]]]
    quantile_selectors: list[int]
    additive_selectors: list[int]
    value_indexes: list[int]
    has_event_ids: bool
    repeat_value: str | None  # the column of int_ab__events in which rows with one event_id may differ
    dimensions: list[int]
    dimension_names: list[str]
    exposure_dimensions: list[int]
    model_dimensions: list[list[int]]  # for each dimension model
    blocks: list[tuple[int, ...]]  # see cover_dimension_pairs
    top_segments: int
    as_of_us: int
    max_sampled_keys: int
    sample_keys: int = SAMPLE_KEYS
    max_history_days: int = limits.MAX_HISTORY_DAYS
    repeat_us: int = REPEAT_SECONDS * SECOND_US
    time_zone_us: int = TIME_ZONE_US


def create_plan_table(sources: Sources, plan: RefreshPlan) -> pa.Table:
    project = sources.project
    stale = [each for each in plan.experiments if each.stale_keys]
    selection, stale_scope = select_events(project, stale), _describe_scope(project, stale)
    builder = LayoutBuilder(selection.assignments, has_clusters=stale_scope.has_clusters)
    rows: dict[str, list[Record]] = defaultdict(list)
    for index, experiment_plan in enumerate(plan.experiments):
        for record_type, record in _describe_experiment(sources, experiment_plan):
            rows[record_type].append({"experiment_index": index, **record})
    for index, assignments in enumerate(selection.assignments):
        offsets_us = [period.closes_offset_us for assignment in assignments for period in assignment.periods]
        rows["experiment"][index] |= {"max_offset_us": max(TIME_ZONE_US + 1, *offsets_us)}
        rows["experiment"][index] |= {
            name: values[index] for values, name in builder.parameter_values.items()
        }
    rows["slot"] = [
        {
            "experiment_index": index,
            "slot_index": slot_index,
            **_describe_slot(sources, stale[index], assignment),
        }
        for slot_index, row in enumerate(builder.slot_assignments)
        for index, assignment in enumerate(row)
        if assignment
    ]
    rows["selector"] = list(_describe_selectors(sources, selection))
    rows["event_type"] = [
        {"type_index": index, "unit_type": name} for index, name in enumerate(sources.event_types)
    ]
    undefined = _find_countable_undefined(sources, plan)
    rows["undefined_name"] = [
        {"experiment_key": key, "raw_name": name}
        for key, series in undefined.items()
        for name in {row.raw_name for row in series.usable + series.unusable}
    ]
    undefined_days = [row for series in undefined.values() for row in series.usable]
    assignments = [assignment for row in selection.assignments for assignment in row]
    blocks, cell_sets = cover_dimension_pairs(len(project.dimensions) - 1)
    rows["cell_set"] = [
        dict(zip(("block_index", "dimension_a", "dimension_b"), each, strict=True)) for each in cell_sets
    ]
    dimensions, model_dimensions = list(project.dimensions.values())[1:], defaultdict(list)
    for dimension, column in zip(dimensions, project.inputs.dimension_columns, strict=True):
        if not dimension.is_on_exposures:
            model_dimensions[column.source_label].append(dimension.index)
    everything = create_batch(stale, 0, len(stale) - 1)
    rows["counting_plan"] = records.split_document(
        CountingPlan(
            layout=builder.layout,
            stale=stale_scope,
            all=_describe_scope(project, plan.experiments),
            batches=divide_into_batches(project, stale),
            exposures=_count_scanned_rows(
                everything.exposures, list(sources.exposures.values()), plan.first_read_day
            ),
            events=_count_scanned_rows(everything.events, list(sources.events.values()), plan.first_read_day),
            undefined_exposures=Scan(
                min(row.first_us for row in undefined_days), max(row.last_us for row in undefined_days) + 1
            )
            if undefined_days
            else None,
            filters=_describe_filters(project, selection),
            quantile_selectors=sorted(
                {each.periods[0].selector_index for each in assignments if each.metric.row.quantile}
            ),
            additive_selectors=sorted(
                {each.periods[0].selector_index for each in assignments if each.metric.type.is_additive}
            ),
            blocks=blocks,
            value_indexes=list(range(len(project.value_columns))),
            has_event_ids=project.has_event_ids,
            repeat_value=f"number_{project.value_columns.index('value')}"
            if "value" in project.value_columns
            else None,
            dimensions=[each.index for each in dimensions],
            dimension_names=[each.name for each in dimensions],
            exposure_dimensions=[each.index for each in dimensions if each.is_on_exposures],
            model_dimensions=list(model_dimensions.values()),
            top_segments=project.settings.top_segments,
            as_of_us=project.settings.as_of,
            max_sampled_keys=max((slot["sampled_keys"] or 0 for slot in rows["slot"]), default=0),
        )
    )
    rows["refresh_plan"] = records.split_document(plan)
    return records.create_table(rows, _COLUMNS | dict.fromkeys(builder.layout.parameters, COUNT))


def _describe_experiment(sources: Sources, plan: ExperimentPlan) -> Iterator[tuple[str, Record]]:
    project, window = sources.project, plan.window
    experiment = project.experiments[plan.key]
    attributes = {condition.attribute_key for condition in experiment.conditions}
    on_exposures = {
        key for key in attributes if key in project.dimensions and project.dimensions[key].is_on_exposures
    }
    yield (
        "experiment",
        {
            "experiment_key": plan.key,
            "experiment_id": experiment.row.experiment_id,
            "is_stale": bool(plan.stale_keys),
            "unit_type": experiment.unit_type,
            "needs_activation": bool(experiment.activation_key),
            "exposure_conditions": len(on_exposures),
            # An attribute that is no dimension is asked of units, and none has it.
            "unit_conditions": len(attributes - on_exposures),
            **{
                name: getattr(window, name) for name in ("started_us", "cutoff_us", "until_us", "lookback_us")
            },
            **{name: getattr(window, name) for name in ("is_clustered", "opened_day", "last_history_day")},
        },
    )
    indexes = {variation.key: index for index, variation in enumerate(plan.variations)}
    for variation in plan.variations:
        yield (
            "variation",
            {
                "variation_index": indexes[variation.key],
                "variation_key": variation.key,
                "variation": variation.name,
                "is_listed": variation.is_listed,
                "is_defined": variation.is_defined,
            },
        )
    for raw_name, raw_subtype, key in {
        (row.raw_name, row.raw_subtype, row.subtype) for row in sources.get_exposures(plan.key).usable
    }:
        names = {"raw_name": raw_name, "raw_subtype": raw_subtype}
        yield (
            "exposure_name",
            names | {"variation_index": indexes[key], "is_listed": plan.variations[indexes[key]].is_listed},
        )
    for dimension in experiment.dimensions if plan.stale_keys else ():
        yield "dimension", {"dimension_index": dimension.index, "dimension_key": dimension.key}
    allowed = {
        (each.attribute_key, value_key) for each in experiment.conditions for value_key in each.value_keys
    }
    for key, value_key in allowed:
        if key in project.dimensions:
            yield "condition", {"dimension_index": project.dimensions[key].index, "value_key": value_key}
    for type_index, event_type in enumerate(sources.event_types):
        if match_unit_types(experiment.unit_type, event_type):
            yield "own_type", {"type_index": type_index}
    for record in _describe_event_names(sources, experiment.activation_key):
        yield "activation_name", record


def _describe_event_names(sources: Sources, event_key: str) -> list[Record]:
    names = {(row.raw_name, row.raw_subtype, row.subtype) for row in sources.get_events(event_key).usable}
    return [
        {"raw_name": raw_name, "raw_subtype": raw_subtype, "type_index": sources.event_types.index(unit_type)}
        for raw_name, raw_subtype, unit_type in names
    ]


def _describe_slot(sources: Sources, plan: ExperimentPlan, assignment: Assignment) -> Record:
    metric, sample_rows = assignment.metric, 0
    if metric.type.is_additive:
        events = plan.window.select_events(sources.get_events(metric.event_key), plan.window.events_from_us)
        sample_rows = min(plan.window.exposure_rows, sum(row.row_count for row in events))
    return {
        "experiment_key": plan.key,
        "metric_key": metric.key,
        "is_clustered": plan.window.is_clustered,
        "is_cumulative": metric.is_cumulative,
        "has_covariate": metric.cuped_us > 0,
        "has_denominator": metric.type.has_denominator,
        "quantile": metric.row.quantile,
        "sampled_keys": min(ceil(SAMPLE_KEYS * REPEAT_SAMPLE_ROWS / sample_rows), SAMPLE_KEYS)
        if sample_rows
        else None,
        "span_us": metric.span_us,
        **vars(assignment.window),
        **vars(assignment.periods[0]),
    }


def _describe_selectors(sources: Sources, selection: Selection) -> Iterator[Record]:
    cumulative = {
        period.selector_index
        for row in selection.assignments
        for each in row
        if each.metric.is_cumulative
        for period in each.periods
    }
    columns = sources.project.value_columns
    for selector, index in selection.selectors.items():
        value_index = columns.index(selector.value_column) if selector.value_column else None
        for record in _describe_event_names(sources, selector.event_key):
            yield record | {
                "selector_index": index,
                "value_index": value_index,
                "is_cumulative": index in cumulative,
            }


def _describe_filters(project: Project, selection: Selection) -> dict[int, dict[int, list[str]]]:
    filters: dict[int, dict[int, list[str]]] = {}
    for selector, index in selection.selectors.items():
        for allowed in selector.filters:
            column_index = project.filter_columns.index(allowed.attribute_key)
            filters.setdefault(index, {}).setdefault(column_index, []).extend(allowed.value_keys)
    return filters


def _describe_scope(project: Project, plans: Sequence[ExperimentPlan]) -> Scope:
    experiments = [project.experiments[plan.key] for plan in plans]
    keys = {condition.attribute_key for experiment in experiments for condition in experiment.conditions}
    dimensions = [
        dimension for dimension in project.dimensions.values() if dimension.key in keys and dimension.index
    ]
    return Scope(
        exposure_conditions=[dimension.index for dimension in dimensions if dimension.is_on_exposures],
        unit_conditions=[dimension.index for dimension in dimensions if not dimension.is_on_exposures],
        has_activation=any(experiment.activation_key for experiment in experiments),
        has_clusters=any(plan.window.is_clustered for plan in plans),
        has_unlisted_variations=any(
            each.is_in_period and not each.is_listed for plan in plans for each in plan.variations
        ),
    )


def _find_countable_undefined(sources: Sources, plan: RefreshPlan) -> dict[str, DaySeries]:
    """Return the exposures of the undefined experiments whose days this run reads anyway."""
    first_day = MIN_US if plan.first_read_day is None else plan.first_read_day
    series = {key: sources.get_exposures(key) for key in plan.undefined_experiments}
    return {key: each for key, each in series.items() if each.usable and each.usable[0].day >= first_day}


def _count_scanned_rows(scan: Scan, sources: list[DaySeries], first_read_day: int | None) -> Scan:
    from_us = scan.from_us if first_read_day is None else max(scan.from_us, first_read_day * DAY_US)
    rows = [
        row
        for series in sources
        for row in series.usable
        if from_us <= row.first_us and row.last_us < scan.until_us
    ]
    return Scan(scan.from_us, scan.until_us, from_us, sum(row.row_count for row in rows))


def cover_dimension_pairs(dimension_count: int) -> tuple[list[tuple[int, ...]], list[tuple[int, int, int]]]:
    """Return blocks of at most four dimensions, and (block index, dimension_a, dimension_b) for each cell.

    Units are added up by block and then by cell, since few units share their segments in all dimensions. A
    dimension of 0 stands for the whole experiment.
    """
    indexes = range(1, dimension_count + 1)
    groups = list(batched(indexes, 2, strict=False))
    blocks = [first + second for first, second in combinations(groups, 2)] or groups or [()]
    block_indexes: dict[tuple[int, int], int] = {}
    for block_index, block in enumerate(blocks):
        for pair in [(0, 0), *combinations((0, *block), 2)]:
            block_indexes.setdefault(pair, block_index)
    return blocks, [(block_index, *pair) for pair, block_index in block_indexes.items()]
