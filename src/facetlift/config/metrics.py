"""Metrics, with their filters and parts resolved."""

from collections import defaultdict
from dataclasses import dataclass, replace

from facetlift.config.inputs import RunInputs
from facetlift.config.metric_types import METRIC_TYPES, MetricType
from facetlift.config.names import list_equal_values, normalize_name
from facetlift.config.rows import MetricFilterRow, MetricRow
from facetlift.config.tables import TextTable
from facetlift.timestamps import SECOND_US

NUMERIC_FAMILIES = {"integer", "decimal", "real", "double"}


@dataclass(frozen=True, order=True)
class AllowedValue:
    """One row of ab_metric_filters or ab_conditions."""

    attribute_key: str
    value: str
    value_keys: tuple[str, ...]  # the logged values that equal it, normalized


@dataclass(frozen=True)
class Metric:
    key: str
    row: MetricRow
    event_key: str  # '' for a ratio
    value_column: str | None
    delay_us: int
    window_us: int | None
    cuped_us: int
    cap_quantile: float | None
    filters: tuple[AllowedValue, ...] = ()
    parts: tuple[Metric, ...] = ()  # a ratio's numerator and denominator

    @property
    def type(self) -> MetricType:
        return METRIC_TYPES[self.row.kind]

    @property
    def components(self) -> tuple[Metric, ...]:
        """The metrics whose events it counts."""
        return self.parts or (self,)

    @property
    def part_names(self) -> tuple[str | None, str | None]:
        """The names of a ratio's numerator and denominator."""
        return (self.parts[0].row.metric, self.parts[1].row.metric) if self.parts else (None, None)

    @property
    def span_us(self) -> int:
        """How long after its clock starts a unit is complete. Without a window, it is at once."""
        return max(part.delay_us + (part.window_us or 1) for part in self.components)

    @property
    def window_end_us(self) -> int | None:
        ends = [part.delay_us + part.window_us for part in self.components if part.window_us]
        return max(ends, default=None)

    @property
    def is_cumulative(self) -> bool:
        """Whether a complete unit's outcome can still grow."""
        return any(part.window_us is None for part in self.components)

    def describe_counting(self) -> tuple[object, ...]:
        """Return all that its counts depend on."""
        timing = (self.delay_us, self.window_us, self.cuped_us)
        events = (self.event_key, self.value_column, self.filters)
        parts = [part.describe_counting() for part in self.parts]
        return (self.row.kind, events, timing, self.cap_quantile, self.row.quantile, parts)


def resolve_metrics(
    inputs: RunInputs, metric_rows: list[MetricRow], filter_rows: list[MetricFilterRow]
) -> dict[str, Metric]:
    """Return the metrics by key, in key order. Raise InputError where one refers to something undefined."""
    table = inputs.definitions["ab_metrics"]
    rows = {normalize_name(row.metric): row for row in metric_rows}
    filters = _resolve_filters(inputs, rows, filter_rows)
    metrics = {key: _create_metric(inputs, key, rows[key], filters[key]) for key in sorted(rows)}
    return {
        key: replace(metric, parts=_find_parts(table, metric.row, metrics)) for key, metric in metrics.items()
    }


def _create_metric(inputs: RunInputs, key: str, row: MetricRow, filters: set[AllowedValue]) -> Metric:
    metric_type = METRIC_TYPES[row.kind]
    accepted = metric_type.accepted_columns
    value_column = normalize_name(row.value_column or "value") if metric_type.reads_values else None
    if value_column:
        fix = "Add that column, set value_column, or change the metric's kind."
        _find_event_column(inputs, "ab_metrics", f"'{row.metric}' read a value", value_column, fix)
    return Metric(
        key=key,
        row=row,
        event_key=normalize_name(row.event_name) if metric_type.outcome else "",
        value_column=value_column,
        delay_us=round((row.delay_hours or 0) * 3600) * SECOND_US,
        window_us=round(row.window_hours * 3600) * SECOND_US if row.window_hours else None,
        cuped_us=round((row.cuped_days or 0) * 86400) * SECOND_US if "cuped_days" in accepted else 0,
        cap_quantile=row.cap_quantile if "cap_quantile" in accepted else None,
        filters=tuple(sorted(filters)),
    )


def _resolve_filters(
    inputs: RunInputs, metrics: dict[str, MetricRow], filter_rows: list[MetricFilterRow]
) -> dict[str, set[AllowedValue]]:
    table = inputs.definitions.get("ab_metric_filters", TextTable())
    filters = defaultdict(set)
    for row in filter_rows:
        key, attribute = normalize_name(row.metric), normalize_name(row.attribute)
        if key not in metrics:
            raise table.create_error(
                f"filters the metric '{row.metric}', which ab_metrics does not define. "
                "Correct the name, or remove the row."
            )
        if metrics[key].numerator:
            raise table.create_error(
                f"filters the ratio '{row.metric}', which has no events of its own. "
                "Filter its numerator or denominator."
            )
        fix = "Correct the attribute, or add that column."
        families = _find_event_column(
            inputs, "ab_metric_filters", f"'{row.metric}' filter its events", attribute, fix
        )
        value_keys = list_equal_values(row.value, is_numeric_column=bool(families & NUMERIC_FAMILIES))
        filters[key].add(AllowedValue(attribute, row.value, tuple(value_keys)))
    return filters


def _find_event_column(inputs: RunInputs, var_name: str, use: str, column: str, fix: str) -> set[str]:
    """Return the type families of `column` in the relations of ab_events that have it."""
    sources = [source.column_families for source in inputs.event_sources]
    if families := {columns[column] for columns in sources if column in columns}:
        return families
    names = dict.fromkeys(name for columns in sources for name in columns)
    raise inputs.definitions[var_name].create_error(
        f"has the metric {use}, but ab_events has no column '{column}'. Its columns are: "
        f"{', '.join(names)}. {fix}"
    )


def _find_parts(table: TextTable, row: MetricRow, metrics: dict[str, Metric]) -> tuple[Metric, ...]:
    parts = []
    for role, name in {"numerator": row.numerator, "denominator": row.denominator}.items():
        if name is None:
            return ()
        prefix = f"defines '{row.metric}', which has a {role} that"
        if not (part := metrics.get(normalize_name(name))):
            raise table.create_error(
                f"{prefix} is not a metric. Correct it, or define a metric named {name}."
            )
        if not part.type.can_be_part:
            kinds = ", ".join(kind.name for kind in METRIC_TYPES.values() if kind.can_be_part)
            raise table.create_error(
                f"{prefix} cannot be part of a ratio. Use one of the kinds {kinds}, not a {part.row.kind}."
            )
        parts.append(part)
    if parts[0] is parts[1]:
        raise table.create_error(
            f"defines '{row.metric}', which has the same numerator and denominator. Correct one of them."
        )
    return tuple(parts)
