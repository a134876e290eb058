"""Coverage and false verdicts on simulated revenue: python -m validation.revenue

97% of units spend nothing, and the rest a log-normal amount whose logarithm has deviation `sigma`.
"""

import numpy as np
import pandas as pd

from facetlift import analyze_experiment_by_group
from facetlift.analysis.history import history
from validation.frames import build_daily_frame, frame

BUYERS = 0.03
SIZES = (
    1_000,
    3_000,
    5_000,
    10_000,
    15_000,
    20_000,
    25_000,
    30_000,
    40_000,
    50_000,
    70_000,
    100_000,
)  # of the smaller arm
LIFT = 0.1


def draw_spend(random: np.random.Generator, units: np.ndarray, sigma: float) -> np.ndarray:
    """Buyers, the sum and the sum of squares for each group of units, stacked."""
    buyers = random.binomial(units, BUYERS)
    sums = np.zeros((2, buyers.size))
    for groups in np.array_split(np.arange(buyers.size), 1 + buyers.sum() // 10**6):
        counts = buyers.ravel()[groups]
        orders = np.exp(sigma * random.standard_normal(counts.sum(), dtype=np.float32)).astype(float)
        owner = np.repeat(np.arange(len(groups)), counts)
        sums[:, groups] = [np.bincount(owner, values, len(groups)) for values in (orders, orders**2)]
    return np.concatenate([buyers[None], sums.reshape(2, *buyers.shape)])


def compute_moments(
    units: np.ndarray, totals: np.ndarray, scale: np.ndarray | float = 1
) -> dict[str, np.ndarray]:
    buyers, first, second = totals
    return {
        "units": units,
        "nonzero_units": buyers,
        "sample_mean": scale * first / units,
        "sample_variance": scale**2 * (second - first**2 / units) / (units - 1),
    }


def simulate_single_look(
    sigma: float, size: int, control_share: int, runs: int, seed: int = 0
) -> pd.DataFrame:
    """Among `ok` rows: coverage under a true lift of 10%, and verdicts when there is none."""
    random = np.random.default_rng([seed, size, control_share])
    # A large control is built from a common stock of groups, which saves drawing all of its orders.
    stock = draw_spend(random, np.full(2 * runs, size), sigma)
    parts = random.integers(runs, 2 * runs, (runs, control_share))
    parts[:, 0] = np.arange(runs, 2 * runs)
    totals = np.stack([stock[:, parts].sum(axis=-1), stock[:, :runs]], axis=-1)
    units = np.tile([size * control_share, size], (runs, 1))
    mean = BUYERS * np.exp(sigma**2 / 2)

    results = {}
    for given, dropped in (("with nonzero_units", []), ("moments only", ["nonzero_units"])):
        same, lifted = (
            analyze_experiment_by_group(
                frame(**compute_moments(units, totals, scale)).drop(columns=dropped)
            ).table.query("status == 'ok' and not is_control")
            for scale in (1, np.array([1, 1 + LIFT]))
        )
        truths = {"mean": mean * (1 + LIFT), "difference": mean * LIFT, "lift": LIFT}
        results[given] = {
            "ok": len(lifted) / runs,
            **{
                n: ((lifted[f"{n}_lower"] <= v) & (v <= lifted[f"{n}_upper"])).mean()
                for n, v in truths.items()
            },
            **{name: (same["verdict"] == name).sum() / runs for name in ("better", "worse")},
        }
    return pd.DataFrame(results).T


def simulate_daily_looks(sigma: float, daily_units: tuple[int, ...], runs: int, days: int = 28) -> float:
    """The share of A/A tests that ever show a verdict."""
    units = np.broadcast_to(daily_units, (days, runs, len(daily_units)))
    totals = draw_spend(np.random.default_rng(sum(daily_units)), units, sigma).cumsum(axis=1)
    table = history(build_daily_frame(**compute_moments(units.cumsum(axis=0), totals)))
    return table["verdict"].isin(["better", "worse"]).groupby(table["experiment_id"]).any().mean()


def summarize_sizes(sizes: pd.DataFrame) -> pd.Series:
    """Coverage over all `ok` rows, and at the worst size where most rows, or 5% of them, are `ok`."""
    covered, usual = sizes[["mean", "difference", "lift"]], sizes["ok"] >= 0.5
    overall = covered.mul(sizes["ok"], axis=0).sum() / sizes["ok"].sum()
    first = pd.Series({"ok from": sizes[usual].index.get_level_values("size").min()})
    edge = covered[sizes["ok"] >= 0.05].min().add_prefix("edge ")
    worst = pd.concat([covered[usual].min().add_prefix("worst "), edge])
    return pd.concat([first, 100 * overall, 100 * worst, 100 * sizes[["better", "worse"]].max()])


def main() -> None:
    runs = {
        (sigma, split, size): simulate_single_look(sigma, size, share, runs=10_000)
        for sigma in (0.5, 1.0, 1.25, 1.5)
        for split, share in (("50/50", 1), ("90/10", 9))
        for size in SIZES
    }
    table = pd.concat(runs, names=["sigma", "split", "size", "given"])
    print(table.groupby(["given", "sigma", "split"]).apply(summarize_sizes).round(1).to_string())
    for sigma in (1.0, 1.5):
        for daily_units in ((4000, 4000), (27000, 3000)):
            rate = simulate_daily_looks(sigma, daily_units, runs=2000)
            print(f"28 daily looks, sigma {sigma}, {daily_units} units a day: any verdict in {rate:.1%}")


if __name__ == "__main__":
    main()
