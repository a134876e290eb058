"""What is measured in one arm of one segment."""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from fractions import Fraction
from itertools import pairwise

from support.inputs import Row
from support.recount.outcomes import Outcome, kind_of

MEANS = {
    "y": "sample_mean",
    "x": "covariate_mean",
    "d": "denominator_mean",
    "w": "denominator_covariate_mean",
}
COVARIANCES = {
    **{"yy": "sample_variance", "xx": "covariate_variance", "yx": "sample_covariance"},
    **{"dd": "denominator_variance", "yd": "denominator_covariance", "dx": "covariance_dx"},
    **{
        "ww": "denominator_covariate_variance",
        "yw": "covariance_yw",
        "xw": "covariance_xw",
        "dw": "covariance_dw",
    },
}


def measures(outcomes: list[Outcome], metric: Row, is_clustered: bool) -> Row:
    kind = kind_of(metric)
    has_denominator, has_covariate = (
        kind in ("ratio", "quantile"),
        bool(metric.get("cuped_days")) and kind != "quantile",
    )
    has = {
        "y": True,
        "x": has_covariate,
        "d": has_denominator or is_clustered,
        "w": has_denominator and has_covariate,
    }
    complete = [outcome for outcome in outcomes if outcome.variables is not None]
    groups = _randomised(complete)
    # Each cluster's total over the mean size of a cluster. Without a denominator, a unit's is 1.
    totals = {
        name: [
            sum(each.variables.get(name, 1) for each in group) * len(groups) / len(complete)
            for group in groups
        ]
        for name in MEANS
        if has[name]
    }
    nonzero = sum(outcome.variables["y"] != 0 for outcome in complete)
    return {
        "units": len(complete),
        "pending_units": len(outcomes) - len(complete),
        "successes": nonzero if kind == "conversion" else None,
        "failures": len(complete) - nonzero if kind == "conversion" else None,
        "nonzero_units": nonzero,
        "denominator_units": sum(each.variables["d"] != 0 for each in complete) if has_denominator else None,
        "clusters": len(groups) if is_clustered else None,
        "pending_clusters": len(_randomised(outcomes)) - len(groups) if is_clustered else None,
        **{
            column: statistics.fmean(totals[name]) if totals.get(name) else None
            for name, column in MEANS.items()
        },
        **{
            column: statistics.covariance(totals[u], totals[v])
            if has[u] and has[v] and len(groups) > 1
            else None
            for (u, v), column in COVARIANCES.items()
        },
    }


def quantile_measures(outcomes: list[Outcome], quantile: float | None, threshold: float | None = None) -> Row:
    """The exact quantile. How alike a unit's events are is judged at `threshold`, or else at the quantile."""
    groups = [[value for each in group for value in each.values] for group in _randomised(outcomes)]
    groups = [values for values in groups if values]
    ordered = sorted(value for values in groups for value in values)
    if not ordered:
        return dict.fromkeys(("quantile_value", "quantile_error", "effective_events"))
    value = ordered[math.ceil(Fraction(str(quantile)) * len(ordered)) - 1]
    effective = _effective_events(groups, value if threshold is None else threshold)

    rank_error = math.sqrt(quantile * (1 - quantile) / effective)
    lower, upper = (
        ordered[
            min(max(math.ceil((quantile + side * rank_error) * len(ordered) - 1e-6), 1), len(ordered)) - 1
        ]
        for side in (-2, 2)
    )
    errors = [(upper - lower) / 4]
    for count, (below, above) in enumerate(pairwise(ordered), start=1):
        z = max(abs(count / len(ordered) - quantile) / rank_error, 1.25)
        if z <= 4 + 1e-9:
            errors.append((above - below) / max(z, z * z / 2))
    return {"quantile_value": value, "quantile_error": max(errors), "effective_events": effective}


def _effective_events(groups: list[list[float]], threshold: float) -> float:
    sizes, below = (
        [len(values) for values in groups],
        [sum(v <= threshold for v in values) for values in groups],
    )
    share = sum(below) / sum(sizes)
    if share in (0, 1) or len(groups) == 1:
        return sum(sizes) ** 2 / sum(size**2 for size in sizes)
    residuals = [count - share * size for count, size in zip(below, sizes, strict=True)]
    variance = statistics.variance(residuals) * len(groups) / sum(sizes) ** 2
    return min(share * (1 - share) / variance, sum(sizes)) if variance else sum(sizes)


def _randomised(outcomes: list[Outcome]) -> list[list[Outcome]]:
    """By cluster, or else one by one."""
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.unit.cluster or outcome.unit.unit_id].append(outcome)
    return list(groups.values())
