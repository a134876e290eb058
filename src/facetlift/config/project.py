"""The validated configuration of a run: settings, dimensions, metrics and experiments."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from facetlift import limits
from facetlift.config import rows
from facetlift.config.inputs import RunInputs
from facetlift.config.metrics import NUMERIC_FAMILIES, AllowedValue, Metric, resolve_metrics
from facetlift.config.names import list_equal_values, normalize_name
from facetlift.config.settings import Settings, validate_settings
from facetlift.config.tables import TextTable
from facetlift.errors import InputError

OVERALL = "overall"
_SPLIT_TOLERANCE = 0.015


@dataclass(frozen=True)
class Dimension:
    index: int  # 0 is `overall`; the exposures' own come next, and then those of the dimension models
    key: str
    name: str
    label: str
    is_on_exposures: bool = False
    is_numeric: bool = False


@dataclass(frozen=True)
class Experiment:
    key: str
    row: rows.ExperimentRow
    metrics: dict[str, Metric]
    primary_key: str | None
    dimensions: tuple[Dimension, ...]
    weights: dict[str, float]  # by variation name, as ab_variations lists them
    conditions: tuple[AllowedValue, ...]
    # Names in its definitions that refer to nothing.
    unknown_metrics: tuple[str, ...]
    unknown_dimensions: tuple[str, ...]
    unknown_attributes: tuple[str, ...]

    @property
    def activation_key(self) -> str:
        return normalize_name(self.row.activation_event)

    @property
    def unit_type(self) -> str:
        return normalize_name(self.row.unit_type)

    @cached_property
    def event_keys(self) -> list[str]:
        return sorted({self.activation_key, *(metric.event_key for metric in self.metrics.values())} - {""})


@dataclass(frozen=True)
class Project:
    inputs: RunInputs
    settings: Settings
    dimensions: dict[str, Dimension]
    metrics: dict[str, Metric]
    experiments: dict[str, Experiment]
    # For each id that ab_experiments lacks and another input has: its spelling, and that input.
    undefined_experiments: dict[str, tuple[str, str]]

    @cached_property
    def has_event_ids(self) -> bool:
        return any("event_id" in source.column_families for source in self.inputs.event_sources)

    @cached_property
    def value_columns(self) -> list[str]:
        """The event columns that are read as numbers. Rows with one id differ if their `value` does."""
        columns = {metric.value_column for metric in self.metrics.values() if metric.value_column}
        has_values = any("value" in source.column_families for source in self.inputs.event_sources)
        return sorted(columns | ({"value"} if self.has_event_ids and has_values else set()))

    @cached_property
    def filter_columns(self) -> list[str]:
        return sorted({value.attribute_key for metric in self.metrics.values() for value in metric.filters})

    @cached_property
    def event_keys(self) -> list[str]:
        activations = {experiment.activation_key for experiment in self.experiments.values()}
        return sorted({*activations, *(metric.event_key for metric in self.metrics.values())} - {""})

    def is_forced(self, experiment_key: str) -> bool:
        """Return whether `ab_force_recount` covers the experiment. `true` covers the defined ones only."""
        forced = self.settings.force_recount
        if isinstance(forced, list):
            return experiment_key in map(normalize_name, forced)
        return forced and experiment_key in self.experiments


def compute_hash(*parts: object) -> str:
    """Return a 64-bit hash of the `repr` of `parts`, in hexadecimal."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def load_project(inputs: RunInputs) -> Project:
    """Validate `inputs`. Raise InputError for a bad setting or definition."""
    settings = validate_settings(inputs.variables)
    dimensions = _resolve_dimensions(inputs, settings)
    definitions = _validate_definitions(inputs)
    metrics = resolve_metrics(inputs, definitions["ab_metrics"], definitions["ab_metric_filters"])
    keyed_rows = {normalize_name(row.experiment_id): row for row in definitions["ab_experiments"]}
    related: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    undefined = {}
    for name in ("ab_conditions", "ab_experiment_dimensions", "ab_experiment_metrics", "ab_variations"):
        for row in definitions[name]:
            experiment_id = row.experiment_id
            related[key := normalize_name(experiment_id)][name].append(row)
            if key not in keyed_rows:
                undefined[key] = (experiment_id, name)
    experiments = {
        key: _create_experiment(inputs, keyed_rows[key], related[key], metrics, dimensions)
        for key in sorted(keyed_rows)
    }
    return Project(inputs, settings, dimensions, metrics, experiments, undefined)


def _validate_definitions(inputs: RunInputs) -> dict[str, list]:
    """Return the rows of each relation of definitions. Raise one InputError with the first fault of each."""
    definitions, messages = {}, []
    for name, row_type in rows.ROW_TYPES.items():
        try:
            definitions[name] = inputs.definitions.get(name, TextTable()).validate_rows(row_type)
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError("\n".join(messages))
    return definitions


