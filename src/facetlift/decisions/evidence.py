"""Whether the choice of the best arm is statistically significant, or only a best guess."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from facetlift.decisions.comparisons import combine_segments, compute_critical_value, compute_z_score
from facetlift.decisions.findings import is_imbalanced
from facetlift.decisions.records import BestArm, Evidence, Prior, StratifiedLift, group_records
from facetlift.stats import evsi


def assess_evidence(
    best_arms: Sequence[BestArm],
    priors: Sequence[Prior],
    arms: pd.DataFrame,
    comparisons: pd.DataFrame,
    findings: pd.DataFrame,
) -> list[Evidence]:
    """Return the evidence for each of `best_arms`.

    A treatment is clear on one side of the break-even where the verdict's test, the shrunken interval and
    the estimate stratified by each imbalanced dimension all put it there. The control is clear where every
    treatment is clear below the break-even.
    """
    arms = arms[~arms["is_control"] & (arms["enrolled_units"] > 0)]
    chosen = [best_arms[index] for index in arms["experiment_index"]]
    is_treatment = np.array([best.is_treatment for best in chosen], dtype=bool)
    is_chosen = arms["variation"].to_numpy() == np.array([best.variation for best in chosen], dtype=object)
    arms = arms.assign(expected_sign=np.where(is_treatment, 1, -1))[~is_treatment | is_chosen]

    prior_sds = np.array([priors[index].fitted_sd for index in arms["experiment_index"]])
    mean, sd = evsi.compute_normal_posterior(arms["estimate"], arms["estimate_se"], prior_sds)
    spans_break_even = arms["expected_sign"] * (mean - arms["break_even"]) <= -ndtri(arms["alpha"] / 2) * sd
    is_significant = (_test_against_break_even(arms) == arms["expected_sign"]) & ~spans_break_even
    all_significant = is_significant.groupby(arms["experiment_index"]).all().to_dict()

    stratified = _stratify(arms, comparisons, findings)
    z_score = stratified["expected_sign"] * compute_z_score(stratified, stratified["min_lift"])
    conflicts = group_records(
        StratifiedLift, stratified[z_score < -ndtri(stratified["alpha"] / 2)], len(best_arms)
    )
    reversed_indices = set(stratified["experiment_index"][z_score < 0])

    results = []
    for index, best in enumerate(best_arms):
        is_clear = best.is_evaluated and all_significant.get(index, False) and not conflicts[index]
        is_too_close = (best.is_too_close or index in reversed_indices) and not is_clear
        results.append(Evidence(is_clear, is_too_close, conflicts[index]))
    return results


def _test_against_break_even(arms: pd.DataFrame) -> pd.Series:
    """Return 1 or -1 where the verdict's test finds the lift above or below `min_lift`, and 0 otherwise."""
    verdict_sign = (arms["verdict"] == "better") * 1 - (arms["verdict"] == "worse")
    z_score = compute_z_score(arms, arms["min_lift"])
    critical_value = compute_critical_value(arms, arms["treatment_count"])
    is_significant = arms["verdict"].notna() & (z_score.abs() >= critical_value)
    return verdict_sign.where(arms["min_lift"] == 0, np.sign(z_score).where(is_significant, 0))


def _stratify(arms: pd.DataFrame, comparisons: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    segments = comparisons[comparisons["is_primary"] & is_imbalanced(comparisons, findings)]
    key = ["experiment_index", "dimension"]
    labels = segments[[*key, "dimension_label"]].drop_duplicates(key)
    return combine_segments(segments, arms.drop(columns="dimension_label")).merge(labels)
