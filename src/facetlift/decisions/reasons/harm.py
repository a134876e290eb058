"""Sentences for variations to switch off, and for guardrails that are not cleared."""

import math

import pandas as pd

from facetlift import wording
from facetlift.decisions.reasons import choices, phrases
from facetlift.decisions.records import Decision, Guardrail

_MAX_WAIT_DAYS = 36_500  # keeps the date inside the range of a timestamp


def explain_stop(decision: Decision) -> str:
    metrics_by_variation: dict[str, list[str]] = {}
    for harm in decision.harms:
        metrics_by_variation.setdefault(harm.variation, []).append(
            phrases.append_lift(harm.metric_label, harm.lift)
        )
    metric_lists = {name: phrases.join_items(metrics) for name, metrics in metrics_by_variation.items()}
    if len(metric_lists) == 1:
        cause = f"it is clearly worse on {metric_lists[decision.harms[0].variation]}"
    else:
        details = phrases.join_items(f"{name} on {text}" for name, text in metric_lists.items())
        cause = f"they are clearly worse, {details}"
    verb = "Do not ship" if decision.experiment.has_ended else "Switch off"
    return f"{verb} {phrases.join_items(metric_lists)}: {cause}."


def describe_remaining_arms(decision: Decision) -> str:
    harmful, control = {harm.variation for harm in decision.harms}, decision.experiment.control_variation
    recommendation = decision.recommendation
    if len(harmful) < decision.primary.arm_count - 1:
        if recommendation.can_stop and not recommendation.awaits_guardrail:
            return "The rest of the test can stop too: no other variation is shown to be better."
        return "The test can go on with the other variations."
    if harmful.intersection(decision.rollout.treatments):
        return f"Give {control} to everyone else."
    return f"That leaves {control}, and harm this clear needs no more days to confirm it."


def explain_review(decision: Decision) -> str:
    problems, recommendation = describe_blocking(decision), decision.recommendation
    if decision.rollout.is_segmented:
        dimension = decision.rollout.dimension_label
        return f"Review a guardrail: the best plan is a split by {dimension}, but {problems}."
    evidence = choices.describe_evidence(decision) if recommendation.is_clear else "leads, as a best guess,"
    label = decision.primary.metric_label
    return f"Review a guardrail: {recommendation.variation} {evidence} on {label}, but {problems}."


def suggest_next_step(decision: Decision) -> str:
    if any(guardrail.state == "harmed" for guardrail in decision.guardrails):
        if decision.recommendation.is_clear:
            return "Weigh the gain against the harm before shipping."
        return "The harm is proven and the gain is not, so ship only if that harm is acceptable."
    cause = (
        "No more data is coming" if decision.recommendation.is_final else "Waiting is unlikely to clear this"
    )
    return f"{cause}, so weigh the gain against the risk before shipping."


def select_blocking(decision: Decision) -> list[Guardrail]:
    """Return the guardrails that cause the action, which the first sentence names."""
    recommendation, states = decision.recommendation, set()
    if recommendation.action == "review_guardrail":
        states = {"harmed", "futile"} if recommendation.can_stop else {"harmed"}
    elif recommendation.action == "keep_running" and recommendation.awaits_guardrail:
        states = {"immature", "inconclusive"}
    return [guardrail for guardrail in decision.guardrails if guardrail.state in states]


def describe_blocking(decision: Decision) -> str:
    return phrases.join_items(describe_guardrail(decision, each) for each in select_blocking(decision))


def describe_guardrail(decision: Decision, guardrail: Guardrail) -> str:
    """Return a clause that says why `guardrail` is not cleared."""
    label = guardrail.metric_label
    if guardrail.state == "immature":
        if math.isnan(guardrail.days_to_ready):
            return f"{label} has too few complete days to be checked for harm"
        ready_at = decision.experiment.as_of + pd.Timedelta(days=min(guardrail.days_to_ready, _MAX_WAIT_DAYS))
        return f"{label} cannot be checked for harm until {wording.day(ready_at.round('s'))}"
    scope = f" in the segments that would get {guardrail.variation}" if decision.rollout.is_segmented else ""
    measured = phrases.append_lift(label, guardrail.lift)
    margin = None if math.isnan(guardrail.margin) else f"its margin of {wording.level(guardrail.margin)}"
    if guardrail.state == "harmed":
        clause = f"{measured} is clearly worse{scope}" if scope else f"it is clearly worse on {measured}"
        return f"{clause}, measured beyond {margin}" if margin else clause
    if not guardrail.is_ok:
        goal = f"rule out harm to {label} beyond {margin}" if margin else f"check for harm to {label}"
        return f"there is too little data to {goal}"
    if margin:
        return f"harm to {measured} beyond {margin} is not ruled out{scope}"
    return f"{measured} is probably worse{scope or f' with {guardrail.variation}'}"
