"""The posterior columns of every row, for metrics of all kinds."""

from typing import Any

import numpy as np

from facetlift.inputs.cells import Cells
from facetlift.stats import dirichlet, moments, samples, skew, status, verdict
from facetlift.stats.arrays import Flags, Floats, Integers, group_by_size, group_sum
from facetlift.stats.curves import BetaCurves, NormalCurves
from facetlift.stats.moments import Moments
from facetlift.stats.ranking import rank_arms

_STATUSES = np.array(["no_data", "low_data", "ok"], dtype=object)


def compute_posterior_columns(cells: Cells, is_trusted: Flags) -> dict[str, Any]:
    """Return all but the pooled columns, plus `z_score`. Only overall rows get a verdict."""
    sample = cells.moments
    units = sample.units
    tail = (1 - cells["credible_level"]) / 2
    sign = np.where(cells["direction"].equals("increase"), 1.0, -1.0)
    rows = np.flatnonzero(~cells["is_control"] & (units > 0) & (units[cells.control] > 0))
    pooled = sample.merge_pairs(rows, cells.control[rows])

    mean, sd = compute_arm_posterior(cells)
    columns: dict[str, Any] = {"mean": mean, "segment_share": _compute_segment_share(cells)}
    lower, upper = skew.extend_interval(mean, *compute_arm_interval(cells, tail), _estimate_skewness(cells))
    columns["mean_lower"], columns["mean_upper"] = (
        lower,
        np.where(np.isnan(cells["successes"]), upper, np.minimum(upper, 1)),
    )

    # Each arm is adjusted as a whole cell, and then placed at its own comparison's distance from control.
    cell_moments = sample.merge(cells.cell)[cells.cell]
    shift, variance = _apply_cuped(sample, sd, cell_moments)
    is_exact = cells.is_dirichlet & (cell_moments.compute_theta() == 0)
    for name, values in _compare_with_control(
        cells, rows, pooled, mean, sd, is_exact[rows], tail[rows]
    ).items():
        columns[name] = np.full(len(cells), np.nan)
        columns[name][rows] = values
    effective = cells.sample.effective
    columns["z_score"] *= samples.compute_z_discount(np.minimum(effective, effective[cells.control]), tail)
    adjusted = mean + shift
    adjusted_rows = rows[cell_moments.compute_theta()[rows] != 0]
    adjusted[adjusted_rows] = adjusted[cells.control[adjusted_rows]] + columns["difference"][adjusted_rows]
    variance[rows] = columns.pop("variance")[rows]
    columns |= {"adjusted_mean": adjusted, "standard_error": np.sqrt(variance)}

    higher = columns.pop("prob_higher")
    columns["prob_beats_control"] = np.where(sign > 0, higher, 1 - higher)
    columns |= _rank_cells(cells, columns, sign, is_exact)
    columns["status"], is_ok, is_large_sample = _compute_status(cells, rows, pooled)

    comparison_count = np.maximum(group_sum(units > 0, cells.cell) - 1, 1)
    evaluated_rows = np.flatnonzero(is_ok & is_trusted & cells["is_overall"] & ~cells["is_control"])
    z_score = columns["z_score"][evaluated_rows]
    interval_sign = (columns["difference_lower"][evaluated_rows] > 0) * 1.0 - (
        columns["difference_upper"][evaluated_rows] < 0
    )
    is_significant = (interval_sign * z_score > 0) & verdict.is_overall_significant(
        z_score,
        units[evaluated_rows],
        units[cells.control[evaluated_rows]],
        (2 * tail / comparison_count)[evaluated_rows],
        cells["is_final"][evaluated_rows],
        (is_large_sample & (comparison_count == 1))[evaluated_rows],
    )
    columns["verdict"] = np.full(len(cells), None)
    columns["verdict"][evaluated_rows] = verdict.label_verdicts(
        interval_sign * sign[evaluated_rows], is_significant, True
    )
    return columns


def get_beta_parameters(cells: Cells) -> tuple[Floats, Floats]:
    return cells["successes"] + 1, cells["failures"] + 1


