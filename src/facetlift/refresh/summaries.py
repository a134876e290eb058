"""The aggregates that health checks read. None has a row for each unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from facetlift.stats.arrays import Floats, Integers


@dataclass(frozen=True)
class DailyRows:
    """The usable rows of a source before `ab_as_of`, with one array element for each UTC day that has any."""

    days: Integers  # ascending
    row_counts: Integers
    first_us: Integers
    last_us: Integers
    # For events, shaped (days, 24): the rows in each hour, counting only event names that several units
    # logged in that hour. For exposures it has no columns.
    hourly_counts: Integers
    # The sum of absolute values, for each column that a metric reads.
    value_sums: Mapping[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class EventRelation:
    """One relation of `ab_events`."""

    all_events: DailyRows
    by_event: Mapping[str, DailyRows]  # by normalized name, for the events that a definition uses


@dataclass(frozen=True)
class SegmentSummary:
    """When the counted units of one top segment were first exposed."""

    dimension: str
    segment: str
    units: int
    first_day: int
    last_day: int


@dataclass(frozen=True)
class VariationSummary:
    """One variation on one metric, over all segments. Pending units are left out."""

    variation: str
    is_control: bool
    units: int
    nonzero_units: int
    mean: float  # for each unit, after any cap; a ratio's is that of its numerator
    variance: float  # of one unit
    denominator_mean: float  # NaN unless the metric is a ratio
    event_count: int
    null_event_count: int  # events without a value, for sums and quantiles
    null_value_units: int
    # For sums and counts, in a sample of units. A repeat has the same unit and value as an earlier event,
    # and follows it within REPEAT_SECONDS.
    sampled_units: int  # those with an event
    sampled_events: int
    repeating_units: int
    repeated_events: int
    # For sums and counts: the non-zero unit totals by floor(log2(abs(total))), in ascending order.
    magnitude_units: Floats
    magnitude_sums: Floats
    magnitude_squares: Floats
    # The cumulative result at the end of each of MetricSummary.days. With a window, a unit and all its events
    # arrive on the day that its window closes. Without one, a unit arrives on the day of its exposure, and
    # each event on its own day.
    daily_units: Floats
    daily_nonzero_units: Floats
    daily_sums: Floats
    daily_squares: Floats


@dataclass(frozen=True)
class MetricSummary:
    """One metric of one experiment."""

    metric: str
    kind: str
    event_name: str | None  # None for a ratio
    parts: tuple[str, ...]  # a ratio's numerator and denominator, by `metric`
    delay_us: int
    window_us: int | None
    is_clustered: bool
    days: Integers  # consecutive; the last may be incomplete
    variations: tuple[VariationSummary, ...]


REPEAT_SECONDS = 5
