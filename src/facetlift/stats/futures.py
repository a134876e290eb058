"""Posterior predictive simulation of an experiment, to forecast when the stopping rule will stop."""

import numpy as np

from facetlift.stats.arrays import Floats
from facetlift.stats.multi_arm import MultiArmPosterior
from facetlift.stats.stopping import first_stop

_PATHS, _LOOKS, _POINTS = 32, 14, 32
_BATCH_ARMS = 2_000


def simulate_run(
    true_scores: Floats,
    daily_variances: Floats,
    days: Floats,
    prior_sd: float,
    rng: np.random.Generator,
    break_even: float = 0.0,
) -> list[MultiArmPosterior]:
    """Return the posterior on each of `days`, for experiments with constant traffic that end on the last.

    `true_scores` holds the true scores, experiments by arms, and `daily_variances` the variance of a score
    measured on one day's units.
    """
    steps = np.sqrt(np.diff(days, prepend=0))[:, None, None]
    noise = np.cumsum(steps * rng.standard_normal((len(days), *true_scores.shape)), axis=0)
    variances = np.broadcast_to(daily_variances, true_scores.shape)
    return [
        MultiArmPosterior(
            scores=true_scores + np.sqrt(variances) * total / day,
            variances=variances / day,
            growth=np.full(true_scores.shape, days[-1] / day - 1),
            prior_sd=np.full(len(true_scores), prior_sd),
            break_even=break_even,
        )
        for day, total in zip(days, noise, strict=True)
    ]


def simulate_median_days_to_stop(
    posterior: MultiArmPosterior,
    horizon: Floats,
    is_open_ended: np.ndarray,
    complete_days: Floats,
    max_complete_days: Floats,
    tolerance: Floats,
) -> Floats:
    """Return the median wait, at most `horizon` days, over sample paths with effects from the posterior.

    The further data arrive evenly over `horizon`. An open-ended run always has as much again
    to come. Every experiment gets the same random numbers, so none depends on the others.
    """
    experiment_count, arm_count = posterior.scores.shape
    half = np.random.default_rng(0).standard_normal((_LOOKS + 1, _PATHS // 2, arm_count))
    normals = np.concatenate([half, -half], axis=1)
    waits = np.ceil(np.arange(1, _LOOKS + 1)[:, None] * horizon / _LOOKS)
    shares = np.minimum(waits / horizon, 1)
    days = np.minimum(complete_days + waits, max_complete_days)

    median = np.empty(experiment_count)
    step = max(1, _BATCH_ARMS // arm_count)
    for start in range(0, experiment_count, step):
        batch = np.arange(start, min(start + step, experiment_count))
        rows = np.repeat(batch, _PATHS)
        looks = _simulate_sample_paths(
            posterior.take(rows), shares[:, rows], is_open_ended[rows], np.tile(normals, (len(batch), 1))
        )
        stop = first_stop(looks, days[:, rows], tolerance[rows], _POINTS)
        median[batch] = np.median(waits[stop, rows].reshape(-1, _PATHS), axis=1)
    return np.ceil(median)


def _simulate_sample_paths(
    current: MultiArmPosterior, shares: Floats, is_open_ended: np.ndarray, normals: Floats
) -> list[MultiArmPosterior]:
    """Return the posterior after each of `shares` of the further data has arrived."""
    shared, own = current.with_perfect_information().update_sds
    true_scores = current.effects[0] + shared * normals[0, :, :1] + own * normals[0]
    scores = current.scores - current.scores[:, :1]
    added = shares[..., None] * current.growth
    steps = np.sqrt(np.diff(added, axis=0, prepend=0) * current.variances)
    noise = np.cumsum(steps * normals[1:], axis=0)
    return [
        MultiArmPosterior(
            scores=(scores + extra * true_scores + total) / (1 + extra),
            variances=current.variances / (1 + extra),
            growth=(current.growth - extra * ~is_open_ended[:, None]) / (1 + extra),
            prior_sd=current.prior_sd,
            break_even=current.break_even,
        )
        for extra, total in zip(added, noise, strict=True)
    ]
