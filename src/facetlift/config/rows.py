"""One pydantic model for a row of each definitions input. A rule here concerns that row alone."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from facetlift.config.fields import Flag, Timestamp, require_choice, require_number
from facetlift.config.metric_types import METRIC_TYPES
from facetlift.timestamps import format_timestamp


class Row(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    unique_columns: ClassVar[tuple[str, ...]] = ()


class ExperimentRow(Row):
    unique_columns = ("experiment_id",)
    experiment_id: str
    control_variation: str
    name: str | None = None
    started_at: Timestamp | None = None
    ended_at: Timestamp | None = None
    planned_days: Annotated[int, require_number(1, 3650, is_integer=True)] | None = None
    primary_metric: str | None = None
    activation_event: str | None = None
    min_lift: Annotated[float, require_number(-0.9, 0.9, is_share=True)] = 0
    owner: str | None = None
    decision: str | None = None
    rolled_out_at: Timestamp | None = None
    unit_type: str | None = None

    @model_validator(mode="after")
    def require_ordered_dates(self) -> Self:
        if self.started_at is not None and self.ended_at is not None and self.ended_at < self.started_at:
            raise ValueError(
                f"has the ended_at '{format_timestamp(self.ended_at)}', which is before its started_at "
                f"'{format_timestamp(self.started_at)}'. Correct one of them."
            )
        return self


class MetricRow(Row):
    unique_columns = ("metric",)
    metric: str
    event_name: str | None = None
    label: str | None = None
    kind: Annotated[str, require_choice(METRIC_TYPES)] = "conversion"
    window_hours: Annotated[float, require_number(0.001, 87600)] | None = None
    direction: Annotated[str, require_choice(("increase", "decrease"))] = "increase"
    is_guardrail: Flag = False
    cap_quantile: Annotated[float, require_number(0.01, 1, is_share=True)] | None = None
    cuped_days: Annotated[float, require_number(0, 3650)] | None = None
    margin: Annotated[float, require_number(0, 1, is_share=True)] | None = None
    delay_hours: Annotated[float, require_number(0, 87600)] | None = None
    value_column: str | None = None
    numerator: str | None = None
    denominator: str | None = None
    quantile: Annotated[float, require_number(0.001, 0.999, is_share=True)] | None = None

    @model_validator(mode="after")
    def require_columns_of_kind(self) -> Self:
        metric_type = METRIC_TYPES[self.kind]
        for column in metric_type.required_columns:
            if getattr(self, column) is None:
                raise ValueError(
                    f"defines '{self.metric}', which has no {column}, which a {self.kind} needs. "
                    "Fill it in, or remove the row."
                )
        # A cap or a covariate that cannot apply is ignored, and changes no meaning. These would.
        for column in ("numerator", "denominator", "quantile", "value_column", "window_hours", "delay_hours"):
            if getattr(self, column) is not None and column not in metric_type.accepted_columns:
                hint = " A ratio has the windows of its parts." if column.endswith("hours") else ""
                raise ValueError(
                    f"defines '{self.metric}', which has a {column}, which its kind does not use. "
                    f"Change the kind, or clear that column.{hint}"
                )
        return self


class VariationRow(Row):
    unique_columns = ("experiment_id", "variation")
    experiment_id: str
    variation: str
    weight: Annotated[float, require_number(0, 10**12, is_share=True)]
    _is_percentage: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def record_percent_sign(cls, cells: dict[str, str], validate: Any) -> Self:
        row = validate(cells)
        row._is_percentage = cells["weight"].endswith("%")
        return row


class ConditionRow(Row):
    experiment_id: str
    attribute: str
    value: str


class ExperimentMetricRow(Row):
    experiment_id: str
    metric: str


class ExperimentDimensionRow(Row):
    experiment_id: str
    dimension: str


class MetricFilterRow(Row):
    metric: str
    attribute: str
    value: str


ROW_TYPES: dict[str, type[Row]] = {
    "ab_experiments": ExperimentRow,
    "ab_metrics": MetricRow,
    "ab_variations": VariationRow,
    "ab_conditions": ConditionRow,
    "ab_experiment_metrics": ExperimentMetricRow,
    "ab_experiment_dimensions": ExperimentDimensionRow,
    "ab_metric_filters": MetricFilterRow,
}
