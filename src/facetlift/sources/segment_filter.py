"""Restricts an experiment's moments to one segment, by selecting rows of `ab__pair_moments`."""

import pandas as pd

_ARM_KEY = ["experiment_id", "metric", "variation"]
_COVARIATE_COLUMNS = [
    *("covariate_mean", "covariate_variance", "sample_covariance", "covariance_dx"),
    *("denominator_covariate_mean", "denominator_covariate_variance"),
    *("covariance_yw", "covariance_xw", "covariance_dw"),
]
_PAIR_COLUMNS = ["dimension_a", "segment_a", "dimension_b", "segment_b"]


def filter_to_segment(
    moments: pd.DataFrame, pairs: pd.DataFrame, health: pd.DataFrame, dimension: str, segment: str
) -> pd.DataFrame:
    """Return one experiment's `ab__moments` rows for the units of `segment` only.

    The segment becomes `overall`, and every other dimension is split within it.
    `experiment_name` gets a suffix that names the segment.

    A user can pick any segment, which multiplies the comparisons.
    `dimension_count` therefore counts every split of every segment, and the new `overall` rows
    get no verdict: theirs is on the segment's row of `ab__posteriors`, corrected for its peers.
    """
    splits = moments[moments["dimension"] != "overall"]
    total = splits[(splits["dimension"] == dimension) & (splits["segment"] == segment)]
    name_suffix = f" ({total['dimension_label'].iloc[0]}: {segment} only)"
    overall_label = moments.loc[moments["dimension"] == "overall", "dimension_label"].iloc[0]
    total = total.assign(
        dimension="overall", dimension_label=overall_label, segment="all", segment_rank=1, is_other=False
    )

    pair_moments = _select_pair_moments(pairs, dimension, segment)
    key = [*_ARM_KEY, "dimension", "segment"]
    split_rows = splits.drop(columns=pair_moments.columns.difference(key)).merge(pair_moments, on=key)
    rows = pd.concat([total, split_rows], ignore_index=True)
    is_unadjusted = rows["metric"].isin(health.loc[health["check_name"] == "pre_period_imbalance", "metric"])
    rows.loc[is_unadjusted, rows.columns.intersection(_COVARIATE_COLUMNS)] = float("nan")

    # A health error, or an imbalance in either dimension, may be undetectable within one segment.
    imbalanced_dimensions = set(health.loc[health["check_name"] == "segment_ratio", "dimension"])
    is_unreliable = (health["severity"] == "error").any() or dimension in imbalanced_dimensions
    segment_count = len(splits[["dimension", "segment"]].drop_duplicates())
    return rows.assign(
        experiment_name=rows["experiment_name"] + name_suffix,
        withhold_verdict=rows["dimension"].isin({"overall", *imbalanced_dimensions}) | is_unreliable,
        dimension_count=segment_count * (rows["dimension_count"] - 1).clip(lower=1),
    )


def _select_pair_moments(pairs: pd.DataFrame, dimension: str, segment: str) -> pd.DataFrame:
    """Each pair of dimensions is stored once, so `segment` may be on side a or side b."""
    sides = []
    for filtered, other in [("a", "b"), ("b", "a")]:
        rows = pairs[
            (pairs[f"dimension_{filtered}"] == dimension) & (pairs[f"segment_{filtered}"] == segment)
        ]
        sides.append(rows.assign(dimension=rows[f"dimension_{other}"], segment=rows[f"segment_{other}"]))
    return pd.concat(sides).drop(columns=_PAIR_COLUMNS)
