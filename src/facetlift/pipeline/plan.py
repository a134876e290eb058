"""The refresh plan: each experiment's windows and fingerprints, and which metrics must be recomputed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from facetlift import limits
from facetlift.config.project import Experiment, compute_hash
from facetlift.health import definitions, source_rows
from facetlift.health.findings import Finding
from facetlift.pipeline import lookback
from facetlift.pipeline.event_health import EventHealth
from facetlift.pipeline.retention import SourceComparison, compare_sources
from facetlift.pipeline.state import StoredExperiment
from facetlift.refresh import windows
from facetlift.refresh.sources import Sources
from facetlift.refresh.variations import Variation, resolve_variations
from facetlift.refresh.windows import ExperimentWindow, MetricWindow
from facetlift.timestamps import DAY_US
from facetlift.version import code_hash


@dataclass(frozen=True)
class MetricPlan:
    window: MetricWindow
    fingerprint: str  # a hash of all that its cells depend on, so whatever new changes a count must join it
    definition_hash: str  # the same without the data and the code
    is_stale: bool
    has_timed_out: bool  # it waits for an event that has stopped for good


@dataclass(frozen=True)
class ExperimentPlan:
    key: str
    window: ExperimentWindow
    variations: list[Variation]
    metrics: dict[str, MetricPlan]
    definition_hash: str  # of what decides who counts
    is_countable: bool
    is_current: bool  # the stored cells are those that the sources give
    sources: SourceComparison | None  # for a stale experiment
    checked_definitions: str | None
    stored_findings: list[Finding]  # these last as long as the result
    source_findings: list[Finding]  # these do not apply to a kept result
    definition_findings: list[Finding]

    @cached_property
    def stale_keys(self) -> list[str]:
        return [key for key, metric in self.metrics.items() if metric.is_stale]

    @property
    def fingerprint(self) -> str:
        return compute_hash([metric.fingerprint for metric in self.metrics.values()])


@dataclass(frozen=True)
class RefreshPlan:
    # An experiment's index in SQL is its position here: stale ones first, in order of time.
    experiments: list[ExperimentPlan]
    first_read_day: int | None
    undefined_experiments: dict[str, tuple[str, str]]
    logged_events: list[str]
    findings: list[Finding]


def plan_refresh(sources: Sources, states: Mapping[str, StoredExperiment]) -> RefreshPlan:
    """Compare the sources and definitions with the stored `states`, which are by experiment key."""
    project, event_health = sources.project, EventHealth(sources)
    hashes = lookback.hash_definitions(project)
    plans = [
        _plan_experiment(sources, event_health, experiment, states.get(key), hashes.get(key))
        for key, experiment in project.experiments.items()
    ]
    plans.sort(key=lambda plan: (not plan.stale_keys, plan.window.opened_day is None, plan.window.opened_day))
    reported_keys = [
        plan.key
        for plan in plans
        if any("ab_exposures" in each.message and each.severity == "error" for each in plan.stored_findings)
    ]
    return RefreshPlan(
        plans,
        lookback.find_first_read_day(project, states),
        definitions.find_undefined_experiments(sources),
        [key for key in project.event_keys if key in sources.events],
        [
            *definitions.check_metric_columns(project, sources),
            *source_rows.check_unusable_rows(sources, reported_keys),
        ],
    )


def _plan_experiment(
    sources: Sources,
    event_health: EventHealth,
    experiment: Experiment,
    stored: StoredExperiment | None,
    definitions_hash: str | None,
) -> ExperimentPlan:
    project, exposures = sources.project, sources.get_exposures(experiment.key)
    window = windows.compute_experiment_window(project, experiment, exposures)
    variations = resolve_variations(experiment, window, exposures)
    spelling_count = max((row.record["spelling_count"] for row in exposures.usable), default=0)
    variation_count = sum(variation.is_in_period for variation in variations)
    variation_count = spelling_count if spelling_count > limits.MAX_LOGGED_VARIATIONS else variation_count
    stored_findings = list(_check_exposures(sources, event_health, experiment, window, variations))
    definition_hash = compute_hash(
        (window.started_us, window.ended_us, window.as_of_us if window.is_rolled_out else None),
        (experiment.activation_key, experiment.unit_type, project.inputs.variables.get("ab_identities")),
        (
            experiment.conditions,
            sorted(each.key for each in variations if each.is_defined and each.is_listed),
        ),
    )
    arms = [
        (each.key, each.is_control, each.is_defined, each.is_listed)
        for each in variations
        if each.is_in_period
    ]
    shared_hash = compute_hash(
        definition_hash, arms, stored_findings, _describe_inputs(sources, experiment, window)
    )
    plan = ExperimentPlan(
        key=experiment.key,
        window=window,
        variations=variations,
        metrics=_plan_metrics(sources, event_health, experiment, window, definition_hash, shared_hash),
        definition_hash=definition_hash,
        is_countable=variation_count <= limits.MAX_VARIATIONS,
        is_current=False,
        sources=None,
        checked_definitions=definitions_hash,
        stored_findings=stored_findings,
        source_findings=list(event_health.check_experiment(experiment, window)),
        definition_findings=[
            *definitions.check_references(experiment),
            *definitions.check_variation_count(variation_count),
            *definitions.check_unit_type(experiment, sources),
            *source_rows.check_missing_clusters(window, exposures),
        ],
    )
    return _mark_stale_metrics(sources, experiment, plan, stored)


def _check_exposures(
    sources: Sources,
    event_health: EventHealth,
    experiment: Experiment,
    window: ExperimentWindow,
    variations: list[Variation],
) -> Iterator[Finding]:
    yield from source_rows.check_unusable_share(experiment, window, sources)
    if window.is_rolled_out and window.inferred_winner:
        winner = next(variation for variation in variations if variation.key == window.inferred_winner)
        yield source_rows.report_inferred_rollout(window.as_of_us, winner.name)
    if event_health.exposures_span and window.opened_day is not None:
        exposures = sources.get_exposures(experiment.key)
        yield from source_rows.check_exposures_start(window, exposures, event_health.exposures_span[0])


def _describe_inputs(
    sources: Sources, experiment: Experiment, window: ExperimentWindow
) -> tuple[object, ...]:
    """Return the code, settings and data that all of the experiment's metrics depend on."""
    project, last_day = sources.project, (window.cutoff_us - 1) // DAY_US
    return (
        (
            project.inputs.package_version,
            project.inputs.code_hash,
            code_hash(),
            project.settings.top_segments,
        ),
        (experiment.key, window.until_us, window.last_history_day, window.exposures_checksum),
        [(each.index, each.key, each.is_on_exposures) for each in experiment.dimensions],
        [
            sum(row.checksum for row in each.usable if row.day <= last_day)
            for each in sources.dimension_models.values()
        ],
        _sum_checksums(sources, window, experiment.activation_key),
    )


