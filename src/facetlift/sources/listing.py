"""The list of all experiments, sorted by urgency."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from facetlift import wording
from facetlift.sources.stores import Source


@dataclass(frozen=True)
class Listing:
    experiments: pd.DataFrame  # ab__decisions, with each one's `state`, dates and number of findings
    health: pd.DataFrame

    @classmethod
    def from_source(cls, source: Source) -> Self:
        dates = source.read("ab__experiments")[
            ["experiment_id", "started_at", "first_exposed_at", "ended_at"]
        ]
        rows = source.read("ab__decisions").merge(dates, on="experiment_id", how="left")
        ids, health = rows["experiment_id"], source.read("ab__health")
        for severity in ("error", "warning"):
            counts = health.loc[health["severity"] == severity, "experiment_id"].value_counts()
            rows[f"{severity}s"] = counts.reindex(ids, fill_value=0).to_numpy()

        overall = source.read("ab__posteriors", is_primary=True, dimension="overall", is_control=True)
        rows["direction"] = overall.groupby("experiment_id")["direction"].first().reindex(ids).to_numpy()
        heterogeneous = source.read("ab__posteriors", is_primary=True, differs_from_rest=True)
        labels = heterogeneous.groupby("experiment_id")["dimension_label"].agg(
            lambda names: ", ".join(sorted(set(names)))
        )
        rows["differs_by"] = labels.reindex(ids, fill_value="").to_numpy()
        rows["state"] = [wording.state(row) for row in rows.to_dict("records")]
        return cls(_sort_experiments(rows), health)

    @property
    def as_of(self) -> pd.Timestamp | None:
        """The earliest `as_of` of the decisions, or None if there is no experiment."""
        return self.experiments["as_of"].min() if len(self.experiments) else None

    @property
    def shared_findings(self) -> pd.DataFrame:
        """The `stale_events` findings, and those that belong to no listed experiment. Errors come first."""
        is_unlisted = ~self.health["experiment_id"].isin(self.experiments["experiment_id"])
        rows = self.health[is_unlisted | self.health["check_name"].eq("stale_events")]
        rows = rows.assign(is_other=rows["check_name"].ne("stale_events")).drop_duplicates("message")
        return rows.sort_values(["severity", "is_other", "check_name", "message"]).drop(columns="is_other")


def _sort_experiments(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort by `state`, then by urgency where `needs_action` is true, then by descending `started_at`."""
    urgency = rows["action"].map({code: rank for rank, code in enumerate(wording.ACTIONS)})
    keys = rows.assign(
        state_rank=rows["state"].map({state: rank for rank, state in enumerate(wording.STATES)}),
        urgency=urgency.where(rows["needs_action"], 0),
    )
    order = keys.sort_values(
        ["state_rank", "urgency", "started_at", "experiment_id"], ascending=[True, True, False, True]
    )
    return rows.loc[order.index]
