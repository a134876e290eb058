"""How often the advice is wrong, on simulated experiments whose truth is known.

Each is acted on the first day that its action is not `keep_running`.
"""

import sys

import numpy as np
import pandas as pd

from validation.daily_runs import Trials, broadcast_lifts

WIN = 0.25  # large enough that the primary metric has stopped on day 7


def compute_ship_rate(decided: pd.DataFrame) -> float:
    return float((decided["action"] == "ship").mean())


def measure_harm_shipped(count: int, guardrails: int, units: int) -> float:
    """One guardrail is worse by four standard errors on day 7, and the others are harmless."""
    week, rate, lift = units / 3, Trials.guardrail_rate, 0.0
    for _ in range(20):
        lift = 4 * np.sqrt((rate * (1 - rate) + rate * (1 + lift) * (1 - rate * (1 + lift))) / week) / rate
    lifts = (lift, *[0.0] * (guardrails - 1))
    return compute_ship_rate(
        Trials(broadcast_lifts(WIN, count), units, guardrail_lifts=lifts).first_stop()[0]
    )


def measure_wins_held(count: int, guardrails: int, units: int) -> float:
    """True lifts are the positive half of the default prior. A win is one that is shipped or held."""
    lifts = broadcast_lifts(np.abs(np.random.default_rng(1).normal(0, 0.05, count)), count)
    actions = Trials(lifts, units, guardrail_lifts=(0.0,) * guardrails).first_stop()[0]["action"]
    return float((actions[actions.isin(["ship", "review_guardrail"])] == "review_guardrail").mean())


def measure_harm_at_margin_shipped(count: int, margin: float, units: int) -> float:
    trials = Trials(broadcast_lifts(WIN, count), units, guardrail_lifts=(margin,), margin=margin)
    return compute_ship_rate(trials.first_stop()[0])


def measure_clear_at_break_even(count: int, min_lift: float, units: int) -> float:
    decided = Trials(broadcast_lifts(min_lift, count), units, min_lift=min_lift).first_stop()[0]
    return float(((decided["action"] == "ship") & (decided["evidence"] == "clear")).mean())


def simulate_aa_actions(count: int, treatment_count: int, units: int, **design: object) -> pd.Series:
    """The share of A/A tests that get each action."""
    actions = Trials(broadcast_lifts(0.0, count, treatment_count), units, **design).first_stop()[0]["action"]
    return actions.value_counts(normalize=True).reindex(["ship", "stop_harm", "too_close"], fill_value=0)


def measure_coverage(count: int, spread: float, se: float) -> float:
    """Of the shrunken interval on a final result, where log ratios are Normal(0, spread²)."""
    truth = np.expm1(np.random.default_rng(2).normal(0, spread, count))
    decided = Trials(broadcast_lifts(truth, count), round(2 * 0.9 / 0.1 / se**2), days=1).final()[0]
    return float(((decided["shrunk_lift_lower"] < truth) & (truth < decided["shrunk_lift_upper"])).mean())


def main() -> None:
    count, missed = 2_000, []

    def report(name: str, value: float, low: float, high: float) -> None:
        print(f"{name:<70} {value:6.1%}", flush=True)
        if not low <= value <= high:
            missed.append(name)

    for units in (20_000, 200_000):
        size = f"{units:,} an arm"
        for guardrails in (1, 5):
            report(
                f"{size}, {guardrails} guardrails: harm shipped",
                measure_harm_shipped(count, guardrails, units),
                0,
                0.05,
            )
            report(
                f"{size}, {guardrails} harmless: wins held",
                measure_wins_held(count, guardrails, units),
                0,
                0.05,
            )
        report(
            f"{size}: harm at a margin of 20% shipped",
            measure_harm_at_margin_shipped(count, 0.2, units),
            0,
            0.05,
        )
        report(
            f"{size}: break-even of -2% shipped as clear",
            measure_clear_at_break_even(count, -0.02, units),
            0,
            0.05,
        )
    designs = {
        **{f"{units:,} an arm": (1, units, {}) for units in (5_000, 20_000, 200_000, 2_000_000)},
        "20,000 an arm, four arms": (3, 20_000, {}),
        "200,000 an arm, four arms": (3, 200_000, {}),
        "400,000 an arm, 42 days": (1, 400_000, {"days": 42}),
        "400,000 an arm in 42 days, no planned end": (1, 400_000, {"days": 42, "is_open_ended": True}),
        "50,000 an arm, five guardrails": (1, 50_000, {"guardrail_lifts": (0.0,) * 5}),
    }
    for name, (treatment_count, units, design) in designs.items():
        shares = simulate_aa_actions(count, treatment_count, units, **design)
        report(f"A/A, {name}: ship", shares["ship"], 0, 0.15)
        report(f"A/A, {name}: stop_harm", shares["stop_harm"], 0, 0.05)
    for spread in (0.01, 0.05, 0.3):
        for se in (0.005, 0.02, 0.05):
            report(
                f"Spread {spread}, standard error {se}: covered",
                measure_coverage(5 * count, spread, se),
                0.9,
                1,
            )
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
