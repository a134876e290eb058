"""A plan for each experiment whose best variation differs between the segments of a dimension."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from facetlift import schemas
from facetlift.decisions.arms import MIN_Z_FROM_ZERO, break_even
from facetlift.decisions.comparisons import combine_segments, compute_critical_value, compute_z_score
from facetlift.decisions.findings import is_imbalanced
from facetlift.decisions.records import (
    PrimaryMetric,
    Prior,
    Rollout,
    SegmentAssignment,
    group_records,
    to_records,
)
from facetlift.schemas import COUNT, FLAG, NUMBER, TEXT
from facetlift.stats import segment_plans
from facetlift.stats.arrays import iterate_batches

SCHEMA = schemas.schema(
    **dict.fromkeys(("experiment_id", "experiment_name", "metric", "dimension", "dimension_label"), TEXT),
    **dict.fromkeys(("segment", "variation"), TEXT),
    is_control=FLAG,
    segment_rank=COUNT,
    **dict.fromkeys(("segment_share", "expected_lift", "expected_lift_lower", "expected_lift_upper"), NUMBER),
)
_PLAN_COLUMNS = ["row_label", "effect", "effect_sd", "is_supported", "gain", "evsi"]


def plan_rollouts(
    priors: Sequence[Prior],
    primaries: Sequence[PrimaryMetric],
    arms: pd.DataFrame,
    comparisons: pd.DataFrame,
    findings: pd.DataFrame,
) -> tuple[list[Rollout], pd.DataFrame]:
    """Return each experiment's rollout, and the assignments: each segment's row for the arm that it gets."""
    candidates = _select_candidate_segments(arms, comparisons, findings)
    plans = _plan_dimensions(candidates, priors, primaries)
    assigned = candidates.loc[plans["row_label"].astype(int)].assign(
        **{name: plans[name].to_numpy() for name in _PLAN_COLUMNS}
    )
    dimensions = assigned.drop_duplicates("dimension_index").set_index("dimension_index")

    # A plan must also cover its maintenance cost, which is taken to equal `evsi_threshold`.
    costs = np.array([priors[index].evsi_threshold for index in dimensions["experiment_index"]])
    viable = dimensions[(dimensions["is_supported"] == 1) & (dimensions["gain"] > costs)]
    chosen = viable.sort_values(["gain", "dimension"], ascending=[False, True]).drop_duplicates(
        "experiment_index"
    )
    assignments = _compute_expected_lifts(assigned[assigned["dimension_index"].isin(chosen.index)])
    assignments = assignments.sort_values(["experiment_index", "segment_rank", "segment"])

    index = pd.RangeIndex(len(priors))
    ranked = pd.concat([chosen, dimensions.sort_values(["evsi", "dimension"], ascending=[False, True])])
    reported = ranked.drop_duplicates("experiment_index").set_index("experiment_index").reindex(index)
    rollouts = reported.assign(
        evsi=reported["evsi"].fillna(0),
        **_summarize_assignments(assignments, arms).reindex(index),
        is_significant=_test_assignments(assignments, arms).reindex(index, fill_value=False),
        assignments=pd.Series(group_records(SegmentAssignment, assignments, len(index)), dtype=object),
    )
    return to_records(Rollout, rollouts), assignments


def _select_candidate_segments(
    arms: pd.DataFrame, comparisons: pd.DataFrame, findings: pd.DataFrame
) -> pd.DataFrame:
    """Return the primary metric's segment rows that a plan may use, each with an `estimate` of its lift.

    The estimate is the difference over `scale`, the average of the two absolute means. That is close to the
    log ratio, and still exists where a variation has no successes, or a mean changes sign.
    """
    rows = comparisons[
        comparisons["is_primary"] & ~comparisons["is_overall"] & ~is_imbalanced(comparisons, findings)
    ]
    rows = rows[rows["experiment_index"].isin(arms["experiment_index"][arms["is_ok"]])]
    key = ["experiment_index", "variation"]
    is_evaluated = pd.MultiIndex.from_frame(rows[key]).isin(
        pd.MultiIndex.from_frame(arms.loc[arms["is_ok"] | arms["is_control"], key])
    )
    enrolled_units = (rows["units"] + rows["pending_units"]).groupby(rows["cell"]).transform("sum")
    rows = rows.assign(enrolled_units=enrolled_units)[is_evaluated & (enrolled_units > 0)]

    mean, control_mean = rows["observed_mean"], rows["control_observed_mean"]
    standard_error = np.hypot(rows["standard_error"], rows["control_se"])
    scale = np.fmax((mean.abs() + control_mean.abs()) / 2, standard_error)
    by_dimension = rows.groupby(["experiment_index", "dimension"], sort=False)
    rows = rows.assign(
        dimension_index=by_dimension.ngroup(),
        segment_count=by_dimension["cell"].transform("nunique"),
        arm_count=rows.groupby("cell")["cell"].transform("size"),
        scale=scale,
        estimate=(rows["direction_sign"] * (mean - control_mean) / scale).where(rows["is_ok"]),
        variance=(standard_error / scale) ** 2,
        total=(rows["weight"] * scale.groupby(rows["cell"]).transform("mean")).fillna(0),
    )
    rows = rows[rows["segment_count"] > 1]
    dimension_count = rows.groupby("experiment_index")["dimension"].transform("nunique")
    return rows.assign(candidate_count=dimension_count * (rows["arm_count"] - 1))


def _plan_dimensions(
    candidates: pd.DataFrame, priors: Sequence[Prior], primaries: Sequence[PrimaryMetric]
) -> pd.DataFrame:
    """Return `_PLAN_COLUMNS` for each segment. `row_label` is that of its assigned arm in `candidates`."""
    parts = [np.empty((0, len(_PLAN_COLUMNS)))]
    for (segment_count, arm_count), rows in candidates.groupby(["segment_count", "arm_count"]):
        labels = rows.index.to_numpy().reshape(-1, segment_count, arm_count)
        # Four times the default batch size, at which the pandas overhead would dominate.
        for batch in iterate_batches(np.arange(len(labels)), max(1, segment_count * arm_count // 4)):
            plans = segment_plans.plan_segments(
                _build_estimates(rows.loc[labels[batch].ravel()], priors, primaries)
            )
            assigned = np.take_along_axis(labels[batch], plans.arms[..., None], axis=2)[..., 0]
            per_segment = (values.ravel() for values in (assigned, plans.effect, plans.effect_sd))
            per_dimension = (
                np.repeat(values, segment_count) for values in (plans.is_supported, plans.gain, plans.evsi)
            )
            parts.append(np.column_stack([*per_segment, *per_dimension]))
    return pd.DataFrame(np.vstack(parts), columns=_PLAN_COLUMNS)


def _build_estimates(
    rows: pd.DataFrame, priors: Sequence[Prior], primaries: Sequence[PrimaryMetric]
) -> segment_plans.DimensionEstimates:
    """Return `rows`, which share a `segment_count` and an `arm_count`, as dimensions by arms by segments."""
    shape = -1, rows["segment_count"].iloc[0], rows["arm_count"].iloc[0]

    def to_grid(values: pd.Series) -> np.ndarray:
        return values.to_numpy().reshape(shape).transpose(0, 2, 1)

    indices, totals = to_grid(rows["experiment_index"])[:, 0, 0], to_grid(rows["total"])[:, 0]
    growth_signs = np.array([primaries[i].direction_sign * (primaries[i].mean_sign or 1) for i in indices])
    log_ratio = break_even(to_grid(rows["min_lift"])[:, 0, 0], growth_signs)
    return segment_plans.DimensionEstimates(
        estimates=to_grid(rows["estimate"])[:, 1:],
        variances=to_grid(rows["variance"])[:, 1:],
        weights=totals / np.maximum(totals.sum(axis=1, keepdims=True), np.finfo(float).tiny),
        is_catch_all=to_grid(rows["is_other"] | (rows["segment"] == "unknown"))[:, 0],
        prior_sd=np.array([priors[i].sd for i in indices]),
        fitted_prior_sd=np.array([priors[i].fitted_sd for i in indices]),
        break_even=2 * np.tanh(log_ratio / 2),
        growth=np.array([primaries[i].growth for i in indices]),
        candidates=to_grid(rows["candidate_count"])[:, 0, 0],
    )


def _compute_expected_lifts(rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with `effect` converted to a difference and a lift."""
    control_mean = rows["control_observed_mean"]
    # A `low_data` segment's own means are too noisy to convert the effect with.
    midpoint = ((rows["observed_mean"] + control_mean) / 2 / rows["scale"]).where(
        rows["is_ok"], np.where(control_mean < 0, -1, 1)
    )
    min_denominator = (rows["control_se"] / rows["scale"]).where(rows["is_ok"], 0).clip(lower=0.01)
    change, half_width = (
        rows["direction_sign"] * rows["effect"],
        -ndtri(rows["alpha"] / 2) * rows["effect_sd"],
    )
    # At ±2, one of two means of the same sign has reached 0.
    limit = np.where(midpoint.abs() > 0.99, 2, np.inf)
    changes = (value.clip(-limit, limit) for value in (change - half_width, change, change + half_width))
    lifts = [value / np.maximum((midpoint - value / 2).abs(), min_denominator) for value in changes]
    lower, center, upper = np.sort(lifts, axis=0)
    return rows.assign(
        segment_share=rows["enrolled_units"]
        / rows.groupby("experiment_index")["enrolled_units"].transform("sum"),
        difference=(change * rows["scale"]).fillna(0),
        expected_lift=center,
        expected_lift_lower=lower,
        expected_lift_upper=upper,
    )


