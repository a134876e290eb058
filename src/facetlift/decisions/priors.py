"""Each experiment's prior: the setting, else learned from earlier experiments, else the default."""

import numpy as np
import pandas as pd

from facetlift.decisions.findings import has_metric_finding
from facetlift.decisions.records import Prior, to_records
from facetlift.stats import prior, stopping
from facetlift.stats.arrays import Floats, Integers


def fit_priors(schedule: pd.DataFrame, scored_arms: pd.DataFrame, findings: pd.DataFrame) -> list[Prior]:
    """Return each experiment's prior.

    It is learned from the experiments whose last window closed before this one started, so `sd` is constant
    during a run. The experiment's own lifts can only widen it, to `fitted_sd`, and never where it is set.
    """
    is_valid = ~scored_arms["experiment_index"].isin(
        findings.loc[findings["is_blocking"], "experiment_index"]
    )
    is_valid &= ~has_metric_finding(scored_arms, findings[findings["severity"] == "error"])
    measured = scored_arms[scored_arms["is_ok"] & scored_arms["is_scored"] & is_valid]
    finalized = measured[measured["is_final"]]

    setting = schedule["prior_sd"].astype(float)
    indices_by_metric = schedule[setting.isna()].groupby("metric").groups
    log_likelihoods, counts = (
        prior.create_empty_likelihoods(len(schedule)),
        np.zeros(len(schedule), dtype=np.intp),
    )
    for metric, comparisons in finalized[finalized["metric"].isin(indices_by_metric)].groupby("metric"):
        indices = indices_by_metric[metric]
        log_likelihoods[indices], counts[indices] = _sum_earlier_likelihoods(
            schedule.loc[indices], schedule["end"].to_numpy(), comparisons
        )
    prior_sd = setting.fillna(pd.Series(prior.learn_prior_sd(log_likelihoods, counts))).to_numpy()

    own = measured[measured["is_primary"] & setting.isna().to_numpy()[measured["experiment_index"]]]
    index, estimate, se = (own[name].to_numpy() for name in ("experiment_index", "estimate", "estimate_se"))
    fitted_sd = prior_sd.copy()
    np.maximum.at(fitted_sd, index, prior.fit_prior_sd(estimate, se, log_likelihoods[index], counts[index]))

    is_learned = counts >= prior.MIN_EXPERIMENTS
    columns = {
        "sd": prior_sd,
        "fitted_sd": fitted_sd,
        "source": np.select([setting.notna(), is_learned], ["setting", "learned"], "default"),
        "experiment_count": np.where(is_learned, counts, 0),
        "evsi_threshold": stopping.compute_evsi_threshold(prior_sd, schedule["tolerance"]),
    }
    return to_records(Prior, pd.DataFrame(columns))


def _sum_earlier_likelihoods(
    schedule: pd.DataFrame, end_times: Floats, comparisons: pd.DataFrame
) -> tuple[Floats, Integers]:
    """Return, for each row of `schedule`, the earlier experiments' summed log-likelihoods and their count."""
    indices, positions = np.unique(comparisons["experiment_index"], return_inverse=True)
    estimate, se = comparisons["estimate"].to_numpy(), comparisons["estimate_se"].to_numpy()
    log_likelihoods = prior.compute_log_likelihoods(estimate, se, positions, len(indices))
    order = np.argsort(end_times[indices], kind="stable")
    totals = np.vstack([prior.create_empty_likelihoods(1), np.cumsum(log_likelihoods[order], axis=0)])
    latest_end = schedule["start"].fillna(schedule["now"]) - schedule["window_days"]
    counts = np.searchsorted(end_times[indices][order].round(8), latest_end.round(8), side="right")
    return totals[counts], counts
