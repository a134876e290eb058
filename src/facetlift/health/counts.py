"""Findings on which units and events were counted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from facetlift.health.findings import Finding
from facetlift.timestamps import format_timestamp


@dataclass(frozen=True)
class EmptyMetric:
    """A metric on which no counted unit of an experiment has an event."""

    experiment_id: str
    metric: str
    event_name: str | None
    unit_count: int
    is_only_guardrail: bool


@dataclass(frozen=True)
class DimensionCoverage:
    """How many counted units of an experiment have a value in a dimension model."""

    experiment_id: str
    dimension: str
    unit_count: int
    known_units: int


def check_empty_metrics(metrics: Iterable[EmptyMetric]) -> Iterator[Finding]:
    """Report each. Every experiment gets a guardrail, also where it cannot apply, so that is said once."""
    groups = defaultdict(list)
    for metric in metrics:
        groups[metric.metric, None if metric.is_only_guardrail else metric.experiment_id].append(metric)
    for (name, _), group in groups.items():
        experiment_id, event_name = min(each.experiment_id for each in group), group[0].event_name
        message = (
            f"No counted unit has an event '{event_name}' that adds to this metric. Check event_name in "
            "ab_metrics, and that ab_events has the same unit ids as ab_exposures."
            if len(group) == 1
            else f"In {len(group)} experiments, such as '{experiment_id}', no counted unit has the event "
            f"'{event_name}', so this guardrail watches nothing there. If it should, check its event_name, "
            "and that events and exposures share unit ids."
        )
        yield Finding(
            "no_events",
            message,
            experiment_id=experiment_id if len(group) == 1 else None,
            metric=name,
            affected_units=sum(each.unit_count for each in group),
        )


def check_dimension_coverage(coverages: Sequence[DimensionCoverage]) -> Iterator[Finding]:
    """Report a dimension that is unknown for every unit, where other experiments predict five or more."""
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for each in coverages:
        totals[each.dimension][0] += each.unit_count
        totals[each.dimension][1] += each.known_units
    for each in coverages:
        all_units, known_units = totals[each.dimension]
        is_expected = not known_units or each.unit_count * known_units >= 5 * (all_units - each.unit_count)
        if each.unit_count and not each.known_units and is_expected:
            yield Finding(
                "unmatched_dimension",
                f"No counted unit has a value of '{each.dimension}' at its first exposure, so all are "
                "unknown. Check that its model has the exposures' unit ids, in the same letter case, and "
                "rows whose valid_from is before the experiment.",
                experiment_id=each.experiment_id,
                dimension=each.dimension,
                affected_units=each.unit_count,
            )


def report_no_units(activation_event: str | None, exposed_units: int) -> Finding:
    if activation_event and exposed_units:
        return Finding(
            "no_events",
            f"No unit that meets the experiment's conditions has the activation event '{activation_event}' "
            "after its first exposure, so none is counted. Check activation_event in ab_experiments.",
            affected_units=exposed_units,
        )
    return Finding(
        "no_exposures",
        "No unit is counted. Check the experiment's id, started_at, ended_at, variations and "
        "conditions against ab_exposures.",
        affected_units=exposed_units,
    )


def report_null_values(metric: str, event_name: str | None, unit_count: int) -> Finding:
    return Finding(
        "null_values",
        f"Units with an event '{event_name}' whose value is missing or not a finite number: {unit_count}. "
        "Those events add nothing to the sum. Fix the logging, or fill in the value.",
        metric=metric,
        affected_units=unit_count,
    )


def report_uncovered_units(metric: str, first_clock_us: int, unit_count: int) -> Finding:
    return Finding(
        "incomplete_events",
        "The events begin well after the exposures, so units that entered before "
        f"{format_timestamp(first_clock_us)} UTC are left out of this metric: {unit_count}. Load the older "
        "events, or set started_at to then. If the event cannot happen any sooner, set the metric's "
        "delay_hours.",
        metric=metric,
        affected_units=unit_count,
    )


def report_open_windows(metric: str, rollout_us: int, pending_units: int) -> Finding:
    return Finding(
        "rolled_out",
        f"No unit's window had closed by the rollout at {format_timestamp(rollout_us)} UTC, after which the "
        "arms were no longer kept apart. Use a metric with a shorter window_hours, or hold some units back "
        "from the next rollout.",
        metric=metric,
        affected_units=pending_units,
    )


def report_unlisted_variation(variation: str, unit_count: int) -> Finding:
    return Finding(
        "unknown_variation",
        f"Exposures to '{variation}' are ignored, because ab_variations does not list it. Units that had "
        f"one: {unit_count}. If it is a real arm, list the experiment's variations there.",
        affected_units=unit_count,
    )


def report_tied_values(dimension: str, unit_count: int) -> Finding:
    return Finding(
        "ambiguous_dimension",
        f"Units with more than one value of '{dimension}' at first exposure take the smallest: {unit_count}. "
        "Keep one value for each unit and time.",
        dimension=dimension,
        affected_units=unit_count,
    )


def report_unmatched_condition(dimension: str, value: str, excluded_units: int) -> Finding:
    return Finding(
        "unmatched_condition",
        f"No unit has the value '{value}' that ab_conditions allows for '{dimension}', and units with other "
        "values are left out. If it is misspelt, correct it there.",
        affected_units=excluded_units,
    )
