"""Which events each stale metric counts: a selector picks them, and a period places them."""

from dataclasses import dataclass, field

from facetlift.config.metrics import AllowedValue, Metric
from facetlift.config.project import Project
from facetlift.pipeline.plan import ExperimentPlan
from facetlift.refresh.windows import MetricWindow
from facetlift.timestamps import DAY_US, MAX_US


@dataclass(frozen=True)
class Selector:
    """An event, its filters and its value column. Metrics that agree in these share their rows."""

    event_key: str
    filters: tuple[AllowedValue, ...]
    value_column: str | None


@dataclass(frozen=True)
class Period:
    """When the events of one part of a metric count (counting rules 5 and 9)."""

    selector_index: int
    # The window, from the unit's clock. Without a length, it closes at closes_us.
    opens_offset_us: int
    closes_offset_us: int
    closes_us: int
    # The covariate's period, inclusive, from the unit's earliest exposure.
    covariate_from_us: int
    covariate_to_us: int


@dataclass(frozen=True)
class Assignment:
    """One stale metric of one experiment."""

    metric: Metric
    window: MetricWindow
    periods: tuple[Period, ...]
    checks_early_events: bool


@dataclass
class Selection:
    selectors: dict[Selector, int] = field(default_factory=dict)  # with their indexes
    assignments: list[list[Assignment]] = field(default_factory=list)  # for each stale experiment


def select_events(project: Project, plans: list[ExperimentPlan]) -> Selection:
    """Return the selectors and periods of the stale metrics in `plans`."""
    selection = Selection()
    stale_keys = sorted({key for plan in plans for key in plan.stale_keys})
    parts = [part for key in stale_keys for part in project.metrics[key].components]
    # A metric that reads no value can share the rows of one that does, unless values tell repeats apart.
    shared_columns = {
        (part.event_key, part.filters): part.value_column for part in parts if part.value_column
    }
    selector_indexes = {}
    for part in parts:
        column = part.value_column or (
            None if project.has_event_ids else shared_columns.get((part.event_key, part.filters))
        )
        selector = Selector(part.event_key, part.filters, column)
        selector_indexes[part.key] = selection.selectors.setdefault(selector, len(selection.selectors))
    for plan in plans:
        experiment, assignments = project.experiments[plan.key], []
        has_exposure_conditions = any(
            project.dimensions[each.attribute_key].is_on_exposures
            for each in experiment.conditions
            if each.attribute_key in project.dimensions
        )
        for key in plan.stale_keys:
            metric, window = experiment.metrics[key], plan.metrics[key].window
            periods = tuple(
                _compute_period(selector_indexes[part.key], metric, part, window, plan.window.cutoff_us)
                for part in metric.components
            )
            # Dates, clusters and exposures that fail a condition all let variations differ before the
            # exposure.
            may_differ = bool(window.dated_events) or plan.window.is_clustered or has_exposure_conditions
            assignments.append(
                Assignment(metric, window, periods, key == experiment.primary_key and not may_differ)
            )
        selection.assignments.append(assignments)
    return selection


def _compute_period(
    selector_index: int, metric: Metric, part: Metric, window: MetricWindow, cutoff_us: int
) -> Period:
    # A date stands for the 24 hours from its timestamp, so it counts in a period that opens within them.
    shift_us = DAY_US - 1 if part.event_key in window.dated_events else 0
    closes_offset_us = MAX_US
    if part.window_us:
        # A delayed window of whole days covers that many dates. One from the exposure has that date as well,
        # since the unit had only part of it.
        is_shifted = part.delay_us > 0 and part.window_us % DAY_US == 0
        closes_offset_us = part.delay_us + part.window_us - (shift_us if is_shifted else 0)
    return Period(
        selector_index,
        opens_offset_us=part.delay_us - shift_us,
        closes_offset_us=closes_offset_us,
        closes_us=MAX_US if part.window_us else min(cutoff_us, window.measured_until_us),
        covariate_from_us=-metric.cuped_us - shift_us,
        covariate_to_us=-1 - shift_us,
    )
