"""One sentence that lists the verdicts, guardrails and findings that count against a recommendation."""

import math
from collections.abc import Sequence

from facetlift import wording
from facetlift.decisions.reasons import choices, data_problems, harm, phrases
from facetlift.decisions.records import Decision, Verdict

# These matter only to a rollout by their dimension.
_DIMENSION_CHECKS = ("ambiguous_dimension", "unmatched_dimension")
# The first sentence of the reason states these.
_STATED_CHECKS = ("single_variation", "no_exposures", "no_primary_metric")


def describe_caveats(decision: Decision) -> str:
    clauses = _describe_findings(decision)
    if decision.recommendation.action == "stop_harm":
        if decision.best_arm.has_jumped:
            label = decision.primary.metric_label
            clauses.insert(0, f"{label} has jumped since yesterday, so check the latest data too")
    elif decision.best_arm.is_evaluated or decision.rollout.is_segmented:
        clauses = [
            *_describe_adverse_verdicts(decision),
            *_describe_guardrails(decision),
            *_describe_denominator_changes(decision),
            *clauses,
            *_describe_close_alternative(decision),
            *choices.explain_apparent_conflicts(decision),
        ]
    clauses = [f"that {clause}" for clause in dict.fromkeys(clauses)]
    if len(clauses) > 1:
        clauses[-1] = f"and {clauses[-1]}"
    return f"Note {('; ' if len(clauses) > 2 else ', ').join(clauses)}." if clauses else ""


def _describe_adverse_verdicts(decision: Decision) -> list[str]:
    """Describe where a recommended treatment is worse, or where a rejected one is better."""
    best, rollout = decision.best_arm, decision.rollout
    names: Sequence[str | None] = rollout.treatments if rollout.is_segmented else [best.compared_variation]
    adverse = "worse" if rollout.is_segmented or best.is_treatment else "better"
    stated = {
        (each.variation, each.metric) for each in harm.select_blocking(decision) if each.state == "harmed"
    }
    clauses = []
    for name in names:
        verdicts = [
            each
            for each in decision.verdicts
            if (each.variation, each.verdict) == (name, adverse)
            and (name, each.metric) not in stated
            and (not rollout.is_segmented or _applies_to_rollout(decision, each))
        ]
        overall_metrics = {each.metric for each in verdicts if each.is_overall}
        verdicts = [each for each in verdicts if each.is_overall or each.metric not in overall_metrics]
        verdicts.sort(key=lambda each: (not each.is_overall, not each.is_primary))
        if verdicts:
            locations = phrases.join_items(_describe_location(decision, each) for each in verdicts)
            clauses.append(f"{name} is clearly {adverse} on {locations}")
    return clauses


def _applies_to_rollout(decision: Decision, verdict: Verdict) -> bool:
    """A segment that gets another arm is not harmed, and the estimate already includes an overall loss."""
    if verdict.dimension == decision.rollout.dimension:
        key = verdict.segment, verdict.variation
        return any((each.segment, each.variation) == key for each in decision.rollout.assignments)
    return not (verdict.is_primary and verdict.is_overall)


def _describe_location(decision: Decision, verdict: Verdict) -> str:
    location = verdict.metric_label
    if not verdict.is_overall:
        location += f" where {verdict.dimension_label} is {verdict.segment}"
    if decision.rollout.is_segmented and verdict.dimension != decision.rollout.dimension:
        location += " if given to everyone"
    # A segment is named because its measured lift is extreme, so that lift overstates the effect.
    return phrases.append_lift(location, verdict.lift if verdict.is_overall else verdict.pooled_lift)


def _describe_guardrails(decision: Decision) -> list[str]:
    stated, is_running = harm.select_blocking(decision), decision.recommendation.action == "keep_running"
    omitted_states = ("cleared", "immature", "not_evaluated") if is_running else ("cleared",)
    clauses = []
    for guardrail in decision.guardrails:
        if guardrail.state not in omitted_states and guardrail not in stated:
            clauses.append(harm.describe_guardrail(decision, guardrail))
        elif guardrail.state == "cleared" and math.isnan(guardrail.margin) and guardrail.is_suspect:
            clauses.append(f"{phrases.append_lift(guardrail.metric_label, guardrail.lift)} may be worse")
    return clauses


def _describe_denominator_changes(decision: Decision) -> list[str]:
    rollout, compared = decision.rollout, decision.best_arm.compared_variation
    names: Sequence[str | None] = rollout.treatments if rollout.is_segmented else [compared]
    return [
        f"{each.variation} also moves {phrases.append_lift(each.metric_label, each.lift)}, "
        f"the denominator of {decision.primary.metric_label}, so that ratio alone can mislead"
        for each in decision.verdicts
        if each.is_overall and each.metric == decision.primary.denominator and each.variation in names
    ]


def _describe_findings(decision: Decision) -> list[str]:
    quoted, rollout, clauses = data_problems.find_missing_result_cause(decision), decision.rollout, []
    for finding in decision.findings:
        name = finding.check_name
        is_secondary = finding.metric not in (None, decision.experiment.metric) and finding.subject is None
        is_stated = finding is quoted or name in _STATED_CHECKS
        if is_stated or (is_secondary and name != "unknown_metric"):
            continue
        if name == "segment_ratio":
            clauses.append(_describe_imbalance(decision, finding.dimension))
        elif name in data_problems.WARNING_CLAUSES or not (finding.dimension or name in _DIMENSION_CHECKS):
            clauses.append(data_problems.describe_warning(decision, finding))
        elif rollout.is_segmented and finding.dimension == rollout.dimension:
            clauses.append(f"{rollout.dimension_label} has the health warning {name}")
    return clauses


def _describe_imbalance(decision: Decision, dimension: str | None) -> str:
    for each in decision.evidence.conflicting_lifts:
        if each.dimension == dimension and each.variation == decision.best_arm.compared_variation:
            return (
                f"the arms are imbalanced by {each.dimension_label}, and comparing like with like gives "
                f"{wording.signed_percent(each.lift)}, which does not prove the case for "
                f"{decision.recommendation.variation}"
            )
    return f"the arms are imbalanced by {dimension}, so its segments are not judged"


def _describe_close_alternative(decision: Decision) -> list[str]:
    alternative = decision.best_arm.close_alternative
    is_chosen = decision.recommendation.action in ("ship", "too_close", "review_guardrail")
    is_relevant = alternative is not None and is_chosen and not decision.rollout.is_segmented
    return [f"{alternative} may be just as good"] if is_relevant else []
