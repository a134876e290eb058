"""Checks of the definitions against each other and against the sources. They are repeated on every run."""

from collections.abc import Iterator, Mapping

from facetlift import limits
from facetlift.config.names import trim_text
from facetlift.config.project import Experiment, Project
from facetlift.health.findings import Finding
from facetlift.refresh.sources import Sources, match_unit_types


def check_references(experiment: Experiment) -> Iterator[Finding]:
    """Report each attribute, metric or dimension that `experiment` names and nothing defines."""
    for name in experiment.unknown_attributes:
        yield Finding(
            "unknown_attribute",
            f"A condition names the attribute '{name}', which is not a dimension, so no unit is counted. "
            "Correct it in ab_conditions, or add it to ab_exposure_dimensions or a dimension model.",
            "error",
        )
    for name in experiment.unknown_metrics:
        yield Finding(
            "unknown_metric",
            f"The experiment names the metric '{name}', which is not defined. "
            "Correct the name, or add the metric to ab_metrics.",
            metric=name,
        )
    for name in experiment.unknown_dimensions:
        yield Finding(
            "unknown_dimension",
            f"ab_experiment_dimensions names '{name}', which is not a dimension, so there is no such split. "
            "Correct the name, or add it to ab_exposure_dimensions or a dimension model.",
            dimension=name,
        )
    if experiment.primary_key is None:
        yield Finding(
            "no_primary_metric",
            "The experiment has no primary metric to decide on. "
            "In ab_experiments, set primary_metric to a metric of ab_metrics.",
        )


def check_variation_count(variation_count: int) -> Iterator[Finding]:
    if variation_count > limits.MAX_VARIATIONS:
        yield Finding(
            "too_many_variations",
            f"The experiment has {variation_count} variations, and the limit is {limits.MAX_VARIATIONS}, so "
            "it is not counted. Check that the column `variation` holds the arm and not an id.",
            "error",
        )


def check_unit_type(experiment: Experiment, sources: Sources) -> Iterator[Finding]:
    logged_types = {*sources.event_types, *sources.identity_types}
    if logged_types and not any(match_unit_types(experiment.unit_type, logged) for logged in logged_types):
        yield Finding(
            "unknown_unit_type",
            f"No event or identity has the unit_type '{experiment.unit_type}', so no event belongs to these "
            f"units. The log has '{min(logged_types)}', for one. Correct it in ab_experiments, or link the "
            "ids in ab_identities.",
            "error",
        )


def find_undefined_experiments(sources: Sources) -> dict[str, tuple[str, str]]:
    """Return the spelling and an input of each id that ab_experiments lacks, by key."""
    undefined = dict(sources.project.undefined_experiments)
    for key, series in sources.exposures.items():
        names = [row.raw_name or "" for row in series.usable + series.unusable if row.first_us is not None]
        if key and names and key not in sources.project.experiments:
            undefined.setdefault(key, (trim_text(min(names)) or "", "ab_exposures"))
    return undefined


def check_undefined_experiments(
    undefined: Mapping[str, tuple[str, str]], unit_counts: Mapping[str, int]
) -> Iterator[Finding]:
    for key, (experiment_id, var_name) in undefined.items():
        yield Finding(
            "undefined_experiment",
            f"'{experiment_id}' appears in {var_name} but not in ab_experiments, so it is not analysed. "
            "Define it there, correct the name, or filter its rows out.",
            experiment_id=experiment_id,
            affected_units=unit_counts.get(key),
        )


def check_metric_columns(project: Project, sources: Sources) -> Iterator[Finding]:
    """Report filter values that no event has, and columns that a relation of the metric's event lacks."""
    for metric in project.metrics.values():
        name, event_name = metric.row.metric, metric.row.event_name
        for allowed in {value.value_keys: value for value in reversed(metric.filters)}.values():
            logged = {(metric.event_key, allowed.attribute_key, key) for key in allowed.value_keys}
            if "unknown" not in allowed.value_keys and not logged & sources.filter_values:
                yield Finding(
                    "unknown_filter_value",
                    f"No event '{event_name}' has {allowed.attribute_key} '{allowed.value}', so that value "
                    "adds nothing to the metric. Check its spelling in ab_metric_filters.",
                    metric=name,
                )
        optional = {value.attribute_key for value in metric.filters if "unknown" in value.value_keys}
        columns = {value.attribute_key for value in metric.filters} - optional | {
            metric.value_column or "unit_id"
        }
        events = sources.get_events(metric.event_key)
        for index in sorted({row.record["relation_index"] for row in events.usable + events.unusable}):
            source = project.inputs.event_sources[index]
            for column in sorted(columns - source.column_families.keys()):
                yield Finding(
                    "missing_event_column",
                    f"The metric reads the column '{column}', but {source.name}, which has events "
                    f"'{event_name}', has no such column. Those events add nothing. Add the column, or "
                    "correct the metric.",
                    metric=name,
                )
