"""Segments of simulated ratio, quantile and clustered A/A tests: python -m validation.kind_segments"""

import numpy as np
import pandas as pd

from facetlift import analyze_experiment_by_group
from facetlift.inputs.unit_rows import of_totals
from validation import kind_experiments as designs
from validation.frames import FROM_DBT, frame
from validation.kind_experiments import Design
from validation.kinds import draw_columns

SEGMENTS = 6


def simulate_independent_segments(design: Design, size: int, share: float, runs: int) -> pd.DataFrame:
    """Segments of `size` that have no unit in common, as a selection from ab__moments."""
    columns = draw_columns(design, size, share, runs * SEGMENTS, 1)
    return pd.concat(
        frame(**{name: values[0, at::SEGMENTS] for name, values in columns.items()}, segment=f"s{at}")
        for at in range(SEGMENTS)
    ).assign(kind=design.kind, exposed_units=np.nan, **FROM_DBT)


def simulate_shared_clusters(clusters: int, intraclass_correlation: float, runs: int) -> pd.DataFrame:
    """A conversion of 30%, where every cluster has units in every segment."""
    random, shape = np.random.default_rng(clusters), (runs, 2, clusters // 2)
    weight = 1 / intraclass_correlation - 1
    sizes = random.poisson(random.lognormal(3, 0.5, shape), (SEGMENTS, *shape)) + 1
    successes = random.binomial(sizes, random.beta(0.3 * weight, 0.7 * weight, shape))
    cells = {f"s{at}": (successes[at], sizes[at]) for at in range(SEGMENTS)}
    cells["all"] = successes.sum(axis=0), sizes.sum(axis=0)
    return pd.concat(
        frame(**of_totals({"y": y}, size), successes=y.sum(axis=-1), segment=name)
        for name, (y, size) in cells.items()
    )


def measure_false_findings(data: pd.DataFrame) -> pd.Series:
    """Shares of experiments, and the coverage of pooled intervals on `ok` rows."""
    result = analyze_experiment_by_group(data)
    table = result.table.query("not is_control and segment != 'all'")
    found = pd.DataFrame(
        {
            "verdict": table["verdict"].isin(["better", "worse"]),
            "differs": table["differs_from_rest"].fillna(False),
        }
    )
    ok = table[table["status"] == "ok"]
    shares = found.groupby(table["experiment_id"]).any().mean().astype(float)
    shares["segment_ratio"] = (result.health["check_name"] == "segment_ratio").sum() / table[
        "experiment_id"
    ].nunique()
    shares["ok"] = len(ok) / len(table)
    shares["pooled covers"] = ((ok["pooled_lift_lower"] <= 0) & (ok["pooled_lift_upper"] >= 0)).mean()
    return shares


def main() -> None:
    cases = {
        "order value": lambda: simulate_independent_segments(designs.build_order_value(0.5), 2000, 0.5, 2000),
        "order value, 90/10": lambda: simulate_independent_segments(
            designs.build_order_value(0.5), 6000, 0.1, 1000
        ),
        "p90": lambda: simulate_independent_segments(designs.build_latency(0.9), 1500, 0.5, 600),
        "30 clusters in each segment": lambda: simulate_independent_segments(
            designs.build_clustered_conversion(0.3, 0.05, 0.4), 30, 0.5, 4000
        ),
        "30 clusters across segments": lambda: simulate_shared_clusters(30, 0.05, 4000),
        "200 clusters across segments": lambda: simulate_shared_clusters(200, 0.2, 4000),
    }
    shares = pd.DataFrame({name: measure_false_findings(data()) for name, data in cases.items()}).T
    print((100 * shares).round(1).to_string())


if __name__ == "__main__":
    main()
