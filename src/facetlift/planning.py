"""Power analysis and expected run length, for an experiment that has not started."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from facetlift import limits, wording
from facetlift.decisions.arms import break_even
from facetlift.decisions.outlook import POWER_SCHEMA, power_table, value_of_more_days
from facetlift.errors import InputError
from facetlift.stats import arguments
from facetlift.stats.arrays import Floats
from facetlift.stats.futures import simulate_run
from facetlift.stats.power import power
from facetlift.stats.prior import DEFAULT_PRIOR_SD
from facetlift.stats.stopping import DEFAULT_TOLERANCE, FEWEST_DAYS, first_stop, is_too_close

__all__ = ["POWER_SCHEMA", "Plan", "plan", "power_table", "value_of_more_days"]

MAX_ARMS = 20
MAX_DAYS = 100_000
_SIMULATED_ARMS, _LOOKS, _POINTS, _CURVE_POINTS = 8_000, 60, 32, 120


@dataclass(frozen=True)
class Plan:
    """Days are days of enrollment, except the two under EVSI, which include the wait for a window."""

    days_frequentist: int
    days_with_prior: int
    units_frequentist: int
    units_with_prior: int
    planned_days: int
    expected_days_evsi: float
    """The mean days until the stopping rule decides, if one arm has the effect and the others none."""
    prob_picks_best: float
    expected_days_evsi_if_no_effect: float
    prob_ships: float
    """That the action at the stop is to ship the arm with the effect, and not `too_close` or another."""
    prob_ships_if_no_effect: float
    curve: pd.DataFrame
    """days, effect, units, power_frequentist and power_with_prior."""
    summary: str

    def __str__(self) -> str:
        return self.summary


def plan(
    baseline: float,
    traffic: float,
    arms: int = 2,
    effect: float = 0.05,
    *,
    sd: float | None = None,
    variance_reduction: float = 0.0,
    prior_sd: float = DEFAULT_PRIOR_SD,
    credible_level: float = limits.DEFAULT_CREDIBLE_LEVEL,
    target_power: float = 0.8,
    planned_days: int | None = None,
    window_hours: float = 0.0,
    evsi_tolerance: float = DEFAULT_TOLERANCE,
    min_lift: float = 0.0,
) -> Plan:
    """Compute the days to `target_power` under both rules, and the expected days under EVSI stopping.

    `baseline` is the control's rate or, given one unit's standard deviation `sd`, its mean. `traffic` is
    units a day, split evenly between `arms`, control included. `effect` is the lift to detect, taken to be
    an improvement whatever its sign. The run is planned for `planned_days`, or else for the frequentist days.
    Power is that of one comparison at one look, against 0. The stopping rule measures from `min_lift`.
    """
    control, treated = _compute_relative_variances(baseline, effect, sd)
    arguments.positive("traffic", traffic)
    arguments.positive("prior_sd", prior_sd)
    arguments.fraction("credible_level", credible_level)
    _check_range("arms", arms, 2, MAX_ARMS, is_integer=True)
    _check_range("variance_reduction", variance_reduction, 0, 0.999)
    _check_range("target_power", target_power, 0.5, 0.9999)
    _check_range("window_hours", window_hours, 0, 24 * MAX_DAYS)
    _check_range("evsi_tolerance", evsi_tolerance, 0, 1)
    arguments.checked("min_lift", min_lift, lambda x: np.abs(x) < 1, "a lift between -1 and 1 (0.01 for 1%)")
    if planned_days is not None:
        _check_range("planned_days", planned_days, 1, MAX_DAYS, is_integer=True)

    arms, alpha = int(arms), 1 - credible_level
    log_ratio = abs(math.log1p(effect if baseline > 0 else -effect))
    control, treated = (x * (1 - variance_reduction) * arms / traffic for x in (control, treated))
    candidate_days = np.arange(1, MAX_DAYS + 1)
    se = np.sqrt((control + treated) / candidate_days)
    powers = power(log_ratio, se, alpha), power(log_ratio, se, alpha, prior_sd)
    if powers[1][-1] < target_power:
        raise InputError(
            f"Detecting a lift of {wording.signed_percent(effect)} would take over {MAX_DAYS:,} days. "
            "Plan for a larger effect, more traffic or a wider prior_sd."
        )
    days, days_with_prior = (int(candidate_days[np.argmax(curve >= target_power)]) for curve in powers)

    planned = max(days, FEWEST_DAYS) if planned_days is None else int(planned_days)
    true_scores, variances = np.zeros(arms), np.full(arms, control)
    break_even_score = float(break_even(min_lift, np.sign(effect * baseline)))
    stopping_arguments = planned, prior_sd, evsi_tolerance, break_even_score
    null_days, _, null_ship_rates = _simulate_stopping(true_scores, variances, *stopping_arguments)
    true_scores[-1], variances[-1] = log_ratio, treated
    days_evsi, best_arm_rates, ship_rates = _simulate_stopping(true_scores, variances, *stopping_arguments)
    picks_best = float(best_arm_rates[-1 if log_ratio > break_even_score else 0])
    days_evsi, null_days = (x + window_hours / 24 for x in (days_evsi, null_days))

    last_day = min(MAX_DAYS, max(2 * FEWEST_DAYS, planned, math.ceil(1.5 * days_with_prior)))
    curve_days = np.union1d(
        np.linspace(1, last_day, _CURVE_POINTS).round(), [days, days_with_prior, planned]
    ).astype(int)
    curve = pd.DataFrame(
        {
            "days": curve_days,
            "effect": effect,
            "units": np.round(curve_days * float(traffic)),
            "power_frequentist": powers[0][curve_days - 1],
            "power_with_prior": powers[1][curve_days - 1],
        }
    )
    units, units_with_prior = round(days * traffic), round(days_with_prior * traffic)
    lines = [
        f"To detect a lift of {wording.signed_percent(effect)} with {wording.level(target_power)} power, "
        f"a frequentist test needs {_format_days(days)} ({units:,} units).",
        f"Waiting for the {wording.level(credible_level)} credible interval to exclude 0, with a prior of "
        f"standard deviation {wording.level(prior_sd)}, needs {_format_days(days_with_prior)} "
        f"({units_with_prior:,} units). A prior never adds power.",
        f"Planned for {_format_days(planned)} and stopped when more data is no longer worth the wait, "
        f"it takes {days_evsi:,.1f} days on average and picks the better arm "
        f"{wording.probability(picks_best)} of the time. It is sure enough to advise shipping the arm with "
        f"that lift {wording.probability(ship_rates[-1])} of the time.",
        f"With no real effect that takes {null_days:,.1f} days, and advises shipping a variation "
        f"{wording.probability(null_ship_rates[1:].sum())} of the time.",
        "Stopping is a decision, not proof, and costs precision.",
    ]
    if window_hours:
        window_days = round(window_hours / 24, 2)
        lines.append(f"Days to a decision include the {window_days:g}-day window; days to power do not.")
    if arms > 2:
        lines.append("Power is for one comparison. Verdicts allow for all of them, and so need more units.")
    if min(control, treated) / days > 1 / 5:
        lines.append(
            "That is too few units for these formulas to be accurate, or for a verdict: plan for more."
        )
    return Plan(
        days,
        days_with_prior,
        units,
        units_with_prior,
        planned,
        days_evsi,
        picks_best,
        null_days,
        float(ship_rates[-1]),
        float(null_ship_rates[1:].sum()),
        curve,
        "\n".join(lines),
    )


def _compute_relative_variances(baseline: float, effect: float, sd: float | None) -> tuple[float, float]:
    """Return one unit's variance over the squared mean, in the control and under the effect."""
    if sd is None:
        requirement = "a rate between 0 and 1 (0.05 for 5%), or a mean given together with sd"
        arguments.checked("baseline", baseline, lambda x: (x > 0) & (x < 1), requirement)
    else:
        arguments.checked(
            "baseline", baseline, lambda x: np.isfinite(x) & (x != 0), "a finite mean other than 0"
        )
        arguments.positive("sd", sd)
    arguments.checked(
        "effect", effect, lambda x: np.isfinite(x) & (x != 0), "a lift other than 0 (0.05 for 5%)"
    )
    treated = baseline + effect * abs(baseline)
    if treated / baseline <= 0 or (sd is None and treated >= 1):
        raise InputError(
            f"An effect of {effect:g} takes the baseline from {baseline:g} to {treated:g}, "
            "which is out of range. "
            "The effect is a relative lift: 0.05 for 5%."
        )
    if sd is None:
        return (1 - baseline) / baseline, (1 - treated) / treated
    return (sd / baseline) ** 2, (sd / treated) ** 2


