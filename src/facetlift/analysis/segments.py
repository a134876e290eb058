"""The segment columns of ab__posteriors, and ab__dimension_effects."""

import numpy as np
import pandas as pd
from scipy.special import expit

from facetlift import kinds, schemas
from facetlift.analysis.segment_pairs import (
    DIMENSION,
    Pairs,
    estimate_shared_variance,
    is_segment,
    read_segment_pairs,
)
from facetlift.schemas import COUNT, FLAG, NUMBER, TEXT
from facetlift.stats import pooling
from facetlift.stats.arrays import Floats, group_sum
from facetlift.stats.heterogeneity import detect_differing_segments
from facetlift.stats.verdict import compute_boundary, label_verdicts

_LABELS = [*DIMENSION, "variation", "experiment_name", "metric_label", "dimension_label"]
_FLAGS = ["is_primary", "is_guardrail", "is_final"]
DIMENSION_EFFECTS = schemas.schema(
    **dict.fromkeys(_LABELS, TEXT),
    **dict.fromkeys(_FLAGS, FLAG),
    segments_compared=COUNT,
    status=TEXT,
    prob_effect_varies=NUMBER,
    dimension_rank=COUNT,
)

# Bonferroni's bound is nearly exact for these tests. Spending a little less than the allowance keeps the
# promise where the normal approximation is imperfect.
_HETEROGENEITY_ALPHA_SHARE = 0.8


