"""The typed results of each stage of the decision rule, for one experiment.

A missing number is NaN, and missing text is None. Times are days since 1970.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal

import pandas as pd

type Action = Literal[
    "fix_data",
    "review_guardrail",
    "stop_harm",
    "keep_running",
    "ship_to_segments",
    "too_close",
    "ship",
    "keep_control",
]
type GuardrailState = Literal["harmed", "immature", "not_evaluated", "cleared", "inconclusive", "futile"]


@dataclass(frozen=True, slots=True)
class Experiment:
    """A row of ab__experiments, with its schedule."""

    experiment_id: str
    experiment_name: str | None
    control_variation: str
    metric: str | None  # the primary metric
    owner: str | None
    decision: str | None  # what the team recorded
    as_of: pd.Timestamp
    credible_level: float
    min_lift: float
    cap_quantile: float
    now: float
    start: float
    end: float  # infinite without `ended_at`
    window_days: float
    windows_close: float  # the time at which the primary metric's last window closes
    complete_days: float  # days of exposures whose windows have closed
    max_complete_days: float
    enrollment_days_left: float
    horizon_days: float  # until the last planned unit's window closes
    is_open_ended: bool
    is_past_plan: bool

    @property
    def has_ended(self) -> bool:
        return self.now >= self.end


@dataclass(frozen=True, slots=True)
class Prior:
    """The standard deviation of true log lifts. `fitted_sd` also allows for the experiment's own result."""

    sd: float
    fitted_sd: float
    source: str
    experiment_count: int
    evsi_threshold: float


@dataclass(frozen=True, slots=True)
class PrimaryMetric:
    """The primary metric's control row, and its sample size over all arms."""

    metric_label: str
    kind: str
    denominator: str | None
    mean_sign: float
    direction_sign: float  # -1 where lower is better
    control_mean: float
    clusters: float
    arm_count: int
    units: float
    pending_units: float
    daily_units: float
    accrual_rate: float
    growth: float  # the future sample as a multiple of the current one
    is_one_off: bool
    is_final: bool


@dataclass(frozen=True, slots=True)
class BestArm:
    """The best single arm for all traffic. Effects are those of `compared_variation`, the best treatment."""

    variation: str | None
    is_evaluated: bool  # the best arm has enough data
    is_treatment: bool
    close_alternative: str | None  # a treatment that may be as good
    compared_variation: str | None
    compared_verdict: str | None
    lift: float
    variance_reduction: float
    prob_passes_break_even: float
    is_too_close: bool
    has_evsi: bool  # the means have a log ratio. Otherwise the fields below are NaN or False
    effect: float
    effect_sd: float
    evpi: float
    evsi: float
    prob_decision_changes: float
    interval_width_ratio: float
    should_stop: bool
    has_jumped: bool


@dataclass(frozen=True, slots=True)
class StratifiedLift:
    """A treatment's lift, stratified by a dimension that has a `segment_ratio` finding."""

    variation: str
    dimension: str
    dimension_label: str
    lift: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """How sure the choice of the best single arm is."""

    is_clear: bool
    is_too_close: bool
    conflicting_lifts: tuple[StratifiedLift, ...]


@dataclass(frozen=True, slots=True)
class SegmentAssignment:
    segment: str
    variation: str
    is_control: bool


@dataclass(frozen=True, slots=True)
class Rollout:
    """A plan by segment. Without `assignments`, `dimension` is the one with the highest `evsi`."""

    dimension: str | None
    dimension_label: str | None
    evsi: float
    lift: float
    main_variation: str | None  # the treatment that gets the most traffic
    is_significant: bool
    assignments: tuple[SegmentAssignment, ...]

    @property
    def is_segmented(self) -> bool:
        return bool(self.assignments)

    @property
    def treatments(self) -> list[str]:
        return list(dict.fromkeys(each.variation for each in self.assignments if not each.is_control))


@dataclass(frozen=True, slots=True)
class Guardrail:
    """One guardrail of a treatment that would be shipped. `evaluate_guardrails` defines the states."""

    metric: str
    metric_label: str
    variation: str
    state: GuardrailState
    lift: float
    margin: float
    is_ok: bool  # the comparison has enough data
    is_suspect: bool  # a one-sided test without correction finds harm
    is_final: bool
    days_to_ready: float
    windows_close: float


@dataclass(frozen=True, slots=True)
class Harm:
    """A metric for which `variation` should be switched off."""

    variation: str
    metric_label: str
    lift: float


@dataclass(frozen=True, slots=True)
class Finding:
    """A row of ab__health."""

    check_name: str
    severity: str
    metric: str | None
    dimension: str | None
    message: str | None
    subject: str | None  # the label of `metric`, if it is the primary metric, a guardrail or a part of one
    is_blocking: bool  # it is an error that invalidates the decision


@dataclass(frozen=True, slots=True)
class Verdict:
    """A row of ab__posteriors whose verdict is `better` or `worse`."""

    metric: str
    metric_label: str
    dimension: str
    dimension_label: str
    segment: str
    variation: str
    verdict: str
    lift: float
    pooled_lift: float
    is_overall: bool
    is_primary: bool


@dataclass(frozen=True, slots=True)
class Assessment:
    """Everything that the choice of an action reads."""

    experiment: Experiment
    prior: Prior
    primary: PrimaryMetric
    best_arm: BestArm
    evidence: Evidence
    rollout: Rollout
    guardrails: tuple[Guardrail, ...]
    harms: tuple[Harm, ...]
    findings: tuple[Finding, ...]
    verdicts: tuple[Verdict, ...]
    is_invalid: bool


@dataclass(frozen=True, slots=True)
class Recommendation:
    action: Action
    variation: str | None
    is_clear: bool
    is_final: bool
    needs_action: bool
    can_stop: bool  # more days add too little on the primary metric
    awaits_guardrail: bool
    awaits_rollout: bool
    awaits_exposures: bool
    windows_close: float  # including those of the guardrails


@dataclass(frozen=True, slots=True)
class EffectEstimates:
    """Shrunken lifts, and weekly amounts in the metric's own unit."""

    shrunk_lift: float
    shrunk_lift_lower: float
    shrunk_lift_upper: float
    weekly_total: float
    weekly_difference: float
    weekly_value_of_waiting: float


@dataclass(frozen=True, slots=True)
class Decision(Assessment):
    """An assessment with its outcome."""

    recommendation: Recommendation
    estimates: EffectEstimates
    days_remaining: float
    days_to_decision: float


def to_records[T](record_type: type[T], rows: pd.DataFrame) -> list[T]:
    """Return a `record_type` for each of `rows`, from the columns that are named as its fields."""
    return [record_type(*values) for values in zip(*_read_columns(record_type, rows), strict=True)]


def group_records[T](record_type: type[T], rows: pd.DataFrame, experiment_count: int) -> list[tuple[T, ...]]:
    """Return the records of each experiment, by the `experiment_index` column of `rows`."""
    groups: list[list[T]] = [[] for _ in range(experiment_count)]
    for index, record in zip(rows["experiment_index"], to_records(record_type, rows), strict=True):
        groups[index].append(record)
    return [tuple(group) for group in groups]


def _read_columns(record_type: Any, rows: pd.DataFrame) -> Iterator[list[Any]]:
    for field in fields(record_type):
        column = rows[field.name]
        if field.type in (float, int, bool):
            yield column.astype(field.type).tolist()
        else:
            yield column.astype(object).where(column.notna(), None).tolist()
