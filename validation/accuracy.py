"""The worst errors of the conversion posteriors against exact integration: python -m validation.accuracy"""

from itertools import product

import numpy as np
import pandas as pd

from facetlift import analyze_experiment_by_group
from validation import exact
from validation.frames import frame

Counts = tuple[np.ndarray, np.ndarray]  # successes and units, each of shape (experiments, arms)


def build_corner_counts() -> Counts:
    """Every pair of arms with no, few, half, nearly all or all successes, from 1 to 1e9 units."""
    arms = {
        (min(max(successes, 0), units), units)
        for units in (1, 10, 30, 1000, 10**6, 10**9)
        for successes in (0, 1, 3, 15, units // 2, units - 3, units)
    }
    pairs = np.array(list(product(sorted(arms), repeat=2)))
    return pairs[..., 0], pairs[..., 1]


def draw_random_counts(experiments: int, arms: int, seed: int) -> Counts:
    """Arms with one true rate, so that they overlap. Half the tests have arms of wildly different sizes."""
    random = np.random.default_rng(seed)
    common = random.uniform(1, 9, (experiments, 1))
    spread = random.choice([0, 0, 1, 8], (experiments, 1)) * random.uniform(-1, 1, (experiments, arms))
    units = (10 ** np.clip(common + spread, 1, 9)).astype(np.int64)
    rate = 10 ** random.uniform(-common - 0.5, 0)
    return random.binomial(units, np.where(random.random((experiments, 1)) < 0.3, 1 - rate, rate)), units


def measure_worst_errors(counts: Counts, credible_level: float = 0.95) -> pd.Series:
    """Intervals are measured by the mass in each tail, and the loss in the widest arm's deviations."""
    successes, units = counts
    data = frame(successes=successes, units=units)
    table = analyze_experiment_by_group(data, credible_level=credible_level).table
    tail, rows, errors = (1 - credible_level) / 2, table.itertuples(), []
    for a, b in zip(successes + 1.0, units - successes + 1.0, strict=True):
        arms = list(zip(a, b, strict=True))
        widest = (np.sqrt(a * b / (a + b + 1)) / (a + b)).max()
        for arm, best, loss, row in zip(arms, *exact.best_and_loss(arms), rows, strict=False):
            errors += [
                ("prob_best", row.prob_best - best),
                ("expected_loss", (row.expected_loss - loss) / widest),
            ]
            errors += [("mean interval", exact.cdf(arm, row.mean_lower) - tail)]
            errors += [("mean interval", exact.cdf(arm, row.mean_upper) - (1 - tail))]
            if row.is_control:
                continue
            errors += [
                (
                    "prob_beats_control",
                    row.prob_beats_control - exact.integrate_difference_cdf(arms[0], arm, 0),
                )
            ]
            for name, below, value, mass in (
                ("difference interval", exact.integrate_difference_cdf, row.difference_lower, tail),
                ("difference interval", exact.integrate_difference_cdf, row.difference_upper, 1 - tail),
                ("lift interval", exact.integrate_lift_cdf, row.lift_lower, tail),
                ("lift interval", exact.integrate_lift_cdf, row.lift_upper, 1 - tail),
                ("lift median", exact.integrate_lift_cdf, row.lift, 0.5),
            ):
                errors.append((name, below(arm, arms[0], value) - mass))
    found = pd.DataFrame(errors, columns=["column", "error"])
    return found["error"].abs().fillna(np.inf).groupby(found["column"]).max()


def main() -> None:
    cases = {"corners": build_corner_counts()}
    for arms, experiments in ((2, 3000), (4, 600), (14, 100), (100, 8)):
        cases[f"{arms} arms"] = draw_random_counts(experiments, arms, seed=arms)
    print({name: len(units) for name, (_, units) in cases.items()}, "simulated experiments")
    print(
        pd.DataFrame({name: measure_worst_errors(c) for name, c in cases.items()}).to_string(
            float_format="%.5f"
        )
    )


if __name__ == "__main__":
    main()
