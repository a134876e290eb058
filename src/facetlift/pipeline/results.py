"""After counting: which cells replace the stored ones, and their labels and findings."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa

from facetlift.config.project import Experiment, Project, compute_hash
from facetlift.health import counts, definitions, source_rows
from facetlift.health.findings import Finding
from facetlift.pipeline import records
from facetlift.pipeline.event_health import TIMEOUT_US
from facetlift.pipeline.plan import ExperimentPlan, RefreshPlan
from facetlift.pipeline.retention import Refresh, choose_result
from facetlift.pipeline.state import FORMAT_VERSION, StoredExperiment, StoredMetric
from facetlift.refresh.sources import Record
from facetlift.schemas import COUNT, FLAG, NUMBER, TEXT
from facetlift.timestamps import CURRENT_DAY, DAY_US, HOUR_US, convert_to_datetime

_COLUMNS = {
    **dict.fromkeys(
        ("experiment_key", "metric_key", "variation_key", "dimension_key", "fingerprint", "state"), TEXT
    ),
    **dict.fromkeys(
        ("experiment_id", "experiment_name", "metric", "metric_label", "kind", "direction"), TEXT
    ),
    **dict.fromkeys(
        ("numerator", "denominator", "variation", "dimension", "dimension_label", "labels_hash"), TEXT
    ),
    **dict.fromkeys(
        ("control_variation", "primary_metric", "owner", "decision", "export_dir", "package_version"), TEXT
    ),
    **dict.fromkeys(("check_name", "severity", "message"), TEXT),
    **dict.fromkeys(
        ("is_kept", "is_primary", "is_guardrail", "is_final", "is_control", "has_unknown_attribute"), FLAG
    ),
    **dict.fromkeys(
        ("format_version", "final_day", "error_day", "dimension_count", "planned_days", "affected_units"),
        COUNT,
    ),
    **dict.fromkeys(
        ("quantile", "cap", "cap_quantile", "margin", "window_hours", "weight", "min_lift"), NUMBER
    ),
    **dict.fromkeys(("credible_level", "prior_sd", "evsi_tolerance"), NUMBER),
    **dict.fromkeys(
        ("started_at", "first_exposed_at", "ended_at", "as_of", "measured_until"), pa.timestamp("us")
    ),
}


@dataclass(frozen=True)
class ShownResult:
    """A defined experiment, with the stored metrics that it still has."""

    experiment: Experiment
    plan: ExperimentPlan
    state: StoredExperiment
    metrics: dict[str, StoredMetric]
    as_of_us: int
    findings: list[Finding] = field(default_factory=list)  # those that are stored with it

    def is_over(self, key: str) -> bool:
        """Return whether every window of the metric has had time to close."""
        hours = self.metrics[key].window_hours  # None without a window, and in a result of format 1
        span_us = self.experiment.metrics[key].span_us - 1 if hours is None else hours * HOUR_US
        return self.plan.window.ended_us + span_us <= self.as_of_us

    def is_final(self, key: str) -> bool:
        if self.state.is_kept:
            return self.metrics[key].is_final or self.is_over(key)
        stalled_days = [each.first_day or 0 for each in self.findings if each.check_name == "stale_exposures"]
        is_waiting = any(self.as_of_us < day * DAY_US + TIMEOUT_US for day in stalled_days)
        return (self.metrics[key].is_final or self.plan.metrics[key].has_timed_out) and not is_waiting


def create_results_table(
    project: Project,
    plan: RefreshPlan,
    stored_states: Mapping[str, StoredExperiment],
    refreshes: Mapping[str, Refresh],
    error_keys: Collection[str],
    undefined_units: Mapping[str, int],
) -> pa.Table:
    """Return the rows of int_ab__results.

    Args:
        stored_states: What ab__tallies holds, by experiment key.
        refreshes: What was counted, for the stale experiments.
        error_keys: The experiments whose stored result has an error in its data.
        undefined_units: The units of experiments that are exposed and not defined.
    """
    rows: dict[str, list[Record]] = defaultdict(list)
    states, results = dict(stored_states), []
    for key in [key for key in states if key not in project.experiments and project.is_forced(key)]:
        rows["obsolete"] += [
            {"experiment_key": key, "metric_key": name} for name in ("", *states.pop(key).metrics)
        ]
    for each in plan.experiments:
        state = states.get(each.key)
        if refresh := refreshes.get(each.key):
            state = choose_result(
                state, refresh, has_data_error=each.key in error_keys, is_forced=project.is_forced(each.key)
            )
            rows["obsolete"] += [
                {"experiment_key": each.key, "metric_key": key}
                for key in each.stale_keys
                if not state.is_kept
            ]
        elif state and each.is_current:
            state = replace(state, loss=None, rejected_fingerprint=None)
        if state:
            states[each.key] = state = _update_labels(project, each, state)
        results.append(result := _show_result(project, each, state or StoredExperiment()))
        for record_type, record in _describe_result(project, result):
            rows[record_type].append(record)
    for key, state in states.items():
        rows["obsolete"].append({"experiment_key": key, "metric_key": ""})
        stored = {"experiment_key": key, "format_version": FORMAT_VERSION, "fingerprint": _hash_cells(state)}
        rows["state"].append(stored | {"is_kept": state.is_kept, "state": records.dump_json(state)})
    findings = [
        *plan.findings,
        *definitions.check_undefined_experiments(plan.undefined_experiments, undefined_units),
        *counts.check_empty_metrics(each for result in results for each in _find_empty_metrics(result, plan)),
        *counts.check_dimension_coverage(
            [each for result in results for each in _measure_dimensions(project, result)]
        ),
        *(
            replace(each, experiment_id=result.experiment.row.experiment_id)
            for result in results
            for each in _list_findings(result)
        ),
    ]
    rows["finding"] = [vars(finding) for finding in dict.fromkeys(findings)]
    return records.create_table(rows, _COLUMNS)


def _hash_cells(state: StoredExperiment) -> str:
    return compute_hash(sorted((key, metric.fingerprint) for key, metric in state.metrics.items()))


def _update_labels(project: Project, plan: ExperimentPlan, state: StoredExperiment) -> StoredExperiment:
    """Labels and weights are today's. A kept result keeps its control, and a primary metric that it has."""
    experiment, variations = project.experiments[plan.key], dict(state.variations)
    for variation in plan.variations if plan.is_countable else ():
        if not state.is_kept:
            variations[variation.key] = variation
        elif variation.key in variations and experiment.weights and variation.is_listed:
            variations[variation.key] = replace(variations[variation.key], weight=variation.weight)
    has_primary = not state.is_kept or experiment.primary_key in state.metrics
    return replace(
        state,
        variations=variations,
        dimensions=state.dimensions
        | {key: (each.name, each.label) for key, each in project.dimensions.items()},
        primary_key=experiment.primary_key if has_primary else state.primary_key,
        checked_definitions=plan.checked_definitions,
        checked_us=project.settings.as_of if plan.checked_definitions else None,
    )


