"""Power forecasts for a started experiment: ab__power, and EVSI by days of further enrollment."""

import numpy as np
import pandas as pd

from facetlift import schemas
from facetlift.decisions import traffic
from facetlift.decisions.arms import score_arms, select_eligible_arms
from facetlift.decisions.comparisons import read_comparisons
from facetlift.decisions.findings import read_findings
from facetlift.decisions.priors import fit_priors
from facetlift.decisions.schedule import compute_schedule
from facetlift.schemas import COUNT, NUMBER, TEXT
from facetlift.stats.multi_arm import MultiArmPosterior, compute_evsi
from facetlift.stats.power import power

POWER_SCHEMA = schemas.schema(
    **dict.fromkeys(("experiment_id", "experiment_name", "metric", "metric_label"), TEXT),
    days=COUNT,
    effect=NUMBER,
    units=COUNT,
    **dict.fromkeys(("standard_error", "prior_sd", "power_frequentist", "power_with_prior"), NUMBER),
)
EFFECTS = np.array([0.005, 0.01, 0.02, 0.05, 0.1, 0.2])
DAYS = np.array([*range(1, 14), *range(14, 85, 7)], dtype=float)
_MIN_EXTRA_DAYS, _CURVE_POINTS = 28, 57


def power_table(
    experiments: pd.DataFrame, posteriors: pd.DataFrame, history: pd.DataFrame, health: pd.DataFrame
) -> pd.DataFrame:
    """Return ab__power: power by days of enrollment and lift, for each least precise comparison."""
    schedule = compute_schedule(experiments)
    scored_arms = score_arms(read_comparisons(schedule, posteriors))
    priors = fit_priors(schedule, scored_arms, read_findings(schedule, scored_arms, health))
    arms = select_eligible_arms(traffic.build_primary_arms(schedule, scored_arms, history))
    arms = arms[arms["is_ok"] | arms["is_control"]]

    # Days by arms. The plan's own length comes last, as NaN where there is none or it is listed already.
    experiment = schedule.assign(prior_sd=[prior.sd for prior in priors]).iloc[arms["experiment_index"]]
    planned = np.ceil(experiment["planned_days"].where(experiment["planned_days"] > 0))
    days = np.vstack([np.repeat(DAYS[:, None], len(arms), axis=1), planned.mask(planned.isin(DAYS))])
    units = _project_units(days, experiment, arms, history)
    variance = (arms["variance"] * arms["units"]).to_numpy() / np.maximum(units, 1)

    controls = np.flatnonzero(arms["is_control"])
    max_variance = np.maximum.reduceat(np.where(arms["is_control"], 0, variance), controls, axis=1)
    grid = pd.DataFrame(
        {
            "arm": np.tile(controls, len(days)),
            "days": days[:, controls].ravel(),
            "units": np.add.reduceat(units, controls, axis=1).round().ravel(),
            "standard_error": np.sqrt(max_variance + variance[:, controls]).ravel(),
        }
    )
    grid = grid.dropna().sort_values(["arm", "days"])
    grid = grid.iloc[np.repeat(np.arange(len(grid)), len(EFFECTS))].reset_index(drop=True)
    arm = (
        arms[["metric", "metric_label", "direction_sign", "mean_sign"]]
        .iloc[grid["arm"]]
        .reset_index(drop=True)
    )
    experiment = experiment[["experiment_id", "experiment_name", "prior_sd", "credible_level"]].iloc[
        grid["arm"]
    ]

    effect = arm["direction_sign"].to_numpy() * np.resize(EFFECTS, len(grid))
    log_ratio, alpha = (
        np.log1p(arm["mean_sign"].to_numpy() * effect),
        1 - experiment["credible_level"].to_numpy(float),
    )
    columns = {
        **grid,
        **arm,
        **experiment,
        "effect": effect,
        "power_frequentist": power(log_ratio, grid["standard_error"], alpha),
        "power_with_prior": power(log_ratio, grid["standard_error"], alpha, experiment["prior_sd"]),
    }
    return schemas.to_frame(columns, POWER_SCHEMA)


def _project_units(
    days: np.ndarray, experiment: pd.DataFrame, arms: pd.DataFrame, history: pd.DataFrame
) -> np.ndarray:
    """Return the units after `days` of enrollment: from `history` for past days, then at `daily_units`."""
    enrolled, elapsed = arms["enrolled_units"].to_numpy(), experiment["enrolled_days"].to_numpy()
    projected = enrolled * np.minimum(days / elapsed, 1) + arms["daily_units"].to_numpy() * np.maximum(
        days - elapsed, 0
    )
    time = experiment["enrollment_start"].to_numpy() + days
    midnights = np.floor(time)
    units, pending, _ = traffic.look_up_history(history, arms, np.vstack([midnights - 1, midnights]))
    before, after = np.split(units + pending, 2)
    recorded = np.where(time == midnights, before, before + (time - midnights) * (after - before))
    return np.where((days < elapsed) & np.isfinite(recorded), recorded, projected)


def value_of_more_days(
    experiment: pd.DataFrame, posteriors: pd.DataFrame, history: pd.DataFrame, prior_sd: float
) -> pd.DataFrame:
    """Return `evsi` by `extra_days` of enrollment, from one experiment's rows of those tables.

    At the days left in the run it is the evsi of ab__decisions, and at 0 the value of the pending units.
    Empty where the result is final or EVSI does not apply.
    """
    schedule = compute_schedule(experiment)
    scored_arms = score_arms(read_comparisons(schedule, posteriors))
    arms = select_eligible_arms(traffic.build_primary_arms(schedule, scored_arms, history))
    if arms.empty or arms["is_final"].any():
        return pd.DataFrame({"extra_days": [], "evsi": []}, dtype=float)
    days_left = schedule["enrollment_days_left"].item()
    days = np.union1d(np.linspace(0, max(_MIN_EXTRA_DAYS, days_left), _CURVE_POINTS).round(), [days_left])
    scores, variances = (np.tile(arms[name].to_numpy(), (len(days), 1)) for name in ("score", "variance"))
    growth = np.array([traffic.compute_growth(arms, day) for day in days])
    evsi, _ = compute_evsi(
        MultiArmPosterior(scores, variances, growth, np.full(len(days), prior_sd), arms["break_even"].iloc[0])
    )
    return pd.DataFrame({"extra_days": days, "evsi": evsi})
