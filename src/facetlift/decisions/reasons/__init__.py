"""A decision's `reason`: two to four sentences for a product manager.

The first says what to do, and the second why. Caveats and the value of waiting follow.
"""

from facetlift.decisions.reasons import caveats, choices, data_problems, harm, rollouts, waiting
from facetlift.decisions.records import Decision


def write_reason(decision: Decision) -> str:
    return " ".join(filter(None, _write_sentences(decision)))


def _write_sentences(decision: Decision) -> list[str]:
    action, is_segmented = decision.recommendation.action, decision.rollout.is_segmented
    if action == "fix_data":
        return data_problems.explain_invalid_data(decision)
    notes = caveats.describe_caveats(decision)
    if action == "stop_harm":
        retest = rollouts.suggest_segmented_retest(decision)
        return [harm.explain_stop(decision), retest, harm.describe_remaining_arms(decision), notes]
    if not decision.best_arm.is_evaluated and not is_segmented:
        return [*data_problems.explain_insufficient_data(decision), notes]
    estimate = rollouts.describe_estimate(decision) if is_segmented else choices.describe_estimate(decision)
    if action == "review_guardrail":
        return [harm.explain_review(decision), estimate, notes, harm.suggest_next_step(decision)]
    if action == "keep_running":
        return [waiting.explain_continuing(decision), estimate, notes, waiting.describe_forecast(decision)]
    choice = rollouts.state_choice(decision) if is_segmented else choices.state_choice(decision)
    return [choice, estimate, notes, waiting.explain_stopping(decision)]
