"""Defects that affect a larger share of the events in one variation: repeats and null values."""

from typing import NamedTuple

from facetlift.health.defects.base import DEFECT_Z, Defect, compute_share_z, divide
from facetlift.refresh.summaries import REPEAT_SECONDS, MetricSummary, VariationSummary

MIN_AFFECTED_UNITS = 10


class _Counts(NamedTuple):
    variation: str
    affected_events: int
    events: int
    affected_units: int
    units: int  # those with an event

    @property
    def share(self) -> float:
        return divide(self.affected_events, self.events)


def find_duplicate_events(
    metric: MetricSummary, control: VariationSummary, treatment: VariationSummary
) -> Defect | None:
    """Find repeats that are commoner in one variation. Valid repeats are as common in both."""
    first, second = (
        _Counts(
            arm.variation, arm.repeated_events, arm.sampled_events, arm.repeating_units, arm.sampled_units
        )
        for arm in (control, treatment)
    )
    if not (ranked := _rank_if_different(first, second)):
        return None
    higher, lower = ranked
    message = (
        f"In '{higher.variation}', {_format_share(higher.share)} of the events '{metric.event_name}' repeat "
        f"another within {REPEAT_SECONDS} seconds, against {_format_share(lower.share)} in "
        f"'{lower.variation}', which inflates its total. "
        "Give ab_events an event_id, so that repeats count once, or remove them."
    )
    factors = (1 - first.share, 1 - second.share)
    return Defect(treatment.variation, message, factors, affected_units=higher.affected_units)


def find_null_values(
    metric: MetricSummary, control: VariationSummary, treatment: VariationSummary
) -> Defect | None:
    """Find a share of events without a value that differs between the variations."""
    first, second = (
        _Counts(
            arm.variation,
            arm.null_event_count,
            arm.event_count,
            arm.null_value_units,
            min(arm.nonzero_units + arm.null_value_units, arm.units),
        )
        for arm in (control, treatment)
    )
    if not (ranked := _rank_if_different(first, second)):
        return None
    higher, lower = ranked
    message = (
        f"In '{higher.variation}', {_format_share(higher.share)} of the events '{metric.event_name}' have no "
        f"value, against {_format_share(lower.share)} in '{lower.variation}', so more of its values are left "
        "out. Fix the logging, or fill in the values."
    )
    factors = (divide(1, 1 - first.share), divide(1, 1 - second.share))
    return Defect(treatment.variation, message, factors, affected_units=higher.affected_units)


def _rank_if_different(first: _Counts, second: _Counts) -> tuple[_Counts, _Counts] | None:
    """Return the counts with the higher share first, if the shares differ at `DEFECT_Z`."""
    higher, lower = (first, second) if first.share > second.share else (second, first)
    if higher.affected_units < MIN_AFFECTED_UNITS or not (higher.events and lower.events and lower.units):
        return None
    # A unit's events are affected together, so they count as one.
    size = (higher.affected_events + lower.affected_events) / (higher.affected_units + lower.affected_units)
    event_z = compute_share_z(
        higher.affected_events / size, higher.events / size, lower.affected_events / size, lower.events / size
    )
    # The units must differ too, which a few very active ones cannot cause, unless most are affected in both.
    unit_z = compute_share_z(higher.affected_units, higher.units, lower.affected_units, lower.units)
    is_saturated = 3 * lower.affected_units >= lower.units
    return (higher, lower) if event_z >= DEFECT_Z and (unit_z >= DEFECT_Z or is_saturated) else None


def _format_share(share: float) -> str:
    return f"{share:.1%}" if share else "none"
