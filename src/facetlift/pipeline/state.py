"""What ab__tallies stores of an experiment beside its cells, as JSON in the column `state`."""

from dataclasses import dataclass, field

from facetlift.health.findings import Finding
from facetlift.refresh.variations import Variation
from facetlift.refresh.volumes import SourceVolume

# Raise it when a column of ab__tallies or a field here changes its meaning, and add a migration.
FORMAT_VERSION = 3


@dataclass(frozen=True)
class StoredMetric:
    """One metric of one experiment, as it was counted."""

    fingerprint: str
    definition_hash: str
    event_keys: list[str]
    kind: str
    numerator: str | None
    denominator: str | None
    quantile: float | None
    window_hours: float | None
    cap: float | None
    measured_until_us: int | None
    is_final: bool
    final_day: int | None  # the day of history on which it became final
    units: int
    pending_units: int
    nonzero_units: int
    null_value_units: int
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class StoredExperiment:
    """One experiment, as it was counted. Nothing is removed from its mappings when a definition is."""

    metrics: dict[str, StoredMetric] = field(default_factory=dict)
    variations: dict[str, Variation] = field(default_factory=dict)
    dimensions: dict[str, tuple[str, str]] = field(default_factory=dict)  # name and label, by key
    dimension_count: int = 0
    primary_key: str | None = None
    has_unknown_attribute: bool = False
    first_exposed_us: int | None = None
    until_us: int | None = None  # the latest time up to which it has been counted
    exposed_units: int = 0
    counted_units: int = 0
    known_units: dict[str, int] = field(default_factory=dict)  # by dimension key
    findings: list[Finding] = field(default_factory=list)

    # The most data that a final result has had: see refresh.volumes.
    peak_volumes: dict[str, int] = field(default_factory=dict)
    source_volumes: dict[str, SourceVolume] = field(default_factory=dict)
    earliest_volumes: dict[str, SourceVolume] = field(default_factory=dict)
    # For a kept result: what a refresh found missing, and that refresh's fingerprint.
    loss: str | None = None
    rejected_fingerprint: str | None = None

    # With ab_recheck_days: under which definitions, and as of when, it was last checked.
    checked_definitions: str | None = None
    checked_us: int | None = None

    @property
    def is_kept(self) -> bool:
        return self.loss is not None
