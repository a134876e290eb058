"""The expected value of sample information (EVSI) for any number of arms that share a control.

Each arm's effect has the two-arm posterior of `evsi`, and the control's effect is exactly 0. Further data
move arm k's posterior mean by λₖ·Z₀ + uₖ·Zₖ, where Z₀ is the control's noise, common to all. With even
arms this is exact for a prior in which the control is an arm like any other.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from facetlift.stats.arrays import Floats
from facetlift.stats.evsi import (
    compute_normal_loss,
    compute_normal_posterior,
    compute_prob_overtakes,
    standardize_gap,
)

POINTS = 512
_BATCH_VALUES = 500_000


@dataclass(frozen=True)
class MultiArmPosterior:
    """Posteriors of experiments with the same number of arms.

    Arrays are experiments by arms, control first.
    """

    scores: Floats
    """Each arm's log mean, signed so that more is better."""
    variances: Floats
    """The squared standard error of each score."""
    growth: Floats
    """Units still to come ÷ units measured; infinity for perfect information."""
    prior_sd: Floats
    """One for each experiment."""
    break_even: Floats | float = 0.0
    """The effect at which a treatment is as good a choice as the control."""

    def take(self, rows: NDArray) -> MultiArmPosterior:
        break_even = np.broadcast_to(self.break_even, len(self.scores))
        return MultiArmPosterior(
            self.scores[rows], self.variances[rows], self.growth[rows], self.prior_sd[rows], break_even[rows]
        )

    def with_perfect_information(self) -> MultiArmPosterior:
        return replace(self, growth=np.full_like(self.variances, np.inf))

    @cached_property
    def effects(self) -> tuple[Floats, Floats]:
        """The posterior mean and standard deviation of each arm's effect against the control."""
        se = np.sqrt(self.variances + self.variances[:, :1])
        mean, sd = compute_normal_posterior(self.scores - self.scores[:, :1], se, self.prior_sd[:, None])
        sd[:, 0] = 0
        return mean, sd

    @cached_property
    def payoffs(self) -> Floats:
        """The expected gain from each arm: its effect less the break-even, or 0 for the control."""
        payoffs = self.effects[0] - np.reshape(self.break_even, (-1, 1))
        payoffs[:, 0] = 0
        return payoffs

    @cached_property
    def ranking(self) -> NDArray[np.intp]:
        """The arms from the best payoff to the worst. The control wins a tie."""
        return np.argsort(-self.payoffs, axis=1, kind="stable")

    @property
    def leader(self) -> NDArray[np.intp]:
        """The index of the arm with the highest payoff."""
        return self.ranking[:, 0]

    @cached_property
    def update_sds(self) -> tuple[Floats, Floats]:
        """The preposterior standard deviations λ and u. λ² + u² is the variance that further data remove."""
        remaining = self.variances / (1 + self.growth)
        removed = self.variances - remaining
        before, after = self.variances + self.variances[:, :1], remaining + remaining[:, :1]
        prior = self.prior_sd[:, None] ** 2
        scale = prior / np.sqrt((prior + before) * (prior + after))
        scale[:, 0] = 0
        return scale * np.sqrt(removed[:, :1]), scale * np.sqrt(removed)

    @cached_property
    def other_arms(self) -> OtherArms:
        ranked = np.arange(len(self.scores))[:, None], self.ranking
        mean, shared, own = (x[ranked] for x in (self.payoffs, *self.update_sds))
        return OtherArms(mean[:, :1] - mean[:, 1:], shared[:, 1:] - shared[:, :1], own[:, 1:], own[:, :1])


@dataclass(frozen=True)
class OtherArms:
    """After further data, arm j exceeds the best by Dⱼ = −gapⱼ + sharedⱼ·Z₀ + ownⱼ·Zⱼ + best_own·Z_best."""

    gap: Floats
    shared: Floats
    own: Floats
    best_own: Floats

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.shared**2 + self.own**2 + self.best_own**2)

    @cached_property
    def losses(self) -> Floats:
        """The EVSI against each other arm alone. The joint EVSI lies between their maximum and their sum."""
        return compute_normal_loss(self.gap, self.sd)


