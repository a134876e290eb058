"""Input frames for the library, from arrays of shape (experiments, arms). The first arm is the control."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

# With `exposed_units`, these make a frame read as rows of ab__moments.
FROM_DBT = {"seen_units": 0, "dimension_count": 0, "has_unknown_attribute": False}


def frame(**columns: np.ndarray | float | str | bool) -> pd.DataFrame:
    """Names are padded with zeros, so that the library's table keeps the arrays' order."""
    experiments, arms = np.broadcast_shapes(*(np.shape(values) for values in columns.values()))
    return pd.DataFrame(
        {
            "experiment_id": np.repeat([f"e{i:07}" for i in range(experiments)], arms),
            "variation": np.tile([f"v{i:03}" for i in range(arms)], experiments),
            "is_control": np.tile(np.arange(arms) == 0, experiments),
            **{name: np.broadcast_to(v, (experiments, arms)).ravel() for name, v in columns.items()},
        }
    )


def build_daily_frame(**columns: np.ndarray) -> pd.DataFrame:
    """A running experiment's cumulative figures, from arrays of shape (days, experiments, arms)."""
    days = len(columns["units"])
    return pd.concat(
        [
            frame(**{name: values[day] for name, values in columns.items()}, is_final=False).assign(
                as_of_date=date
            )
            for day, date in enumerate(pd.date_range("2026-01-01", periods=days))
        ],
        ignore_index=True,
    )


def data_folder() -> Path:
    if not os.environ.get("FACETLIFT_DATA"):
        raise SystemExit("Set FACETLIFT_DATA to the directory that holds the real experiments.")
    return Path(os.environ["FACETLIFT_DATA"])
