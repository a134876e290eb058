"""The output of `facetlift summary --json`. docs/command-line.md describes the shape."""

import json
from typing import Any

import pandas as pd

from facetlift.sources.listing import Listing

_EXPERIMENT_KEYS = [
    *("experiment_id", "experiment_name", "state", "needs_action", "owner", "decision"),
    *("started_at", "ended_at", "is_final", "metric", "action", "variation", "harmful_variations"),
    *("evidence", "reason", "compared_variation", "shrunk_lift", "shrunk_lift_lower", "shrunk_lift_upper"),
    *("min_lift", "rollout_dimension", "rollout_lift", "days_to_decision"),
]
_ROLLOUT_KEYS = [
    "segment",
    "variation",
    "segment_share",
    "expected_lift",
    "expected_lift_lower",
    "expected_lift_upper",
]
_RESULT_KEYS = [
    *("metric", "dimension", "segment", "variation", "is_control", "units", "mean"),
    *("lift", "lift_lower", "lift_upper", "pooled_lift", "prob_beats_control", "status", "verdict"),
]
_FINDING_KEYS = ["severity", "check_name", "metric", "dimension", "message"]


def to_json(
    listing: Listing, selected: pd.DataFrame, rollouts: pd.DataFrame, posteriors: pd.DataFrame
) -> str:
    """Return the JSON document for the `selected` rows of `listing.experiments`."""
    nested_lists = {
        "rollout": _group_by_experiment(rollouts.sort_values("segment_rank"), _ROLLOUT_KEYS),
        "results": _group_by_experiment(posteriors.sort_values(_RESULT_KEYS[:4]), _RESULT_KEYS),
        "findings": _group_by_experiment(listing.health.sort_values(["severity", "message"]), _FINDING_KEYS),
    }
    experiments = [
        row | {name: rows.get(row["experiment_id"], []) for name, rows in nested_lists.items()}
        for row in _to_records(selected[_EXPERIMENT_KEYS])
    ]
    document = {
        "as_of": _to_records(pd.DataFrame({"as_of": [listing.as_of]}))[0]["as_of"],
        "experiments": experiments,
        "findings": _to_records(listing.shared_findings[_FINDING_KEYS]),
    }
    return json.dumps(document, indent=2, allow_nan=False)


def _group_by_experiment(table: pd.DataFrame, columns: list[str]) -> dict[str, list[dict[str, Any]]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for experiment, row in zip(table["experiment_id"], _to_records(table[columns]), strict=True):
        groups.setdefault(experiment, []).append(row)
    return groups


def _to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return JSON-ready rows, with `None` for a null and times in ISO 8601, in UTC."""
    times = {name: table[name].dt.strftime("%Y-%m-%dT%H:%M:%SZ") for name in table.select_dtypes("datetime")}
    return json.loads(table.assign(**times).to_json(orient="records", double_precision=15))