def compute_arm_posterior(cells: Cells) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of each arm's unadjusted posterior, or NaN without a value."""
    sample = cells.moments
    a, b = get_beta_parameters(cells)
    is_beta = cells.is_dirichlet & (cells["units"] > 0)
    mean = np.where(is_beta, a / (a + b), sample.sample_mean)
    largest = np.lexsort((-sample.units, cells.cell))[cells.control]
    variance = skew.compute_variance_floor(
        sample.sample_variance,
        sample.sample_variance[largest],
        np.maximum(sample.units, 1) / np.maximum(sample.units[largest], 1),
        _estimate_skewness(cells)[largest],
    )
    return mean, np.sqrt(np.where(is_beta, dirichlet.compute_variance(a, b), variance / sample.units))


def _estimate_skewness(cells: Cells) -> Floats:
    """Return the skewness of each arm's mean, or 0 where `stats.skew` does not apply."""
    is_corrected = ~cells.is_dirichlet
    for kind, is_kind in cells.kinds:
        is_corrected &= ~is_kind | kind.is_mean
    skewness, sample = np.zeros(len(cells)), cells.sample
    rows = np.flatnonzero(is_corrected & (sample.effective > 0) & (sample.moments.units > 1))
    arms = sample.moments[rows]
    sample_size = np.minimum(sample.effective[rows], arms.units)
    skewness[rows] = skew.estimate_skewness(
        sample_size, arms.sample_mean, arms.sample_variance / arms.units, sample.outcomes[rows] / sample_size
    )
    return skewness


def compute_arm_interval(cells: Cells, tail: Floats) -> tuple[Floats, Floats]:
    lower, upper = moments.compute_interval(*compute_arm_posterior(cells), tail)
    a, b = get_beta_parameters(cells)
    is_beta = cells.is_dirichlet & (cells["units"] > 0)
    lower[is_beta], upper[is_beta] = dirichlet.compute_interval(a[is_beta], b[is_beta], tail[is_beta])
    is_rate = ~np.isnan(cells["successes"])
    return np.where(is_rate, np.maximum(lower, 0), lower), np.where(is_rate, np.minimum(upper, 1), upper)


def _compute_segment_share(cells: Cells) -> Floats:
    """Return the posterior mean of the segment's two buckets. Every kind uses the same prior."""
    buckets = cells["units"] + 2
    return buckets / group_sum(buckets, cells.arm)


def _apply_cuped(sample: Moments, sd: Floats, pooled: Moments) -> tuple[Floats, Floats]:
    """Return what CUPED adds to each mean, and the adjusted variance, with the coefficient of `pooled`."""
    theta = pooled.compute_theta()
    change = sample.compute_variance_change(theta) / np.maximum(sample.units, 1)
    # A conversion's posterior variance is not quite its sample's, so a reduction is applied as a share.
    is_reduced = (change < 0) & (sample.sample_variance > 0)
    share = np.divide(change * sample.units, sample.sample_variance, out=np.zeros(len(sd)), where=is_reduced)
    variance = np.where(is_reduced, sd**2 * (1 + share), sd**2 + np.fmax(change, 0))
    return sample.compute_shift(theta, pooled.covariate_mean), variance


def _compare_with_control(
    cells: Cells, rows: Integers, pooled: Moments, mean: Floats, sd: Floats, is_exact: Flags, tail: Floats
) -> dict[str, Floats]:
    """Compare each of `rows` with its control. CUPED's coefficient is pooled over those two arms."""
    controls = cells.control[rows]
    arm, control = cells.moments[rows], cells.moments[controls]
    theta = pooled.compute_theta()
    shift, variance = _apply_cuped(arm, sd[rows], pooled)
    control_shift, control_variance = _apply_cuped(control, sd[controls], pooled)
    columns = moments.compare_arms(
        (mean[rows] - mean[controls]) + (shift - control_shift),
        variance,
        mean[controls] + control_shift,
        control_variance,
        -pooled.compute_variance_change(theta) / pooled.units,
        tail,
    )
    a, b = get_beta_parameters(cells)
    exact, exact_controls = rows[is_exact], controls[is_exact]
    exact_columns = dirichlet.compare_arms(
        a[exact], b[exact], a[exact_controls], b[exact_controls], tail[is_exact]
    )
    for name, values in exact_columns.items():
        columns[name][is_exact] = values

    with np.errstate(divide="ignore", invalid="ignore"):
        plain = sd[rows] ** 2 + sd[controls] ** 2
        gain = np.where(theta == 0, 1, plain / (variance + control_variance))
        gain[np.isnan(pooled.covariate_mean)] = np.nan
        reduction = 1 - 1 / gain
    return columns | {
        "variance": variance,
        "variance_reduction": reduction,
        "extra_traffic_equivalent": gain - 1,
        "z_score": verdict.compute_z_score(arm, control, pooled),
    }


