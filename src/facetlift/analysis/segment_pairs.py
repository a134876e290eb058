"""Each segment's variation beside its control, read from rows of ab__posteriors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from facetlift.stats.arrays import Flags, Floats, Integers, group_sum
from facetlift.stats.lift_scale import Arm, Lifts, estimate_lifts

DIMENSION = ["experiment_id", "metric", "dimension"]
_MAX_SHARED_VARIANCE = 0.9  # of a segment's variance


@dataclass(frozen=True)
class Pairs:
    """Segments in which a variation and its control both have a value, by family and then by name."""

    table: pd.DataFrame
    rows: Integers  # positions in the table
    family: Integers
    arm: Arm
    control: Arm
    randomised: tuple[Floats, Floats]  # the variation's and the control's units, or clusters
    lifts: Lifts
    is_ok: Flags
    share: Floats  # of the dimension's units, or of a ratio's denominator, all arms together
    variations: Floats  # that the dimension compares with its control

    def get_floats(self, column: str) -> Floats:
        return _read_floats(self.table, column)[self.rows]

    def get_flags(self, column: str) -> Flags:
        return self.table[column].to_numpy(dtype=bool)[self.rows]

    def to_table_rows(self, values: np.ndarray, elsewhere: float | None) -> np.ndarray:
        """Return `values` at the pairs' rows of `table`, and `elsewhere` at the other rows."""
        to_table_rows = np.full(len(self.table), elsewhere, dtype=values.dtype)
        to_table_rows[self.rows] = values
        return to_table_rows


def read_segment_pairs(table: pd.DataFrame) -> Pairs:
    dimension = table.groupby(DIMENSION, sort=False, observed=True).ngroup().to_numpy(dtype=np.intp)
    # Sorted by name, so that sums run in the same order however the rows arrive.
    segment, variation = (pd.factorize(table[name], sort=True)[0] for name in ("segment", "variation"))
    cell, family = (_combine_codes(dimension, codes) for codes in (segment, variation))
    units, is_control = _read_floats(table, "units"), table["is_control"].to_numpy(dtype=bool)
    weight = units * np.nan_to_num(np.abs(_read_floats(table, "denominator_mean")), nan=1)
    randomised = np.fmin(_read_floats(table, "clusters"), units)

    control_of_cell = np.full(len(table), -1)
    has_control = is_control & (weight > 0)
    control_of_cell[cell[has_control]] = np.flatnonzero(has_control)
    rows = np.flatnonzero(is_segment(table) & ~is_control & (weight > 0) & (control_of_cell[cell] >= 0))
    rows = rows[np.lexsort((segment[rows], family[rows]))]
    controls = control_of_cell[cell[rows]]

    mean, variance = _compute_observed_moments(table, units)
    arm, control = (Arm(weight[each], mean[each], variance[each]) for each in (rows, controls))
    is_ok = (table["status"] == "ok").to_numpy(dtype=bool)
    is_signed = _is_signed(table, is_ok)
    first_rows = rows[np.flatnonzero(np.diff(family[rows], prepend=-1))]
    return Pairs(
        table=table,
        rows=rows,
        family=family[rows],
        arm=arm,
        control=control,
        randomised=(randomised[rows], randomised[controls]),
        lifts=estimate_lifts(family[rows], arm, control, ~is_ok[rows], is_signed[rows] | is_signed[controls]),
        is_ok=is_ok[rows],
        share=group_sum(weight, cell)[rows] / group_sum(weight, dimension)[rows],
        variations=np.bincount(dimension[first_rows])[dimension[rows]].astype(float),
    )


def is_segment(table: pd.DataFrame) -> Flags:
    return (table["dimension"] != "overall").to_numpy(dtype=bool)


def estimate_shared_variance(pairs: Pairs) -> Floats:
    """Return the part of each lift's variance that its family shares, through clusters in several segments.

    It shows as an overall variance above what independent segments would give.
    """
    scale = pairs.lifts
    is_clustered = scale.is_usable & ~np.isnan(pairs.get_floats("clusters"))
    if not is_clustered.any():
        return np.zeros(len(pairs.rows))
    overall, metric = pairs.table[~is_segment(pairs.table)], DIMENSION[:2]
    own = pairs.table.iloc[pairs.rows][[*metric, "variation"]]
    arm = own.merge(overall, how="left", on=[*metric, "variation"])
    control = own.merge(overall[overall["is_control"].astype(bool)], how="left", on=metric)
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = [
            _read_floats(each, "standard_error") / _read_floats(each, "adjusted_mean")
            for each in (arm, control)
        ]
        ratio = _read_floats(arm, "adjusted_mean") / _read_floats(control, "adjusted_mean")
        overall_variance = np.hypot(*relative) ** 2 * np.where(scale.is_log, 1, ratio**2)
        independent = 1 / group_sum(np.where(scale.is_usable, 1 / scale.variance, 0), pairs.family)
        excess = (overall_variance - independent) / (1 - 1 / group_sum(scale.is_usable, pairs.family))
    return np.where(is_clustered, np.fmin(np.maximum(excess, 0), _MAX_SHARED_VARIANCE * scale.variance), 0)


def _compute_observed_moments(table: pd.DataFrame, units: Floats) -> tuple[Floats, Floats]:
    """Return each arm's mean and its variance without the Beta prior, whose bias adds up over segments."""
    mean, variance = _read_floats(table, "adjusted_mean"), _read_floats(table, "standard_error") ** 2
    plain, rate = _read_floats(table, "mean"), _read_floats(table, "successes") / np.maximum(units, 1)
    is_rate = ~np.isnan(rate)
    scale = np.divide(rate, plain, out=np.ones(len(table)), where=is_rate & (plain > 0))
    return np.where(is_rate, rate + (mean - plain), mean), variance * scale


def _is_signed(table: pd.DataFrame, is_ok: Flags) -> Flags:
    """Return whether an arm must hold negative values: without any, a mean is at least its standard error.

    An error that was widened for a handful of clusters or denominators shows no such thing.
    """
    mean = _read_floats(table, "mean")
    error = (mean - _read_floats(table, "mean_lower")) / ndtri(
        (1 + _read_floats(table, "credible_level")) / 2
    )
    is_plain = np.isnan(_read_floats(table, "clusters")) & np.isnan(_read_floats(table, "denominator_mean"))
    return np.isnan(_read_floats(table, "successes")) & (
        mean < 0.99 * np.nan_to_num(error) * (is_plain | is_ok)
    )


def _combine_codes(first: Integers, second: Integers) -> Integers:
    return pd.factorize(first * (second.max(initial=0) + 1) + second)[0]


def _read_floats(table: pd.DataFrame, column: str) -> Floats:
    return table[column].to_numpy(dtype=float, na_value=np.nan)