def _check_range(name: str, value: float, low: float, high: float, *, is_integer: bool = False) -> None:
    requirement = f"a {'whole ' if is_integer else ''}number from {low:,} to {high:,}"
    arguments.checked(
        name, value, lambda x: (x >= low) & (x <= high) & ((x == np.round(x)) | (not is_integer)), requirement
    )


def _simulate_stopping(
    true_scores: Floats,
    daily_variances: Floats,
    planned: int,
    prior_sd: float,
    tolerance: float,
    break_even_score: float,
) -> tuple[float, Floats, Floats]:
    """Simulate the stopping rule. Return the mean days at the stop, and each arm's P(best) and P(shipped)."""
    days = np.unique(np.linspace(min(FEWEST_DAYS, planned), planned, _LOOKS).round())
    path_count = _SIMULATED_ARMS // len(true_scores)
    looks = simulate_run(
        np.tile(true_scores, (path_count, 1)),
        daily_variances,
        days,
        prior_sd,
        np.random.default_rng(0),
        break_even_score,
    )
    stop = first_stop(looks, days, tolerance, _POINTS)
    best_arms = np.array([look.leader for look in looks])[stop, np.arange(path_count)]
    is_conclusive = np.zeros(path_count, dtype=bool)
    for look in np.unique(stop):
        is_conclusive[stop == look] = ~is_too_close(
            looks[look].take(stop == look), look == len(looks) - 1, planned
        )
    best_arm_rates, ship_rates = (
        np.bincount(x, minlength=len(true_scores)) / path_count for x in (best_arms, best_arms[is_conclusive])
    )
    return float(days[stop].mean()), best_arm_rates, ship_rates


def _format_days(days: int) -> str:
    return "1 day" if days == 1 else f"{days:,} days"
