"""The stages of the decision rule, in order. Each is vectorised over experiments and returns records."""

from dataclasses import dataclass, fields

import pandas as pd

from facetlift.decisions import actions, estimates, guardrails, traffic
from facetlift.decisions.arms import score_arms
from facetlift.decisions.best_arms import choose_best_arms, forecast_days_to_stop
from facetlift.decisions.comparisons import has_match, read_comparisons
from facetlift.decisions.evidence import assess_evidence
from facetlift.decisions.findings import has_metric_finding, read_findings
from facetlift.decisions.priors import fit_priors
from facetlift.decisions.records import (
    Assessment,
    Decision,
    Experiment,
    Finding,
    Guardrail,
    Harm,
    Verdict,
    group_records,
    to_records,
)
from facetlift.decisions.rollouts import plan_rollouts
from facetlift.decisions.schedule import compute_schedule


@dataclass(frozen=True)
class Assessments:
    """Each experiment's assessment, and the tables that forecasts and ab__rollouts read."""

    records: list[Assessment]
    schedule: pd.DataFrame
    primary_arms: pd.DataFrame
    segment_assignments: pd.DataFrame


def assess_experiments(
    definitions: pd.DataFrame,
    posteriors: pd.DataFrame,
    history: pd.DataFrame,
    health: pd.DataFrame,
    metric_settings: pd.DataFrame | None,
) -> Assessments:
    schedule = compute_schedule(definitions, metric_settings)
    experiments, count = to_records(Experiment, schedule), len(schedule)
    comparisons = read_comparisons(schedule, posteriors)
    findings = read_findings(schedule, comparisons, health)
    scored_arms = score_arms(comparisons)
    arms = traffic.build_primary_arms(schedule, scored_arms, history)
    priors = fit_priors(schedule, scored_arms, findings)
    primaries = traffic.summarize_primary_metrics(schedule, arms)

    finding_records = group_records(Finding, findings, count)
    is_invalid = list(map(actions.is_invalid, experiments, primaries, finding_records, strict=True))
    valid_indices = [index for index in range(count) if not is_invalid[index]]
    arms, scored_arms = (rows[rows["experiment_index"].isin(valid_indices)] for rows in (arms, scored_arms))
    best_arms = choose_best_arms(schedule, arms, priors, primaries)
    evidence = assess_evidence(best_arms, priors, arms, comparisons, findings)
    rollouts, assignments = plan_rollouts(priors, primaries, arms, comparisons, findings)

    overall_guardrails, rollout_guardrails = (
        guardrails.evaluate_guardrails(rows, schedule, primaries, findings, metric_settings)
        for rows in (
            guardrails.compare_on_all_traffic(scored_arms),
            guardrails.compare_on_assigned_segments(scored_arms, comparisons, assignments),
        )
    )
    key = ["experiment_index", "variation"]
    shipped = pd.DataFrame(
        [
            (i, best.variation)
            for i, best in enumerate(best_arms)
            if best.is_treatment and not rollouts[i].is_segmented
        ],
        columns=key,
    )
    shipped_guardrails = pd.concat(
        [overall_guardrails[has_match(overall_guardrails, shipped, key)], rollout_guardrails]
    )
    harms = guardrails.find_harms(scored_arms, overall_guardrails)
    verdicts = comparisons[comparisons["verdict"].isin(["better", "worse"])]
    verdicts = verdicts[~has_metric_finding(verdicts, findings[findings["severity"] == "error"])]

    records = map(
        Assessment,
        experiments,
        priors,
        primaries,
        best_arms,
        evidence,
        rollouts,
        group_records(Guardrail, shipped_guardrails, count),
        group_records(Harm, harms[~has_match(harms, shipped, key)], count),
        finding_records,
        group_records(Verdict, verdicts, count),
        is_invalid,
        strict=True,
    )
    return Assessments(list(records), schedule, arms, assignments)


def decide_experiments(assessments: Assessments, *, simulate_forecast: bool = True) -> list[Decision]:
    """Return each experiment's decision. Without `simulate_forecast`, most `days_to_decision` are NaN."""
    records, arms = assessments.records, assessments.primary_arms
    recommendations = [actions.recommend_action(assessment) for assessment in records]
    simulated_indices = [
        index
        for index, assessment in enumerate(records)
        if simulate_forecast and estimates.needs_simulated_forecast(assessment, recommendations[index])
    ]
    days_to_stop = forecast_days_to_stop(
        assessments.schedule,
        arms[arms["experiment_index"].isin(simulated_indices)],
        [assessment.prior for assessment in records],
    )
    return [
        Decision(
            **{field.name: getattr(assessment, field.name) for field in fields(Assessment)},
            recommendation=recommendation,
            estimates=estimates.estimate_effects(assessment, recommendation),
            days_remaining=estimates.count_days_remaining(assessment, recommendation),
            days_to_decision=estimates.count_days_to_decision(assessment, recommendation, days),
        )
        for assessment, recommendation, days in zip(records, recommendations, days_to_stop, strict=True)
    ]
