"""One experiment's rows of the output tables, sorted for display."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pandas as pd

from facetlift.analysis.tables import Tables
from facetlift.planning import value_of_more_days
from facetlift.sources.ratios import add_ratio_parts
from facetlift.sources.reading import Source, find_experiment, get_labels


@dataclass(frozen=True)
class Results:
    """One experiment's rows of each output table. An analysis outside dbt has the first four tables."""

    name: str
    posteriors: pd.DataFrame
    densities: pd.DataFrame
    dimension_effects: pd.DataFrame
    health: pd.DataFrame
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    power: pd.DataFrame = field(default_factory=pd.DataFrame)
    rollout: pd.DataFrame = field(default_factory=pd.DataFrame)
    experiment: dict[str, Any] | None = None
    decision: dict[str, Any] | None = None
    filter_label: str | None = None  # such as "Platform: mobile", if the rows cover one segment

    @classmethod
    def from_source(cls, source: Source, experiment: str) -> Self:
        definition = find_experiment(source, experiment).to_dict()

        def read_rows(table: str) -> pd.DataFrame:
            return source.read(f"ab__{table}", definition["experiment_id"])

        decisions = read_rows("decisions").assign(first_exposed_at=definition["first_exposed_at"])
        # A partial dbt run can advance `as_of` in ab__experiments without refreshing the results.
        definition["as_of"] = min([definition["as_of"], *decisions["as_of"]])
        return cls(
            name=definition["experiment_name"],
            posteriors=read_rows("posteriors"),
            densities=read_rows("densities"),
            dimension_effects=read_rows("dimension_effects"),
            health=read_rows("health"),
            history=read_rows("history"),
            power=read_rows("power"),
            rollout=select_current_rollouts(read_rows("rollouts"), decisions),
            experiment=definition,
            decision=next(iter(decisions.to_dict("records")), None),
        )

    @classmethod
    def from_analysis(cls, analysis: Tables, experiment_id: str) -> Self:
        tables = (analysis.table, analysis.densities, analysis.dimension_effects, analysis.health)
        posteriors, densities, effects, health = (
            rows[rows["experiment_id"] == experiment_id] for rows in tables
        )
        return cls(posteriors["experiment_name"].iloc[0], posteriors, densities, effects, health)

    @staticmethod
    def get_experiment_names(analysis: Tables) -> dict[str, str]:
        """Return the experiments' display names by id."""
        return dict(zip(analysis.table["experiment_id"], analysis.table["experiment_name"], strict=True))

    @cached_property
    def _posteriors_with_parts(self) -> pd.DataFrame:
        return add_ratio_parts(self.posteriors)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The overall rows: the primary metric first and the guardrails last, each with its control first."""
        rows = self._posteriors_with_parts[self._posteriors_with_parts["dimension"] == "overall"]
        order = {
            "is_primary": False,
            "is_guardrail": True,
            "metric": True,
            "is_control": False,
            "variation": True,
        }
        return rows.sort_values(list(order), ascending=list(order.values()))

    @cached_property
    def metrics(self) -> dict[str, str]:
        return get_labels(self.overall, "metric")

    @cached_property
    def measured_metrics(self) -> dict[str, str]:
        """The `metrics` that have a result for at least one unit."""
        return get_labels(self.overall[self.overall["units"] > 0], "metric")

    @property
    def pending_units(self) -> int:
        """The number of units whose window for the first metric is still open."""
        rows = self.overall[self.overall["metric"] == next(iter(self.metrics), None)]
        return int(rows["pending_units"].sum())

    @property
    def first_result_at(self) -> pd.Timestamp | None:
        """When the first unit's window for the primary metric closes, if that is after `as_of`."""
        if self.experiment is None or pd.isna(self.experiment["window_hours"]):
            return None
        closes_at = self.experiment["first_exposed_at"] + pd.Timedelta(hours=self.experiment["window_hours"])
        return closes_at if closes_at > self.experiment["as_of"] else None

    @cached_property
    def evsi_curve(self) -> pd.DataFrame:
        """`evsi` by `extra_days`, or no rows if the decision has no `evsi`."""
        if self.decision is None or pd.isna(self.decision["evsi"]):
            return pd.DataFrame(columns=["extra_days", "evsi"])
        experiment = pd.DataFrame([self.experiment])
        return value_of_more_days(experiment, self.overall, self.history, self.decision["fitted_prior_sd"])

    @property
    def direction(self) -> str:
        """The `direction` of the first metric."""
        return next(iter(self.overall["direction"]), "increase")

    @property
    def has_multiple_treatments(self) -> bool:
        return self.overall["variation"].nunique() > 2

    def get_dimensions(self, metric: str) -> dict[str, str]:
        """Return labels by dimension, with the dimension that best explains the result first.

        A dimension with one segment would repeat the overall result, and is omitted.
        """
        labels = get_labels(
            select_split_rows(self.posteriors[self.posteriors["metric"] == metric]), "dimension"
        )
        effects = self.dimension_effects[self.dimension_effects["metric"] == metric]
        ranked = effects.sort_values(["dimension_rank", "prob_effect_varies"], ascending=[True, False])
        return {name: labels[name] for name in [*ranked["dimension"], *sorted(labels)] if name in labels}

    def get_posteriors(self, metric: str, dimension: str) -> pd.DataFrame:
        rows = _select_rows(self._posteriors_with_parts, metric, dimension)
        order = ["is_other", "segment_rank", "is_control", "variation"]
        return rows.sort_values(order, ascending=[True, True, False, True])

    def get_densities(self, metric: str, dimension: str) -> pd.DataFrame:
        return _select_rows(self.densities, metric, dimension)

    def format_title(self, metric: str, dimension: str, segment: str | None = None) -> str:
        """Name the metric, split and population: "Orders by Language (Platform: mobile only)"."""
        title, filter_label = self.metrics[metric], self.filter_label
        if segment is not None:
            filter_label = f"{self.get_dimensions(metric)[dimension]}: {segment}"
        elif dimension != "overall":
            title += f" by {self.get_dimensions(metric)[dimension]}"
        return f"{title} ({filter_label} only)" if filter_label else title

    def find_heterogeneous_segments(self, metric: str) -> dict[str, pd.DataFrame]:
        """Return, by the label of each dimension where the lift varies, the rows that show it.

        Those are the segments with `differs_from_rest`, or with a verdict of better or worse.
        """
        rows = self.posteriors[self.posteriors["metric"] == metric]
        if not self.rollout.empty:  # the rollout has its own estimates for these segments
            rows = rows[rows["dimension"] != self.rollout["dimension"].iloc[0]]
        differs = rows["differs_from_rest"].eq(True).fillna(False)
        varies = differs.groupby([rows["dimension"], rows["variation"]]).transform("any")
        rows = rows[differs | (varies & rows["verdict"].isin(["better", "worse"]))]
        rows = rows.sort_values(["variation", "segment_rank"])
        rows_by_label = {
            label: rows[rows["dimension"] == name] for name, label in self.get_dimensions(metric).items()
        }
        return {label: segments for label, segments in rows_by_label.items() if not segments.empty}

    def is_adjusted(self, metric: str) -> bool:
        """Whether CUPED applies, so that the lifts are not those of the plain means."""
        return bool(self.overall.loc[self.overall["metric"] == metric, "variance_reduction"].notna().any())

    def get_findings(self, severity: str) -> pd.DataFrame:
        return self.health[self.health["severity"] == severity].sort_values(["check_name", "message"])


def select_current_rollouts(rollouts: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """Return the `rollouts` that `decisions` refer to. A partial dbt run can leave stale ones."""
    dimensions = decisions.set_index("experiment_id")["rollout_dimension"].dropna()
    is_current = (
        rollouts["dimension"] == dimensions.reindex(rollouts["experiment_id"], fill_value="").to_numpy()
    )
    return rollouts[is_current].sort_values(["experiment_id", "segment_rank"])


def select_split_rows(posteriors: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the dimensions that have more than one segment."""
    segment_count = posteriors.groupby(["experiment_id", "metric", "dimension"])["segment"].transform(
        "nunique"
    )
    return posteriors[segment_count > 1]


def _select_rows(table: pd.DataFrame, metric: str, dimension: str) -> pd.DataFrame:
    return table[(table["metric"] == metric) & (table["dimension"] == dimension)]