def compute_prob_control_is_best(posterior: MultiArmPosterior) -> Floats:
    """Return the probability that no treatment's true effect passes the break-even. Exact for two arms."""
    payoffs, sd = posterior.payoffs[:, 1:], posterior.effects[1][:, 1:]
    if payoffs.shape[1] == 1:
        return ndtr(-payoffs / sd)[:, 0]
    # Given the control's noise, the treatments are independent.
    shared, own = (x[:, 1:, None] for x in posterior.with_perfect_information().update_sds)
    noise = ndtri(generate_latin_hypercube(POINTS // 4, 1)[0])
    return ndtr(-(payoffs[..., None] + shared * noise) / own).prod(axis=1).mean(axis=1)


def compute_evsi(posterior: MultiArmPosterior, points: int = POINTS) -> tuple[Floats, Floats]:
    """Return the EVSI, E max(0, maxⱼ Dⱼ), and the probability that the best arm changes. Exact for two arms.

    Each is a sum of exact two-arm terms, discounted for the paths on which several arms overtake at
    once. Only the discounts are integrated numerically, over paths on which arm j does overtake, so
    the relative error stays small far into the tail, where the stopping threshold lies. The idea is
    from Owen, Maximov and Chertkov, "Importance sampling the union of rare events" (arXiv 1710.06965).
    """
    other_arms = posterior.other_arms
    losses, probabilities = other_arms.losses, compute_prob_overtakes(other_arms.gap, other_arms.sd)
    experiment_count, arm_count = losses.shape
    discounts = np.ones((2, experiment_count, arm_count))
    if arm_count > 1:
        step = max(1, _BATCH_VALUES // (points * arm_count))
        for start in range(0, experiment_count, step):
            rows = np.arange(start, min(start + step, experiment_count))
            discounts[:, rows] = _compute_overlap_discounts(posterior.take(rows).other_arms, points)
    evsi, changes = (losses * discounts[0]).sum(axis=1), (probabilities * discounts[1]).sum(axis=1)
    return np.maximum(evsi, losses.max(axis=1)), np.clip(changes, probabilities.max(axis=1), 1)


def _compute_overlap_discounts(other_arms: OtherArms, points: int) -> Floats:
    """Return for each arm j, given Dⱼ > 0, the Dⱼ-weighted mean of max D⁺ / Σ D⁺, and E 1 / #{D > 0}."""
    experiment_count, arm_count = other_arms.gap.shape
    uniform = generate_latin_hypercube(points, arm_count + 3)
    normal = ndtri(uniform[1:])
    gap, shared, own = other_arms.gap[..., None], other_arms.shared[..., None], other_arms.own[..., None]
    best_own = other_arms.best_own[..., None]
    noise = best_own * normal[0] + shared * normal[1] + own * normal[2:]
    sd = np.maximum(other_arms.sd, 1e-150)[..., None]
    z = standardize_gap(gap, sd)
    discounts = np.empty((2, experiment_count, arm_count))
    for j in range(arm_count):
        arm_slice = np.s_[:, j : j + 1]
        slope = (shared * shared[arm_slice] + best_own**2) / sd[arm_slice] ** 2
        overtaking = sd[arm_slice] * (-ndtri_exp(np.log(uniform[0]) + log_ndtr(-z[arm_slice])) - z[arm_slice])
        advantages = np.maximum(noise - gap + slope * (overtaking + gap[arm_slice] - noise[arm_slice]), 0)
        advantages[arm_slice] = overtaking
        weight = overtaking[:, 0] / overtaking.sum(axis=2)
        discounts[0, :, j] = (weight * advantages.max(axis=1) / advantages.sum(axis=1)).sum(axis=1)
        discounts[1, :, j] = (1 / (advantages > 0).sum(axis=1)).mean(axis=1)
    return discounts


@cache
def generate_latin_hypercube(points: int, dimensions: int) -> Floats:
    """Return a fixed Latin hypercube, `dimensions` by `points`, ordered by multiples of roots of primes."""
    candidates = np.arange(2, 20 * dimensions + 20)
    primes = np.setdiff1d(candidates, np.outer(candidates[:60], candidates))[: dimensions - 1]
    steps = np.arange(1, points + 1)
    order = np.vstack([steps, np.outer(np.sqrt(primes), steps) % 1])
    return (order.argsort(axis=1).argsort(axis=1) + 0.5) / points
