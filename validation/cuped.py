"""CUPED on simulated outcomes, and on Hillstrom's real ones: python -m validation.cuped"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from facetlift import analyze_experiment_by_group
from validation.frames import data_folder, frame

COVARIATE = ["covariate_mean", "covariate_variance", "sample_covariance"]


def compute_unit_moments(outcome: np.ndarray, covariate: np.ndarray) -> dict[str, np.ndarray]:
    """Units run along the last axis."""
    units = outcome.shape[-1]
    y, x = (values - values.mean(axis=-1, keepdims=True) for values in (outcome, covariate))
    return {
        "units": np.full(outcome.shape[:-1], units),
        "sample_mean": outcome.mean(axis=-1),
        "sample_variance": (y * y).sum(axis=-1) / (units - 1),
        "covariate_mean": covariate.mean(axis=-1),
        "covariate_variance": (x * x).sum(axis=-1) / (units - 1),
        "sample_covariance": (x * y).sum(axis=-1) / (units - 1),
    }


def simulate(kind: str, effect: float, runs: int, units: int = 1000, correlation: float = 0.8) -> pd.Series:
    """A normal outcome with mean 3 and deviation 1. A conversion is that outcome passing 3.5."""
    random = np.random.default_rng(8)
    before, noise = random.standard_normal((2, runs, 2, units), dtype=np.float32).astype(float)
    after = 3 + correlation * before + np.sqrt(1 - correlation**2) * noise + np.array([[0], [effect]])
    if kind == "conversion":
        data = frame(
            **compute_unit_moments(1.0 * (after > 3.5), 1.0 * (before > 0.5)), successes=(after > 3.5).sum(-1)
        )
        base, difference = ndtr(-0.5), ndtr(effect - 0.5) - ndtr(-0.5)
    else:
        data, base, difference = frame(**compute_unit_moments(after, before)), 3, effect
    adjusted, plain = (
        analyze_experiment_by_group(d).table[1::2] for d in (data, data.drop(columns=COVARIATE))
    )
    widths = [(t["difference_upper"] - t["difference_lower"]).mean() for t in (adjusted, plain)]
    truths = {"difference": difference, "lift": difference / base}
    return pd.Series(
        {
            "width ratio": widths[0] / widths[1],
            "variance_reduction": adjusted["variance_reduction"].mean(),
            "bias / sd": (adjusted["difference"].mean() - difference) / adjusted["difference"].std(),
            **{
                f"{name} coverage": (
                    (adjusted[f"{name}_lower"] <= v) & (v <= adjusted[f"{name}_upper"])
                ).mean()
                for name, v in truths.items()
            },
            "any verdict": adjusted["verdict"].isin(["better", "worse"]).mean(),
        }
    )


def simulate_rare_conversions(units: tuple[int, int], runs: int) -> pd.Series:
    """Verdicts in A/A tests at a 2% rate, where half of those who converted before do so again."""
    counts = np.random.default_rng(units).multinomial(units, [0.01, 0.01, 0.01, 0.97], (runs, 2))
    both, now, before = counts[..., 0], counts[..., :2].sum(-1), counts[..., ::2].sum(-1)
    n = np.array(units)
    data = frame(
        units=n,
        successes=now,
        covariate_mean=before / n,
        covariate_variance=before * (1 - before / n) / (n - 1),
        sample_covariance=(both - now * before / n) / (n - 1),
    )
    verdicts = analyze_experiment_by_group(data).table["verdict"][1::2]
    return pd.Series({name: (verdicts == name).mean() for name in ("better", "worse")})


def analyze_hillstrom_spend(directory: Path) -> pd.DataFrame:
    """Spend per customer against no e-mail, plain and adjusted for last year's spend."""
    customers = pd.read_csv(directory / "hillstrom.csv.gz")
    data = pd.DataFrame(
        {
            "variation": name,
            "nonzero_units": (arm["spend"] != 0).sum(),
            **{
                k: float(v)
                for k, v in compute_unit_moments(arm["spend"].to_numpy(), arm["history"].to_numpy()).items()
            },
        }
        for name, arm in customers.groupby("segment")
    )
    tables = {
        name: analyze_experiment_by_group(rows, control="No E-Mail").table[1:].set_index("variation")
        for name, rows in (("plain", data.drop(columns=COVARIATE)), ("cuped", data))
    }
    table = pd.concat(tables)
    error = (table["difference_upper"] - table["difference"]) / ndtri(0.975)
    return table[["difference", "variance_reduction", "status", "verdict"]].assign(error=error)


def main() -> None:
    results = {(kind, e): simulate(kind, e, runs=10_000) for kind in ("sum", "conversion") for e in (0, 0.3)}
    print(pd.DataFrame(results).T.round(3).to_string())
    for units in ((300, 300), (1000, 1000), (2700, 300), (9000, 1000), (90_000, 10_000)):
        print("A/A, rare conversions", units, simulate_rare_conversions(units, 40_000).round(4).to_dict())
    print(analyze_hillstrom_spend(data_folder()).round(6).to_string())


if __name__ == "__main__":
    main()
