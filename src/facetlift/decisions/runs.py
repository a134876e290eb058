"""`needs_action` for decisions that were stored without that column."""

import pandas as pd

from facetlift.decisions.actions import is_action_needed
from facetlift.decisions.records import Experiment, to_records
from facetlift.decisions.schedule import compute_schedule


def needs_action(decisions: pd.DataFrame, experiments: pd.DataFrame) -> pd.Series:
    """Return the column for rows of ab__decisions, on their index. An undefined experiment gets False."""
    by_id = {each.experiment_id: each for each in to_records(Experiment, compute_schedule(experiments))}
    values = [
        key in by_id and is_action_needed(by_id[key], action, is_final, by_id[key].windows_close)
        for key, action, is_final in decisions[["experiment_id", "action", "is_final"]].itertuples(
            index=False
        )
    ]
    return pd.Series(values, index=decisions.index, dtype=bool)
