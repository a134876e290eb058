"""With `ab_recheck_days`: which experiments are finalized, and from which day the sources must be read."""

from collections.abc import Mapping

from facetlift.config.project import Experiment, Project, compute_hash
from facetlift.pipeline.state import StoredExperiment
from facetlift.refresh.windows import compute_lookback
from facetlift.timestamps import DAY_US
from facetlift.version import code_hash


def compute_schema_hash(project: Project) -> str:
    """Return a hash of all that decides how the sources are summarized."""
    inputs = project.inputs
    columns = (project.value_columns, project.filter_columns, project.event_keys, inputs.dimension_columns)
    return compute_hash(inputs.code_hash, code_hash(), inputs.event_sources, inputs.other_sources, columns)


def hash_definitions(project: Project) -> dict[str, str]:
    """Return for each experiment a hash of every column of its definitions. It is empty without the var."""
    if project.settings.recheck_days is None:
        return {}
    shared = compute_hash(compute_schema_hash(project), project.settings.top_segments, project.metrics)
    return {
        key: compute_hash(
            shared, each.row, list(each.metrics), each.dimensions, each.weights, each.conditions
        )
        for key, each in project.experiments.items()
    }


def is_finalized(
    project: Project, experiment: Experiment, stored: StoredExperiment | None, definitions_hash: str | None
) -> bool:
    """Return whether a run has checked its final result, `ab_recheck_days` after its last window closed."""
    if (
        project.inputs.is_full_refresh
        or project.is_forced(experiment.key)
        or not project.settings.recheck_days
    ):
        return False
    if stored is None or stored.checked_us is None or stored.checked_definitions != definitions_hash:
        return False
    deadline_us = min(stored.checked_us, project.settings.as_of) - project.settings.recheck_days * DAY_US
    metrics = [stored.metrics.get(key) for key in experiment.metrics]
    return stored.is_kept or all(
        metric and metric.is_final and (metric.measured_until_us or 0) <= deadline_us for metric in metrics
    )


def find_first_read_day(project: Project, states: Mapping[str, StoredExperiment]) -> int | None:
    """Return the first day to summarize afresh, or None for all. Each day of an unfinalized experiment is."""
    settings, hashes = project.settings, hash_definitions(project)
    if settings.recheck_days is None or project.inputs.is_full_refresh:
        return None
    cuped_us = max((metric.cuped_us for metric in project.metrics.values()), default=0)
    from_us = settings.as_of - settings.recheck_days * DAY_US
    for key, experiment in project.experiments.items():
        stored, started_us = states.get(key), experiment.row.started_at
        if is_finalized(project, experiment, stored, hashes[key]):
            continue
        if started_us is None and (stored is None or stored.checked_definitions != hashes[key]):
            return None
        for began_us in (started_us, stored.first_exposed_us if stored else None):
            if began_us is not None:
                from_us = min(from_us, began_us - compute_lookback(project, cuped_us) - DAY_US)
    return from_us // DAY_US
