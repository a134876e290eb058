"""The rule for stored results: a final one is never replaced by one from materially less data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from facetlift.config.project import Experiment
from facetlift.pipeline.state import StoredExperiment
from facetlift.refresh import volumes
from facetlift.refresh.sources import Sources
from facetlift.refresh.volumes import ReadDays, SourceVolume
from facetlift.refresh.windows import ExperimentWindow
from facetlift.timestamps import DAY_US

# Errors that an edit of the definitions fixes. Any other means that the owner may be deleting bad rows.
DEFINITION_ERRORS = {"missing_control", "unknown_attribute", "unknown_unit_type", "too_many_variations"}
_EXPOSURES = "exposures"


@dataclass(frozen=True)
class SourceComparison:
    """An experiment's sources today, against those that its stored result was computed from."""

    loss: str | None
    truncation: str | None  # a loss of the earliest days
    may_be_shifted: bool  # a day more on each side makes up for any loss
    volumes: dict[str, SourceVolume]
    peak_volumes: dict[str, SourceVolume]  # with the stored days, and any rows that have gone missing
    earliest_volumes: dict[str, SourceVolume]


@dataclass(frozen=True)
class Refresh:
    """A newly counted result, which may replace the stored one."""

    state: StoredExperiment
    volumes: dict[str, int]
    final_keys: set[str]  # the volumes of final metrics
    sources: SourceComparison
    fingerprint: str
    as_of_us: int


def compare_sources(
    sources: Sources, experiment: Experiment, window: ExperimentWindow, stored: StoredExperiment | None
) -> SourceComparison:
    stored = stored or StoredExperiment()
    # An edit replaces a metric's cells, so the events that they were counted from matter too.
    stored_events = [
        key
        for name in experiment.metrics
        if name in stored.metrics
        for key in stored.metrics[name].event_keys
    ]
    read_days, names = _open_sources(sources, experiment.key, {*experiment.event_keys, *stored_events})
    stored_volumes = {name: volume for name, volume in stored.source_volumes.items() if name in names}
    earliest_volumes = {
        name: volume
        for name, volume in stored.earliest_volumes.items()
        # Rows that a corrected time zone has moved to another day are not lost.
        if name in stored_volumes
        and volume.last_day >= window.started_us // DAY_US
        and volumes.count_missing_rows(read_days, name, stored_volumes[name]) > volumes.TOLERATED_ROWS
    }
    widened_volumes = {
        name: replace(volume, first_day=volume.first_day - 1, last_day=volume.last_day + 1)
        for name, volume in stored_volumes.items()
    }
    comparison = SourceComparison(
        loss=volumes.find_source_loss(read_days, stored_volumes),
        truncation=volumes.find_source_loss(read_days, earliest_volumes, is_truncation=True),
        may_be_shifted=not volumes.find_source_loss(read_days, widened_volumes),
        volumes={},
        peak_volumes=dict(stored.source_volumes),
        earliest_volumes={},
    )
    if window.opened_day is not None:
        days = (window.events_from_us // DAY_US, window.until_us // DAY_US + 1)
        for name, is_timed in names.items():
            span = days if is_timed else (-(10**7), days[1])
            comparison.volumes[name] = volumes.measure_source(read_days, name, *span)
            comparison.peak_volumes[name] = volumes.extend_source_volume(
                read_days, name, stored_volumes.get(name), *span
            )
            if is_timed:
                comparison.earliest_volumes[name] = volumes.measure_earliest_days(
                    read_days, name, window.opened_day, days[1]
                )
    return comparison


def _open_sources(
    sources: Sources, experiment_key: str, event_keys: set[str]
) -> tuple[ReadDays, dict[str, bool]]:
    """Return a reader of the experiment's sources, and whether each one's days are the experiment's."""
    exposures = sources.get_exposures(experiment_key)
    series = {_EXPOSURES: exposures} | {
        f"events '{key}'": sources.get_events(key) for key in sorted(event_keys) if key
    }
    names = dict.fromkeys(series, True)
    labels = [source.label for source in sources.project.inputs.other_sources[1:]]
    attributes = f"rows of {', '.join(labels)} for its exposures"
    for label, model in sources.dimension_models.items():
        series[f"rows of {label}"], names[f"rows of {label}"] = model, False
    if labels:
        series[attributes], names[attributes] = exposures, False

    def read_days(name: str, first_day: int, last_day: int) -> list[tuple[int, int, int]]:
        # Rows after ab_as_of count, so that moving it back hides no purge and feigns none.
        future = [row for row in series[name].future if first_day <= row.day <= last_day]
        return [
            (row.day, row.record["attribute_rows"] if name == attributes else row.row_count, row.first_us)
            for row in series[name].select_days(first_day, last_day) + future
        ]

    return read_days, names


def choose_result(
    stored: StoredExperiment | None, refresh: Refresh, *, has_data_error: bool, is_forced: bool
) -> StoredExperiment:
    """Return the state to store: that of `refresh`, or else `stored`, marked as kept.

    Args:
        has_data_error: The stored result has a health error outside DEFINITION_ERRORS.
        is_forced: `ab_force_recount` covers the experiment.
    """
    if stored is None or is_forced:
        return _accept(StoredExperiment(), refresh)
    # An earlier ab_as_of asks for less data, as an edit may. Then only the sources can be compared.
    is_rewound = refresh.as_of_us < (stored.until_us or 0)
    is_edited = is_rewound or any(
        key not in stored.metrics or stored.metrics[key].definition_hash not in ("", metric.definition_hash)
        for key, metric in refresh.state.metrics.items()
    )
    is_being_fixed = has_data_error and not stored.is_kept and not is_edited
    is_settled = all(metric.is_final for metric in stored.metrics.values()) and not has_data_error
    result_loss = None if is_rewound else volumes.find_result_loss(stored.peak_volumes, refresh.volumes)
    # A corrected time zone moves rows out of the stored days, and leaves the result's volumes as they were.
    is_shifted = refresh.sources.may_be_shifted and volumes.have_same_volumes(
        stored.peak_volumes, refresh.volumes
    )
    loss = (
        (None if is_being_fixed else result_loss)
        or (refresh.sources.loss if is_edited and stored.peak_volumes and not is_shifted else None)
        or (None if is_settled else refresh.sources.truncation)
    )
    if loss:
        return replace(stored, loss=loss, rejected_fingerprint=refresh.fingerprint)
    return _accept(StoredExperiment() if result_loss else stored, refresh)


def _accept(stored: StoredExperiment, refresh: Refresh) -> StoredExperiment:
    peaks = {key: count for key, count in stored.peak_volumes.items() if not volumes.is_migrated(key)}
    was_final, sources = bool(peaks), refresh.sources
    peaks |= {key: max(refresh.volumes[key], peaks.get(key, 0)) for key in refresh.final_keys}
    earliest: Mapping[str, SourceVolume] = stored.earliest_volumes if was_final else {}
    return replace(
        refresh.state,
        until_us=max(refresh.state.until_us or 0, stored.until_us or 0)
        if was_final
        else refresh.state.until_us,
        peak_volumes=peaks,
        source_volumes=sources.peak_volumes if was_final else sources.volumes,
        earliest_volumes={**sources.earliest_volumes, **earliest},
        loss=None,
        rejected_fingerprint=None,
    )