def _summarize_assignments(assignments: pd.DataFrame, arms: pd.DataFrame) -> pd.DataFrame:
    """Return each plan's `lift` over all traffic, and the treatment that gets the most traffic."""
    weighted = assignments[["difference", "control_observed_mean"]].mul(assignments["weight"], axis=0)
    totals = weighted.groupby(assignments["experiment_index"]).sum()
    control = arms[arms["is_control"]].set_index("experiment_index").reindex(totals.index)
    has_lift = control["control_mean"].abs() > MIN_Z_FROM_ZERO * control["control_se"]
    treatments = assignments[~assignments["is_control"]]
    shares = treatments.groupby(["experiment_index", "variation"], as_index=False)["segment_share"].sum()
    largest = shares.sort_values("segment_share", ascending=False, kind="stable").drop_duplicates(
        "experiment_index"
    )
    return pd.DataFrame(
        {
            "lift": (totals["difference"] / totals["control_observed_mean"].abs()).where(has_lift),
            "main_variation": largest.set_index("experiment_index")["variation"],
        }
    )


def _test_assignments(assignments: pd.DataFrame, arms: pd.DataFrame) -> pd.Series:
    """Return whether a plan's treatments are all significant in their segments, corrected for selection."""
    combined = combine_segments(assignments[~assignments["is_control"]], arms)
    subset_counts = assignments["candidate_count"] * 2.0 ** assignments["segment_count"].clip(upper=100)
    test_counts = combined["experiment_index"].map(
        subset_counts.groupby(assignments["experiment_index"]).first()
    )
    is_significant = compute_z_score(combined, combined["min_lift"]) >= compute_critical_value(
        combined, test_counts
    )
    return is_significant.groupby(combined["experiment_index"]).all()
