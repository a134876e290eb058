"""Guardrails: which variations do harm, and whether those that would be shipped are cleared."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from facetlift.decisions.comparisons import combine_segments, compute_critical_value, compute_z_score
from facetlift.decisions.findings import has_metric_finding
from facetlift.decisions.records import PrimaryMetric
from facetlift.decisions.schedule import align_to_rows, compute_metric_windows
from facetlift.decisions.traffic import compute_growth
from facetlift.stats.stopping import FEWEST_DAYS

# Without a margin, harm is tested at alpha / 2. With several guardrails that is halved, and no further,
# so that harm of four standard errors is still detected 96% of the time.
_MAX_TEST_COUNT = 2
# The probability of clearing a guardrail below which running on is futile.
_MIN_PROB_CLEARED = 0.025


def evaluate_guardrails(
    comparisons: pd.DataFrame,
    schedule: pd.DataFrame,
    primaries: Sequence[PrimaryMetric],
    findings: pd.DataFrame,
    metric_settings: pd.DataFrame | None,
) -> pd.DataFrame:
    """Return the guardrail rows of `comparisons`, which have `z_score` and `is_worse`, each with a `state`.

    It is the first of these that applies:

    - harmed: `worse`, and by more than its margin if it has one
    - immature: fewer than seven days of exposures have complete windows, or its events are stale
    - not_evaluated: it has no margin and too little data
    - cleared
    - inconclusive: not cleared, but the rest of the run may clear it
    - futile: not cleared, and waiting will not clear it
    """
    rows = comparisons[comparisons["is_guardrail"] & ~comparisons["is_primary"] & ~comparisons["is_control"]]
    experiment = align_to_rows(schedule, rows)
    rows = rows.assign(**compute_metric_windows(experiment.assign(metric=rows["metric"]), metric_settings))
    has_margin = rows["margin"].notna()

    guardrail_count = rows.groupby("experiment_index")["metric"].transform("nunique")
    harm_threshold = ndtri(rows["alpha"] / 2 / np.minimum(guardrail_count, _MAX_TEST_COUNT))
    margin_z_score = compute_z_score(rows, -rows["margin"])
    z_score = margin_z_score.where(has_margin, rows["z_score"])
    critical_value = compute_critical_value(rows).where(has_margin, harm_threshold)
    final_critical_value = critical_value.mask(
        has_margin & ~experiment["is_open_ended"], -ndtri(rows["alpha"] / 2)
    )

    aligned = [primaries[index] for index in rows["experiment_index"]]
    primary_rate = np.array([primary.accrual_rate for primary in aligned])
    primary_units = np.array([primary.units + primary.pending_units for primary in aligned])
    accrual_rate = primary_rate * (rows["units"] + rows["pending_units"]) / primary_units
    growth = compute_growth(rows.assign(accrual_rate=accrual_rate), experiment["enrollment_days_left"])
    growth = growth.mask(rows["is_final"], 0)
    # With a flat prior, the final z-score is Normal(z √(1 + growth), growth).
    prob_cleared = ndtr((z_score * np.sqrt(1 + growth) - final_critical_value) / np.sqrt(growth))

    is_all_pending = (rows["units"] == 0) & (rows["pending_units"] > 0)
    is_stale = has_metric_finding(rows, findings[findings["check_name"] == "stale_events"])
    states = {
        "harmed": rows["is_worse"] & ~(margin_z_score >= 0),
        "immature": ~rows["is_final"] & ((rows["complete_days"] < FEWEST_DAYS) | is_all_pending | is_stale),
        "not_evaluated": ~rows["is_ok"] & ~has_margin,
        "cleared": rows["is_ok"] & (z_score > critical_value),
        "inconclusive": (growth > 0) & (prob_cleared >= _MIN_PROB_CLEARED),
    }
    missing_days = np.minimum(FEWEST_DAYS, experiment["max_complete_days"]) - rows["complete_days"]
    return rows.assign(
        state=np.select(list(states.values()), list(states), "futile"),
        is_suspect=rows["z_score"] < ndtri(rows["alpha"]),
        days_to_ready=missing_days.where(states["immature"] & (missing_days > 0) & ~is_stale),
    )


def compare_on_all_traffic(scored_arms: pd.DataFrame) -> pd.DataFrame:
    """Return the overall rows with the columns that `evaluate_guardrails` needs."""
    return scored_arms.assign(
        z_score=ndtri(scored_arms["prob_beats_control"]), is_worse=scored_arms["verdict"] == "worse"
    )


def compare_on_assigned_segments(
    scored_arms: pd.DataFrame, comparisons: pd.DataFrame, assignments: pd.DataFrame
) -> pd.DataFrame:
    """Return the same columns, over only the segments that `assignments` give to each variation."""
    key = ["experiment_index", "dimension", "segment", "variation"]
    combined = combine_segments(comparisons[comparisons["is_guardrail"]].merge(assignments[key]), scored_arms)
    z_score = compute_z_score(combined, 0)
    is_worse = combined["is_ok"] & (-z_score >= compute_critical_value(combined, combined["treatment_count"]))
    # A guardrail with no result yet in those segments still needs a row, so that it blocks shipping.
    assigned = scored_arms.merge(assignments[["experiment_index", "variation"]].drop_duplicates())
    empty = assigned.assign(z_score=np.nan, lift=np.nan, adjusted_mean=np.nan, is_ok=False, is_worse=False)
    rows = pd.concat([combined.assign(z_score=z_score, is_worse=is_worse), empty], ignore_index=True)
    return rows.drop_duplicates(["experiment_index", "metric", "variation"])


def find_harms(scored_arms: pd.DataFrame, guardrails: pd.DataFrame) -> pd.DataFrame:
    """Return the overall rows for which a variation should be switched off.

    It is `worse` on the primary metric, by more than a negative break-even allows. Or it has harmed a
    guardrail without being `better` on the primary metric.
    """
    primary = scored_arms[scored_arms["is_primary"]]
    is_loss = (primary["verdict"] == "worse") & ~(compute_z_score(primary, primary["min_lift"]) >= 0)
    key = ["experiment_index", "variation"]
    harmed = guardrails[guardrails["state"] == "harmed"].merge(
        primary.loc[primary["verdict"] != "better", key]
    )
    columns = [*key, "metric_label", "lift"]
    return pd.concat([primary.loc[is_loss, columns], harmed[columns]]).sort_values("variation", kind="stable")
