"""Ratios against tea-tasting, and clustered errors against statsmodels: python -m validation.peers

Both peers are given the simulated units themselves. Gaps are in percent of the peer's standard error.
"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
import tea_tasting as tt
from scipy.special import ndtri

import facetlift

_ROLES = {"d": "denominator", "x": "covariate", "w": "denominator_covariate", "cluster": "cluster"}


def analyze_with_facetlift(units: pd.DataFrame, kind: str) -> pd.Series:
    """The variation's row, from units with the columns `arm`, `y` and any of d, x, w and `cluster`."""
    rows = []
    for arm, own in units.groupby("arm"):
        roles = {role: own[name] for name, role in _ROLES.items() if name in own}
        successes = {"successes": own["y"].sum()} if kind == "conversion" else {}
        rows.append({"variation": arm, "kind": kind, **successes, **facetlift.moments(own["y"], **roles)})
    row = facetlift.analyze_experiment_by_group(pd.DataFrame(rows), control=0).table.iloc[1].copy()
    row["error"] = (row["difference_upper"] - row["difference"]) / ndtri(0.975)
    return row


def _compute_gaps(row: pd.Series, difference: float, error: float) -> dict[str, float]:
    return {
        "difference": 100 * abs(row["difference"] - difference) / error,
        "error": 100 * abs(row["error"] / error - 1),
    }


def compare_with_tea_tasting(size: int, is_adjusted: bool, seed: int) -> dict[str, float]:
    """Order value, where the variation brings 10% more orders, each 5% smaller."""
    random = np.random.default_rng(seed)
    arm, pace, typical = random.integers(0, 2, size), random.gamma(1, 1, size), random.lognormal(3, 0.5, size)
    d, w = random.poisson(pace * (1 + 0.1 * arm)), random.poisson(pace)
    y, x = typical * random.gamma(4 * d, 0.25) * (1 - 0.05 * arm), typical * random.gamma(4 * w, 0.25)
    covariates = {"x": x, "w": w} if is_adjusted else {}
    units = pd.DataFrame({"arm": arm, "y": y, "d": d, **covariates})
    peer = tt.RatioOfMeans("y", "d", *covariates, use_t=False).analyze(units, 0, 1, "arm")
    row = analyze_with_facetlift(units, "ratio")
    lift_gap = abs(row["lift"] - peer.rel_effect_size) * peer.control
    error = (peer.effect_size_ci_upper - peer.effect_size) / ndtri(0.975)
    return _compute_gaps(row, peer.effect_size, error) | {"lift": 100 * lift_gap / error}


def compare_with_statsmodels(clusters: int, kind: str, seed: int) -> dict[str, float]:
    """Clusters of about 20 units, log-normal in size. A ratio is a regression weighted by its denominator."""
    random = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(clusters), np.ceil(random.lognormal(2.8, 0.6, clusters)).astype(int))
    arm, own = cluster % 2, random.beta(6, 14, clusters)[cluster]
    weight = 1 + random.poisson(2, len(cluster)) if kind == "ratio" else np.ones(len(cluster), dtype=int)
    y = random.binomial(weight, own + 0.02 * arm) * (
        random.gamma(3, 10, len(cluster)) if kind == "sum" else 1
    )
    units = pd.DataFrame(
        {"arm": arm, "y": y, "cluster": cluster} | ({"d": weight} if kind == "ratio" else {})
    )
    peer = sm.WLS(y / weight, sm.add_constant(arm), weight).fit(
        cov_type="cluster", cov_kwds={"groups": cluster}
    )
    return _compute_gaps(analyze_with_facetlift(units, kind), peer.params[1], peer.bse[1])


def main() -> None:
    seeds, rows = range(20), {}
    for size in (2_000, 20_000, 200_000):
        for name, is_adjusted in (("ratio", False), ("ratio with CUPED", True)):
            rows[name, size] = pd.DataFrame(
                [compare_with_tea_tasting(size, is_adjusted, s) for s in seeds]
            ).max()
    for clusters in (40, 200, 400, 2_000):
        for kind in ("conversion", "sum", "ratio"):
            gaps = [compare_with_statsmodels(clusters, kind, seed) for seed in seeds]
            rows[f"clustered {kind}", clusters] = pd.DataFrame(gaps).max()
    print("The worst gap in 20 experiments:")
    print(pd.DataFrame(rows).T.round(2).to_string(na_rep=""))


if __name__ == "__main__":
    main()