def compute_segment_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return the pooled lift, `differs_from_rest`, `contribution` and the verdict, on the index of `table`.

    `table` is ab__posteriors without these, and with `z_score`, `dimension_count` and `is_trusted`.
    All are null on overall rows, on the control's rows and where either arm has no units.
    """
    pairs = read_segment_pairs(table)
    scale, level = pairs.lifts, pairs.get_floats("credible_level")
    pooled = _pool_pairs(pairs)
    columns = _compute_pooled_lifts(pairs, pooled)
    adds_up = table["kind"].isin([name for name, kind in kinds.KINDS.items() if kind.adds_up]).to_numpy()
    contribution = pairs.share * (pairs.arm.mean - pairs.control.mean)
    columns["contribution"] = np.where(adds_up[pairs.rows], contribution, np.nan)

    # False findings are held to 1 - level over all of a metric's dimensions and variations together.
    family_alpha = (1 - level) / (pairs.get_floats("dimension_count") * pairs.variations)
    is_evaluated = pairs.is_ok & pairs.get_flags("is_trusted")
    is_tested, is_different = detect_differing_segments(
        pairs.family,
        scale.estimate,
        scale.variance,
        scale.is_usable & pairs.is_ok,
        pairs.randomised,
        _HETEROGENEITY_ALPHA_SHARE * family_alpha,
        pairs.get_flags("is_final"),
    )
    columns["differs_from_rest"] = np.where(is_tested & is_evaluated, is_different, np.nan)

    result = {name: pairs.to_table_rows(values, np.nan) for name, values in columns.items()}
    differs = result.pop("differs_from_rest")
    sign = _test_segments(pairs, pooled.z_score, columns, family_alpha)
    sign *= np.where((table["direction"] == "decrease").to_numpy(dtype=bool)[pairs.rows], -1, 1)
    return pd.DataFrame(
        {
            **result,
            "differs_from_rest": pd.arrays.BooleanArray(differs == 1, np.isnan(differs)),
            "verdict": pd.Series(
                pairs.to_table_rows(label_verdicts(sign, sign != 0, is_evaluated), None),
                index=table.index,
                dtype=object,
            ),
        },
        index=table.index,
    )


def dimension_effects(table: pd.DataFrame) -> pd.DataFrame:
    """Return ab__dimension_effects for rows of ab__posteriors: whether the lift varies by each dimension."""
    pairs = read_segment_pairs(table)
    scale = pairs.lifts
    log_bayes_factor = pooling.compute_log_bayes_factor(
        pairs.family, scale.estimate, scale.variance, scale.is_usable
    )
    # A comparison with enough data lacks a verdict only where a health finding withheld it.
    is_withheld = pairs.is_ok & table["verdict"].isna().to_numpy()[pairs.rows]
    segments = table[_LABELS + _FLAGS].assign(
        log_bayes_factor=pairs.to_table_rows(log_bayes_factor, np.nan),
        segments_compared=pairs.to_table_rows(scale.is_usable, False),
        ok_count=pairs.to_table_rows(scale.is_usable & pairs.is_ok, False),
        withheld=pairs.to_table_rows(is_withheld, False),
    )[is_segment(table) & ~table["is_control"].to_numpy(dtype=bool)]
    effects = segments.groupby([*DIMENSION, "variation"], as_index=False, observed=True).agg(
        {
            **dict.fromkeys([*_LABELS[4:], *_FLAGS, "log_bayes_factor"], "first"),
            **dict.fromkeys(["segments_compared", "ok_count", "withheld"], "sum"),
        }
    )
    is_unknown, is_untrusted = effects["log_bayes_factor"].isna(), effects["withheld"] > 0
    effects = effects.assign(
        status=np.select(
            [is_unknown, is_untrusted, effects["ok_count"] < 2], ["no_data", "untrusted", "low_data"], "ok"
        ),
        prob_effect_varies=expit(effects["log_bayes_factor"]),
        tier=np.select([is_unknown, is_untrusted], [2, 1], 0),
    )
    # Ranked by the Bayes factor, since the probabilities of two strong dimensions both round to 1.
    result = ["experiment_id", "metric", "variation"]
    effects = effects.sort_values(
        [*result, "tier", "log_bayes_factor", "dimension"], ascending=[True, True, True, True, False, True]
    )
    effects["dimension_rank"] = effects.groupby(result, observed=True).cumcount() + 1
    return schemas.to_frame(effects, DIMENSION_EFFECTS)


def _compute_pooled_lifts(pairs: Pairs, pooled: pooling.Pooled) -> dict[str, Floats]:
    """Return the pooled lifts. A single segment keeps its plain lift, and one with no lift gets NaN."""
    has_lift = ~np.isnan(pairs.get_floats("lift"))
    ends = {"lift": pooled.median, "lift_lower": pooled.lower, "lift_upper": pooled.upper}
    return {
        f"pooled_{plain}": np.where(
            has_lift & ~np.isnan(values), pairs.lifts.to_lift(values), pairs.get_floats(plain)
        )
        for plain, values in ends.items()
    }


def _test_segments(pairs: Pairs, pooled_z: Floats, pooled: dict[str, Floats], family_alpha: Floats) -> Floats:
    """Return +1 or -1 where the variation significantly raises or lowers the segment's mean, else 0.

    The segment's own z must pass the boundary for one comparison; it or the pooled z must pass the
    boundary corrected for all segments; and the plain and pooled intervals must both exclude 0.
    The correction is Holm's: a segment that is significant no longer counts against the others.
    """
    z_score = pairs.get_floats("z_score")
    sign = np.sign(np.nan_to_num(z_score))
    (units, control_units), is_final = pairs.randomised, pairs.get_flags("is_final")
    is_above = (pairs.get_floats("difference_lower") > 0) & (pooled["pooled_lift_lower"] > 0)
    is_below = (pairs.get_floats("difference_upper") < 0) & (pooled["pooled_lift_upper"] < 0)
    single_test_boundary = compute_boundary(
        units, control_units, 1 - pairs.get_floats("credible_level"), is_final
    )
    is_candidate = (
        pairs.is_ok & (sign * z_score > single_test_boundary) & np.where(sign > 0, is_above, is_below)
    )

    strength, significant_sign = np.fmax(sign * z_score, sign * pooled_z), np.zeros(len(sign))
    rows, remaining_tests = np.flatnonzero(is_candidate), group_sum(pairs.is_ok, pairs.family)
    while len(rows):
        alpha = family_alpha[rows] / remaining_tests[rows]
        passes = strength[rows] > compute_boundary(units[rows], control_units[rows], alpha, is_final[rows])
        significant_sign[rows[passes]] = sign[rows[passes]]
        rejected_count = group_sum(passes, pairs.family[rows])
        remaining_tests[rows] -= rejected_count
        rows = rows[~passes & (rejected_count > 0)]
    return significant_sign


def _pool_pairs(pairs: Pairs) -> pooling.Pooled:
    """Pool the segments. The variance that they share is removed first and added back, not averaged."""
    scale, level = pairs.lifts, pairs.get_floats("credible_level")
    shared = estimate_shared_variance(pairs)
    is_included = scale.is_usable | scale.is_all_zero
    pooled = pooling.pool_segments(pairs.family, scale.estimate, scale.variance - shared, is_included, level)
    return pooled.with_error(shared, level) if shared.any() else pooled
