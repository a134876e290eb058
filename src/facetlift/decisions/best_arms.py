"""The best single arm for all traffic, and whether the stopping rule would choose it today."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from facetlift.decisions.arms import batch_by_arm_count
from facetlift.decisions.comparisons import compute_z_score
from facetlift.decisions.records import BestArm, PrimaryMetric, Prior, to_records
from facetlift.stats import stopping
from facetlift.stats.arrays import Floats
from facetlift.stats.futures import simulate_median_days_to_stop
from facetlift.stats.multi_arm import compute_evsi

_RULE_COLUMNS = [
    *("best_label", "compared_label", "runner_up_label", "runner_up_z", "effect", "effect_sd"),
    *("interval_width_ratio", "prob_passes_break_even", "is_too_close", "has_jumped"),
    *("evpi", "evsi", "prob_decision_changes", "should_stop"),
]
_MIN_ALTERNATIVE_PROB_BEST = 0.1  # for a runner-up to be reported as possibly as good


def choose_best_arms(
    schedule: pd.DataFrame, arms: pd.DataFrame, priors: Sequence[Prior], primaries: Sequence[PrimaryMetric]
) -> list[BestArm]:
    """Return each experiment's best arm. Where the means have no log ratio, it is the best observed mean."""
    is_final = np.array([primary.is_final for primary in primaries], dtype=bool)
    rule = _evaluate_stopping_rule(schedule, arms, priors, is_final)
    gain = arms["direction_sign"] * (arms["adjusted_mean"] - arms["control_mean"])
    payoff = (gain - arms["min_lift"] * arms["control_mean"].abs()).mask(arms["is_control"], 0).dropna()
    best_treatment = payoff[arms["is_ok"]].groupby(arms["experiment_index"]).idxmax()
    best_observed = payoff[arms["is_ok"] | arms["is_control"]].groupby(arms["experiment_index"]).idxmax()
    arms = arms.assign(z_score=compute_z_score(arms, arms["min_lift"]))
    best, compared, runner_up = (
        arms.reindex(labels.fillna(-1).astype(int)).set_axis(schedule.index)
        for labels in (
            rule["best_label"].fillna(best_observed.reindex(best_treatment.index).astype(float)),
            rule["compared_label"].fillna(best_treatment.astype(float)),
            rule["runner_up_label"],
        )
    )
    is_control = best["is_control"].isin([True])
    is_evaluated = is_control | best["is_ok"].isin([True])
    has_evsi = rule["should_stop"].notna()
    probability = rule["prob_passes_break_even"].fillna(ndtr(compared["z_score"]))
    treatment_counts = np.array([primary.arm_count - 1 for primary in primaries])
    is_uncertain = (
        np.maximum(probability, 1 - probability) ** treatment_counts < stopping.MIN_DECISION_PROBABILITY
    )
    has_alternative = (
        (rule["runner_up_z"] < ndtri((1 + schedule["credible_level"]) / 2))
        & (runner_up["prob_best"] >= _MIN_ALTERNATIVE_PROB_BEST)
        & runner_up["is_control"].isin([False])
    )
    best_arms = rule.assign(
        variation=best["variation"].mask(best["variation"].isna() & is_final, schedule["control_variation"]),
        is_evaluated=is_evaluated,
        is_treatment=is_evaluated & ~is_control,
        close_alternative=runner_up["variation"].where(has_alternative & ~is_control),
        compared_variation=compared["variation"],
        compared_verdict=compared["verdict"],
        **compared[["lift", "variance_reduction"]],
        prob_passes_break_even=probability,
        is_too_close=(rule["is_too_close"] == 1) | (~has_evsi & is_uncertain),
        has_evsi=has_evsi,
        should_stop=rule["should_stop"] == 1,
        has_jumped=rule["has_jumped"] == 1,
    )
    return to_records(BestArm, best_arms)


def forecast_days_to_stop(schedule: pd.DataFrame, arms: pd.DataFrame, priors: Sequence[Prior]) -> Floats:
    """Return the median days until the rule stops, for the experiments in `arms`, and NaN for the others."""
    days = np.full(len(schedule), np.nan)
    fitted_sds, tolerances = _compute_rule_parameters(schedule, priors)
    names = ("horizon_days", "is_open_ended", "complete_days", "max_complete_days")
    for batch in batch_by_arm_count(arms, fitted_sds):
        indices = batch.experiment_indices
        horizon, is_open_ended, complete, max_complete = (
            schedule[name].to_numpy()[indices] for name in names
        )
        days[indices] = simulate_median_days_to_stop(
            batch.posterior, horizon, is_open_ended, complete, max_complete, tolerances[indices]
        )
    return days


def _evaluate_stopping_rule(
    schedule: pd.DataFrame, arms: pd.DataFrame, priors: Sequence[Prior], is_final: np.ndarray
) -> pd.DataFrame:
    """Return `_RULE_COLUMNS` for each experiment. They are NaN for one without eligible arms."""
    results = np.full((len(schedule), len(_RULE_COLUMNS)), np.nan)
    fitted_sds, tolerances = _compute_rule_parameters(schedule, priors)
    for batch in batch_by_arm_count(arms, fitted_sds):
        indices, labels, posterior = batch.experiment_indices, batch.row_labels, batch.posterior
        experiment, positions = schedule.iloc[indices], np.arange(len(indices))
        (mean, sd), (shared_sd, own_sd) = posterior.effects, posterior.update_sds
        perfect = posterior.with_perfect_information()
        compared = positions, 1 + mean[:, 1:].argmax(axis=1)
        evpi = compute_evsi(perfect)[0]
        evsi, prob_decision_changes = compute_evsi(posterior)
        total_days = experiment["enrolled_days"] + experiment["enrollment_days_left"]
        columns = {
            "best_label": labels[positions, posterior.leader],
            "compared_label": labels[compared],
            "runner_up_label": labels[positions, posterior.ranking[:, 1]],
            "runner_up_z": perfect.other_arms.gap[:, 0] / perfect.other_arms.sd[:, 0],
            "effect": mean[compared],
            "effect_sd": sd[compared],
            "interval_width_ratio": 1 / np.sqrt(1 - (shared_sd**2 + own_sd**2)[compared] / sd[compared] ** 2),
            "prob_passes_break_even": ndtr(posterior.payoffs[compared] / sd[compared]),
            "is_too_close": stopping.is_too_close(posterior, is_final[indices], total_days),
            "has_jumped": stopping.has_jumped(posterior, batch.previous_posterior),
            "evpi": evpi,
            "evsi": np.minimum(evsi, evpi),
            "prob_decision_changes": prob_decision_changes,
            "should_stop": stopping.should_stop(
                posterior,
                experiment["complete_days"],
                is_final[indices],
                tolerances[indices],
                previous=batch.previous_posterior,
            ),
        }
        results[indices] = np.column_stack([columns[name] for name in _RULE_COLUMNS])
    return pd.DataFrame(results, columns=_RULE_COLUMNS)


def _compute_rule_parameters(schedule: pd.DataFrame, priors: Sequence[Prior]) -> tuple[Floats, Floats]:
    """Return each `fitted_sd`, and the tolerance rescaled so that the threshold depends on `sd` alone."""
    sds, fitted_sds = (
        np.array([prior.sd for prior in priors]),
        np.array([prior.fitted_sd for prior in priors]),
    )
    return fitted_sds, schedule["tolerance"].to_numpy() * sds / fitted_sds
