"""ab__decisions and ab__rollouts: what to do about each experiment today."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from facetlift import schemas
from facetlift.decisions.pipeline import assess_experiments, decide_experiments
from facetlift.decisions.reasons import write_reason
from facetlift.decisions.records import Decision
from facetlift.decisions.rollouts import SCHEMA as ROLLOUTS_SCHEMA
from facetlift.schemas import COUNT, FLAG, NUMBER, TEXT

SCHEMA = schemas.schema(
    **dict.fromkeys(("experiment_id", "experiment_name", "metric", "metric_label"), TEXT),
    **dict.fromkeys(("action", "variation", "evidence", "reason", "compared_variation"), TEXT),
    is_final=FLAG,
    prior_sd=NUMBER,
    prior_source=TEXT,
    prior_experiments=COUNT,
    **dict.fromkeys(("shrunk_lift", "shrunk_lift_lower", "shrunk_lift_upper"), NUMBER),
    **dict.fromkeys(("evpi", "evsi", "evsi_threshold"), NUMBER),
    **dict.fromkeys(("prob_decision_changes", "loss_avoided_if_changed"), NUMBER),
    **dict.fromkeys(("days_remaining", "days_to_decision"), COUNT),
    **dict.fromkeys(("daily_units", "weekly_difference", "weekly_value_of_waiting"), NUMBER),
    **dict.fromkeys(("interval_width_ratio", "variance_reduction", "days_saved_by_cuped"), NUMBER),
    **dict.fromkeys(("min_lift", "prob_passes_break_even", "fitted_prior_sd"), NUMBER),
    **dict.fromkeys(("harmful_variations", "rollout_dimension"), TEXT),
    **dict.fromkeys(("rollout_lift", "rollout_evsi"), NUMBER),
    **dict.fromkeys(("owner", "decision"), TEXT),
    needs_action=FLAG,
    as_of=pa.timestamp("us"),
)


@dataclass(frozen=True)
class DecisionTables:
    decisions: pd.DataFrame
    """ab__decisions: a row for each experiment, in `SCHEMA`."""
    rollouts: pd.DataFrame
    """ab__rollouts: a row for each segment of each experiment whose action is `ship_to_segments`."""
    records: list[Decision]
    """The typed record behind each row of `decisions`."""


def build_decision_tables(
    experiments: pd.DataFrame,
    posteriors: pd.DataFrame,
    history: pd.DataFrame,
    health: pd.DataFrame,
    metric_settings: pd.DataFrame | None = None,
    *,
    simulate_forecast: bool = True,
) -> DecisionTables:
    """Decide every experiment once, and return both output tables.

    Args:
        experiments: All rows of ab__experiments, since each prior is learned from the earlier experiments.
        posteriors: Rows of ab__posteriors, with `comparisons.COLUMNS`.
        history: The primary metrics' rows of ab__history, with `traffic.HISTORY_COLUMNS`.
        health: Rows of ab__health.
        metric_settings: For each `experiment_id` and `metric`: `margin`, `cap_quantile`, `window_hours`
            and `measured_until`.
        simulate_forecast: Whether to simulate `days_to_decision`, which is the slowest stage.
    """
    assessments = assess_experiments(experiments, posteriors, history, health, metric_settings)
    records = decide_experiments(assessments, simulate_forecast=simulate_forecast)
    rows = pd.DataFrame([_to_row(decision) for decision in records], columns=SCHEMA.names)
    segmented = rows.loc[rows["action"] == "ship_to_segments", ["experiment_name"]]
    assignments = assessments.segment_assignments.join(segmented, on="experiment_index", how="inner")
    return DecisionTables(
        schemas.to_frame(rows, SCHEMA),
        schemas.to_frame(assignments.reset_index(drop=True), ROLLOUTS_SCHEMA),
        records,
    )


def decisions(*tables: pd.DataFrame) -> pd.DataFrame:
    """Return ab__decisions alone, from the arguments of `build_decision_tables`."""
    return build_decision_tables(*tables).decisions


def rollouts(*tables: pd.DataFrame) -> pd.DataFrame:
    """Return ab__rollouts alone, from the arguments of `build_decision_tables`."""
    return build_decision_tables(*tables, simulate_forecast=False).rollouts


def _to_row(decision: Decision) -> dict[str, object]:
    recommendation, estimates = decision.recommendation, decision.estimates
    experiment, prior, best = decision.experiment, decision.prior, decision.best_arm
    is_segmented = recommendation.action == "ship_to_segments"
    harmful_variations = ", ".join(dict.fromkeys(harm.variation for harm in decision.harms))
    evidence = "clear" if recommendation.is_clear else "best_guess"
    reduction, prob_changes = best.variance_reduction, best.prob_decision_changes
    return {
        "experiment_id": experiment.experiment_id,
        "experiment_name": experiment.experiment_name,
        "metric": experiment.metric,
        "metric_label": decision.primary.metric_label,
        "action": recommendation.action,
        "variation": recommendation.variation,
        "evidence": None if recommendation.variation is None else evidence,
        "reason": write_reason(decision),
        "compared_variation": best.compared_variation,
        "is_final": recommendation.is_final,
        "prior_sd": prior.sd,
        "prior_source": prior.source,
        "prior_experiments": prior.experiment_count,
        "shrunk_lift": estimates.shrunk_lift,
        "shrunk_lift_lower": estimates.shrunk_lift_lower,
        "shrunk_lift_upper": estimates.shrunk_lift_upper,
        "evpi": best.evpi,
        "evsi": best.evsi,
        "evsi_threshold": prior.evsi_threshold,
        "prob_decision_changes": prob_changes,
        "loss_avoided_if_changed": 0 if prob_changes == 0 else best.evsi / prob_changes,
        "days_remaining": decision.days_remaining,
        "days_to_decision": decision.days_to_decision,
        "daily_units": decision.primary.daily_units,
        "weekly_difference": estimates.weekly_difference,
        "weekly_value_of_waiting": estimates.weekly_value_of_waiting,
        "interval_width_ratio": best.interval_width_ratio,
        "variance_reduction": reduction,
        "days_saved_by_cuped": max(experiment.complete_days, 0) * reduction / (1 - reduction)
        if reduction < 1
        else np.nan,
        "min_lift": experiment.min_lift,
        "prob_passes_break_even": best.prob_passes_break_even,
        "fitted_prior_sd": prior.fitted_sd,
        "harmful_variations": harmful_variations if recommendation.action == "stop_harm" else None,
        "rollout_dimension": decision.rollout.dimension if is_segmented else None,
        "rollout_lift": decision.rollout.lift if is_segmented else np.nan,
        "rollout_evsi": decision.rollout.evsi,
        "owner": experiment.owner,
        "decision": experiment.decision,
        "needs_action": recommendation.needs_action,
        "as_of": experiment.as_of,
    }
