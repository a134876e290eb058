"""The numbers beside a recommendation: shrunken lifts, weekly amounts and days to wait."""

import numpy as np
from scipy.special import ndtri

from facetlift import kinds
from facetlift.decisions.records import Assessment, EffectEstimates, Recommendation
from facetlift.stats.stopping import FEWEST_DAYS


def estimate_effects(assessment: Assessment, recommendation: Recommendation) -> EffectEstimates:
    """Convert the posterior of the score to lifts, and the lifts to the metric's own unit a week."""
    primary, best = assessment.primary, assessment.best_arm
    sign = primary.mean_sign
    log_ratio = primary.direction_sign * sign * best.effect
    half_width = sign * ndtri((1 + assessment.experiment.credible_level) / 2) * best.effect_sd
    lift, lower, upper = (
        sign * np.expm1([log_ratio, log_ratio - half_width, log_ratio + half_width])
    ).tolist()

    has_total = primary.kind in kinds.KINDS and kinds.of(primary.kind).has_total
    has_weekly_total = has_total and primary.daily_units > 0 and not primary.is_one_off
    weekly_total = 7 * primary.daily_units * abs(primary.control_mean) if has_weekly_total else np.nan
    return EffectEstimates(
        shrunk_lift=lift,
        shrunk_lift_lower=lower,
        shrunk_lift_upper=upper,
        weekly_total=weekly_total,
        weekly_difference=np.nan if recommendation.action == "too_close" else lift * weekly_total,
        weekly_value_of_waiting=best.evsi * weekly_total,
    )


def count_days_remaining(assessment: Assessment, recommendation: Recommendation) -> float:
    """Return the days of enrollment left or, after `ended_at`, the days until the last window closes."""
    experiment = assessment.experiment
    if recommendation.is_final:
        return 0
    days = (
        recommendation.windows_close - experiment.now
        if experiment.has_ended
        else experiment.enrollment_days_left
    )
    return float(np.ceil(round(max(days, 0), 8)))


def needs_simulated_forecast(assessment: Assessment, recommendation: Recommendation) -> bool:
    has_days_left = assessment.experiment.horizon_days > 0
    return _has_forecast(assessment, recommendation) and not recommendation.can_stop and has_days_left


def count_days_to_decision(
    assessment: Assessment, recommendation: Recommendation, days_to_stop: float
) -> float:
    """Return the longest of the simulated `days_to_stop`, the minimum run and the guardrails' waits."""
    if not _has_forecast(assessment, recommendation):
        return np.nan
    experiment = assessment.experiment
    days = np.maximum(
        days_to_stop, np.minimum(FEWEST_DAYS, experiment.max_complete_days) - experiment.complete_days
    )
    if recommendation.awaits_guardrail or not np.isnan(days):
        days = np.fmax.reduce([days, *(guardrail.days_to_ready for guardrail in assessment.guardrails)])
    return float(np.ceil(days))


def _has_forecast(assessment: Assessment, recommendation: Recommendation) -> bool:
    """The forecast models one arm for all traffic, so there is none while anything else causes the wait."""
    if recommendation.action != "keep_running" or not assessment.best_arm.is_evaluated:
        return False
    if recommendation.can_stop:
        return not any(guardrail.state == "inconclusive" for guardrail in assessment.guardrails)
    return not (
        recommendation.awaits_rollout or recommendation.awaits_exposures or assessment.rollout.is_segmented
    )
