"""The stopping rule on simulated experiments whose true effects are known.

First the simulation of Pananos, "A More Complete Post on Decision Theory and EVSI in A/B Testing" (2026).
Then the default tolerance, in worlds that agree with the prior and in worlds that do not.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from facetlift.stats.futures import simulate_run
from facetlift.stats.prior import compute_mean_absolute_effect
from facetlift.stats.stopping import DEFAULT_TOLERANCE, first_stop

PRIOR_SD = 0.05
PUBLISHED_TOLERANCE, PUBLISHED_MEDIAN = 0.001, 11
PUBLISHED_DECILES = np.array([3, 3, 5, 7, 9, 11, 13, 14, 14, 14])
# 80% power at the prior's mean absolute effect.
FINAL_SE = compute_mean_absolute_effect(np.array(PRIOR_SD)) / (ndtri(0.975) + ndtri(0.8))

Truth = Callable[[np.random.Generator, int], np.ndarray]


def draw_normal(sd: float, arms: int = 2) -> Truth:
    return lambda rng, count: rng.normal(0, sd / np.sqrt(2), (count, arms))


def draw_heavy_tailed(rng: np.random.Generator, count: int) -> np.ndarray:
    return np.column_stack([np.zeros(count), rng.standard_t(3, count) * PRIOR_SD / np.sqrt(3)])


# The true scores, the planned days, and the final standard error.
WORLDS: dict[str, tuple[Truth, int, float]] = {
    "as the prior says": (draw_normal(PRIOR_SD), 21, FINAL_SE),
    "the same, planned for 42 days": (draw_normal(PRIOR_SD), 42, FINAL_SE),
    "four arms": (draw_normal(PRIOR_SD, arms=4), 42, FINAL_SE),
    "heavy tails (t with 3 degrees of freedom)": (draw_heavy_tailed, 42, FINAL_SE),
    "a tenth of the traffic": (draw_normal(PRIOR_SD), 42, FINAL_SE * np.sqrt(10)),
    "effects three times the prior's": (draw_normal(3 * PRIOR_SD), 42, FINAL_SE),
    "effects a third of the prior's": (draw_normal(PRIOR_SD / 3), 42, FINAL_SE),
}
# A large site before it has learned a prior. The threshold scales with the prior, so it is eight times too
# lax, and the rule falls short of 95% of the gain. It is reported as a limit, and not held to the target.
PRIOR_FAR_TOO_WIDE = (draw_normal(PRIOR_SD / 8), 42, FINAL_SE / 8)


@dataclass(frozen=True)
class Outcomes:
    """Arrays of two rows hold the figure at the stop, then at the planned end."""

    effect: np.ndarray
    days: np.ndarray
    planned_days: int
    gain: np.ndarray
    error: np.ndarray
    ships: np.ndarray

    @property
    def share_of_days(self) -> float:
        return float(self.days.mean() / self.planned_days)

    @property
    def share_of_gain(self) -> float:
        return float(self.gain[0].sum() / self.gain[1].sum())

    @property
    def days_saved(self) -> np.ndarray:
        return self.planned_days - self.days

    def days_saved_by_decile(self) -> np.ndarray:
        by_size = self.days_saved[np.argsort(np.abs(self.effect))]
        return np.median(by_size.reshape(10, -1), axis=1)


def simulate(truth: Truth, planned_days: int, final_se: float, tolerance: float, count: int) -> Outcomes:
    rng = np.random.default_rng(0)
    scores = truth(rng, count)
    effects = scores - scores[:, :1]
    days = np.arange(1.0, planned_days + 1)
    looks = simulate_run(scores, np.array(final_se**2 * planned_days / 2), days, PRIOR_SD, rng)
    stop = first_stop(looks, days, tolerance)
    each, moments = np.arange(count), np.stack([stop, np.full(count, planned_days - 1)])
    chosen = np.array([look.leader for look in looks])[moments, each]
    estimates = np.array([look.effects[0][:, 1] for look in looks])[moments, each]
    return Outcomes(
        effects[:, 1], days[stop], planned_days, effects[each, chosen], estimates - effects[:, 1], chosen > 0
    )


def simulate_published(count: int) -> Outcomes:
    return simulate(draw_normal(PRIOR_SD), 21, FINAL_SE, PUBLISHED_TOLERANCE, count)


def main() -> None:
    run = simulate_published(200_000)
    deciles = run.days_saved_by_decile()
    at_stop, at_end = np.sqrt((run.error**2).mean(axis=1))
    print(f"Published simulation: median saved {np.median(run.days_saved):g} (published {PUBLISHED_MEDIAN})")
    print(f"  by decile of the effect's size {deciles.astype(int)} (published {PUBLISHED_DECILES})")
    print(f"  RMS error {at_stop:.4f} at the stop, {at_end:.4f} at the end: {at_stop / at_end - 1:+.0%}")
    print(f"  true gain kept {run.share_of_gain:.2%}")
    is_met = np.median(run.days_saved) == PUBLISHED_MEDIAN and np.abs(deciles - PUBLISHED_DECILES).max() <= 1

    print(f"\nDefault tolerance {DEFAULT_TOLERANCE}, 20,000 experiments a row")
    for name, world in WORLDS.items():
        run = simulate(*world, DEFAULT_TOLERANCE, 20_000)
        print(f"  {name:<45} days {run.share_of_days:.0%}  true gain {run.share_of_gain:.1%}")
        is_met &= run.share_of_gain >= 0.95
    run, name = (
        simulate(*PRIOR_FAR_TOO_WIDE, DEFAULT_TOLERANCE, 20_000),
        "effects and errors an eighth of the prior's",
    )
    print(f"  {name:<45} days {run.share_of_days:.0%}  true gain {run.share_of_gain:.1%}")
    nothing = simulate(draw_normal(0), 42, FINAL_SE, DEFAULT_TOLERANCE, 20_000)
    print(
        f"  {'no effects at all':<45} days {nothing.share_of_days:.0%}  B leads {nothing.ships[0].mean():.0%}"
    )
    if not is_met:
        sys.exit("Missed the published figures, or 95% of the true gain.")


if __name__ == "__main__":
    main()
