"""EVSI against brute force: draw true effects, draw the further data, decide again, and count the gain.

The reference uses matrix algebra on the full model, in which every arm's score, the control's too, is
Normal around an unknown level with variance τ²/2. It shares no formula with the library.
"""

import sys

import numpy as np

from facetlift.stats.multi_arm import MultiArmPosterior, compute_evsi

# Scores, their standard errors, growth of the sample, prior.
CASES = {
    "two arms": ([0, 0.01], [0.02, 0.02], 1.0, 0.05),
    "two arms, 90/10, control leads": ([0, -0.03], [0.01, 0.03], 2.0, 0.05),
    "four arms, tied": ([0, 0, 0, 0], [0.02] * 4, 1.0, 0.05),
    "four arms, two close": ([0, 0.04, 0.035, -0.01], [0.015] * 4, 0.5, 0.05),
    "four arms, near the threshold": ([0, 0.05, 0.01, 0.005], [0.02] * 4, 1.0, 0.05),
    "four arms, narrow prior": ([0, -0.01, -0.02, 0.004], [0.01] * 4, 3.0, 0.006),
    "four arms, control twice as large": ([0, 0.02, 0.01, -0.01], [0.0141, 0.02, 0.02, 0.02], 1.0, 0.05),
}
ALLOWED_ERROR = 0.03


def compute_with_library(
    scores: list[float], errors: list[float], growth: float, prior_sd: float
) -> tuple[float, float]:
    multi_arm = MultiArmPosterior(
        np.array([scores], dtype=float),
        np.array([errors]) ** 2,
        np.full((1, len(scores)), growth),
        np.array([prior_sd]),
    )
    evsi, changes = compute_evsi(multi_arm)
    return evsi.item(), changes.item()


def compute_by_brute_force(
    scores: list[float], errors: list[float], growth: float, prior_sd: float, futures: int
) -> tuple[float, float]:
    arms, rng = len(scores), np.random.default_rng(0)
    prior_precision = (np.eye(arms) - 1 / arms) / (prior_sd**2 / 2)
    precision = 1 / np.array(errors) ** 2
    covariance = np.linalg.inv(prior_precision + np.diag(precision))
    mean = covariance @ (precision * scores)

    truth = rng.multivariate_normal(mean, covariance, futures)
    further = truth + rng.standard_normal(truth.shape) / np.sqrt(growth * precision)
    later_covariance = np.linalg.inv(prior_precision + np.diag((1 + growth) * precision))
    choice = ((precision * (scores + growth * further)) @ later_covariance).argmax(axis=1)
    gain = truth[np.arange(futures), choice] - truth[:, mean.argmax()]
    return float(gain.mean()), float((choice != mean.argmax()).mean())


def main() -> None:
    worst = 0.0
    for name, case in CASES.items():
        (evsi, changes), (true_evsi, true_changes) = (
            compute_with_library(*case),
            compute_by_brute_force(*case, 4_000_000),
        )
        error = evsi / true_evsi - 1
        print(
            f"{name:<36} EVSI {evsi:.6f} against {true_evsi:.6f} ({error:+.1%})   "
            f"P(change) {changes:.4f} against {true_changes:.4f}"
        )
        worst = max(worst, abs(error))
    if worst > ALLOWED_ERROR:
        sys.exit(f"EVSI is off by {worst:.1%}.")


if __name__ == "__main__":
    main()