def _sum_checksums(sources: Sources, window: ExperimentWindow, event_key: str) -> int:
    return sum(
        row.checksum for row in window.select_events(sources.get_events(event_key), window.events_from_us)
    )


def _plan_metrics(
    sources: Sources,
    event_health: EventHealth,
    experiment: Experiment,
    window: ExperimentWindow,
    definition_hash: str,
    shared_hash: str,
) -> dict[str, MetricPlan]:
    exposures, events, checksums = sources.get_exposures(experiment.key), {}, {}
    for key in experiment.event_keys:
        coverage = event_health.get_coverage(key, window)
        events[key] = windows.compute_event_window(window, exposures, sources.get_events(key), coverage)
        checksums[key] = _sum_checksums(sources, window, key)
    plans = {}
    for key, metric in experiment.metrics.items():
        metric_window = windows.compute_metric_window(experiment, window, metric, events)
        metric_hash = compute_hash(definition_hash, key, metric.describe_counting())
        fingerprint = compute_hash(
            (shared_hash, metric_hash, key == experiment.primary_key),
            (metric_window.measured_until_us, metric_window.first_clock_us, metric_window.dated_events),
            [checksums[part.event_key] for part in metric.components],
        )
        has_timed_out = event_health.has_timed_out(experiment, window, metric)
        plans[key] = MetricPlan(metric_window, fingerprint, metric_hash, False, has_timed_out)
    return plans


def _mark_stale_metrics(
    sources: Sources, experiment: Experiment, plan: ExperimentPlan, stored: StoredExperiment | None
) -> ExperimentPlan:
    project = sources.project
    if not plan.is_countable or lookback.is_finalized(project, experiment, stored, plan.checked_definitions):
        return plan
    stored_metrics = stored.metrics if stored else {}
    changed = {
        key
        for key, metric in plan.metrics.items()
        if key not in stored_metrics or stored_metrics[key].fingerprint != metric.fingerprint
    }
    if project.inputs.is_full_refresh or project.is_forced(plan.key):
        changed = set(plan.metrics)
    elif not changed or (stored and stored.rejected_fingerprint == plan.fingerprint):
        return replace(plan, is_current=bool(plan.metrics) and not changed)
    # The checks of a ratio read its parts.
    changed |= {part.key for key in changed for part in experiment.metrics[key].parts}
    metrics = {key: replace(metric, is_stale=key in changed) for key, metric in plan.metrics.items()}
    return replace(plan, metrics=metrics, sources=compare_sources(sources, experiment, plan.window, stored))
