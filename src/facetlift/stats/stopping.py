"""The stopping rule. The tables, the planner and the validation scripts all call `should_stop`."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from facetlift.stats.arrays import Floats
from facetlift.stats.multi_arm import POINTS, MultiArmPosterior, compute_evsi, compute_prob_control_is_best
from facetlift.stats.prior import compute_mean_absolute_effect

DEFAULT_TOLERANCE = 0.007
FEWEST_DAYS = 7
OPEN_ENDED_DAYS = 14
MIN_DECISION_PROBABILITY = 0.9
# The rule tends to stop on a lucky day, so at a flat 90% it would ship up to 22% of A/A tests in long runs.
# The error rate allowed at an early stop falls with this power of the run's length, to keep them under 15%.
_DAILY_LOOKS_POWER = 0.15
# A move of this many standard errors between two looks happens by chance once in 16,000.
_JUMP_Z = 4
# The least growth assumed between two looks, so that a small move without new units is no jump.
_MIN_GROWTH = 1e-4


def compute_evsi_threshold(prior_sd: Floats, tolerance: ArrayLike) -> Floats:
    return compute_mean_absolute_effect(prior_sd) * np.asarray(tolerance)


def should_stop(
    posterior: MultiArmPosterior,
    complete_days: ArrayLike,
    is_final: ArrayLike = False,
    tolerance: ArrayLike = DEFAULT_TOLERANCE,
    *,
    previous: MultiArmPosterior | None = None,
    points: int = POINTS,
) -> NDArray[np.bool_]:
    """Return, for each experiment, whether to choose the best arm now.

    It is true if `is_final`, or if `complete_days` is at least seven and the EVSI of the rest of the run is
    at most `tolerance` times the prior's mean absolute effect. A stop that depends on a jump since the
    `previous` look waits for the next look, since such a jump is usually a faulty load.
    """
    limit = compute_evsi_threshold(posterior.prior_sd, tolerance)
    stops = _is_settled(posterior, limit, np.asarray(complete_days) >= FEWEST_DAYS, points)
    if previous is not None:
        rows = np.flatnonzero(stops & has_jumped(posterior, previous))
        without_jump = replace(posterior, scores=previous.scores).take(rows)
        stops[rows] = _is_settled(without_jump, limit[rows], True, points) & (
            without_jump.leader == posterior.leader[rows]
        )
    return stops | np.asarray(is_final)


def is_too_close(posterior: MultiArmPosterior, is_final: ArrayLike, run_days: ArrayLike) -> NDArray[np.bool_]:
    """Return whether neither "the best treatment passes the break-even" nor "none does" is likely enough.

    The required probability rises with the number of treatments (Šidák), and for a stop before the end
    of a run of `run_days`: to 91.5% in three weeks, and 93% in twelve.
    """
    payoffs, sd = posterior.payoffs[:, 1:], posterior.effects[1][:, 1:]
    best = np.arange(len(payoffs)), payoffs.argmax(axis=1)
    passes = ndtr(payoffs[best] / sd[best]) ** payoffs.shape[1]
    weeks = np.where(is_final, 1, np.maximum(run_days, FEWEST_DAYS) / FEWEST_DAYS)
    return (1 - passes > (1 - MIN_DECISION_PROBABILITY) / weeks**_DAILY_LOOKS_POWER) & (
        compute_prob_control_is_best(posterior) < MIN_DECISION_PROBABILITY
    )


def _is_settled(
    posterior: MultiArmPosterior, limit: Floats, is_eligible: ArrayLike, points: int
) -> NDArray[np.bool_]:
    """Return whether EVSI ≤ `limit`. The two-arm bounds decide most experiments without integration."""
    losses = posterior.other_arms.losses
    is_settled = (losses.max(axis=1) <= limit) & np.asarray(is_eligible, dtype=bool)
    rows = np.flatnonzero(is_settled & (losses.sum(axis=1) > limit))
    is_settled[rows] = compute_evsi(posterior.take(rows), points)[0] <= limit[rows]
    return is_settled


def has_jumped(posterior: MultiArmPosterior, previous: MultiArmPosterior) -> NDArray[np.bool_]:
    """Return whether an effect moved by over `_JUMP_Z` standard errors since `previous`.

    The change in a running mean between two looks has the variance that the mean loses.
    The result is false where `previous` is NaN.
    """
    move = posterior.scores - previous.scores
    variance = np.maximum(previous.variances - posterior.variances, _MIN_GROWTH * posterior.variances)
    is_jump = (move - move[:, :1]) ** 2 > _JUMP_Z**2 * (variance + variance[:, :1])
    return np.count_nonzero(is_jump, axis=1) > 0


def first_stop(
    looks: list[MultiArmPosterior],
    complete_days: Floats,
    tolerance: ArrayLike = DEFAULT_TOLERANCE,
    points: int = POINTS,
) -> NDArray[np.intp]:
    """Return the index of the look at which each experiment stops. `complete_days` has a row per look."""
    experiment_count = len(looks[0].prior_sd)
    days = np.broadcast_to(np.reshape(complete_days, (len(looks), -1)), (len(looks), experiment_count))
    tolerances = np.broadcast_to(tolerance, experiment_count)
    stop = np.full(experiment_count, len(looks) - 1)
    rows = np.arange(experiment_count)
    for look, posterior in enumerate(looks[:-1]):
        previous = looks[look - 1].take(rows) if look else None
        stops = should_stop(
            posterior.take(rows), days[look, rows], False, tolerances[rows], previous=previous, points=points
        )
        stop[rows[stops]] = look
        rows = rows[~stops]
    return stop
