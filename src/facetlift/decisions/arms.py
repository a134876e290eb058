"""An experiment's arms on the scale of log means, which the prior and EVSI use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from facetlift.stats.arrays import Floats, Integers
from facetlift.stats.multi_arm import MultiArmPosterior

MIN_Z_FROM_ZERO = 2  # standard errors between a mean and 0, for its logarithm to be usable
_MIN_BREAK_EVEN_RATIO = 1e-9  # a break-even that takes the mean to 0 or beyond has no logarithm


@dataclass(frozen=True)
class ArmBatch:
    """Experiments that have the same number of eligible arms."""

    experiment_indices: Integers
    row_labels: Integers  # experiments by arms: index labels of the table of arms
    posterior: MultiArmPosterior
    previous_posterior: MultiArmPosterior  # a day earlier


def score_arms(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Return the overall rows of every metric, each with a `score`.

    The score is the log of the absolute mean, signed so that more is better. It exists (`is_scored`) where
    the arm's mean and the control's are both `MIN_Z_FROM_ZERO` standard errors from 0, on the same side.
    """
    arms = comparisons[comparisons["is_overall"]].reset_index(drop=True)
    mean, se, control_se = arms["adjusted_mean"], arms["standard_error"], arms["control_se"]
    arms["mean_sign"] = np.sign(arms["control_mean"])
    is_scored = (arms["mean_sign"] * mean > MIN_Z_FROM_ZERO * se) & (se > 0)
    is_scored &= (arms["control_mean"].abs() > MIN_Z_FROM_ZERO * control_se) & (control_se > 0)
    mean, control_mean = mean.where(is_scored), arms["control_mean"].where(is_scored)
    return arms.assign(
        is_scored=is_scored,
        score=compute_score(arms, mean),
        variance=(se / mean) ** 2,
        estimate=compute_score(arms, mean) - compute_score(arms, control_mean),
        estimate_se=np.hypot(se / mean, control_se / control_mean),
        break_even=break_even(arms["min_lift"], arms["direction_sign"] * arms["mean_sign"]),
        enrolled_units=arms["units"] + arms["pending_units"],
    )


def compute_score(arms: pd.DataFrame, mean: pd.Series | np.ndarray) -> pd.Series:
    magnitude = arms["mean_sign"] * mean
    return arms["direction_sign"] * arms["mean_sign"] * np.log(magnitude.where(magnitude > 0))


def break_even(min_lift: pd.Series | float, growth_sign: pd.Series | float) -> pd.Series:
    """Return `min_lift` as a difference of scores. `growth_sign` is 1 where further from 0 is better."""
    return growth_sign * np.log(np.maximum(1 + growth_sign * min_lift, _MIN_BREAK_EVEN_RATIO))


def select_eligible_arms(arms: pd.DataFrame) -> pd.DataFrame:
    """Return the arms that EVSI compares, control included, in the experiments where it applies.

    A `low_data` arm is eligible while its sample grows. An arm with enough data and no score excludes its
    whole experiment, unless its verdict is `worse`.
    """
    index = arms["experiment_index"]
    is_measured = arms["is_ok"] & arms["is_scored"]
    lacks_score = arms["is_ok"] & ~arms["is_scored"] & (arms["verdict"] != "worse")
    has_evsi = index.isin(index[is_measured]) & ~index.isin(index[lacks_score])
    is_growing = (arms["growth"] > 0) & ~arms["is_final"]
    return arms[has_evsi & arms["is_scored"] & (arms["is_control"] | arms["is_ok"] | is_growing)]


def batch_by_arm_count(arms: pd.DataFrame, prior_sds: Floats) -> Iterator[ArmBatch]:
    """Yield the posteriors of the eligible `arms`. `prior_sds` is indexed by `experiment_index`."""
    arms = select_eligible_arms(arms)
    names = (
        "experiment_index",
        "score",
        "variance",
        "previous_score",
        "previous_variance",
        "growth",
        "break_even",
    )
    for arm_count, batch in arms.groupby(arms.groupby("experiment_index")["score"].transform("size")):
        indices, scores, variances, previous_scores, previous_variances, growth, break_evens = (
            batch[name].to_numpy().reshape(-1, arm_count) for name in names
        )
        posterior = MultiArmPosterior(scores, variances, growth, prior_sds[indices[:, 0]], break_evens[:, 0])
        previous = replace(posterior, scores=previous_scores, variances=previous_variances)
        yield ArmBatch(indices[:, 0], batch.index.to_numpy().reshape(-1, arm_count), posterior, previous)
