"""The periods over which an experiment and each of its metrics are counted (counting rules 1 and 5)."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from facetlift.config.metrics import Metric
from facetlift.config.project import Experiment, Project
from facetlift.refresh.completeness import EventCoverage
from facetlift.refresh.sources import DaySeries, SourceDay
from facetlift.timestamps import DAY_US, HOUR_US, MAX_US, MIN_US

# Time zones are up to 14 hours from UTC. The check for events before exposure looks back twice as far.
TIME_ZONE_US = 14 * HOUR_US
# How far before a unit's periods the first row with an event_id is looked for.
REPEAT_LOOKBACK_US = 7 * DAY_US


@dataclass(frozen=True)
class ExperimentWindow:
    started_us: int
    ended_us: int
    as_of_us: int  # ab_as_of, or the rollout if that is earlier
    until_us: int  # from here on, a later ab_as_of changes nothing
    is_rolled_out: bool
    inferred_winner: str | None  # the key of the variation whose rollout the exposures show
    last_history_day: int
    lookback_us: int  # how long before a unit's first exposure its events are read
    # The rest describes its exposures. The days are None if there are none.
    first_day: int | None
    opened_day: int | None  # after any days of skewed clocks or a few testers
    exposure_rows: int
    exposures_checksum: int
    is_clustered: bool
    has_times: bool
    has_many_times: bool

    @property
    def cutoff_us(self) -> int:
        return min(self.ended_us, self.as_of_us)

    @property
    def events_from_us(self) -> int:
        return MAX_US if self.first_day is None else self.first_day * DAY_US - self.lookback_us

    def overlaps(self, row: SourceDay) -> bool:
        """Return whether `row` may hold exposures between the start and the cut-off."""
        return row.last_us >= self.started_us and row.first_us < self.cutoff_us

    def select_events(self, events: DaySeries, from_us: int) -> list[SourceDay]:
        rows = events.select_days(from_us // DAY_US, self.until_us // DAY_US)
        return [row for row in rows if row.last_us >= from_us and row.first_us < self.until_us]


@dataclass(frozen=True)
class MetricWindow:
    known_until_us: int  # its events are complete until here
    measured_until_us: int
    first_clock_us: int  # earlier units are left out, since the events begin late
    last_clock_us: int  # later units are pending
    dated_events: tuple[str, ...]  # the keys of its events that have dates but no times


@dataclass(frozen=True)
class EventWindow:
    """One event, as one experiment finds it."""

    complete_until_us: int = MAX_US
    begins_us: int = MIN_US
    late_by_us: int = 0
    has_only_dates: bool = False


def compute_experiment_window(
    project: Project, experiment: Experiment, exposures: DaySeries
) -> ExperimentWindow:
    row, run_us, metrics = experiment.row, project.settings.as_of, experiment.metrics.values()
    started_us = MIN_US if row.started_at is None else row.started_at
    span_us = max((metric.delay_us + (metric.window_us or 0) for metric in metrics), default=0)
    cuped_us = max((metric.cuped_us for metric in metrics), default=0)
    rollout_us, winner = MAX_US if row.rolled_out_at is None else row.rolled_out_at, None
    if row.rolled_out_at is None and row.ended_at is not None:
        inferred = infer_rollout([day for day in exposures.usable if day.last_us >= started_us], row.ended_at)
        # A rollout after the last window has closed changes nothing.
        if inferred and inferred[0] < row.ended_at + span_us:
            rollout_us, winner = inferred
    ended_us, as_of_us = (
        min(MAX_US if row.ended_at is None else row.ended_at, rollout_us),
        min(run_us, rollout_us),
    )
    until_us = min(((ended_us + span_us) // DAY_US + 1) * DAY_US, as_of_us)

    # A covariate ends at a unit's earliest exposure, so days before the start matter where there is one.
    read = [
        day
        for day in exposures.usable
        if day.first_us < min(ended_us, as_of_us) and (day.last_us >= started_us or cuped_us)
    ]
    in_period = _group_by_day([day for day in read if day.last_us >= started_us])
    return ExperimentWindow(
        started_us=started_us,
        ended_us=ended_us,
        as_of_us=as_of_us,
        until_us=until_us,
        is_rolled_out=rollout_us <= run_us,
        inferred_winner=winner,
        last_history_day=min((until_us - 1) // DAY_US, run_us // DAY_US - 1),
        lookback_us=compute_lookback(project, cuped_us),
        first_day=read[0].day if read else None,
        opened_day=_find_opened_day({day: _count_rows(rows) for day, rows in in_period.items()}),
        exposure_rows=_count_rows(read),
        exposures_checksum=sum(day.checksum for day in read) % 2**63,
        is_clustered=any(day.record["cluster_rows"] for rows in in_period.values() for day in rows),
        has_times=any(day.last_us % DAY_US for rows in in_period.values() for day in rows),
        has_many_times=any(not _is_one_timestamp(rows) for rows in in_period.values()),
    )


def compute_lookback(project: Project, cuped_us: int) -> int:
    """Return how long before an exposure events are read. A date may be a day before its event."""
    return max(cuped_us + DAY_US, 2 * TIME_ZONE_US) + (REPEAT_LOOKBACK_US if project.has_event_ids else 0)


def infer_rollout(exposures: list[SourceDay], ended_us: int) -> tuple[int, str] | None:
    """Return the first time from `ended_us` at which one variation takes over, and that variation's key.

    The others must fall to a quarter of their share for a week. They need not vanish, since old clients and
    holdouts go on.
    """
    during: Counter[str] = Counter()
    after: dict[int, Counter[str]] = defaultdict(Counter)
    for row in exposures:
        (after[row.day] if row.day >= ended_us // DAY_US else during)[row.subtype] += row.row_count
    for day, first in sorted(after.items()) if during else ():
        week = sum((after.get(day + offset, Counter()) for offset in range(7)), Counter())
        for key in sorted(first):
            other_share = 1 - during[key] / during.total()
            has_fallen = other_share * week.total() >= max(20, 4 * (week.total() - week[key]))
            if has_fallen and first.total() - first[key] <= 0.75 * other_share * first.total():
                return max(day * DAY_US, ended_us), key
    return None


def compute_event_window(
    window: ExperimentWindow, exposures: DaySeries, events: DaySeries, coverage: EventCoverage | None
) -> EventWindow:
    if coverage is None:
        return EventWindow()
    complete_until_us = MAX_US if coverage.complete_until_us is None else coverage.complete_until_us
    if window.opened_day is None:
        return EventWindow(complete_until_us)
    late_by_us, first_event_day = 0, coverage.begins_us // DAY_US
    if coverage.begins_at_full_volume and window.opened_day < first_event_day:
        rows = [
            row
            for row in exposures.usable
            if row.day >= window.opened_day and row.first_us < window.cutoff_us
        ]
        early_rows = _count_rows([row for row in rows if row.day < first_event_day])
        # The events begin late if half a day's exposures, or more, came on the days before them.
        if 2 * len({row.day for row in rows}) * early_rows >= _count_rows(rows):
            late_by_us = coverage.begins_us - max(min(row.first_us for row in rows), window.started_us)
    has_only_dates = _has_only_dates(window, window.select_events(events, window.opened_day * DAY_US))
    return EventWindow(complete_until_us, coverage.begins_us, late_by_us, has_only_dates)


def compute_metric_window(
    experiment: Experiment, window: ExperimentWindow, metric: Metric, events: Mapping[str, EventWindow]
) -> MetricWindow:
    parts = [(part, events[part.event_key]) for part in metric.components]
    known_until_us = min(window.as_of_us, *(event.complete_until_us for _, event in parts))
    if experiment.activation_key and events[experiment.activation_key].complete_until_us < window.cutoff_us:
        known_until_us = min(known_until_us, events[experiment.activation_key].complete_until_us)
    measured_until_us = min(known_until_us, window.until_us)
    dated_events = tuple(part.event_key for part, event in parts if event.has_only_dates)
    # Events may well take a day or so to follow the first exposures.
    late_starts = [
        e.begins_us - part.delay_us for part, e in parts if e.late_by_us - part.delay_us >= 2 * DAY_US
    ]
    # With dates, a window closes at the end of its last day.
    last_end_us = measured_until_us // DAY_US * DAY_US if dated_events else measured_until_us
    return MetricWindow(
        known_until_us,
        measured_until_us,
        max(late_starts, default=MIN_US),
        last_end_us - metric.span_us,
        dated_events,
    )


def _has_only_dates(window: ExperimentWindow, events: list[SourceDay]) -> bool:
    """Return whether most `events` are at midnight, in any time zone, while exposures have times."""
    if not window.has_times:
        return False
    row_count = _count_rows(events)
    if 2 * _count_rows([row for row in events if row.record["is_date_column"]]) > row_count:
        return True
    candidates = [row for row in events if row.first_us == row.last_us]
    if 2 * _count_rows(candidates) <= row_count:
        return False
    days = _group_by_day(events).values()
    dated = [rows for rows in days if _is_one_timestamp(rows) and rows[0].first_us % (HOUR_US // 4) == 0]
    if 2 * sum(_count_rows(rows) for rows in dated if rows[0].first_us % DAY_US == 0) > max(row_count, 9):
        return True
    # Exposures at one time a day are a daily job's, and then such events may be too.
    counts = [_count_rows(rows) for rows in dated]
    return window.has_many_times and sum(count >= 5 for count in counts) >= 3 and 2 * sum(counts) > row_count


def _find_opened_day(row_counts: dict[int, int]) -> int | None:
    """Return the day by which the exposures add up to 1% of the busiest day's."""
    busiest, running_count = max(row_counts.values(), default=0), 0
    for day, row_count in row_counts.items():
        if 100 * (running_count := running_count + row_count) >= busiest:
            return day
    return None


def _group_by_day(rows: list[SourceDay]) -> dict[int, list[SourceDay]]:
    days = defaultdict(list)
    for row in rows:
        days[row.day].append(row)
    return days


def _count_rows(rows: list[SourceDay]) -> int:
    return sum(row.row_count for row in rows)


def _is_one_timestamp(rows: list[SourceDay]) -> bool:
    return min(row.first_us for row in rows) == max(row.last_us for row in rows)