def _show_result(project: Project, plan: ExperimentPlan, state: StoredExperiment) -> ShownResult:
    experiment = project.experiments[plan.key]
    metrics = {
        key: state.metrics[key] for key in experiment.metrics if key in state.metrics and plan.is_countable
    }
    findings = list(state.findings) if metrics else []
    for key, stored in metrics.items():
        row, is_primary = experiment.metrics[key].row, key == state.primary_key
        for finding in stored.findings:
            if finding.metric is not None:
                finding = replace(finding, metric=row.metric)
            # Only a metric that the decision rests on can withhold it.
            if finding.metric is not None and not (is_primary or row.is_guardrail):
                finding = replace(finding, severity="warning")
            if (
                finding.check_name == "incomplete_events"
                and is_primary
                and not stored.units + stored.pending_units
            ):
                finding = replace(finding, severity="error")
            findings.append(finding)
    return ShownResult(experiment, plan, state, metrics, project.settings.as_of, findings)


def _describe_result(project: Project, result: ShownResult) -> Iterator[tuple[str, Record]]:
    experiment, state, row, settings = (
        result.experiment,
        result.state,
        result.experiment.row,
        project.settings,
    )
    names = {
        "experiment_key": experiment.key,
        "experiment_id": row.experiment_id,
        "experiment_name": row.name or row.experiment_id,
    }
    shared = names | {
        "fingerprint": _hash_cells(state),
        "labels_hash": compute_hash(
            [(key, each.name) for key, each in state.variations.items()], state.dimensions
        ),
        "dimension_count": state.dimension_count,
        "has_unknown_attribute": state.has_unknown_attribute,
        "credible_level": settings.credible_level,
    }
    for key, stored in result.metrics.items():
        metric, is_final = experiment.metrics[key], result.is_final(key)
        known_until_us = result.plan.metrics[key].window.known_until_us
        parts = (
            {}
            if state.is_kept
            else dict(
                zip(("numerator", "denominator"), (part.row.metric for part in metric.parts), strict=False)
            )
        )
        yield (
            "metric",
            shared
            | vars(stored)
            | parts
            | {
                "fingerprint": shared["fingerprint"],
                "metric_key": key,
                "metric": metric.row.metric,
                "metric_label": metric.row.label or metric.row.metric,
                "direction": metric.row.direction,
                "error_day": _find_error_day(result, stored),
                "is_primary": key == state.primary_key,
                "is_guardrail": metric.row.is_guardrail,
                "margin": metric.row.margin,
                "cap_quantile": metric.cap_quantile,
                "is_final": is_final,
                "final_day": stored.final_day if is_final else None,
                "measured_until": convert_to_datetime(
                    (state.is_kept and stored.measured_until_us) or known_until_us
                ),
            },
        )
    for key, variation in state.variations.items():
        labels = {"variation": variation.name, "is_control": variation.is_control, "weight": variation.weight}
        yield "variation", {"experiment_key": experiment.key, "variation_key": key, **labels}
    for key, (name, label) in state.dimensions.items():
        yield (
            "dimension",
            {
                "experiment_key": experiment.key,
                "dimension_key": key,
                "dimension": name,
                "dimension_label": label,
            },
        )

    variations = state.variations.values() if state.is_kept else result.plan.variations
    primary = experiment.metrics.get((state.primary_key if state.is_kept else experiment.primary_key) or "")
    window_us = primary and primary.window_end_us
    first_exposed_us = state.first_exposed_us if result.metrics else None
    timestamps = {
        "started_at": first_exposed_us if row.started_at is None else row.started_at,
        "first_exposed_at": first_exposed_us,
        "ended_at": min(
            (each for each in (row.ended_at, row.rolled_out_at) if each is not None), default=None
        ),
        "as_of": settings.as_of,
    }
    yield (
        "experiment",
        names
        | {
            "control_variation": next(
                (each.name for each in variations if each.is_control), row.control_variation
            ),
            "primary_metric": primary and primary.row.metric,
            "window_hours": (primary and state.is_kept and state.metrics[primary.key].window_hours)
            or (window_us and window_us / HOUR_US),
            **{
                name: None if value is None else convert_to_datetime(value)
                for name, value in timestamps.items()
            },
            **{name: getattr(row, name) for name in ("planned_days", "min_lift", "owner", "decision")},
            **{
                name: getattr(settings, name)
                for name in ("credible_level", "prior_sd", "evsi_tolerance", "export_dir")
            },
            "package_version": project.inputs.package_version,
        },
    )


