"""Both power formulas against simulated conversion experiments, each tested from its own counts."""

import itertools
import sys

import numpy as np

from facetlift import power

BASELINE, Z = 0.1, 1.959964
# Lift, units an arm, prior.
CASES = list(itertools.product((0, 0.02, 0.05, -0.1), (5_000, 20_000, 80_000), (0.02, 0.05)))
ALLOWED_ERROR = 0.01


def compute_power(lift: float, units: int, prior_sd: float) -> np.ndarray:
    rates = np.array([BASELINE, BASELINE * (1 + lift)])
    effect, se = np.log1p(lift), np.sqrt(((1 - rates) / rates).sum() / units)
    return np.array([power(effect, se), power(effect, se, prior_sd=prior_sd)])


def simulate_power(lift: float, units: int, prior_sd: float, experiments: int) -> np.ndarray:
    """How often the confidence interval, and the credible interval, excludes 0."""
    rng = np.random.default_rng(0)
    control, treated = (rng.binomial(units, BASELINE * factor, experiments) for factor in (1, 1 + lift))
    estimate, variance = np.log(treated / control), 1 / control + 1 / treated - 2 / units
    posterior_variance = 1 / (1 / variance + 1 / prior_sd**2)
    posterior_mean = posterior_variance * estimate / variance
    return np.array(
        [np.mean(estimate**2 > Z**2 * variance), np.mean(posterior_mean**2 > Z**2 * posterior_variance)]
    )


def main() -> None:
    formulas = np.array([compute_power(*case) for case in CASES])
    simulated = np.array([simulate_power(*case, 200_000) for case in CASES])
    print("  lift   units  prior   frequentist (simulated)   with prior (simulated)")
    for (lift, units, prior_sd), formula, count in zip(CASES, formulas, simulated, strict=True):
        print(
            f"{lift:+6.0%} {units:>7,} {prior_sd:>6}   {formula[0]:>11.3f} ({count[0]:.3f})"
            f"   {formula[1]:>14.3f} ({count[1]:.3f})"
        )
    errors = np.abs(formulas - simulated).max(axis=0)
    reversals = int((formulas[:, 1] > formulas[:, 0]).sum() + (simulated[:, 1] > simulated[:, 0]).sum())
    print(
        f"Largest errors: {errors[0]:.4f} and {errors[1]:.4f}. Cases where the prior adds power: {reversals}."
    )
    if errors.max() > ALLOWED_ERROR or reversals:
        sys.exit("The formulas do not agree with the simulation.")


if __name__ == "__main__":
    main()
