"""Sentences for why to continue or stop, and for the value of waiting."""

import math

from facetlift.decisions.reasons import choices, harm, phrases
from facetlift.decisions.records import Decision
from facetlift.stats.stopping import FEWEST_DAYS


def explain_continuing(decision: Decision) -> str:
    experiment, best, recommendation = decision.experiment, decision.best_arm, decision.recommendation
    opening = "Keep running, though the planned days are over" if experiment.is_past_plan else "Keep running"
    if experiment.has_ended:
        opening = "Wait for the last results"
    status = _describe_best_choice(decision)
    prefix = f"{opening}: {status}"
    if recommendation.awaits_guardrail:
        return f"{prefix}, but {harm.describe_blocking(decision)}."
    if recommendation.awaits_exposures:
        return f"{prefix}, but a decision needs the exposures that are missing."
    if experiment.complete_days < FEWEST_DAYS:
        if experiment.max_complete_days < FEWEST_DAYS:
            return f"{prefix}, but a run of under {FEWEST_DAYS} days needs all of its results."
        days = max(math.floor(experiment.complete_days), 0)
        return (
            f"{prefix}, but a decision needs {FEWEST_DAYS} complete days of results, "
            f"and there {'is' if days == 1 else 'are'} {days}."
        )
    if recommendation.awaits_rollout:
        remainder = _describe_remaining_data(decision)
        value = _format_value_clause(decision, decision.rollout.evsi * decision.estimates.weekly_total)
        if decision.rollout.is_segmented:
            return f"{prefix}, but {remainder} may change which segments get what{value}."
        return (
            f"{prefix} overall, but the effect may differ by {decision.rollout.dimension_label}, and "
            f"{remainder} may show that a split does better{value}."
        )
    if decision.rollout.is_segmented or best.evsi <= decision.prior.evsi_threshold:
        return (
            f"Keep running for another day, and check the latest data: {status}, but that rests on a jump "
            "since yesterday that is too large to be chance."
        )
    if not best.has_evsi:
        return f"{prefix}, but that is not proven, so wait for a verdict or the end of the experiment."
    if best.close_alternative is not None:
        return f"{prefix}, but {best.close_alternative} is close, and {_describe_value_of_waiting(decision)}."
    return f"{prefix}, but {_describe_value_of_waiting(decision)}."


def explain_stopping(decision: Decision) -> str:
    primary, remainder = decision.primary, _describe_remaining_data(decision)
    if decision.recommendation.is_final:
        return "The result is final."
    if decision.experiment.has_ended and primary.pending_units == 0:
        return "You can act now, though some results are still to come."
    if primary.accrual_rate + primary.pending_units == 0:
        return "No new data is arriving, so waiting adds nothing."
    if decision.days_remaining + primary.pending_units == 0:
        return "The planned run is complete."
    if decision.rollout.is_segmented:
        if decision.rollout.evsi > decision.prior.evsi_threshold:
            return "Act now, since the test as it runs does harm, though more days could refine the plan."
        return f"You can stop: too little is to be gained from {remainder}."
    if not decision.best_arm.has_evsi:
        return "Stopping now leaves the size of the difference less certain."
    extra_width = decision.best_arm.interval_width_ratio - 1
    cost = "under 1%" if extra_width < 0.01 else f"{extra_width:,.0%}"
    cause = _describe_value_of_waiting(decision)
    if decision.recommendation.action == "too_close":
        cause = f"little is at stake in {remainder}"
        if not math.isnan(amount := decision.estimates.weekly_value_of_waiting):
            cause += f" ({phrases.format_weekly_amount(primary.kind, amount)})"
    return f"You can stop, at the cost of an interval {cost} wider: {cause}."


def describe_forecast(decision: Decision) -> str:
    experiment, days = decision.experiment, decision.days_to_decision
    if math.isnan(days):
        return ""
    duration = "a day" if days == 1 else f"{days:,.0f} days"
    if (
        experiment.is_open_ended
        and days >= experiment.horizon_days
        and not decision.recommendation.awaits_guardrail
    ):
        return f"A decision will probably take {duration} or more."
    return f"Expect a decision in about {duration}."


def _describe_best_choice(decision: Decision) -> str:
    name = decision.recommendation.variation
    if decision.rollout.is_segmented:
        return f"a split by {decision.rollout.dimension_label} looks best"
    if decision.recommendation.is_clear and decision.best_arm.is_treatment:
        return f"{name} {choices.describe_evidence(decision)}"
    if decision.experiment.min_lift:
        return f"{name} is ahead, given {phrases.format_break_even(decision)}"
    return f"{name} is ahead"


def _describe_remaining_data(decision: Decision) -> str:
    days = decision.days_remaining
    if days == 0 or decision.experiment.has_ended:
        return "the units still in their window"
    if decision.experiment.is_open_ended:
        return f"{days:.0f} more days"
    return "the last day" if days == 1 else f"the remaining {days:,.0f} days"


def _describe_value_of_waiting(decision: Decision) -> str:
    probability = phrases.format_probability(decision.best_arm.prob_decision_changes)
    value = _format_value_clause(decision, decision.estimates.weekly_value_of_waiting)
    return f"the chance of {_describe_remaining_data(decision)} changing the choice is {probability}{value}"


def _format_value_clause(decision: Decision, amount: float) -> str:
    """Return a clause to append for a weekly `amount`, or nothing if it is NaN."""
    if math.isnan(amount):
        return ""
    return f", which makes waiting worth {phrases.format_weekly_amount(decision.primary.kind, amount)}"
