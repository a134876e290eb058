"""The lifts of a ratio's numerator and denominator, since a ratio can rise because its denominator fell."""

import numpy as np
import pandas as pd

from facetlift.schemas import KEY

PARTS = ("numerator", "denominator")


def add_ratio_parts(posteriors: pd.DataFrame) -> pd.DataFrame:
    """Add `numerator_label`, `numerator_lift`, `denominator_label` and `denominator_lift` to `posteriors`.

    They are null except on a ratio's rows. Both lifts come from the ratio's own row, so that dividing one by
    the other gives the ratio's lift. The rows of the two metrics would not, as each has its own CUPED
    adjustment, cap and units. The ratio's CUPED adjustment, if any, applies to the numerator.
    """
    rows = posteriors.reset_index(drop=True)
    is_ratio = rows["denominator_mean"].notna() & rows["quantile"].isna()
    if not is_ratio.any():
        return rows.assign(**{f"{part}_{suffix}": np.nan for part in PARTS for suffix in ("label", "lift")})
    metric_labels = rows.groupby(["experiment_id", "metric"])["metric_label"].first()
    comparison_key = [rows[name] for name in KEY if name != "variation"]
    denominator = rows["denominator_mean"].where(is_ratio)
    numerator = rows["adjusted_mean"].fillna(rows["mean"]) * denominator
    for part, mean in zip(PARTS, (numerator, denominator), strict=True):
        metric = rows[part].fillna(part).where(is_ratio)
        labels = metric_labels.reindex(pd.MultiIndex.from_arrays([rows["experiment_id"], metric]))
        control_mean = mean.where(rows["is_control"] & mean.ne(0)).groupby(comparison_key).transform("first")
        rows[f"{part}_label"] = labels.set_axis(rows.index).fillna(metric)
        rows[f"{part}_lift"] = (mean - control_mean) / control_mean.abs()
    return rows
