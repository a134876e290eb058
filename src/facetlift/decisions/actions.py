"""The choice of one experiment's action, from its assessment."""

from facetlift.decisions.records import Action, Assessment, Experiment, Finding, PrimaryMetric, Recommendation
from facetlift.stats.stopping import FEWEST_DAYS

_MAX_DAYS_WITHOUT_UNITS = 2
_FINAL_ACTION_DAYS = 14  # for which a final result has `needs_action`


def is_invalid(experiment: Experiment, primary: PrimaryMetric, findings: tuple[Finding, ...]) -> bool:
    """Return whether the experiment has a blocking finding, no primary metric, or no units when it should."""
    expects_units = experiment.has_ended or experiment.now - experiment.start >= _MAX_DAYS_WITHOUT_UNITS
    is_empty = expects_units and primary.units + primary.pending_units == 0
    return is_empty or experiment.metric is None or any(finding.is_blocking for finding in findings)


def recommend_action(assessment: Assessment) -> Recommendation:
    experiment, best, rollout = assessment.experiment, assessment.best_arm, assessment.rollout
    guardrail_states = {guardrail.state for guardrail in assessment.guardrails}
    is_final = assessment.primary.is_final
    is_settled, awaits_rollout = _evaluate_stopping(assessment)
    # The lift lacks the stalled segment's units, and may reverse when they arrive.
    awaits_exposures = not is_final and any(
        each.check_name == "stale_exposures" for each in assessment.findings
    )
    can_stop = is_final or (is_settled and not awaits_exposures)
    would_ship = can_stop and (
        rollout.is_segmented or (best.is_treatment and not assessment.evidence.is_too_close)
    )
    awaits_guardrail = would_ship and bool(guardrail_states & {"immature", "inconclusive"})
    keeps_running = not can_stop or awaits_guardrail
    is_live = not experiment.has_ended and experiment.decision is None

    action: Action
    if assessment.is_invalid:
        action = "fix_data"
    elif "harmed" in guardrail_states or (would_ship and "futile" in guardrail_states):
        action = "review_guardrail"
    elif assessment.harms and (keeps_running or (is_live and not would_ship)):
        action = "stop_harm"
    elif keeps_running:
        action = "keep_running"
    elif rollout.is_segmented:
        action = "ship_to_segments"
    elif assessment.evidence.is_too_close or (not best.is_evaluated and assessment.primary.arm_count > 1):
        action = "too_close"
    else:
        action = "ship" if best.is_treatment else "keep_control"

    follows_rollout = rollout.is_segmented and action != "stop_harm"
    variation = rollout.main_variation if follows_rollout else best.variation
    # A recommendation to ship can change until its guardrails are final too.
    is_final = is_final and all(guardrail.is_final for guardrail in assessment.guardrails)
    windows_close = max([experiment.windows_close, *(each.windows_close for each in assessment.guardrails)])
    return Recommendation(
        action=action,
        variation=None if assessment.is_invalid else variation,
        is_clear=rollout.is_significant if follows_rollout else assessment.evidence.is_clear,
        is_final=is_final,
        needs_action=is_action_needed(experiment, action, is_final, windows_close),
        can_stop=can_stop,
        awaits_guardrail=awaits_guardrail,
        awaits_rollout=awaits_rollout,
        awaits_exposures=awaits_exposures,
        windows_close=windows_close,
    )


def is_action_needed(experiment: Experiment, action: Action, is_final: bool, windows_close: float) -> bool:
    is_recent = not is_final or experiment.now - windows_close <= _FINAL_ACTION_DAYS
    return action != "keep_running" and experiment.decision is None and is_recent


def _evaluate_stopping(assessment: Assessment) -> tuple[bool, bool]:
    """Return whether the primary metric allows a stop, and whether the rollout's EVSI prevents one."""
    best, rollout = assessment.best_arm, assessment.rollout
    is_mature = assessment.experiment.complete_days >= FEWEST_DAYS
    is_rollout_settled = rollout.evsi <= assessment.prior.evsi_threshold
    if rollout.is_segmented:
        # A plan that withdraws a harmful variation from some segments does not wait for more data.
        assigned = {assignment.variation for assignment in rollout.assignments}
        reduces_harm = any(harm.variation in assigned for harm in assessment.harms)
        is_settled = is_mature and not best.has_jumped and (is_rollout_settled or reduces_harm)
        return is_settled, is_mature and not is_rollout_settled
    is_arm_settled = best.is_evaluated and (
        best.should_stop if best.has_evsi else assessment.evidence.is_clear and is_mature
    )
    return is_arm_settled and is_rollout_settled, is_arm_settled and is_mature and not is_rollout_settled
