"""A variation that has none of a metric's events, or loses a share of them from some day on."""

import math
from typing import NamedTuple

import numpy as np

from facetlift.health.defects.base import (
    APPARENT_LIFT_Z,
    DEFECT_Z,
    Defect,
    compute_lift_z,
    compute_share_z,
    could_explain_lift,
    divide,
)
from facetlift.refresh.summaries import MetricSummary, VariationSummary
from facetlift.stats.arrays import Floats
from facetlift.timestamps import DAY_US, format_day

MIN_LOST_SHARE = 0.15
MIN_EXPECTED_COUNT = 10
# The most that the other variation's log rate may change, as a fraction of the relative loss.
MAX_COMMON_CHANGE = 0.6
# The z score that a loss must reach against the variation's own earlier days.
OWN_LOSS_Z = 3.2
# Against the other variation it must reach the first if it explains an apparent lift, and else the second.
SUSPECTED_LOSS_Z, CLEAR_LOSS_Z = 2.6, 4.5


class _Loss(NamedTuple):
    z_score: float
    side: int  # 0 for the control, 1 for the treatment
    day_index: int
    lost_share: float
    mean_factor: float
    error_factor: float


def find_missing_events(
    metric: MetricSummary, control: VariationSummary, treatment: VariationSummary
) -> Defect | None:
    """Find a variation with almost no events, or whose rate falls while the other's stays level."""
    for arm, other in ((control, treatment), (treatment, control)):
        # Halving the size allows for a true lift of +100% in `other`.
        active_units, size = min(arm.nonzero_units + arm.null_value_units, arm.units), arm.units / 2
        if (
            50 * active_units * other.units < other.nonzero_units * arm.units
            and compute_share_z(active_units, size, other.nonzero_units, other.units) <= -DEFECT_Z
        ):
            message = (
                f"'{arm.variation}' has {'almost ' if active_units else ''}no events '{metric.event_name}', "
                f"while {other.nonzero_units:,} units in '{other.variation}' have one. Fix its tracking. "
                "An event that only one variation can log, such as a click on a new banner, looks the same "
                "and cannot compare them: choose a metric that every variation can log."
            )
            return Defect(treatment.variation, message, (math.nan, math.nan))

    # The test assumes independent units.
    loss = None if metric.is_clustered else _find_loss(metric, control, treatment)
    if loss is None:
        return None
    arm, other = (treatment, control) if loss.side else (control, treatment)
    day = int(metric.days[loss.day_index])
    period = f"from about {format_day(day)}"
    if metric.window_us is not None:
        exposure_day = day - (metric.delay_us + metric.window_us) // DAY_US
        period = f"among units exposed from about {format_day(exposure_day)}"
    message = (
        f"'{arm.variation}' has about {loss.lost_share:.0%} fewer events '{metric.event_name}' {period}, "
        f"with no such fall in '{other.variation}'. Check whether a release broke its tracking then, "
        "and restore the events or set ended_at before that date."
    )
    factors = (1.0, loss.mean_factor) if loss.side else (loss.mean_factor, 1.0)
    defect = Defect(treatment.variation, message, factors, loss.error_factor, first_day=day)
    is_lower = compute_lift_z(arm, other) >= APPARENT_LIFT_Z
    if loss.z_score >= CLEAR_LOSS_Z or (is_lower and could_explain_lift(metric, control, treatment, defect)):
        return defect
    return None


def _build_counts(metric: MetricSummary, arms: tuple[VariationSummary, VariationSummary]) -> Floats:
    """Return the cumulative non-zero units and sums, shaped (series, arm, day).

    Each series is divided by its variance-to-mean ratio, so that it varies as a Poisson count does.
    """
    # With a window, each day's units are a separate sample of a known size, which removes the squared mean.
    is_windowed = metric.window_us is not None
    dispersion = max(1 - is_windowed * arm.nonzero_units / arm.units for arm in arms)
    series = [([arm.daily_nonzero_units for arm in arms], dispersion)]
    if metric.kind in ("sum", "count") and all(arm.mean > 0 for arm in arms):
        dispersion = max(arm.variance / arm.mean + (not is_windowed) * arm.mean for arm in arms)
        series.append(([arm.daily_sums for arm in arms], dispersion))
    return np.array([np.divide(values, dispersion) for values, dispersion in series if dispersion > 0])


def _find_loss(metric: MetricSummary, control: VariationSummary, treatment: VariationSummary) -> _Loss | None:
    """Return the most significant split of the days after which one variation's rate is lower."""
    counts = _build_counts(metric, (control, treatment))
    if not counts.size or len(metric.days) < 2:
        return None
    units = np.array([control.daily_units, treatment.daily_units])
    # Without a window, events may be proportional to new units or to all units so far.
    sizes = np.array([units] if metric.window_us is not None else [units, units.cumsum(axis=1)])[:, None]

    # Arrays are shaped (size, series, arm, split). Reversing the arm axis gives the other variation.
    total, before = counts[..., -1:], counts[..., :-1]
    after = total - before
    with np.errstate(divide="ignore", invalid="ignore"):
        early_share = sizes[..., :-1] / sizes[..., -1:]
        expected_before = total * early_share
        expected_after = total - expected_before
        own_z = (expected_after - after) / np.sqrt(expected_after * early_share)
        is_candidate = (own_z >= OWN_LOSS_Z) & (
            np.minimum(expected_before, expected_after) >= MIN_EXPECTED_COUNT
        )
        if not is_candidate.any():
            return None

        # The score test of an interaction between variation and period.
        pooled_before, pooled_after = before.sum(axis=1, keepdims=True), after.sum(axis=1, keepdims=True)
        arm_share = expected_after / expected_after.sum(axis=2, keepdims=True)
        variance = arm_share * (1 - arm_share) / (1 / pooled_before + 1 / pooled_after)
        z_scores = (arm_share * pooled_after - after) / np.sqrt(variance)
        changes = after / expected_after / (before / expected_before)
        other_changes = changes[:, :, ::-1]
        retained = changes / other_changes
        is_candidate &= (z_scores >= SUSPECTED_LOSS_Z) & (retained <= 1 - MIN_LOST_SHARE)
        is_candidate &= np.abs(np.log(other_changes)) <= -MAX_COMMON_CHANGE * np.log(retained)
    if not is_candidate.any():
        return None

    best = np.unravel_index(np.where(is_candidate, z_scores, 0).argmax(), z_scores.shape)
    _, series, side, split = map(int, best)
    # Without the loss, the earlier rate would have changed as the other variation's did.
    restored = before[series, side, split] * (
        1 + other_changes[best] * expected_after[best] / expected_before[best]
    )
    return _Loss(
        z_score=float(z_scores[best]),
        side=side,
        day_index=split + 1,
        lost_share=float(1 - retained[best]),
        mean_factor=divide(float(restored), float(total[series, side, 0])),
        error_factor=math.sqrt(total[series].sum() / pooled_before[series, 0, split]),
    )
