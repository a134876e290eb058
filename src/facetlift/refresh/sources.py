"""The sources' daily summaries (the models in models/summaries), indexed for planning."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from facetlift.config.names import normalize_name
from facetlift.config.project import Project, compute_hash
from facetlift.refresh.summaries import DailyRows, EventRelation

type Record = dict[str, Any]


@dataclass(slots=True)
class SourceDay:
    """The rows of one day that share their raw names.

    `raw_name` is the experiment or the event, and `raw_subtype` the variation or the unit type. `day` is None
    for rows without a unit or a timestamp, and `first_us` and `last_us` are None for the latter.
    """

    raw_name: str | None
    raw_subtype: str | None
    subtype: str
    day: int
    row_count: int
    first_us: int
    last_us: int
    checksum: int
    record: Record  # the summary's row, with the columns that only one source has


@dataclass
class DaySeries:
    """The summaries of one experiment's exposures, one event or one dimension model."""

    usable: list[SourceDay] = field(default_factory=list)  # before ab_as_of, in day order
    unusable: list[SourceDay] = field(default_factory=list)
    future: list[SourceDay] = field(default_factory=list)

    def select_days(self, first_day: int, last_day: int) -> list[SourceDay]:
        """Return the usable rows from `first_day` to `last_day`, inclusive."""
        key = attrgetter("day")
        return self.usable[
            bisect_left(self.usable, first_day, key=key) : bisect_right(self.usable, last_day, key=key)
        ]


@dataclass(frozen=True)
class Sources:
    project: Project
    exposures: dict[str, DaySeries]  # by experiment key; '' holds rows without one
    events: dict[str, DaySeries]  # by event key; '' holds rows without one
    dimension_models: dict[str, DaySeries]  # by their labels, normalized
    identity_types: set[str]
    filter_values: set[
        tuple[str, str, str]
    ]  # the logged (event key, attribute, value key) that a filter allows

    def get_exposures(self, experiment_key: str) -> DaySeries:
        return self.exposures.get(experiment_key) or DaySeries()

    def get_events(self, event_key: str) -> DaySeries:
        return (self.events.get(event_key) if event_key else None) or DaySeries()

    @cached_property
    def event_types(self) -> list[str]:
        """The normalized unit types of the events. No type is ''."""
        return sorted(
            {row.subtype for series in self.events.values() for row in series.usable + series.unusable}
        )

    @cached_property
    def all_exposures(self) -> DailyRows:
        return sum_daily_rows(row for series in self.exposures.values() for row in series.usable)

    @cached_property
    def event_relations(self) -> list[EventRelation]:
        by_relation: dict[int, dict[str, list[SourceDay]]] = defaultdict(lambda: defaultdict(list))
        for key, series in self.events.items():
            for row in series.usable:
                by_relation[row.record["relation_index"]][key].append(row)
        return [
            EventRelation(
                sum_daily_rows((row for rows in events.values() for row in rows), has_hours=True),
                {
                    key: sum_daily_rows(events[key], has_hours=True)
                    for key in self.project.event_keys
                    if key in events
                },
            )
            for _, events in sorted(by_relation.items())
        ]


def match_unit_types(first: str, second: str) -> bool:
    """Return whether ids of these unit types can be equal. No type, which is '', matches any."""
    return not first or not second or first == second


def index_sources(
    project: Project,
    exposure_days: Iterable[Record],
    event_days: Iterable[Record],
    attributes: Sequence[Record],
) -> Sources:
    """Index the rows of int_ab__exposure_days, int_ab__event_days and int_ab__attribute_summary."""
    subjects = defaultdict(list)
    for record in attributes:
        subjects[record["subject"]].append(record)
    return Sources(
        project,
        _index_days(exposure_days, "raw_experiment", "raw_variation", is_subtype_required=True),
        _index_days(event_days, "raw_event", "raw_unit_type"),
        _index_days(subjects["dimension_day"], "name", "name"),
        {record["name"] for record in subjects["identity_type"]},
        {
            (normalize_name(row["name"]), row["attribute_key"], row["value_key"])
            for row in subjects["filter_value"]
        },
    )


def _index_days(
    records: Iterable[Record], name_column: str, subtype_column: str, *, is_subtype_required: bool = False
) -> dict[str, DaySeries]:
    indexed: dict[str, DaySeries] = defaultdict(DaySeries)
    for record in records:
        raw_name, raw_subtype, day = record[name_column], record[subtype_column], record["day_index"]
        key, subtype = normalize_name(raw_name), normalize_name(raw_subtype)
        checksum = int(compute_hash(subtype, day, record["checksum"]), 16)
        counts = (record["row_count"], record["first_us"], record["last_us"])
        row, series = SourceDay(raw_name, raw_subtype, subtype, day, *counts, checksum, record), indexed[key]
        is_usable = key and day is not None and (subtype or not is_subtype_required)
        if not record.get("is_future"):
            (series.usable if is_usable else series.unusable).append(row)
        elif is_usable:
            series.future.append(row)
    for series in indexed.values():
        series.usable.sort(key=attrgetter("day"))
    return dict(indexed)


def sum_daily_rows(
    source_days: Iterable[SourceDay], *, has_hours: bool = False, value_columns: Sequence[str] = ()
) -> DailyRows:
    """Add up `source_days` by day. `value_columns` names the summary's columns `value_sum_<index>`."""
    rows = list(source_days)
    days, day_indexes = np.unique(np.array([row.day for row in rows], np.int64), return_inverse=True)

    def reduce_by_day(operation: np.ufunc, values: list[Any], initial: float, *shape: int) -> Any:
        totals = np.full((len(days), *shape), initial)
        operation.at(totals, day_indexes, np.array(values, totals.dtype).reshape(len(rows), *shape))
        return totals

    hours = [f"hour_{hour}" for hour in range(24 if has_hours else 0)]
    return DailyRows(
        days,
        reduce_by_day(np.add, [row.row_count for row in rows], 0),
        reduce_by_day(np.minimum, [row.first_us for row in rows], np.iinfo(np.int64).max),
        reduce_by_day(np.maximum, [row.last_us for row in rows], np.iinfo(np.int64).min),
        reduce_by_day(np.add, [[row.record[hour] for hour in hours] for row in rows], 0, len(hours)),
        {
            name: reduce_by_day(np.add, [row.record[f"value_sum_{index}"] or 0 for row in rows], 0.0)
            for index, name in enumerate(value_columns)
        },
    )
