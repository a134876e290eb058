"""Sentences for health findings, and for experiments whose data are invalid or insufficient."""

import math
import re
from collections.abc import Sequence

from facetlift import kinds
from facetlift.decisions.reasons import phrases
from facetlift.decisions.records import Decision, Finding

# `{of}` becomes " of <metric>" where the finding names one.
_EITHER_SEVERITY_CLAUSES = {
    "events_missing_in_variation": "events{of} are missing in one variation",
    "duplicate_events": "repeated events{of} favour one arm",
    "outlier_units": "a few extreme units account for the result{of}",
}
_ERROR_CLAUSES = {
    **_EITHER_SEVERITY_CLAUSES,
    "null_values": "events{of} lack a value more often in one variation",
    "sample_ratio": "units are not split between the variations as intended",
    "split_changed": "the split between the variations changed during the run",
    "missing_control": "the control has no units",
    "multiple_variations": "many units saw more than one variation",
    "unknown_attribute": "an assignment condition names an attribute that does not exist",
    "too_many_variations": "it has too many variations",
    "unusable_rows": "too many logged rows cannot be used",
    "incomplete_events": "the events begin after the last unit entered",
    "events_before_exposure": "events are logged as earlier than the exposures that caused them",
    "unknown_unit_type": "no event has the experiment's unit_type",
}
WARNING_CLAUSES = {
    **_EITHER_SEVERITY_CLAUSES,
    "null_values": "some events{of} have no value",
    "tracking_changed": "the tracking of the events{of} changed in all variations during the test",
    "stale_exposures": "one segment's exposures have stopped arriving, so the result may not hold for it",
    "sample_ratio": "the arms are of uneven size, with no weights to check them against",
    "multiple_variations": "some units saw more than one variation, which can hide part of the effect",
    "zero_weight": "a variation of weight 0 has units, so its comparison may be biased",
    "unknown_variation": "some exposures name an unlisted variation, and are ignored",
    "unusable_rows": "some logged rows could not be used",
    "no_events": "no unit has any event{of}",
    "unknown_metric": "a metric that the experiment names is not defined, so it is not checked",
    "stale_events": "the events{of} have stopped arriving",
    "incomplete_events": "the events{of} begin later than the exposures",
    "date_only_events": "the events{of} have dates but no times, so some may precede the exposure",
    "pre_period_imbalance": "the arms already differed before the test in the events{of}",
    "inputs_purged": "these results were kept from before the logs were purged",
    "rolled_out": "only results from before the rollout count",
    "unmatched_condition": "no unit has a value that a condition allows, so it may be misspelt",
    "missing_cluster": "some units have no cluster, so the intervals may be too narrow",
}
# The checks whose message a reason quotes, in order of preference.
_INVALID_DATA_CHECKS = ("unusable_rows", "split_changed", "rolled_out", "no_events", "no_exposures")
_MISSING_RESULT_CHECKS = ("rolled_out", "stale_events", "incomplete_events", "unusable_rows", "no_events")


def describe_warning(decision: Decision, finding: Finding) -> str:
    name = finding.check_name
    return _fill_in_metric(
        WARNING_CLAUSES.get(name, f"the health check {name} has a warning"), decision, finding
    )


def explain_invalid_data(decision: Decision) -> list[str]:
    experiment = decision.experiment
    if errors := [finding for finding in decision.findings if finding.is_blocking]:
        causes = phrases.join_items(
            _fill_in_metric(
                _ERROR_CLAUSES.get(each.check_name, f"the check {each.check_name} failed"), decision, each
            )
            for each in errors
        )
        quoted = _find_first(errors, _INVALID_DATA_CHECKS) or errors[0]
        return [
            f"Fix the data before trusting any result: {causes}.",
            _quote_message(quoted, max_sentences=3),
        ]
    if experiment.metric is None:
        return ["Fix the data: there is no usable primary metric.", "Set this experiment's primary_metric."]
    age = (
        "has ended" if experiment.has_ended else f"started {experiment.now - experiment.start:,.0f} days ago"
    )
    cause = _find_first(decision.findings, _INVALID_DATA_CHECKS)
    return [
        f"Fix the data: the experiment {age}, and has no units.",
        _quote_message(cause, max_sentences=3)
        if cause
        else "Check its id, dates, variations and conditions against the exposures.",
    ]


