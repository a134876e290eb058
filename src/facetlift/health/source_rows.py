"""Checks of the sources' rows, from their daily summaries."""

from collections.abc import Collection, Iterator

from facetlift.config.names import normalize_name, trim_text
from facetlift.config.project import Experiment
from facetlift.health.findings import Finding
from facetlift.refresh.sources import DaySeries, Sources
from facetlift.refresh.windows import ExperimentWindow
from facetlift.timestamps import DAY_US, MIN_US, format_day, format_timestamp

UNUSABLE_ERROR_SHARE = 0.1
_TIME_FORMAT = "A time given as text must start with the year, as in 2026-03-05 14:19."


def check_unusable_share(
    experiment: Experiment, window: ExperimentWindow, sources: Sources
) -> Iterator[Finding]:
    """Report exposures, or primary metric events, of which UNUSABLE_ERROR_SHARE or more are unusable."""
    if row_count := _count_unusable_rows(
        sources.get_exposures(experiment.key), window.started_us, window.cutoff_us
    ):
        yield report_unusable_share(None, row_count)
    if experiment.primary_key and window.opened_day is not None:
        for key in sorted({part.event_key for part in experiment.metrics[experiment.primary_key].components}):
            if row_count := _count_unusable_rows(
                sources.get_events(key), window.opened_day * DAY_US, window.until_us
            ):
                yield report_unusable_share(key, row_count)


def _count_unusable_rows(series: DaySeries, from_us: int, until_us: int) -> int:
    """Return the period's unusable row count if it reaches UNUSABLE_ERROR_SHARE, and otherwise 0."""
    if not series.unusable:
        return 0
    all_rows = sum(row.row_count for row in series.usable + series.unusable)
    timeless_rows = sum(row.row_count for row in series.unusable if row.first_us is None)
    usable_rows, unusable_rows = (
        sum(
            row.row_count
            for row in rows
            if row.first_us is not None and from_us <= row.last_us and row.first_us < until_us
        )
        for rows in (series.usable, series.unusable)
    )
    # A row without a time belongs to no period, so those are taken as a share of all rows.
    scaled_rows = timeless_rows + (all_rows - timeless_rows) * unusable_rows / max(
        usable_rows + unusable_rows, 1
    )
    return timeless_rows + unusable_rows if scaled_rows / all_rows >= UNUSABLE_ERROR_SHARE else 0


def report_unusable_share(event_key: str | None, row_count: int) -> Finding:
    subject, fix = (
        (
            f"events '{event_key}', which the primary metric counts, have no unit_id or readable occurred_at",
            "belong to no unit, such as guests' orders",
        )
        if event_key
        else (
            "experiment's rows in ab_exposures have no unit_id, variation or readable exposed_at",
            "are no exposures",
        )
    )
    return Finding(
        "unusable_rows",
        f"{UNUSABLE_ERROR_SHARE:.0%} or more of the {subject}: {row_count}. {_TIME_FORMAT} "
        f"Fix the rows, or filter out those that {fix}.",
        "error",
        affected_units=row_count,
    )


def check_unusable_rows(sources: Sources, reported_keys: Collection[str]) -> Iterator[Finding]:
    """Report ignored rows of each source, except for experiments in `reported_keys`."""
    project = sources.project

    def report(
        subject: str, row_count: int, experiment_id: str | None = None, dimension: str | None = None
    ) -> Finding:
        message = (
            f"Rows of {subject} are ignored: {row_count}. Fix the logging, or filter them out. {_TIME_FORMAT}"
        )
        return Finding("unusable_rows", message, "warning", experiment_id, None, dimension, row_count)

    for key, series in sources.exposures.items():
        if series.unusable and key not in reported_keys:
            logged_id = trim_text(min(row.raw_name or "" for row in series.unusable))
            yield report(
                "ab_exposures without an experiment_id, unit_id, variation or readable exposed_at",
                sum(row.row_count for row in series.unusable),
                project.experiments[key].row.experiment_id if key in project.experiments else logged_id,
            )
    events = [sources.events.get(key, DaySeries()) for key in ("", *project.event_keys)]
    if row_count := sum(row.row_count for series in events for row in series.unusable):
        yield report("ab_events without a unit_id, event_name or readable occurred_at", row_count)
    for column in project.inputs.dimension_columns:
        if rows := sources.dimension_models.get(normalize_name(column.source_label), DaySeries()).unusable:
            subject = f"the model for '{column.name}' without a unit_id, or whose valid_from cannot be read,"
            yield report(subject, sum(row.row_count for row in rows), dimension=column.name)


