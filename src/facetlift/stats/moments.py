"""Large-sample posteriors from centred moments, with the CUPED adjustment."""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import ndtr, ndtri

from facetlift.stats.arrays import Flags, Floats, Integers


def has_variance(mean: Floats, variance: Floats) -> Flags:
    """Return whether `variance` exceeds the rounding error of summing a constant `mean`."""
    return variance > (1e-12 * mean) ** 2


@dataclass(frozen=True)
class Moments:
    """An outcome and its covariate in each of many groups of units. Variances divide by units − 1."""

    units: Floats
    sample_mean: Floats
    sample_variance: Floats
    covariate_mean: Floats
    covariate_variance: Floats
    sample_covariance: Floats

    def __getitem__(self, rows: Integers) -> Moments:
        return Moments(*(getattr(self, field.name)[rows] for field in fields(self)))

    def merge(self, groups: Integers) -> Moments:
        """Return the moments of each of `groups`. Only deviations are squared, to avoid cancellation."""
        units = np.bincount(groups, self.units).astype(float)

        def mean(values: Floats) -> Floats:
            return np.bincount(groups, np.where(self.units > 0, self.units * values, 0)) / units

        def covariance(within: Floats, first: Floats, second: Floats) -> Floats:
            between = np.where(self.units > 0, self.units * first * second, 0)
            total = np.bincount(groups, between + np.where(self.units > 1, (self.units - 1) * within, 0))
            return np.where(units > 1, total / (units - 1), np.nan)

        with np.errstate(divide="ignore", invalid="ignore"):
            y_mean, x_mean = mean(self.sample_mean), mean(self.covariate_mean)
            y, x = self.sample_mean - y_mean[groups], self.covariate_mean - x_mean[groups]
            return Moments(
                units,
                y_mean,
                covariance(self.sample_variance, y, y),
                x_mean,
                covariance(self.covariate_variance, x, x),
                covariance(self.sample_covariance, y, x),
            )

    def merge_pairs(self, first: Integers, second: Integers) -> Moments:
        return self[np.concatenate([first, second])].merge(np.tile(np.arange(len(first)), 2))

    def without_rounding(self, control: Integers) -> Moments:
        """Return the moments with a constant outcome's variance set to 0, and its mean to an equal control's.

        The sum of n equal values has a relative error of up to n × 1e-16. Against a variance that is itself
        rounding error, that would look like a certain effect.
        """
        rounding = np.clip(1e-16 * self.units, 1e-13, 1e-10) * np.abs(self.sample_mean)
        is_constant = self.sample_variance <= rounding**2
        is_close = np.abs(self.sample_mean - self.sample_mean[control]) <= rounding + rounding[control]
        is_same = is_constant & is_constant[control] & is_close
        return replace(
            self,
            sample_mean=np.where(is_same, self.sample_mean[control], self.sample_mean),
            sample_variance=self.sample_variance * ~is_constant,
            sample_covariance=self.sample_covariance * ~is_constant,
        )

    def compute_theta(self) -> Floats:
        """Return CUPED's coefficient, cov(y, x) / var(x), or 0 where the covariate is absent or constant."""
        is_usable = has_variance(self.covariate_mean, self.covariate_variance) & (self.units > 3)
        # A covariance of 0 can arrive as 1e-17, by the order of adding. Both must take the same path.
        is_usable &= self.sample_covariance**2 > 1e-24 * self.sample_variance * self.covariate_variance
        return np.divide(
            self.sample_covariance, self.covariate_variance, out=np.zeros(len(is_usable)), where=is_usable
        )

    def compute_shift(self, theta: Floats, center: Floats) -> Floats:
        """Return what CUPED adds to the mean: −θ (x̄ − center)."""
        return np.where(theta == 0, 0, theta * (center - self.covariate_mean))

    def compute_variance_change(self, theta: Floats) -> Floats:
        """Return var(y − θx) − var(y).

        1e-10 of var(y) always remains, so that rounding error is no effect.
        """
        change = theta * (theta * self.covariate_variance - 2 * self.sample_covariance)
        return np.where(theta == 0, 0, np.maximum(change, (1e-10 - 1) * self.sample_variance))


def compute_interval(mean: Floats, sd: Floats, tail: Floats) -> tuple[Floats, Floats]:
    half_width = -ndtri(tail) * sd
    return mean - half_width, mean + half_width


def compute_density(mean: Floats, sd: Floats, value: Floats) -> Floats:
    return np.exp(-(((value - mean) / sd) ** 2) / 2) / (np.sqrt(2 * np.pi) * sd)


def compare_arms(
    difference: Floats,
    variance: Floats,
    control_mean: Floats,
    control_variance: Floats,
    shared_variance: Floats,
    tail: Floats,
) -> dict[str, Floats]:
    """Return `prob_higher`, the difference and the lift, with intervals, for normal posteriors.

    The variances are those of the two means. `shared_variance` moves both alike, so it widens only the lift.
    The lift's limits are Fieller's: the r at which difference − r |control| is z deviations from 0. They are
    bounded exactly where control's own interval excludes 0, and the lift is NaN elsewhere.
    """
    z = -ndtri(tail)
    total = variance + control_variance
    sd = np.sqrt(total)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        lift = difference / np.abs(control_mean)
        relative = (z / control_mean) ** 2
        square = 1 - relative * (control_variance + shared_variance)
        linear = lift + relative * control_variance * np.sign(control_mean)
        constant = lift * lift - relative * total
        half_width = np.sqrt(np.maximum(linear * linear - square * constant, 0))
        has_lift = (square > 0) | (np.isnan(control_variance) & (control_mean != 0))
        return {
            "prob_higher": ndtr(difference / sd),
            "difference": difference,
            "difference_lower": difference - z * sd,
            "difference_upper": difference + z * sd,
            "lift": np.where(has_lift, lift, np.nan),
            "lift_lower": np.where(has_lift, np.minimum((linear - half_width) / square, lift), np.nan),
            "lift_upper": np.where(has_lift, np.maximum((linear + half_width) / square, lift), np.nan),
        }