def _resolve_dimensions(inputs: RunInputs, settings: Settings) -> dict[str, Dimension]:
    if len(inputs.dimension_columns) > limits.MAX_DIMENSIONS:
        raise InputError(
            f"facetlift: ab_exposure_dimensions and ab_dimension_models give {len(inputs.dimension_columns)} "
            f"dimensions, and the limit is {limits.MAX_DIMENSIONS}. Remove some."
        )
    labels = settings.dimension_labels
    dimensions = {OVERALL: Dimension(0, OVERALL, OVERALL, labels.get(OVERALL, OVERALL))}
    sources = {OVERALL: "the whole experiment"}
    for index, column in enumerate(inputs.dimension_columns, start=1):
        if (key := normalize_name(column.name)) in dimensions:
            raise InputError(
                f"facetlift: the dimension '{column.name}' comes from both {sources[key]} and "
                f"{column.source_label}. Rename or remove one."
            )
        sources[key] = column.source_label
        label, is_numeric = labels.get(column.name.lower(), column.name), column.family in NUMERIC_FAMILIES
        dimensions[key] = Dimension(index, key, column.name, label, column.is_on_exposures, is_numeric)
    return dimensions


def _create_experiment(
    inputs: RunInputs,
    row: rows.ExperimentRow,
    related: dict[str, list],
    metrics: dict[str, Metric],
    dimensions: dict[str, Dimension],
) -> Experiment:
    listed_metrics = _index_names([link.metric for link in related["ab_experiment_metrics"]])
    listed_dimensions = _index_names([link.dimension for link in related["ab_experiment_dimensions"]])
    attributes = _index_names([condition.attribute for condition in related["ab_conditions"]])
    named_metrics = listed_metrics | _index_names([row.primary_metric] if row.primary_metric else [])
    primary_key = normalize_name(row.primary_metric) or (next(iter(metrics)) if len(metrics) == 1 else None)
    selected = {
        component.key
        for key, metric in metrics.items()
        if key in listed_metrics or not listed_metrics or key == primary_key or metric.row.is_guardrail
        # A ratio whose denominator moved can mislead, so its parts come with it.
        for component in (metric, *metric.parts)
    }
    conditions = set()
    for condition in related["ab_conditions"]:
        key = normalize_name(condition.attribute)
        is_numeric = key in dimensions and dimensions[key].is_numeric
        value_keys = list_equal_values(condition.value, is_numeric_column=is_numeric)
        conditions.add(AllowedValue(key, condition.value, tuple(value_keys)))
    return Experiment(
        key=normalize_name(row.experiment_id),
        row=row,
        metrics={key: metrics[key] for key in sorted(selected)},
        primary_key=primary_key if primary_key in metrics else None,
        dimensions=tuple(
            dimension
            for key, dimension in dimensions.items()
            if key == OVERALL or key in listed_dimensions or not listed_dimensions
        ),
        weights=_resolve_weights(inputs, related["ab_variations"]),
        conditions=tuple(sorted(conditions)),
        unknown_metrics=tuple(name for key, name in named_metrics.items() if key not in metrics),
        unknown_dimensions=tuple(name for key, name in listed_dimensions.items() if key not in dimensions),
        unknown_attributes=tuple(
            name for key, name in attributes.items() if key not in dimensions or key == OVERALL
        ),
    )


def _index_names(names: list[str]) -> dict[str, str]:
    """Return the smallest spelling of each name, by key."""
    return {normalize_name(name): name for name in sorted(names, reverse=True)}


def _resolve_weights(inputs: RunInputs, variations: list[rows.VariationRow]) -> dict[str, float]:
    if not variations:
        return {}
    table, experiment_id = inputs.definitions["ab_variations"], variations[0].experiment_id
    percentages = sum(row.weight for row in variations if row._is_percentage)
    numbers = sum(row.weight for row in variations if not row._is_percentage)
    if percentages + numbers == 0:
        raise table.create_error(
            f"gives every variation of '{experiment_id}' the weight 0. "
            "Write the split under which it ran, also if it has ended."
        )
    # Beside 50%, a plain weight is 0.5 or 50: whichever makes the split add up to 100%.
    for divisor in (1, 100):
        if not (percentages and numbers) or abs(percentages + numbers / divisor - 1) < _SPLIT_TOLERANCE:
            ordered = sorted(variations, key=lambda row: row.variation)
            return {row.variation: row.weight / (1 if row._is_percentage else divisor) for row in ordered}
    raise table.create_error(
        f"mixes percentages and plain numbers in the weights of '{experiment_id}', and they do not add up "
        "to 100%. Write them all one way."
    )
