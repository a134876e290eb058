"""Each arm's enrollment rate and its estimate a day earlier, from ab__history."""

import numpy as np
import pandas as pd

from facetlift.decisions.arms import compute_score
from facetlift.decisions.records import PrimaryMetric, to_records
from facetlift.decisions.schedule import align_to_rows, to_epoch_days

_KEY_COLUMNS = ["experiment_id", "metric", "variation"]
_VALUE_COLUMNS = ["units", "pending_units", "adjusted_mean"]
HISTORY_COLUMNS = [*_KEY_COLUMNS, "as_of_date", *_VALUE_COLUMNS]
_RATE_WINDOW_DAYS = 7  # a whole week, so that weekdays and weekends both count
_ONE_OFF_SHARE = 0.8  # of all units, enrolled on the first day


def build_primary_arms(
    schedule: pd.DataFrame, scored_arms: pd.DataFrame, history: pd.DataFrame
) -> pd.DataFrame:
    """Return the arms of each primary metric, with their growth and their score a day earlier.

    `daily_units` is the mean enrollment of the last seven complete days, or else since the start. Units
    that enrolled all at once, as with a mailing (`is_one_off`), are left out of it. Without a window,
    enrolled units keep adding outcomes: `accrual_rate` is then the enrollment that would grow the metric's
    total as fast as it grew in those days, if that exceeds `daily_units`.
    """
    arms = scored_arms[scored_arms["is_primary"]]
    experiment = align_to_rows(schedule, arms)
    now, enrolled_days, enrolled = experiment["now"], experiment["enrolled_days"], arms["enrolled_units"]
    last_day = np.floor(np.minimum(now, experiment["end"])) - 1
    days = [
        last_day,
        last_day - _RATE_WINDOW_DAYS,
        np.floor(now) - 2,
        np.floor(experiment["enrollment_start"]),
    ]
    units, pending_units, mean = look_up_history(history, arms, np.stack(days))

    latest, week_ago, _, first_day = units + pending_units
    is_one_off = first_day >= _ONE_OFF_SHARE * enrolled
    gradual_units = enrolled.mask(is_one_off & (enrolled_days >= 2), enrolled - first_day)
    recent_rate = pd.Series((latest - week_ago) / _RATE_WINDOW_DAYS, index=arms.index)
    daily_units = recent_rate.fillna(gradual_units / enrolled_days).fillna(0).clip(lower=0)
    outcomes = pd.DataFrame(
        np.abs([*(units * mean)[:3], arms["units"] * arms["adjusted_mean"]]).T,
        index=arms.index,
        columns=["latest", "week_ago", "day_ago", "now"],
    )
    totals = outcomes.groupby(arms["experiment_index"]).transform("sum", min_count=1)
    outcome_rate = arms["units"] * (totals["latest"] - totals["week_ago"]) / totals["now"] / _RATE_WINDOW_DAYS
    growth_since_yesterday = np.fmax(arms["units"] / units[2], totals["now"] / totals["day_ago"])
    arms = arms.assign(
        daily_units=daily_units,
        is_one_off=is_one_off | (enrolled_days < 2),
        accrual_rate=np.fmax(daily_units, outcome_rate.where(experiment["window_days"] == 0)),
        previous_score=compute_score(arms, mean[2]),
        previous_variance=arms["variance"] * growth_since_yesterday,
    )
    return arms.assign(growth=compute_growth(arms, experiment["enrollment_days_left"]))


def compute_growth(arms: pd.DataFrame, enrollment_days: pd.Series | float) -> pd.Series:
    """Return the pending units plus `enrollment_days` of accrual, as a multiple of the measured units."""
    return (arms["pending_units"] + arms["accrual_rate"] * enrollment_days) / arms["units"]


def look_up_history(history: pd.DataFrame, arms: pd.DataFrame, days: np.ndarray) -> np.ndarray:
    """Return units, pending units and mean at the end of `days`, shaped (any, arms). NaN where absent."""
    arm_keys, history_keys = (pd.MultiIndex.from_frame(rows[_KEY_COLUMNS]) for rows in (arms, history))
    arm_index = arm_keys.get_indexer(history_keys)
    matched = history[arm_index >= 0]
    values = matched[_VALUE_COLUMNS].set_axis(
        pd.MultiIndex.from_arrays([arm_index[arm_index >= 0], to_epoch_days(matched["as_of_date"])])
    )
    requested = pd.MultiIndex.from_arrays([np.tile(np.arange(len(arms)), len(days)), days.ravel()])
    return values.astype(float).reindex(requested).to_numpy().T.reshape(len(_VALUE_COLUMNS), *days.shape)


def summarize_primary_metrics(schedule: pd.DataFrame, arms: pd.DataFrame) -> list[PrimaryMetric]:
    counts = arms.assign(arm_count=arms["is_control"] | (arms["enrolled_units"] > 0)).groupby(
        "experiment_index"
    )
    totals = counts[["arm_count", "units", "pending_units", "daily_units", "accrual_rate"]].sum()
    totals = totals.reindex(schedule.index, fill_value=0)
    control = arms[arms["is_control"]].set_index("experiment_index").reindex(schedule.index)
    has_closed = schedule["now"] >= schedule["windows_close"]
    is_final = control["is_final"].isin([True]) | (control["is_final"].isna() & has_closed)
    summary = control.assign(
        **totals,
        growth=compute_growth(totals, schedule["enrollment_days_left"]).mask(is_final, 0),
        is_one_off=control["is_one_off"].isin([True]),
        metric_label=control["metric_label"].fillna(schedule["metric"]),
        is_final=is_final,
    )
    return to_records(PrimaryMetric, summary)