def _find_error_day(result: ShownResult, metric: StoredMetric) -> int | None:
    """Return the first day of history on which an error withholds the verdicts of `metric`, or None.

    A defect in a secondary metric is shown as a warning, but still withholds that metric's own verdicts.
    """
    errors = [
        each
        for each in (*result.findings, *metric.findings)
        if each.severity == "error" and each.check_name != "incomplete_events"
    ]
    return min((-CURRENT_DAY if each.first_day is None else each.first_day for each in errors), default=None)


def _list_findings(result: ShownResult) -> Iterator[Finding]:
    experiment, state = result.experiment, result.state
    yield from result.plan.definition_findings
    yield from result.findings
    if not state.loss:
        yield from result.plan.source_findings
    elif result.metrics:
        is_cut_short = any(
            not metric.is_final and result.is_over(key) for key, metric in result.metrics.items()
        )
        yield source_rows.report_purged_inputs(
            state.loss, experiment.row.experiment_id, is_cut_short=is_cut_short
        )
    if result.metrics and not state.counted_units and result.plan.window.started_us < result.as_of_us:
        yield counts.report_no_units(experiment.row.activation_event, state.exposed_units)
    for key, metric in result.metrics.items():
        row = experiment.metrics[key].row
        if metric.null_value_units and not any(each.check_name == "null_values" for each in metric.findings):
            yield counts.report_null_values(row.metric, row.event_name, metric.null_value_units)


def _find_empty_metrics(result: ShownResult, plan: RefreshPlan) -> Iterator[counts.EmptyMetric]:
    for key, stored in result.metrics.items():
        metric, unit_count = result.experiment.metrics[key], stored.units + stored.pending_units
        is_expected = stored.units or (unit_count and metric.event_key not in plan.logged_events)
        if not metric.parts and not stored.nonzero_units and is_expected:
            is_only_guardrail = metric.row.is_guardrail and key != result.state.primary_key
            experiment_id = result.experiment.row.experiment_id
            yield counts.EmptyMetric(
                experiment_id, metric.row.metric, metric.row.event_name, unit_count, is_only_guardrail
            )


def _measure_dimensions(project: Project, result: ShownResult) -> Iterator[counts.DimensionCoverage]:
    for key, known_units in result.state.known_units.items() if result.metrics else ():
        if (dimension := project.dimensions.get(key)) and not dimension.is_on_exposures:
            experiment_id = result.experiment.row.experiment_id
            yield counts.DimensionCoverage(
                experiment_id, dimension.name, result.state.counted_units, known_units
            )
