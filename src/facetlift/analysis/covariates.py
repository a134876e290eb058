"""The check that a metric's CUPED covariate is balanced between the arms."""

from dataclasses import replace

import numpy as np

from facetlift.analysis.checks import Check
from facetlift.inputs.cells import Cells
from facetlift.inputs.rows import group_ids
from facetlift.stats import verdict
from facetlift.stats.arrays import Integers, group_sum
from facetlift.stats.moments import Moments, has_variance

IMBALANCE_ALPHA = 0.001
_EXPERIMENT_ALPHA = 0.004  # for all of an experiment's metrics together
# The always-valid boundary uses about a fifth of its allowance in four weeks of daily looks.
_RUNNING_ALLOWANCE = 10


def find_imbalanced_rows(cells: Cells) -> Integers:
    """Return the overall rows whose covariate differs significantly from their control's."""
    sample = cells.moments
    has_covariate = cells["is_overall"] & (sample.units > 1) & ~np.isnan(sample.covariate_mean)
    rows = np.flatnonzero(has_covariate & has_covariate[cells.control] & ~cells["is_control"])
    if not len(rows):
        return rows
    controls = cells.control[rows]
    absent = np.full(len(cells), np.nan)
    pre_period = Moments(
        sample.units, sample.covariate_mean, sample.covariate_variance, absent, absent, absent
    )
    pooled = pre_period.merge_pairs(rows, controls)
    z_score = verdict.compute_z_score(pre_period[rows], pre_period[controls], pooled)

    comparison_count = group_sum(np.ones(len(rows)), cells.cell[rows])
    metric_count = group_sum(1 / comparison_count, cells.experiment[rows])
    alpha = np.minimum(IMBALANCE_ALPHA, _EXPERIMENT_ALPHA / metric_count) / comparison_count
    is_final = cells["is_final"][rows]
    alpha = np.where(is_final, alpha, _RUNNING_ALLOWANCE * alpha)
    critical_value = verdict.compute_boundary(sample.units[rows], sample.units[controls], alpha, is_final)
    return rows[(np.abs(z_score) > critical_value) & has_variance(pooled.sample_mean, pooled.sample_variance)]


def check_covariate_balance(cells: Cells) -> Check:
    def format_message(row: int) -> str:
        arm, control = (
            f"{cells.moments.covariate_mean[each]:.4g} in {cells['variation'].at(each)}"
            for each in (row, cells.control[row])
        )
        return (
            f"Before exposure, the arms already differed in {cells['metric_label'].at(row)}: its covariate "
            f"averages {arm} and {control}. CUPED is not applied, and the results are the plain comparison. "
            "Check that assignment is random, that these units were not treated earlier with the same "
            "buckets, and that exposures are logged before the variation can act."
        )

    rows = find_imbalanced_rows(cells)
    rows = rows[np.unique(cells.cell[rows], return_index=True)[1]]
    return Check(
        "pre_period_imbalance",
        "warning",
        rows,
        group_sum(cells["units"], cells.cell),
        format_message,
        "metric",
    )


def drop_imbalanced_covariates(cells: Cells) -> Cells:
    """Return `cells` without the covariate of each imbalanced metric. In a history, the last day decides."""
    rows = find_imbalanced_rows(cells)
    if not len(rows):
        return cells
    metric = group_ids(cells["experiment_id"].codes, cells["metric"].codes)
    last_day = np.zeros(len(cells), dtype=np.int64)
    np.maximum.at(last_day, metric, cells["day"])
    is_dropped = np.isin(metric, metric[rows[cells["day"][rows] == last_day[metric[rows]]]])
    covariate = np.where(is_dropped, np.nan, cells["covariate_mean"])
    return replace(cells, columns=cells.columns | {"covariate_mean": covariate})