def _rank_cells(cells: Cells, columns: dict[str, Any], sign: Floats, is_exact: Flags) -> dict[str, Floats]:
    """Return `prob_best` and `expected_loss` among the arms that have a posterior, where at least two do."""
    mean, sd = columns["adjusted_mean"], columns["standard_error"]
    max_sd = np.zeros(len(cells))
    np.fmax.at(max_sd, cells.cell, np.fmax(sd, 1e-6 * np.abs(mean - mean[cells.control])))
    max_sd = max_sd[cells.cell]
    is_included = ~np.isnan(sd) & (max_sd > 0)
    arms = group_sum(is_included, cells.cell).astype(np.int64) * is_included

    a, b = get_beta_parameters(cells)
    prob_best, loss = np.full(len(cells), np.nan), np.full(len(cells), np.nan)
    for count, group in group_by_size(arms):
        if count < 2:
            continue
        if len(rows := group[is_exact[group]].reshape(-1, count)):
            favourable, unfavourable = np.where(sign[rows] > 0, (a[rows], b[rows]), (b[rows], a[rows]))
            prob_best[rows], loss[rows] = rank_arms(BetaCurves, favourable, unfavourable)
        if len(rows := group[~is_exact[group]].reshape(-1, count)):
            # Centered on the best arm. A standard deviation is at least 1e-6 of the cell's largest.
            signed = sign[rows] * mean[rows]
            centered = (signed - signed.max(axis=1, keepdims=True)) / max_sd[rows]
            prob_best[rows], scaled = rank_arms(
                NormalCurves, centered, np.maximum(sd[rows] / max_sd[rows], 1e-6)
            )
            loss[rows] = scaled * max_sd[rows]

    # Between two arms, being best is beating control: show one number for it.
    pairs = np.flatnonzero((arms == 2) & ~np.isnan(columns["prob_beats_control"]))
    prob_best[pairs] = columns["prob_beats_control"][pairs]
    prob_best[cells.control[pairs]] = 1 - prob_best[pairs]
    return {"prob_best": prob_best, "expected_loss": loss}


def _compute_status(cells: Cells, rows: Integers, pooled: Moments) -> tuple[Any, Flags, Flags]:
    """Return the status, whether it is `ok`, and whether the sample is large.

    A control is evaluated alone.
    """
    sample, controls = cells.sample, cells.control[rows]

    def replace_compared(own: Floats, of_both: Floats) -> Floats:
        values = own.copy()
        values[rows] = of_both
        return values

    def combine_with_control(own: Floats, combine: np.ufunc) -> Floats:
        return replace_compared(own, combine(own[rows], own[controls]))

    size, observations = sample.moments.units, combine_with_control(sample.observations, np.add)
    observations_per_unit = observations / np.maximum(replace_compared(size, pooled.units), 1)
    means, outcomes = sample.moments.sample_mean, combine_with_control(sample.outcomes, np.add)
    # Means of opposite signs must not cancel. Their values are signed, so a small mean implies no sparsity.
    is_signed = np.sign(means) * np.sign(means[cells.control]) < 0
    mean_size = combine_with_control(size * np.abs(means), np.add) / np.maximum(
        combine_with_control(size, np.add), 1
    )
    statistics = status.ComparisonStatistics(
        observations=combine_with_control(sample.observations, np.minimum),
        effective=combine_with_control(sample.effective, np.minimum),
        all_observations=observations,
        all_outcomes=np.where(is_signed & np.isnan(outcomes), observations, outcomes),
        mean=np.where(is_signed, mean_size, replace_compared(means, pooled.sample_mean)),
        variance=replace_compared(sample.moments.sample_variance, pooled.sample_variance)
        * observations_per_unit,
    )
    has_data = (size > 0) & (size[cells.control] > 0)
    is_ok, is_large_sample = np.zeros((2, len(cells)), dtype=bool)
    for kind, is_kind in cells.kinds:
        is_ok |= is_kind & has_data & kind.has_enough_data(statistics)
        is_large_sample |= (
            is_kind
            & kind.is_large_sample(statistics)
            & (statistics.effective >= status.LARGE_SAMPLE_CLUSTERS)
        )
    return _STATUSES[has_data * 1 + is_ok], is_ok, is_large_sample
