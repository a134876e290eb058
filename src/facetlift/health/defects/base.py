"""What every defect check returns, and the one rule that gives its severity."""

import math
from dataclasses import dataclass

from facetlift.refresh.summaries import MetricSummary, VariationSummary

# The z score at which a difference between variations is not put down to chance: p < 0.0001.
DEFECT_Z = 3.9
# The lowest z score at which the stopping rule acts on a lift.
APPARENT_LIFT_Z = 1.28
# A lift survives a defect if it reaches this z score both with and without it.
ROBUST_LIFT_Z = 2.5


@dataclass(frozen=True)
class Defect:
    """A defect in the comparison of `treatment` with the control. Pairs are (control, treatment)."""

    treatment: str
    message: str
    # What the means would be multiplied by without the defect. NaN if that cannot be estimated.
    mean_factors: tuple[float, float]
    # What the standard error of their difference would be multiplied by.
    error_factor: float = 1.0
    affected_units: int | None = None
    first_day: int | None = None


def could_explain_lift(
    metric: MetricSummary,
    control: VariationSummary,
    treatment: VariationSummary,
    defect: Defect | None,
    denominator_defect: Defect | None = None,
) -> bool:
    """Return whether correcting the defects moves the lift materially and could change its conclusion.

    For a ratio, `defect` is that of its numerator.
    """
    means, corrected_means, variance = [], [], 0.0
    for index, variation in enumerate((control, treatment)):
        denominator = variation.denominator_mean if metric.parts else 1.0
        factor = divide(
            defect.mean_factors[index] if defect else 1.0,
            denominator_defect.mean_factors[index] if denominator_defect else 1.0,
        )
        means.append(divide(variation.mean, denominator))
        corrected_means.append(means[-1] * factor)
        variance += divide(variation.variance, variation.units * denominator**2)
    error = math.sqrt(max(variance, 0.0))
    corrected_error = error * (defect.error_factor if defect else 1.0)
    difference, corrected = means[1] - means[0], corrected_means[1] - corrected_means[0]

    # A correction that is common to both variations leaves the relative lift as it is.
    common_factor = divide(sum(map(abs, corrected_means)), sum(map(abs, means)))
    is_negligible = abs(divide(corrected, common_factor) - difference) <= min(error, corrected_error) / 2
    # The standard errors ignore clusters, and a defect may have begun before its estimated first day.
    is_approximate = metric.is_clustered or (defect is not None and defect.first_day is not None)
    is_robust = (
        difference * corrected > 0
        and abs(difference) >= min(error, corrected_error) * ROBUST_LIFT_Z
        and abs(corrected) >= corrected_error * ROBUST_LIFT_Z
        and (abs(corrected) >= abs(difference) / 2 or not is_approximate)
    )
    return not (is_negligible or is_robust)


def compute_lift_z(control: VariationSummary, treatment: VariationSummary) -> float:
    """Return the z score of `treatment.mean - control.mean`, or NaN if neither varies."""
    variance = control.variance / control.units + treatment.variance / treatment.units
    return divide(treatment.mean - control.mean, math.sqrt(max(variance, 0.0)))


def compute_share_z(count: float, total: float, other_count: float, other_total: float) -> float:
    """Return the signed root of the G statistic for `count / total` against `other_count / other_total`."""
    pooled = (count + other_count) / (total + other_total)
    statistic = 0.0
    for successes, size in ((count, total), (other_count, other_total)):
        for actual, expected in ((successes, size * pooled), (size - successes, size * (1 - pooled))):
            if actual > 0 and expected > 0:
                statistic += 2 * actual * math.log(actual / expected)
    return math.copysign(math.sqrt(max(statistic, 0.0)), count * other_total - other_count * total)


def divide(numerator: float, denominator: float) -> float:
    """Return the quotient, or NaN if `denominator` is 0."""
    return numerator / denominator if denominator else math.nan
