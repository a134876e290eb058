"""A few units with extreme totals that account for a lift."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import bdtrc

from facetlift.health.defects.base import APPARENT_LIFT_Z, Defect, compute_lift_z, divide
from facetlift.refresh.summaries import MetricSummary, VariationSummary

IMBALANCE_ALPHA = 0.002
ISOLATION_ALPHA = 2**-12


def find_outlier_units(
    metric: MetricSummary, control: VariationSummary, treatment: VariationSummary
) -> Defect | None:
    """Find the largest few units, if they make up half of the lift and are not an ordinary heavy tail."""
    lift_z = compute_lift_z(control, treatment)
    if not abs(lift_z) >= APPARENT_LIFT_Z or not (thresholds := list(_find_thresholds(control, treatment))):
        return None
    _, exponent, side = min(thresholds)

    arms, counts, factors, variance = (control, treatment), [], [], 0.0
    for arm in arms:
        is_outlier = np.array(_compute_exponents(arm)) >= exponent
        counts.append(int(arm.magnitude_units[is_outlier].sum()))
        size = max(arm.units - counts[-1], 1)
        mean = arm.magnitude_sums[~is_outlier].sum() / size
        factors.append(divide(mean, arm.mean))
        variance += max(arm.magnitude_squares[~is_outlier].sum() / size - mean**2, 0) / size
    message = (
        f"A few units with extreme totals of '{metric.event_name}' account for most of the difference: "
        f"{counts[side]:,} in '{arms[side].variation}' and {counts[1 - side]:,} in "
        f"'{arms[1 - side].variation}' reach {2.0**exponent:,.12g} or more. "
        "Filter them out if they are bots or test accounts, or set the metric's cap_quantile."
    )
    error_factor = math.sqrt(variance) * lift_z / (treatment.mean - control.mean)
    return Defect(treatment.variation, message, (factors[0], factors[1]), error_factor, counts[side])


def _find_thresholds(
    control: VariationSummary, treatment: VariationSummary
) -> Iterator[tuple[float, int, int]]:
    """Yield (p-value, exponent, arm index) for each power of two above which the units are outliers.

    They are outliers if chance would rarely put so many in one variation, or if they are far above all other
    units and the lift is significant.
    """
    arms = (control, treatment)
    nonzero_units = control.nonzero_units + treatment.nonzero_units
    max_outliers = min(nonzero_units / 25, max(30, nonzero_units / 1000))
    bins = sorted(
        (exponent, index, int(units), total / arm.units)
        for index, arm in enumerate(arms)
        for exponent, units, total in zip(
            _compute_exponents(arm), arm.magnitude_units.tolist(), arm.magnitude_sums.tolist(), strict=True
        )
    )
    counts, means = [0, 0], [0.0, 0.0]
    while len(bins) > 1:
        exponent, index, units, mean = bins.pop()
        counts[index] += units
        means[index] += mean
        if sum(counts) > max_outliers:
            return
        empty_bins = exponent - bins[-1][0] - 1
        if empty_bins < 0 or (means[1] - means[0]) / (treatment.mean - control.mean) < 0.5:
            continue
        side = int(abs(means[1]) > abs(means[0]))
        imbalance = bdtrc(counts[side] - 1, sum(counts), arms[side].nonzero_units / nonzero_units)
        # In a tail as heavy as Pareto(1), each unit above a threshold is above twice that with chance 1/2.
        isolation = 0.5 ** (empty_bins * sum(counts))
        is_isolated = empty_bins >= 2 and isolation <= ISOLATION_ALPHA
        if imbalance <= IMBALANCE_ALPHA or (is_isolated and abs(compute_lift_z(control, treatment)) >= 2):
            yield imbalance * isolation, exponent, side


def _compute_exponents(arm: VariationSummary) -> list[int]:
    """Return floor(log2) of each bin's root mean square, which lies in the bin."""
    magnitudes = np.sqrt(arm.magnitude_squares / arm.magnitude_units.clip(1))
    return (np.frexp(magnitudes * (1 + 1e-9))[1] - 1).tolist()
