"""Sentences for a plan by segment."""

import math

from facetlift import wording
from facetlift.decisions.reasons import phrases
from facetlift.decisions.records import Decision, Rollout


def state_choice(decision: Decision) -> str:
    """Return, say, "Ship sidebar on desktop, and keep control on mobile, where it is clearly worse"."""
    rollout = decision.rollout
    treatments = rollout.treatments
    text = f"Ship {_list_assignments(rollout, treatments)}"
    control_segments = [each.segment for each in rollout.assignments if each.is_control]
    if not control_segments:
        return f"{text}."
    text += f", and keep {decision.experiment.control_variation} on {phrases.join_items(control_segments)}"
    worse = {
        (each.segment, each.variation)
        for each in decision.verdicts
        if each.is_primary and each.dimension == rollout.dimension and each.verdict == "worse"
    }
    harmed = [segment for segment in control_segments if all((segment, name) in worse for name in treatments)]
    subject = "they are" if len(treatments) > 1 else "it is"
    if harmed == control_segments:
        return f"{text}, where {subject} clearly worse."
    if harmed:
        return f"{text}: {subject} clearly worse on {phrases.join_items(harmed)}."
    return f"{text}, where {subject} unlikely to {'pay' if decision.experiment.min_lift else 'help'}."


def describe_estimate(decision: Decision) -> str:
    rollout, single_arm_lift = decision.rollout, decision.estimates.shrunk_lift
    plan = f"this split by {rollout.dimension_label}"
    if decision.recommendation.action != "ship_to_segments":
        plan = f"giving {_list_assignments(rollout, rollout.treatments)} only"
    if math.isnan(rollout.lift):
        label = decision.primary.metric_label
        return f"No overall lift is estimated for {plan}: the average of {label} is near zero."
    qualifier = "" if decision.recommendation.is_clear else ", as a best guess"
    metric = phrases.format_primary_metric(decision)
    text = f"Expect about {wording.signed_percent(rollout.lift)} overall in {metric} from {plan}{qualifier}"
    if math.isnan(single_arm_lift):
        return f"{text}."
    compared = decision.best_arm.compared_variation
    name = "it" if rollout.treatments == [compared] else compared
    return f"{text}, against {wording.signed_percent(single_arm_lift)} from shipping {name} everywhere."


def suggest_segmented_retest(decision: Decision) -> str:
    """Name the segments, if any, in which a variation that harms overall is the best one."""
    rollout, harmful = decision.rollout, {harm.variation for harm in decision.harms}
    names = [name for name in rollout.treatments if name in harmful]
    if not names:
        return ""
    assignments = _list_assignments(rollout, names)
    return f"The effect differs by {rollout.dimension_label}, so consider testing on with {assignments} only."


def _list_assignments(rollout: Rollout, variations: list[str]) -> str:
    segments = {
        name: [each.segment for each in rollout.assignments if each.variation == name] for name in variations
    }
    return ", and ".join(f"{name} on {phrases.join_items(segments[name])}" for name in variations)
