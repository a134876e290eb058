"""Coverage and false verdicts for ratios, quantiles and clusters: python -m validation.kinds [GROUP...]

All data is simulated. Sizes are units, or clusters, in both arms together.
"""

import sys

import numpy as np
import pandas as pd

from facetlift import analyze_experiment_by_group
from facetlift.analysis.history import history
from validation import kind_experiments as designs
from validation.frames import build_daily_frame, frame
from validation.kind_experiments import Columns, Design

LIFT = 0.1
_SCALED = {"quantile_value": 1, "quantile_error": 1}
_SCALED_MEANS = {
    **dict.fromkeys(("sample_mean", "sample_covariance", "denominator_covariance", "covariance_yw"), 1),
    "sample_variance": 2,
}

_CLUSTERS = (20, 40, 200, 2000)
GROUPS = {
    "ratio": {
        "order value, σ 0.5": (designs.build_order_value(0.5), (1000, 10_000)),
        "order value, σ 1": (designs.build_order_value(1), (2000, 8000, 20_000)),
        "order value, σ 1, CUPED": (designs.build_order_value(1, is_adjusted=True), (8000, 20_000)),
        "click-through, power 1": (designs.build_click_through(1), (1000, 5000, 20_000)),
        "click-through, power 0.5": (designs.build_click_through(0.5), (1000, 5000, 20_000)),
        "funnel step, 30%": (designs.build_funnel_step(0.3), (1200, 10_000)),
        "funnel step, 99%": (designs.build_funnel_step(0.99), (5000, 20_000)),
    },
    "clusters": {
        "conversion 30%, mildly uneven": (designs.build_clustered_conversion(0.3, 0.05, 0.4), _CLUSTERS),
        "conversion 30%, CUPED": (designs.build_clustered_conversion(0.3, 0.1, 0.4, True), _CLUSTERS),
        "conversion 30%, uneven": (designs.build_clustered_conversion(0.3, 0.1, 1), _CLUSTERS),
        "conversion 5%, very uneven": (designs.build_clustered_conversion(0.05, 0.1, 1.5), _CLUSTERS),
        "sum, mildly uneven": (designs.build_clustered_spend("sum", 0.2, 0.4), _CLUSTERS),
        "sum, skewed and uneven": (designs.build_clustered_spend("sum", 0.8, 1), _CLUSTERS),
        "ratio, very uneven": (designs.build_clustered_spend("ratio", 0.4, 1.5), _CLUSTERS),
    },
    "quantile": {
        "median": (designs.build_latency(0.5), (200, 2000)),
        "p95": (designs.build_latency(0.95), (1000, 6000)),
        "p95, power 1": (designs.build_latency(0.95, power=1), (4000,)),
        "p90 in steps of 5": (designs.build_latency(0.9, step=5), (4000,)),
        "p90, on the edge of a tie": (designs.build_tied_latency(0.9, 0.001), (4000,)),
        "p90, near the edge of a tie": (designs.build_tied_latency(0.9, 0.015), (4000,)),
        "median, clusters": (designs.build_latency(0.5, unevenness=0.7), (20, 100, 400)),
    },
}
RUNS = {"ratio": (3000, 300), "clusters": (6000, 500), "quantile": (1500, 150)}  # one look, and daily


def draw_columns(design: Design, size: int, share: float, runs: int, looks: int) -> Columns:
    """Columns shaped (looks, runs, arms). The variation has `share` of the size."""
    random = np.random.default_rng([size, looks, round(100 * share)])
    sizes = size - round(size * share), round(size * share)
    parts = np.array_split(np.arange(runs), 1 + runs * size // 10**6)
    arms = [[design.draw(random, len(part), each, looks) for part in parts] for each in sizes]
    return {
        name: np.stack([np.concatenate([part[name] for part in arm], axis=1) for arm in arms], axis=-1)
        for name in arms[0][0]
    }


def simulate_single_look(design: Design, size: int, share: float, runs: int) -> pd.Series:
    """Verdicts with no effect, and coverage on `ok` rows with a lift of 10% (none for a share)."""
    columns = {name: values[0] for name, values in draw_columns(design, size, share, runs, 1).items()}
    null = analyze_experiment_by_group(frame(**columns, kind=design.kind)).table[1::2]
    lift = 0 if design.truth < 1 else LIFT
    for name, power in (_SCALED if design.kind == "quantile" else _SCALED_MEANS).items():
        if name in columns:
            columns[name] = columns[name] * np.array([1, 1 + lift]) ** power
    table = analyze_experiment_by_group(frame(**columns, kind=design.kind)).table[1::2]
    ok = table[table["status"] == "ok"]
    truths = {"mean": design.truth * (1 + lift), "difference": design.truth * lift, "lift": lift}
    return pd.Series(
        {
            "ok": len(ok) / runs,
            **{
                name: ((ok[f"{name}_lower"] <= truth) & (truth <= ok[f"{name}_upper"])).mean()
                for name, truth in truths.items()
            },
            **{name: (null["verdict"] == name).mean() for name in ("better", "worse")},
        }
    )


def simulate_daily_looks(design: Design, size: int, share: float, runs: int, days: int = 28) -> float:
    """The share of A/A tests that ever show a verdict."""
    table = history(
        build_daily_frame(**draw_columns(design, size, share, runs, days)).assign(kind=design.kind)
    )
    return table["verdict"].isin(["better", "worse"]).groupby(table["experiment_id"]).any().mean()


def measure_group(group: str) -> pd.DataFrame:
    (runs, daily_runs), rows = RUNS[group], {}
    for name, (design, sizes) in GROUPS[group].items():
        for size in sizes:
            for share in (0.5, 0.1):
                row = simulate_single_look(design, size, share, runs)
                if size == sizes[-1] or group == "clusters":
                    row["28 looks"] = simulate_daily_looks(design, size, share, daily_runs)
                rows[name, size, f"{100 - 100 * share:.0f}/{100 * share:.0f}"] = row
    return pd.DataFrame(rows).T[["ok", "mean", "difference", "lift", "better", "worse", "28 looks"]]


def main() -> None:
    for group in sys.argv[1:] or GROUPS:
        print((100 * measure_group(group)).round(1).to_string(na_rep=""), flush=True)


if __name__ == "__main__":
    main()