def check_missing_clusters(window: ExperimentWindow, exposures: DaySeries) -> Iterator[Finding]:
    if not window.is_clustered:
        return
    rows = [
        row
        for row in exposures.usable
        if window.started_us <= row.first_us and row.last_us < window.cutoff_us
    ]
    if row_count := sum(row.row_count - row.record["cluster_rows"] for row in rows):
        yield Finding(
            "missing_cluster",
            f"Exposures without a cluster_id, where others have one: {row_count}. Each of those units is "
            "taken to have been randomised by itself. If it was not, the intervals are too narrow: fill in "
            "its cluster.",
            affected_units=row_count,
        )


def check_exposures_start(
    window: ExperimentWindow, exposures: DaySeries, source_begins_us: int
) -> Iterator[Finding]:
    """Report an experiment that is already busy when ab_exposures begins, two or more days late."""
    first_day = source_begins_us // DAY_US
    first_rows = sum(row.row_count for row in exposures.select_days(first_day, first_day + 1))
    if window.started_us > MIN_US and source_begins_us >= window.started_us + 2 * DAY_US and first_rows >= 20:
        yield Finding(
            "incomplete_exposures",
            f"ab_exposures begins on {format_day(first_day)}, but started_at is "
            f"{format_day(window.started_us // DAY_US)}. If older rows were purged, earlier units are "
            "missing, and those that came back count from a later exposure. Load the older rows, or "
            "correct started_at.",
        )


def report_inferred_rollout(rollout_us: int, variation: str) -> Finding:
    return Finding(
        "rolled_out",
        f"From {format_timestamp(rollout_us)} UTC nearly all exposures are to '{variation}', so the arms "
        "were no longer kept apart. The results are as of then, without the units whose windows were still "
        "open. Set rolled_out_at in ab_experiments to confirm or correct that time.",
    )


def report_stopped_event(event_name: str, complete_until_us: int, *, has_timed_out: bool) -> Finding:
    effect = (
        "They have not resumed, so the result is final on the units that were measured by then."
        if has_timed_out
        else "Units whose windows close later are pending, and results are not final."
    )
    return Finding(
        "stale_events",
        f"The events '{event_name}' are complete only until {format_timestamp(complete_until_us)} UTC, when "
        f"they stopped at full volume. {effect} Unless that was a holiday, check whether the event was "
        "renamed, or its tracking or loading broke.",
    )


def report_dated_events(metric: str) -> Finding:
    return Finding(
        "date_only_events",
        "This metric's events have dates but no times, so they count from the day of each unit's exposure, "
        "even if they came before it. That shrinks a relative lift, and favours no variation. Give "
        "occurred_at its time of day if you can.",
        metric=metric,
    )


def report_purged_inputs(loss: str, experiment_id: str, *, is_cut_short: bool) -> Finding:
    ending = (
        " It stands as it was last counted, before all of its windows had closed." if is_cut_short else ""
    )
    return Finding(
        "inputs_purged",
        f"The sources now give {loss}. So the stored result is kept, and later rows or edits do not change "
        f"it.{ending} It exists only in ab__tallies: back that table up. To count again, restore the rows, "
        f"or accept the new numbers with one run whose var ab_force_recount lists '{experiment_id}'.",
    )
