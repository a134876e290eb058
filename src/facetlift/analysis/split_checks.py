"""Checks that the randomised units or clusters are allocated to the arms as intended."""

from collections.abc import Iterator

import numpy as np

from facetlift.analysis.checks import Check
from facetlift.inputs.cells import Cells
from facetlift.stats.arrays import Floats, Integers, group_sum
from facetlift.stats.sample_ratio import compute_sample_ratio_p_value

RATIO_ALPHA = 0.001
_MAX_ARMS_LISTED = 6


def check_allocation(cells: Cells) -> list[Check]:
    units = cells["units"] + cells["pending_units"]
    assigned = np.where(cells["is_clustered"], cells["clusters"] + cells["pending_clusters"], units)
    # A cluster can be in several segments, so only its overall row has an arm's total.
    overall = np.where(cells["is_overall"][cells.overall], assigned[cells.overall], 0)
    arm_units = group_sum(units, cells.arm)
    arm_total = np.where(cells["is_clustered"], overall, arm_units)
    return [
        *_check_sample_ratio(cells, arm_total, arm_units),
        _check_zero_weight(cells, arm_units),
        _check_segment_ratio(cells, assigned, arm_total, units),
    ]


def _select_worst_rows(p_value: Floats, scope: Integers) -> Integers:
    """Return the row with the smallest `p_value` in each `scope` that has one under `RATIO_ALPHA`."""
    rows = np.flatnonzero(p_value < RATIO_ALPHA)
    rows = rows[np.argsort(p_value[rows], kind="stable")]
    return rows[np.unique(scope[rows], return_index=True)[1]]


def _describe_split(cells: Cells, row: int, counts: Floats, weights: Floats, p_value: float) -> str:
    arms = cells.rows_of_cell(row)
    arms = arms[weights[arms] > 0]
    expected = counts[arms].sum() * weights[arms] / weights[arms].sum()
    furthest = np.sort(np.argsort(-np.abs(counts[arms] - expected), kind="stable")[:_MAX_ARMS_LISTED])
    noun = " clusters" if cells["is_clustered"][row] else ""
    parts = [
        f"{cells['variation'].at(arms[i])} has {counts[arms[i]]:,.0f}{noun} (expected {expected[i]:,.0f})"
        for i in furthest
    ]
    p_text = "p < 1e-300" if p_value < 1e-300 else f"p = {p_value:.3g}"
    return f"{', '.join(parts)}; {p_text}"


def _check_sample_ratio(cells: Cells, arm_total: Floats, arm_units: Floats) -> Iterator[Check]:
    is_declared, is_first_cell = ~np.isnan(cells["weight"]), cells.arm == np.arange(len(cells))
    exposed_units = np.nan_to_num(cells["exposed_units"])
    exposed = np.where(cells["is_clustered"], np.nan_to_num(cells["exposed_clusters"]), exposed_units)
    # A control that was never seen is `missing_control`, and says nothing about the split.
    is_missing = cells["is_control"] & (
        group_sum((arm_units + exposed) * cells["is_control"], cells.experiment) == 0
    )
    weights = np.where(is_declared, cells["weight"], 1) * ~is_missing
    # Without overall rows, the segments at hand may be a selection, which says little about the whole.
    tested = np.where(is_first_cell & cells["is_overall"], weights, 0)
    before = compute_sample_ratio_p_value(exposed, np.where(is_first_cell, weights, 0), cells.cell)
    after = compute_sample_ratio_p_value(arm_total, tested, cells.cell)
    is_before = before < RATIO_ALPHA
    counts, p_value = np.where(is_before, exposed, arm_total), np.where(is_before, before, after)

    def format_message(row: int) -> str:
        split = _describe_split(cells, row, counts, weights, p_value[row])
        if not is_declared[row]:
            return (
                f"No weights were given, and the split is not even: {split}. If that was intended, pass the "
                "weights to check it. If not, assignment or logging is broken: do not trust the verdicts."
            )
        if not is_before[row] and not np.isnan(cells["exposed_units"][row]):
            return (
                f"The split is right at exposure, and wrong after conditions and activation: {split}. "
                "Verdicts are withheld. Use only conditions and an activation event that the variation "
                "cannot influence."
            )
        noun = "Clusters" if cells["is_clustered"][row] else "Units"
        suggestion = (
            "This experiment's other error may be the cause: fix it first, and leave the weights alone."
            if cells["has_data_error"][row]
            else "If one uneven split was meant for the whole run, declare its weights. If it was ramped, no "
            "weights make the result right: start the experiment after the last change. Otherwise look for "
            "lost exposures in one variation."
        )
        return f"{noun} are not split as the weights say: {split}. Verdicts are withheld. {suggestion}"

    rows = _select_worst_rows(p_value, cells.experiment)
    total = group_sum(np.where(is_before, exposed_units, arm_units), cells.cell)
    yield Check("sample_ratio", "error", rows[is_declared[rows]], total, format_message)
    yield Check("sample_ratio", "warning", rows[~is_declared[rows]], total, format_message)


def _check_zero_weight(cells: Cells, arm_units: Floats) -> Check:
    """Report an arm that has units and a weight of 0, which the sample ratio test leaves out."""
    is_unchecked = (cells["weight"] == 0) & (arm_units > 0)
    rows = np.flatnonzero(is_unchecked)
    return Check(
        "zero_weight",
        "warning",
        rows[np.unique(cells.experiment[rows], return_index=True)[1]],
        group_sum(arm_units * is_unchecked, cells.cell),
        lambda row: (
            f"Variation {cells['variation'].at(row)} has units and a weight of 0, so its share is unchecked "
            "and its comparisons may be biased. Give it its true weight, or start the experiment after it "
            "was switched off."
        ),
    )


def _check_segment_ratio(cells: Cells, assigned: Floats, arm_total: Floats, units: Floats) -> Check:
    """Test each segment's allocation against the rest of its dimension's, with Bonferroni's correction."""
    in_segment = group_sum(assigned, cells.cell)
    outside = 1 - in_segment / np.maximum(group_sum(arm_total, cells.cell), 1)
    segments = group_sum(cells["is_control"] & (in_segment > 0), cells.split)
    p_value = compute_sample_ratio_p_value(assigned, arm_total, cells.cell, outside) * np.maximum(segments, 1)
    return Check(
        "segment_ratio",
        "warning",
        _select_worst_rows(p_value, cells.dimension),
        group_sum(units, cells.cell),
        lambda row: (
            f"Segment {cells['segment'].at(row)} is not split like the rest of {cells['dimension'].at(row)}: "
            f"{_describe_split(cells, row, assigned, arm_total, p_value[row])}. This dimension's verdicts "
            "are withheld. Check that its value is set before exposure, and that no arm loses units there."
        ),
        concerns="dimension",
    )
