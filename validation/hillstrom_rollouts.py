"""Choose a plan on a random half of Hillstrom's customers, and value it on the other half.

Data: Kevin Hillstrom, MineThatData E-Mail Analytics and Data Mining Challenge, 2008. The halves of
different splits overlap, so their spread is not the error of the average.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from facetlift import analyze_experiment_by_group
from facetlift.decisions import rule
from facetlift.decisions.traffic import HISTORY_COLUMNS

CONTROL, BOTH = "No E-Mail", ["Mens E-Mail", "Womens E-Mail"]
DIMENSIONS = ["channel", "history_segment", "zip_code", "newbie", "mens", "womens"]
START = pd.Timestamp("2008-03-01")


def cross_validate(
    directory: Path, metric: str, treatment_count: list[str], min_lift: float, count: int
) -> pd.DataFrame:
    """For each split, the decision on one half and lifts on the other. A payoff is net of `min_lift`."""
    customers = pd.read_csv(directory / "hillstrom.csv.gz").rename(columns={"segment": "variation"})
    customers = customers[customers["variation"].isin([CONTROL, *treatment_count])].assign(overall="all")
    rng = np.random.default_rng(0)
    is_first = rng.random((count, len(customers))) < 0.5
    first, second = (
        pd.concat(_count_outcomes(customers, metric, x), ignore_index=True) for x in (is_first, ~is_first)
    )

    experiments = pd.DataFrame({"experiment_id": np.arange(count).astype(str)}).assign(
        **dict.fromkeys(("window_hours", "planned_days", "prior_sd", "evsi_tolerance"), np.nan),
        **dict.fromkeys(("started_at", "first_exposed_at"), START),
        **dict.fromkeys(("ended_at", "as_of"), START + pd.Timedelta(days=14)),
        experiment_name="",
        control_variation=CONTROL,
        primary_metric=metric,
        credible_level=0.95,
        min_lift=min_lift,
    )
    analysis = analyze_experiment_by_group(first.assign(metric=metric), control=CONTROL)
    rest = pd.DataFrame(columns=HISTORY_COLUMNS), analysis.health
    tables = rule.build_decision_tables(experiments, analysis.table, *rest)
    decided, plans = tables.decisions.set_index("experiment_id"), tables.rollouts
    single = rule.decisions(experiments, analysis.table.query("dimension == 'overall'"), *rest)

    planned, whole = (
        _estimate_policy_value(plans, second),
        _estimate_policy_value(single.assign(dimension="overall", segment="all"), second),
    )
    planned = planned.combine_first(whole)
    return decided[["action", "rollout_dimension"]].assign(
        promised=decided["rollout_lift"],
        delivered=planned["lift"],
        single=whole["lift"],
        payoff=planned["lift"] - min_lift * planned["reach"],
        single_payoff=whole["lift"] - min_lift * whole["reach"],
    )


def _count_outcomes(customers: pd.DataFrame, metric: str, chosen: np.ndarray) -> Iterator[pd.DataFrame]:
    outcome = customers[metric].to_numpy()
    for dimension in ["overall", *DIMENSIONS]:
        for (segment, variation), rows in customers.groupby([dimension, "variation"]).indices.items():
            yield pd.DataFrame(
                {
                    "experiment_id": np.arange(len(chosen)).astype(str),
                    "dimension": dimension,
                    "segment": str(segment),
                    "variation": variation,
                    "units": chosen[:, rows].sum(axis=1),
                    "successes": chosen[:, rows] @ outcome[rows],
                }
            )


def _estimate_policy_value(plans: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Each plan's lift in `counts`, and its reach: the mailed segments' share of the control's total."""
    cell = ["experiment_id", "dimension", "segment"]
    counts = counts.assign(
        total=counts["successes"] / counts["units"] * counts.groupby(cell)["units"].transform("sum")
    )
    rows = plans[[*cell, "variation"]].merge(counts)
    rows = rows.merge(
        counts.loc[counts["variation"] == CONTROL, [*cell, "total"]], on=cell, suffixes=("", "_control")
    )
    rows["mailed"] = rows["total_control"] * (rows["variation"] != CONTROL)
    sums = rows.groupby("experiment_id")[["total", "total_control", "mailed"]].sum()
    return pd.DataFrame(
        {"lift": sums["total"] / sums["total_control"] - 1, "reach": sums["mailed"] / sums["total_control"]}
    )


def main() -> None:
    if "FACETLIFT_DATA" not in os.environ:
        print("Skipped: set FACETLIFT_DATA to the directory that holds hillstrom.csv.gz.")
        return
    for metric, treatment_count, min_lift in [
        ("visit", BOTH, 0),
        ("conversion", BOTH, 0),
        ("visit", BOTH[1:], 0),
        ("conversion", BOTH[1:], 0),
        ("visit", BOTH[1:], 0.25),
    ]:
        results = cross_validate(Path(os.environ["FACETLIFT_DATA"]), metric, treatment_count, min_lift, 500)
        split = results[results["action"] == "ship_to_segments"]
        payoff, single_payoff = results[["payoff", "single_payoff"]].mean()
        print(f"{metric}, {' and '.join(treatment_count)}, min_lift {min_lift}")
        print(
            f"  split {len(split) / len(results):.1%}: {split['rollout_dimension'].value_counts().to_dict()}"
        )
        print(f"  payoff {payoff:.1%} against {single_payoff:.1%} with one arm")
        if len(split):
            promised, delivered, single = split[["promised", "delivered", "single"]].mean()
            print(f"  where split: promised {promised:.1%}, delivered {delivered:.1%}, one arm {single:.1%}")


if __name__ == "__main__":
    main()