def explain_insufficient_data(decision: Decision) -> list[str]:
    experiment, primary, recommendation = decision.experiment, decision.primary, decision.recommendation
    if primary.units + primary.pending_units == 0:
        if experiment.start > experiment.now:
            return ["It has not started yet.", "There is nothing to do until its first units enter."]
        return [
            "Keep running: no units have entered yet.",
            "If it is live, check that its exposures are logged.",
        ]
    label, control = primary.metric_label, experiment.control_variation
    opening = f"Keep {control}" if recommendation.action == "keep_control" else "Keep running"
    if primary.arm_count == 1:
        return [
            f"{opening}: only the control has been seen, so there is nothing to compare.",
            "Check that the other variations were live, and that their exposures are logged.",
        ]
    if recommendation.action == "too_close":
        first = (
            f"Too little data to call: the experiment ended without enough on {label} to compare "
            f"the variations, so {control} is the safe choice."
        )
    elif primary.units == 0:
        first = f"{opening}: no unit's window for {label} has closed yet, so there is no result."
    else:
        name = recommendation.variation
        goal = "compare the variations" if name is None else f"judge {name}, which is ahead"
        first = f"{opening}: there is too little data on {label} to {goal}."
    cause = find_missing_result_cause(decision)
    return [first, _quote_message(cause, max_sentences=2) if cause else _suggest_fix(decision)]


def find_missing_result_cause(decision: Decision) -> Finding | None:
    """Return the finding, if any, that explains why the primary metric has no result."""
    has_result = decision.best_arm.is_evaluated or decision.rollout.is_segmented
    if has_result or decision.primary.arm_count < 2 or decision.recommendation.action == "stop_harm":
        return None
    relevant = [each for each in decision.findings if each.metric in (None, decision.experiment.metric)]
    return _find_first(relevant, _MISSING_RESULT_CHECKS)


def _fill_in_metric(clause: str, decision: Decision, finding: Finding) -> str:
    is_primary = finding.metric is not None and finding.metric == decision.experiment.metric
    label = decision.primary.metric_label if is_primary else finding.subject
    return clause.replace("{of}", f" of {label}" if label else "")


def _suggest_fix(decision: Decision) -> str:
    experiment, primary = decision.experiment, decision.primary
    if primary.units == 0:
        if decision.recommendation.is_final or not experiment.window_days:
            return "Check the health findings for why no unit has a result."
        return f"Each unit's result comes {24 * experiment.window_days:,g} hours after it enters."
    if not math.isnan(primary.clusters):
        return "It needs more clusters, or more even ones: more units in the same clusters add little."
    if kinds.of(primary.kind).can_be_capped and math.isnan(experiment.cap_quantile):
        return "It needs more units or, if a few large values dominate the metric, a cap_quantile."
    return "It needs more units, or a primary metric that more of them have."


def _find_first(findings: Sequence[Finding], check_names: tuple[str, ...]) -> Finding | None:
    return next((each for name in check_names for each in findings if each.check_name == name), None)


def _quote_message(finding: Finding, max_sentences: int) -> str:
    """Return the finding's message, joining its shortest neighbouring sentences to fit `max_sentences`."""
    if finding.message is None:
        return "The health findings say how."
    if finding.check_name == "sample_ratio":
        # Its message lists several causes, and is too long for a reason.
        return "The usual causes are wrong weights, a ramp and lost exposures: see the health finding."
    sentences = re.split(r"(?<=\.) (?=[A-Z])", " ".join(finding.message.split()))
    while len(sentences) > max_sentences:
        index = min(range(len(sentences) - 1), key=lambda i: len(sentences[i]) + len(sentences[i + 1]))
        first, second = sentences[index : index + 2]
        sentences[index : index + 2] = [f"{first[:-1]}; {second[0].lower()}{second[1:]}"]
    return " ".join(sentences)
