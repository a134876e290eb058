"""Sentences for one arm on all traffic: the choice, and the lift to expect."""

import math

from facetlift import kinds, wording
from facetlift.decisions.reasons import phrases
from facetlift.decisions.records import Decision
from facetlift.stats.stopping import MIN_DECISION_PROBABILITY

# A measured lift beyond this many prior standard deviations gets a caveat about shrinkage.
_PRIOR_CONFLICT_Z = 4


def state_choice(decision: Decision) -> str:
    recommendation, compared = decision.recommendation, decision.best_arm.compared_variation
    name, has_two_arms = recommendation.variation, decision.primary.arm_count == 2
    if recommendation.action == "too_close":
        return _explain_too_close(decision)
    if recommendation.action == "ship":
        qualifier = "" if recommendation.is_clear else " as a best guess"
        return f"Ship {name}{qualifier}: it {describe_evidence(decision)}."
    break_even = phrases.format_break_even(decision) if decision.experiment.min_lift else None
    if recommendation.is_clear:
        claim = f"clearly misses {break_even}" if break_even else "is clearly worse"
        return f"Keep {name}: {compared if has_two_arms else 'every other variation'} {claim}."
    if has_two_arms:
        claim = f"probably misses {break_even}" if break_even else "is probably worse"
        return f"Keep {name} as a best guess: {compared} {claim}, but that is not proven."
    claim = f"passes {break_even}" if break_even else "is better"
    return f"Keep {name} as a best guess: probably no other variation {claim}, but that is not proven."


def describe_evidence(decision: Decision) -> str:
    """Return a predicate for the best treatment's name, such as "is clearly better than control"."""
    experiment, break_even = decision.experiment, phrases.format_break_even(decision)
    if decision.recommendation.is_clear:
        return (
            f"clearly passes {break_even}"
            if experiment.min_lift
            else f"is clearly better than {experiment.control_variation}"
        )
    if decision.evidence.is_too_close:
        return "is ahead, but that may be luck"
    claim = f"probably passes {break_even}" if experiment.min_lift else "is probably better"
    return f"{claim}, but that is not proven"


def _explain_too_close(decision: Decision) -> str:
    experiment, best, arm_count = decision.experiment, decision.best_arm, decision.primary.arm_count
    outcome = (
        f"passes {phrases.format_break_even(decision)}"
        if experiment.min_lift
        else f"beats {experiment.control_variation}"
    )
    claim = f"{best.compared_variation} {outcome}"
    cause = f"the chance that {claim} is {phrases.format_probability(best.prob_passes_break_even)}"
    if decision.evidence.conflicting_lifts:
        cause = f"the data do not show whether {claim}"
    elif arm_count > 2 and best.is_treatment:
        cause += f", which is too little for the best of {arm_count - 1} new variations"
    elif best.prob_passes_break_even >= MIN_DECISION_PROBABILITY:
        cause += ", which is too little for a test that is checked daily"
    elif arm_count > 2:
        cause += ", and the others have a chance too"
    name = decision.recommendation.variation
    return f"Too close to call: {cause}, so choose on other grounds, or take {name} as a best guess."


def describe_estimate(decision: Decision) -> str:
    best, primary, estimates = decision.best_arm, decision.primary, decision.estimates
    if not best.has_evsi and kinds.of(primary.kind).is_rate:
        return f"No lift is estimated, because {primary.metric_label} is almost zero in one of the arms."
    if not best.has_evsi:
        return (
            f"No lift is estimated, because an average of {primary.metric_label} is near zero or on the "
            "other side of it."
        )
    level = wording.level(decision.experiment.credible_level)
    interval = wording.lift_range(estimates.shrunk_lift_lower, estimates.shrunk_lift_upper)
    measured = (
        "has no measured lift" if math.isnan(best.lift) else f"measured {wording.signed_percent(best.lift)}"
    )
    metric = phrases.format_primary_metric(decision)
    text = f"With {best.compared_variation}, {metric} {measured}; allowing for luck, "
    if decision.evidence.is_too_close:
        return f"{text}the true change may be anywhere from {interval} ({level} interval)."
    text += f"expect {wording.signed_percent(estimates.shrunk_lift)} ({level} interval {interval})"
    difference = estimates.weekly_difference
    if not math.isnan(difference) and decision.recommendation.action != "keep_running":
        amount = phrases.format_weekly_amount(primary.kind, abs(difference), 1 if difference > 0 else -1)
        text += f", or {amount} if all of this traffic gets it"
    return f"{text}."


def explain_apparent_conflicts(decision: Decision) -> list[str]:
    """Return a clause where the verdict, the shrunken interval and `evidence` seem to disagree."""
    best, estimates, recommendation = decision.best_arm, decision.estimates, decision.recommendation
    if not best.has_evsi or decision.rollout.is_segmented or decision.evidence.conflicting_lifts:
        return []
    min_lift, arm_count = decision.experiment.min_lift, decision.primary.arm_count
    threshold = decision.primary.direction_sign * min_lift
    is_significant = best.compared_verdict in ("better", "worse")
    excludes_threshold = (estimates.shrunk_lift_lower - threshold) * (
        estimates.shrunk_lift_upper - threshold
    ) > 0
    if is_significant and not excludes_threshold and not min_lift:
        verdict = f"the verdict on {best.compared_variation} is {best.compared_verdict}"
        return [f"{verdict}, while this advice allows for such lifts being rare, and may be too cautious"]
    max_expected_lift = max(_PRIOR_CONFLICT_Z * decision.prior.fitted_sd, 1.5 * abs(estimates.shrunk_lift))
    if is_significant and abs(best.lift) > max_expected_lift:
        return ["the measured change is far larger than the prior allows for, so this may be too cautious"]
    is_corrected = not recommendation.is_final or arm_count > 2
    if (
        excludes_threshold
        and is_corrected
        and not recommendation.is_clear
        and (best.is_treatment or arm_count == 2)
    ):
        correction = "the number of variations" if recommendation.is_final else "daily checking"
        excluded = "the break-even" if min_lift else "zero"
        return [f"the interval excludes {excluded}, but proof has to allow for {correction}"]
    return []
