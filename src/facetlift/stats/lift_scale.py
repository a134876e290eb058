"""Each segment's lift as an estimate and a variance, on a scale where it is close to normal.

That scale is the log ratio of the arms' means. A family that shows signs of negative values has no
log ratio to rely on, and uses the lift itself.
"""

from dataclasses import dataclass

import numpy as np

from facetlift.stats.arrays import Flags, Floats, Integers, group_sum
from facetlift.stats.status import MIN_OUTCOMES

# A ratio is far from normal unless its denominator is this many standard errors from 0.
_MIN_Z_FROM_ZERO = 4.0
# The variance of a log ratio without information. A larger one would overflow an interval.
_UNINFORMATIVE_VARIANCE = 400.0


@dataclass(frozen=True)
class Arm:
    """One arm in each segment: its mean with no prior, and the variance of that mean."""

    units: Floats  # what the mean is an average over: for a ratio, its denominator's total
    mean: Floats
    variance: Floats


@dataclass(frozen=True)
class Lifts:
    estimate: Floats
    variance: Floats
    is_log: Flags
    is_usable: Flags  # The segment has a finite estimate and variance.
    is_all_zero: Flags  # Both arms have a total of 0, so only pooling gives it an estimate.

    def to_lift(self, values: Floats) -> Floats:
        return np.expm1(values, out=values.copy(), where=self.is_log)


def estimate_lifts(
    family: Integers, arm: Arm, control: Arm, is_small_sample: Flags, is_signed: Flags
) -> Lifts:
    """Return each segment's lift estimate and variance. Both arms must have units on every row."""
    is_log = group_sum(is_signed, family) == 0
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        has_nonzero_control = ~is_small_sample & (control.mean**2 >= _MIN_Z_FROM_ZERO**2 * control.variance)
        log_scale = _estimate_log_ratio(family, arm, control, is_small_sample)
        plain_scale = _estimate_plain_lift(family, arm, control, has_nonzero_control)
        estimate, variance = np.where(is_log, log_scale, plain_scale)
    is_usable = (
        (is_log | has_nonzero_control) & np.isfinite(estimate) & np.isfinite(variance) & (variance > 0)
    )
    is_all_zero = is_log & (arm.mean <= 0) & (control.mean <= 0) & (group_sum(is_usable, family) > 0)
    center = group_sum(np.where(is_usable, estimate, 0), family) / np.maximum(group_sum(is_usable, family), 1)
    estimate[is_all_zero], variance[is_all_zero] = center[is_all_zero], _UNINFORMATIVE_VARIANCE
    return Lifts(estimate, variance, is_log, is_usable, is_all_zero)


def _estimate_log_ratio(
    family: Integers, arm: Arm, control: Arm, is_small_sample: Flags
) -> tuple[Floats, Floats]:
    """Return the log ratio and its variance.

    A log mean has variance dispersion / total, where dispersion is a unit's variance over its mean.
    Taken as observed, a total that is high by chance would also weigh more, and on an uneven split the
    pooled lift would lean to the smaller arm. So the total is moved a third of the way, in logs, to what
    one lift for the whole family predicts; z then agrees with the signed root of the Poisson deviance.
    In a small segment it is moved to their logarithmic mean, at which the segment's pull on the others is
    its observed minus its predicted total, and so is unbiased however few the events.
    Arrays here are shaped (2, rows): the variation, then the control.
    """
    units = np.stack([arm.units, control.units])
    totals = np.maximum([arm.mean, control.mean], 0) * units
    total_variances = np.where(totals > 0, np.nan_to_num([arm.variance, control.variance]) * units**2, 0)
    family_dispersion = group_sum(total_variances.sum(axis=0), family) / group_sum(totals.sum(axis=0), family)
    # In a small segment, a few similar values would understate the dispersion.
    dispersion = np.maximum(
        _estimate_dispersions(family, totals, total_variances, family_dispersion),
        np.where(is_small_sample, family_dispersion, 0),
    )

    # Mantel and Haenszel's common ratio.
    numerator, denominator = (group_sum(each, family) for each in totals * units[::-1] / units.sum(axis=0))
    ratio = numerator / denominator
    fitted = np.stack([ratio * arm.units, control.units])
    fitted *= totals.sum(axis=0) / fitted.sum(axis=0)

    # A total is at least half an event, or in a small segment half the prediction if that is less.
    floored_totals = np.maximum(
        totals, np.where(is_small_sample, np.minimum(dispersion, fitted), dispersion) / 2
    )
    excess = np.log(floored_totals / fitted)
    balanced = np.where(np.abs(excess) > 1e-6, (totals - fitted) / excess, fitted)
    information = np.where(
        is_small_sample, balanced, np.maximum(floored_totals * np.exp(-excess / 3), dispersion / 2)
    )
    means = floored_totals / units
    variance = np.minimum((dispersion / information).sum(axis=0), _UNINFORMATIVE_VARIANCE)

    # Pooling cannot help where even the whole dimension would be low_data, or an arm has nothing at all.
    events = group_sum(totals.sum(axis=0) * units.min(axis=0) / units.sum(axis=0), family) / family_dispersion
    has_enough = (events >= MIN_OUTCOMES) | (group_sum(~is_small_sample, family) > 0)
    return np.where(
        has_enough & (numerator > 0) & (denominator > 0), np.log(means[0] / means[1]), np.nan
    ), variance


def _estimate_dispersions(
    family: Integers, totals: Floats, total_variances: Floats, family_dispersion: Floats
) -> Floats:
    """Return the average of each arm's own dispersion and that of both arms together.

    Its own is too small just when the mean is extreme: an arm that missed the large orders, or the rare
    failures. What an arm shows throughout the family is real, and is kept.
    """
    both = total_variances.sum(axis=0) / totals.sum(axis=0)
    own = np.where(totals > 0, total_variances / totals, both)
    family_variances, family_totals = (
        np.stack([group_sum(each, family) for each in x]) for x in (total_variances, totals)
    )
    expected = np.clip(own, both, both * np.fmax(family_variances / family_totals / family_dispersion, 1))
    return (own + expected) / 2


def _estimate_plain_lift(
    family: Integers, arm: Arm, control: Arm, has_nonzero_control: Flags
) -> tuple[Floats, Floats]:
    """Return the lift and its variance, at the larger of the segment's and the family's ratio."""
    size = np.abs(control.mean)
    lift = (arm.mean - control.mean) / size
    weight = np.where(has_nonzero_control, size**2 / (arm.variance + control.variance), 0)
    common = group_sum(np.where(has_nonzero_control, weight * lift, 0), family) / group_sum(weight, family)
    ratio_squared = np.fmax((arm.mean / size) ** 2, (np.sign(control.mean) + common) ** 2)
    return lift, (arm.variance + ratio_squared * control.variance) / size**2
