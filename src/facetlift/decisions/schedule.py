"""Each experiment's schedule: its elapsed, remaining and complete days."""

import numpy as np
import pandas as pd

from facetlift.stats.stopping import DEFAULT_TOLERANCE, OPEN_ENDED_DAYS

_OPTIONAL_COLUMNS = ("min_lift", "owner", "decision")
_METRIC_COLUMNS = ["experiment_id", "metric", "margin", "window_hours", "measured_until", "cap_quantile"]


def compute_schedule(experiments: pd.DataFrame, metric_settings: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return ab__experiments sorted by id, with the columns of `records.Experiment`.

    A row's position is the `experiment_index` of every other table in this package.
    """
    rows = experiments.sort_values("experiment_id").reset_index(drop=True)
    rows = rows.reindex(columns=rows.columns.union(_OPTIONAL_COLUMNS, sort=False))
    now, start, first_exposure, end = (
        to_epoch_days(rows[name]) for name in ("as_of", "started_at", "first_exposed_at", "ended_at")
    )
    end = end.fillna(np.inf)
    enrollment_start = np.maximum(start.fillna(first_exposure), np.floor(first_exposure))
    rows = rows.assign(
        metric=rows["primary_metric"].astype(object),
        as_of=pd.to_datetime(rows["as_of"], utc=True).dt.tz_localize(None).dt.as_unit("us"),
        now=now,
        start=start,
        end=end,
        enrollment_start=enrollment_start,
        window_days=rows["window_hours"].astype(float).fillna(0) / 24,
        planned_days=rows["planned_days"].astype(float),
        credible_level=rows["credible_level"].astype(float),
        min_lift=rows["min_lift"].astype(float).fillna(0),
        tolerance=rows["evsi_tolerance"].astype(float).fillna(DEFAULT_TOLERANCE),
    )
    windows = compute_metric_windows(rows, metric_settings)

    planned_end = (start.fillna(now) + rows["planned_days"]).fillna(end)
    is_open_ended = np.isinf(planned_end) | (now > planned_end)
    last_day = np.minimum(end, planned_end.mask(is_open_ended, now + OPEN_ENDED_DAYS))
    return rows.assign(
        **windows,
        is_open_ended=is_open_ended & (last_day < end),
        is_past_plan=(now > planned_end) & (now < end),
        enrollment_days_left=(last_day - now).clip(lower=0),
        horizon_days=(last_day + windows["window_days"] - now).clip(lower=0).round(8),
        enrolled_days=(np.minimum(now, end) - enrollment_start).clip(lower=1 / 24),
        max_complete_days=(end - enrollment_start).round(8),
    )


def compute_metric_windows(schedule: pd.DataFrame, metric_settings: pd.DataFrame | None) -> pd.DataFrame:
    """Return the margin, cap, window and complete days of the `metric` that each row of `schedule` names.

    A metric without a row in `metric_settings` has the experiment's window, and events up to `as_of`.
    """
    key = ["experiment_id", "metric"]
    known = (pd.DataFrame() if metric_settings is None else metric_settings).reindex(columns=_METRIC_COLUMNS)
    known = known.astype(dict.fromkeys(key, object)).assign(is_known=True)
    settings = schedule[key].astype(object).merge(known, how="left", on=key).set_axis(schedule.index)
    own_window_days = settings["window_hours"].astype(float).fillna(0) / 24
    window_days = own_window_days.where(settings["is_known"].notna(), schedule["window_days"])
    measured_until = to_epoch_days(settings["measured_until"]).fillna(schedule["now"])
    complete_until = np.minimum(measured_until - window_days, schedule["end"])
    return pd.DataFrame(
        {
            **settings[["margin", "cap_quantile"]].astype(float),
            "window_days": window_days,
            "windows_close": schedule["end"] + window_days,
            # Rounded, so that seven days less a floating-point error count as seven.
            "complete_days": (complete_until - schedule["enrollment_start"]).round(8),
        }
    )


def align_to_rows(per_experiment: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the row of `per_experiment` at each `experiment_index` of `rows`, on the index of `rows`."""
    return per_experiment.iloc[rows["experiment_index"]].set_axis(rows.index)


def to_epoch_days(times: pd.Series) -> pd.Series:
    # In nanoseconds, an open-ended 9999-12-31 would overflow.
    return (pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("us")) / pd.Timedelta(days=1)
