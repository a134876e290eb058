"""Rows of ab__posteriors joined to their controls, and tests of a lift against a non-zero threshold."""

import numpy as np
import pandas as pd

from facetlift.decisions.schedule import align_to_rows
from facetlift.stats.verdict import compute_boundary

_TEXT_COLUMNS = [
    *("experiment_id", "metric", "metric_label", "dimension", "dimension_label", "segment", "variation"),
    *("kind", "direction", "status", "verdict", "numerator", "denominator"),
]
_FLAG_COLUMNS = ["is_control", "is_other", "is_guardrail", "is_final"]
_NUMBER_COLUMNS = [
    *("units", "pending_units", "successes", "clusters", "denominator_mean", "segment_rank"),
    *("mean", "adjusted_mean", "standard_error", "lift", "pooled_lift", "variance_reduction"),
    *("prob_best", "prob_beats_control"),
]
COLUMNS = [*_TEXT_COLUMNS, *_FLAG_COLUMNS, *_NUMBER_COLUMNS]
_CELL_KEY = ["experiment_index", "metric", "dimension", "segment"]


def read_comparisons(schedule: pd.DataFrame, posteriors: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `posteriors` by cell, control first, each with its control's values.

    `direction_sign` is -1 where lower is better. `sample_size` counts what was randomised: units or
    clusters. `weight` is a segment's part in the overall value: its units in all arms, or for a ratio its
    denominator.
    """
    rows = posteriors.reindex(columns=COLUMNS).astype(
        dict.fromkeys(_TEXT_COLUMNS, object)
        | dict.fromkeys(_FLAG_COLUMNS, bool)
        | dict.fromkeys(_NUMBER_COLUMNS, float)
    )
    rows["experiment_index"] = pd.Index(schedule["experiment_id"]).get_indexer(rows["experiment_id"])
    rows = rows[rows["experiment_index"] >= 0].sort_values(
        [*_CELL_KEY, "is_control", "variation"], ascending=[*[True] * 4, False, True], ignore_index=True
    )
    cell = rows.groupby(_CELL_KEY, sort=False).ngroup()
    rows = rows.assign(
        cell=cell,
        sample_size=rows["clusters"].fillna(rows["units"]),
        # Without the Beta prior, whose bias would accumulate over segments.
        observed_mean=rows["adjusted_mean"] + (rows["successes"] / rows["units"] - rows["mean"]).fillna(0),
    )
    control = rows[~cell.duplicated()].iloc[cell].set_axis(rows.index)
    experiment = align_to_rows(schedule[["metric", "min_lift", "credible_level"]], rows)
    is_overall = rows["dimension"] == "overall"
    treatments = (is_overall & ~rows["is_control"] & (rows["units"] > 0)).groupby(
        [rows["experiment_index"], rows["metric"]]
    )
    weight_per_unit = rows["denominator_mean"].where(rows["denominator"].notna(), 1)
    return rows.assign(
        is_overall=is_overall,
        is_primary=rows["metric"] == experiment["metric"],
        is_ok=(rows["status"] == "ok") & ~rows["is_control"],
        direction_sign=np.where(rows["direction"] == "decrease", -1.0, 1.0),
        weight=(rows["units"] * weight_per_unit).groupby(cell).transform("sum"),
        control_mean=control["adjusted_mean"],
        control_observed_mean=control["observed_mean"],
        control_se=control["standard_error"],
        control_sample_size=control["sample_size"],
        min_lift=experiment["min_lift"],
        alpha=1 - experiment["credible_level"],
        treatment_count=treatments.transform("sum").clip(lower=1),
    )


def compute_z_score(comparisons: pd.DataFrame, threshold: pd.Series | float) -> pd.Series:
    """Return the standard errors by which each lift exceeds `threshold`, a lift on which positive is good."""
    direction, control_mean = comparisons["direction_sign"], comparisons["control_mean"]
    threshold_mean = control_mean + direction * threshold * control_mean.abs()
    scale = 1 + direction * threshold * np.sign(control_mean)
    standard_error = np.hypot(comparisons["standard_error"], scale * comparisons["control_se"])
    return direction * (comparisons["adjusted_mean"] - threshold_mean) / standard_error


def compute_critical_value(comparisons: pd.DataFrame, test_count: pd.Series | float = 1) -> pd.Series:
    """Return the z threshold at `alpha / test_count`, using the sequential boundary unless `is_final`."""
    critical_value = compute_boundary(
        comparisons["sample_size"],
        comparisons["control_sample_size"],
        comparisons["alpha"] / test_count,
        comparisons["is_final"],
    )
    return pd.Series(critical_value, index=comparisons.index)


def combine_segments(segments: pd.DataFrame, overall: pd.DataFrame) -> pd.DataFrame:
    """Return a stratified comparison for each metric, dimension and variation in `segments`.

    Both arms get the same segment weights. The columns that are not recomputed come from `overall`.
    """
    key = ["experiment_index", "metric", "variation"]
    rows = segments[segments["observed_mean"].notna() & segments["control_observed_mean"].notna()]
    groups = [rows[name] for name in (*key, "dimension")]
    weight = rows["weight"] / rows["weight"].groupby(groups).transform("sum")
    terms = rows[["sample_size", "control_sample_size", "is_ok"]].assign(
        adjusted_mean=weight * rows["observed_mean"],
        control_mean=weight * rows["control_observed_mean"],
        standard_error=(weight * rows["standard_error"]) ** 2,
        control_se=(weight * rows["control_se"]) ** 2,
    )
    inherited = overall.drop(columns=[*terms.columns, "dimension"]).assign(
        overall_size=overall["sample_size"]
    )
    result = terms.groupby(groups).sum().reset_index().merge(inherited, on=key)
    # A cluster that spans several segments correlates their errors.
    overlap = (result["sample_size"] / result["overall_size"]).clip(lower=1)
    return result.assign(
        is_ok=result["is_ok"] > 0,
        standard_error=np.sqrt(overlap * result["standard_error"]),
        control_se=np.sqrt(overlap * result["control_se"]),
        lift=(result["adjusted_mean"] - result["control_mean"]) / result["control_mean"].abs(),
    )


def has_match(rows: pd.DataFrame, others: pd.DataFrame, key_columns: list[str]) -> np.ndarray:
    """Return whether each of `rows` has a row in `others` with the same `key_columns`."""
    return pd.MultiIndex.from_frame(rows[key_columns]).isin(list(others[key_columns].itertuples(index=False)))
