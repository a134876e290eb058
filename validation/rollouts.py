"""Plans by segment, on simulated experiments whose true lifts are known.

There are four dimensions with uneven segments. The overall lift has spread 0.03, and the segments of the
first dimension scatter around it. All-or-nothing is the same rule, shown only the overall rows, with
its best guess taken.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from validation.daily_runs import Trials

SHARES = (
    np.array([0.4, 0.3, 0.15, 0.1, 0.05]),
    np.array([0.5, 0.4, 0.1]),
    np.array([0.35, 0.25, 0.15, 0.12, 0.08, 0.05]),
    np.array([0.7, 0.2, 0.07, 0.03]),
)
LIFT_SPREAD = 0.03


def build_trials(
    count: int, units: int, spread: float, lift_spread: float = LIFT_SPREAD, treatment_count: int = 1
) -> Trials:
    rng = np.random.default_rng(3)
    deviations = rng.normal(0, spread, (count, treatment_count, len(SHARES[0])))
    deviations -= (deviations @ SHARES[0])[..., None]
    return Trials(rng.normal(0, lift_spread, (count, treatment_count, 1)) + deviations, units, shares=SHARES)


@dataclass(frozen=True)
class Outcome:
    gain: float  # the true lift of following the advice, on average
    promised_over_delivered: float
    coverage: float
    split_share: float
    days: float


def score_outcome(world: Trials, decided: pd.DataFrame, plans: pd.DataFrame) -> Outcome:
    lifts = np.insert(world.lifts, 0, 0, axis=1)
    overall = lifts @ SHARES[0]
    gains = overall[decided.index, decided["variation"].fillna("0").astype(int)]

    run, arm = (plans[name].astype(int).to_numpy() for name in ("experiment_id", "variation"))
    dimension, segment = (plans[name].str[1:].astype(int).to_numpy() for name in ("dimension", "segment"))
    truth = np.where(dimension == 0, lifts[run, arm, np.where(dimension == 0, segment, 0)], overall[run, arm])
    shares = np.array([SHARES[d][s] for d, s in zip(dimension, segment, strict=True)])
    is_split = (decided["action"] == "ship_to_segments").to_numpy()
    gains[is_split] = np.bincount(run, shares * truth, len(gains))[is_split]
    is_covered = (plans["expected_lift_lower"] < truth) & (truth < plans["expected_lift_upper"])
    return Outcome(
        gain=gains.mean(),
        promised_over_delivered=decided["rollout_lift"][is_split].sum() / (gains[is_split].sum() or np.nan),
        coverage=is_covered[arm > 0].mean(),
        split_share=is_split.mean(),
        days=decided["day"].mean(),
    )


def compare_with_single_arm(world: Trials, *, is_daily: bool) -> tuple[Outcome, Outcome]:
    """With segments, and all-or-nothing."""
    decide = world.first_stop if is_daily else world.final
    return score_outcome(world, *decide()), score_outcome(world, *decide(by_segment=False))


def measure_split_rate(world: Trials) -> float:
    """The share that are told to split on any day, had they all run to the end."""
    rows = np.arange(len(world.lifts))
    days = [world.look(day, rows)[0]["action"] == "ship_to_segments" for day in range(7, world.days + 1)]
    return float(pd.concat(days, axis=1).any(axis=1).mean())


def main() -> None:
    missed = []
    # Experiments, units an arm, treatments, the segments' spread, whether daily, and the gain to reach.
    settings = [
        (4_000, 50_000, 1, 0.10, False, 2.5),
        (4_000, 50_000, 1, 0.15, False, 3.3),
        (1_000, 50_000, 1, 0.15, True, 2),
        (2_000, 10_000, 1, 0.15, False, 1),
        (2_000, 250_000, 1, 0.10, False, 1),
        (2_000, 250_000, 1, 0.03, False, 1),
        (1_000, 50_000, 2, 0.10, False, 1),
    ]
    for count, units, treatment_count, spread, is_daily, least in settings:
        split, single = compare_with_single_arm(
            build_trials(count, units, spread, treatment_count=treatment_count), is_daily=is_daily
        )
        name = f"{units:,} an arm, {treatment_count + 1} arms, spread {spread}{', first stop' * is_daily}"
        print(
            f"{name}: gain {split.gain:.2%} against {single.gain:.2%}, {split.gain / single.gain:.2f} times, "
            f"split {split.split_share:.0%}, promised/delivered {split.promised_over_delivered:.2f}, "
            f"covered {split.coverage:.1%}, days {split.days:.1f} against {single.days:.1f}",
            flush=True,
        )
        is_calibrated = 0.9 <= split.promised_over_delivered <= 1.1 and split.coverage >= 0.9
        if split.gain < least * single.gain or not is_calibrated:
            missed.append(name)

    # A limit, and not held to the target: differences smaller than their errors are found only when lucky.
    faint = score_outcome(world := build_trials(4_000, 50_000, 0.05), *world.final())
    print(
        f"Spread 0.05: split {faint.split_share:.0%}, promised/delivered {faint.promised_over_delivered:.2f}"
    )

    for units in (10_000, 50_000, 250_000):
        for lift_spread in (0, LIFT_SPREAD):
            world = build_trials(400, units, 0, lift_spread)
            split, single = compare_with_single_arm(world, is_daily=True)
            name, false_splits = (
                f"{units:,} an arm, one lift of spread {lift_spread}",
                measure_split_rate(world),
            )
            extra = split.days / single.days - 1
            print(f"{name}: ever split {false_splits:.1%}, extra days {extra:.1%}", flush=True)
            if false_splits > 0.05 or extra > 0.1:
                missed.append(name)
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
