"""False verdicts in simulated A/A tests of a conversion rate: python -m validation.false_verdicts"""

import numpy as np
import pandas as pd
from scipy.stats import binom

from facetlift import analyze_experiment_by_group
from facetlift.analysis.history import history
from validation.frames import build_daily_frame, frame

RATE = 0.05


def enumerate_single_look(units: tuple[int, int], rate: float = RATE) -> pd.Series:
    """The chance of each verdict, summed over every likely pair of counts: no simulation error."""
    counts = [np.arange(binom.ppf(1e-5, n, rate), binom.isf(1e-5, n, rate) + 1) for n in units]
    successes = np.stack(np.meshgrid(*counts), axis=-1).reshape(-1, 2)
    chance = binom.pmf(successes, units, rate).prod(axis=1)
    table = analyze_experiment_by_group(frame(successes=successes, units=np.array(units))).table
    verdicts = table["verdict"][1::2]
    return pd.Series({name: chance[(verdicts == name).to_numpy()].sum() for name in ("better", "worse")})


def simulate_single_look(units: tuple[int, ...], runs: int, lift: float = 0) -> pd.Series:
    successes = np.random.default_rng(units).binomial(
        units, _compute_verdict_rates(len(units), lift), (runs, len(units))
    )
    return _compute_verdict_shares(
        analyze_experiment_by_group(frame(successes=successes, units=np.array(units))).table
    )


def simulate_daily_looks(units: tuple[int, ...], runs: int, lift: float = 0, days: int = 28) -> pd.Series:
    """`units` is each arm's total by the last day."""
    random = np.random.default_rng(units)
    daily = random.poisson(np.array(units) / days, (days, runs, len(units)))
    successes = random.binomial(daily, _compute_verdict_rates(len(units), lift))
    return _compute_verdict_shares(
        history(build_daily_frame(successes=successes.cumsum(axis=0), units=daily.cumsum(axis=0)))
    )


def _compute_verdict_rates(arms: int, lift: float) -> np.ndarray:
    return RATE * (1 + lift * (np.arange(arms) > 0))


def _compute_verdict_shares(table: pd.DataFrame) -> pd.Series:
    seen = pd.DataFrame({name: table["verdict"] == name for name in ("better", "worse")})
    seen["any"] = seen["better"] | seen["worse"]
    seen["plain interval"] = (table["difference_lower"] > 0) | (table["difference_upper"] < 0)
    return seen.groupby(table["experiment_id"]).any().mean()


def main() -> None:
    sizes = np.geomspace(100, 4000, 24).astype(int)
    for split, share in (("50/50", 1), ("70/30", 7 / 3), ("90/10", 9), ("10/90", 1 / 9)):
        pairs = [(round(n * max(share, 1)), round(n / min(share, 1))) for n in sizes]
        rates = pd.DataFrame([enumerate_single_look(units) for units in pairs])
        worst = 100 * rates.assign(any=rates.sum(axis=1)).max()
        print(f"One look, {split}, exact, worst of 24 sizes from 100 to 4,000:", worst.round(2).to_dict())

    results = {
        ("one look", units): simulate_single_look(units, 40_000)
        for units in ((50_000,) * 2, (90_000, 10_000))
    }
    results |= {("one look", (n,) * 5): simulate_single_look((n,) * 5, 20_000) for n in (500, 50_000)}
    for units in ((2_000,) * 2, (50_000,) * 2, (5 * 10**6,) * 2, (90_000, 10_000), (20_000,) * 5):
        results["28 looks", units] = simulate_daily_looks(units, 3000)
    for lift in (0.08, 0.12):
        results[f"one look, lift {lift}", (50_000,) * 2] = simulate_single_look((50_000,) * 2, 3000, lift)
        results[f"28 looks, lift {lift}", (50_000,) * 2] = simulate_daily_looks((50_000,) * 2, 1000, lift)
    print((100 * pd.DataFrame(results).T).round(2).to_string())


if __name__ == "__main__":
    main()
