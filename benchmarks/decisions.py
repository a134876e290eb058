"""ab__decisions and ab__power as experiments multiply, in CPU time: python -m benchmarks.decisions

The experiments are simulated, start half a day apart, and each learns its prior from those before it.
"""

import numpy as np
import pandas as pd

from benchmarks.library import measure_cpu_seconds
from facetlift import analyze_experiment_by_group
from facetlift.decisions.rule import decisions
from facetlift.planning import power_table

TODAY = pd.Timestamp("2026-03-01")
DAYS, DAILY_UNITS = 10, 1_000


def generate_inputs(experiment_count: int, running_share: float) -> list[pd.DataFrame]:
    """Every fourth experiment has four arms, and the others two."""
    rng, ids = np.random.default_rng(0), np.arange(experiment_count)
    is_running = ids < running_share * experiment_count
    start = TODAY - pd.to_timedelta(DAYS + np.where(is_running, 0, ids // 2), unit="D")
    experiments = pd.DataFrame({"experiment_id": ids.astype(str), "started_at": start}).assign(
        experiment_name="",
        control_variation="0",
        primary_metric="booking",
        window_hours=np.nan,
        first_exposed_at=start,
        ended_at=(start + pd.Timedelta(days=DAYS)).where(~is_running),
        planned_days=21,
        as_of=TODAY,
        credible_level=0.95,
        prior_sd=np.nan,
        evsi_tolerance=np.nan,
    )
    experiment_index, arm = np.nonzero(np.arange(4) < np.where(ids % 4, 2, 4)[:, None])
    arms = pd.DataFrame(
        {"experiment_id": experiment_index.astype(str), "metric": "booking", "variation": arm.astype(str)}
    )
    units = DAYS * DAILY_UNITS
    successes = rng.binomial(units, 0.1 * np.exp(rng.normal(0, 0.02, len(arms))))
    counts = arms.assign(
        successes=successes, failures=units - successes, is_final=~is_running[experiment_index]
    )
    history = pd.concat(
        arms.assign(
            as_of_date=(start[experiment_index] + pd.Timedelta(days=day)).date,
            units=(day + 1) * DAILY_UNITS,
            pending_units=0,
            adjusted_mean=successes / units,
        )
        for day in range(DAYS)
    )
    health = pd.DataFrame(columns=["experiment_id", "check_name", "severity"])
    return [experiments, analyze_experiment_by_group(counts, control="0").table, history, health]


def measure_decisions(experiment_count: int, running_share: float) -> str:
    frames = generate_inputs(experiment_count, running_share)
    decision_seconds, power_seconds = (
        measure_cpu_seconds(lambda: decisions(*frames)),
        measure_cpu_seconds(lambda: power_table(*frames)),
    )
    title = f"{experiment_count:,}, {running_share:.0%} running"
    return f"{title}: decisions {decision_seconds:.2f} s, power {power_seconds:.2f} s"


if __name__ == "__main__":
    for size in ((2_000, 0.1), (8_000, 0.1), (2_000, 1.0)):
        print(measure_decisions(*size))
