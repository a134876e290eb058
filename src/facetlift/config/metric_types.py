"""For each kind of metric: the columns of ab_metrics that it reads, and its outcome as SQL.

An expression names a unit's totals over the metric's events in braces. `refresh.layout` defines them.
"""

from dataclasses import dataclass

from facetlift.kinds import KINDS


@dataclass(frozen=True)
class MetricType:
    name: str
    required_columns: tuple[str, ...]
    # A unit's value, and its value before exposure. A ratio has those of its parts.
    outcome: str | None = None
    covariate: str | None = None
    reads_values: bool = False
    # Its values can be large and nearly equal, so that sums of squares about 0 would lose their variance.
    needs_centering: bool = False
    is_additive: bool = False  # every further event adds to it, so repeats and outliers matter
    can_be_part: bool = True

    @property
    def accepted_columns(self) -> set[str]:
        kind = KINDS[self.name]
        return {
            *self.required_columns,
            *(("window_hours", "delay_hours") if self.outcome else ()),
            *(("value_column",) if self.reads_values else ()),
            *(("cap_quantile",) if kind.can_be_capped else ()),
            *(("cuped_days",) if kind.covariates else ()),
        }

    @property
    def has_denominator(self) -> bool:
        return "d" in KINDS[self.name].variables


METRIC_TYPES = {
    metric_type.name: metric_type
    for metric_type in (
        # Over a long look-back nearly every unit has converted once, so the covariate counts days. Like the
        # chance of converting again, it rises with the first few and then flattens.
        MetricType("conversion", ("event_name",), "least({event_count}, 1)", "ln(1 + {day_count} / 4)"),
        # A full refund is 0, whatever rounding leaves of 0.1 + 0.2 - 0.3.
        MetricType(
            "sum",
            ("event_name",),
            "case when abs({value_sum}) > {absolute_sum} * 1e-14 then {value_sum} else 0 end",
            "{value_sum}",
            reads_values=True,
            needs_centering=True,
            is_additive=True,
        ),
        MetricType("count", ("event_name",), "{event_count}", "{event_count}", is_additive=True),
        MetricType("ratio", ("numerator", "denominator"), can_be_part=False),
        # The quantile itself comes from int_ab__quantiles. The outcome says how evenly units share the
        # events.
        MetricType(
            "quantile", ("event_name", "quantile"), "{value_count}", reads_values=True, can_be_part=False
        ),
    )
}
