"""The column layout from which the counting models are generated.

Each unit has one row, with a group of columns (a slot) for each metric. Experiments share slots, so the width
follows the largest experiment and not the number of metrics. A number that differs between
experiments, such as a window's length, is a column `parameter_<n>` of the plan. Equal expressions share a
column.

The expressions hold only integers and the package's own column names, in portable SQL.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from string import Formatter

from facetlift.config.metrics import Metric
from facetlift.kinds import KINDS
from facetlift.pipeline.selectors import Assignment
from facetlift.refresh.windows import TIME_ZONE_US
from facetlift.stats.delta import COVARIANCES
from facetlift.timestamps import MIN_US

# The totals that the expressions in config.metric_types may name, over the events that meet a condition.
_AGGREGATES = {
    "event_count": "count(case when {} then 1 end)",
    "value_count": "count(case when {} then event_value end)",
    "value_sum": "sum(case when {} then event_value end)",
    "absolute_sum": "sum(case when {} then abs(event_value) end)",
    "day_count": "count(distinct case when {} then occurred_day end)",
}
# y is a unit's outcome or a ratio's numerator, and x its covariate; d is the denominator, and w its
# covariate.
_VARIABLES_BY_PART = (("y", "x"), ("d", "w"))


@dataclass
class Slot:
    """Which column holds each figure of one slot. A mapping lacks the keys that do not apply."""

    index: int
    is_cumulative: bool
    is_additive: bool
    is_quantile: bool
    complete_day: str = ""
    is_complete: str = ""
    totals: list[str] = field(default_factory=list)
    outcomes: dict[str, str] = field(default_factory=dict)  # by variable
    terms: dict[str, str] = field(default_factory=dict)  # by measure
    statistics: dict[str, str] = field(default_factory=dict)
    cluster_terms: dict[str, str] = field(default_factory=dict)


@dataclass
class Layout:
    """Each mapping has the expression of a column, by its name."""

    slots: list[Slot] = field(default_factory=list)
    totals: dict[str, str] = field(default_factory=dict)  # int_ab__unit_totals
    caps: dict[str, tuple[str, float]] = field(
        default_factory=dict
    )  # int_ab__caps: the outcome and its quantile
    outcomes: dict[str, str] = field(default_factory=dict)  # int_ab__outcomes
    statistics: dict[str, str] = field(default_factory=dict)  # int_ab__variation_totals
    spans: dict[str, str] = field(default_factory=dict)  # complete_day_<n> is the day of clock_us plus this
    terms: dict[str, str] = field(default_factory=dict)  # int_ab__sums
    cluster_totals: dict[str, str] = field(default_factory=dict)  # int_ab__cluster_sums, for each cluster
    cluster_terms: dict[str, str] = field(default_factory=dict)  # int_ab__cluster_sums, for each cell
    early_statistics: list[str] = field(default_factory=list)  # see health.splits.check_early_events
    parameters: list[str] = field(default_factory=list)
    selectors: list[str] = field(default_factory=list)  # the indexes of those that an experiment reads
    variables: list[str] = field(default_factory=list)  # those that any slot has
    products: list[str] = field(default_factory=list)


class LayoutBuilder:
    """Builds the layout for the stale experiments. `assignments` has each one's stale metrics."""

    def __init__(self, assignments: Sequence[Sequence[Assignment]], *, has_clusters: bool) -> None:
        self.layout, self._has_clusters = Layout(), has_clusters
        self.parameter_values: dict[tuple[int, ...], str] = {}
        self._names: dict[tuple[str, object], str] = {}
        # For each slot, each experiment's metric in it.
        self.slot_assignments = _assign_slots(assignments)
        for index, row in enumerate(self.slot_assignments):
            self._add_slot(index, row)
        self._add_early_events(
            [next((each for each in row if each.checks_early_events), None) for row in assignments]
        )
        layout = self.layout
        layout.parameters, layout.selectors = (
            list(self.parameter_values.values()),
            sorted(set(layout.selectors)),
        )
        variables = {name for slot in layout.slots for name in slot.outcomes} | (
            {"d"} if has_clusters else set()
        )
        layout.variables, layout.products = sorted(variables), [u + v for u, v in _list_products(variables)]

    def _register[T](self, columns: dict[str, T], prefix: str, expression: T) -> str:
        name = self._names.setdefault((prefix, expression), f"{prefix}_{len(columns)}")
        columns[name] = expression
        return name

    def _bind(
        self, row: Sequence[Assignment | None], read: Callable[[Assignment], int], absent: int | None = None
    ) -> str:
        """Return SQL for a number of each experiment. One with no metric in `row` has `absent`."""
        values = [read(each) if each else absent for each in row]
        filler = next(value for value in values if value is not None)
        numbers = tuple(filler if value is None else value for value in values)
        if len(set(numbers)) == 1:
            return str(filler)
        return self.parameter_values.setdefault(numbers, f"parameter_{len(self.parameter_values)}")

    def _add_slot(self, index: int, row: Sequence[Assignment | None]) -> None:
        layout, metric = self.layout, next(each.metric for each in row if each)
        slot = Slot(index, metric.is_cumulative, metric.type.is_additive, metric.row.quantile is not None)
        first_clock = self._bind(row, lambda each: each.window.first_clock_us)
        is_covered = "true" if first_clock == str(MIN_US) else f"clock_us >= {first_clock}"
        slot.is_complete = (
            f"clock_us <= {self._bind(row, lambda each: each.window.last_clock_us)} and {is_covered}"
        )
        slot.is_complete = slot.is_complete.removesuffix(" and true")
        slot.complete_day = self._register(
            layout.spans, "complete_day", self._bind(row, lambda each: each.metric.span_us - 1)
        )
        for part_index in range(len(metric.components)):
            self._add_part(slot, row, metric, part_index)
        if metric.type.has_denominator:
            slot.outcomes.setdefault("d", slot.outcomes["y"])
        self._add_terms(slot, metric, is_covered)
        if self._has_clusters:
            self._add_cluster_terms(slot, is_covered)
        layout.slots.append(slot)

    def _add_part(
        self, slot: Slot, row: Sequence[Assignment | None], metric: Metric, part_index: int
    ) -> None:
        layout, part = self.layout, metric.components[part_index]

        def bind(name: str, absent: int | None = None) -> str:
            return self._bind(row, lambda each: getattr(each.periods[part_index], name), absent)

        def render(template: str, condition: str) -> str:
            names = [name for _, name, _, _ in Formatter().parse(template) if name]
            totals = {
                name: self._register(layout.totals, "total", _AGGREGATES[name].format(condition))
                for name in names
            }
            slot.totals.extend(total for total in totals.values() if total not in slot.totals)
            return template.format(**totals)

        def add_statistic(name: str, aggregate: str, value: str) -> None:
            expression = f"{aggregate}(case when {slot.is_complete} then {value} end)"
            slot.statistics[name] = self._register(layout.statistics, "statistic", expression)

        layout.selectors.append(bind("selector_index", -1))
        selected = f"selector_index = {layout.selectors[-1]}"
        end = (
            f"clock_offset_us < {bind('closes_offset_us')}"
            if part.window_us
            else f"occurred_us < {bind('closes_us')}"
        )
        in_window = f"{selected} and clock_offset_us >= {bind('opens_offset_us')} and {end}"
        outcome, covariate = _VARIABLES_BY_PART[part_index]
        values = {outcome: render(part.type.outcome or "", in_window)}
        if metric.cuped_us:
            period = f"{bind('covariate_from_us')} and {bind('covariate_to_us')}"
            before = f"{selected} and untreated_offset_us between {period}"
            values[covariate] = render(part.type.covariate or "", before)
            counted = "{day_count}" if "day_count" in (part.type.covariate or "") else "{event_count}"
            add_statistic(f"covariate_events_{part_index}", "sum", render(counted, before))
        add_statistic(f"events_{part_index}", "sum", render("{event_count}", in_window))
        if part.type.reads_values and not metric.parts:
            add_statistic("null_events", "sum", nulls := render("{event_count} - {value_count}", in_window))
            add_statistic("null_value_units", "sum", f"least({nulls}, 1)")

        values = {
            name: f"case when {slot.is_complete} then nullif({value}, 0) end"
            for name, value in values.items()
        }
        if part.cap_quantile:
            cap = self._register(layout.caps, "cap", (values[outcome], part.cap_quantile))
            values = {
                name: f"case when abs({value}) > {cap} then sign({value}) * {cap} else {value} end"
                for name, value in values.items()
            }
            if not metric.parts:
                slot.statistics["cap"] = self._register(layout.statistics, "statistic", f"max({cap})")
        slot.outcomes |= {
            name: self._register(layout.outcomes, "outcome", value) for name, value in values.items()
        }

    def _add_terms(self, slot: Slot, metric: Metric, is_covered: str) -> None:
        """Add the sums that give a cell's means and covariances, over units with a non-zero variable."""
        layout, outcomes = self.layout, list(dict.fromkeys(slot.outcomes.values()))
        active = outcomes[0] if len(outcomes) == 1 else f"coalesce({', '.join(outcomes)})"
        deviations = dict(slot.outcomes)
        for part, variables in zip(metric.components, _VARIABLES_BY_PART, strict=False):
            for name in (name for name in variables if name in deviations and part.type.needs_centering):
                # Squares about 0 would lose the variance of values such as 1,000,000,001 and 1,000,000,002.
                # So they are taken about the point of the variation's range that is nearest 0.
                value = f"case when {active} is not null then coalesce({slot.outcomes[name]}, 0) end"
                center = self._register(
                    layout.statistics, "statistic", f"greatest(min({value}), least(max({value}), 0))"
                )
                slot.statistics[f"center_{name}"], deviations[name] = center, f"nullif({value} - {center}, 0)"
        terms = {
            "covered_units": "count(*)"
            if is_covered == "true"
            else f"count(case when {is_covered} then 1 end)",
            "units": f"count(case when {slot.is_complete} then 1 end)",
            "active_units": f"count({active})",
            "nonzero_units": f"count({slot.outcomes['y']})",
            **({"denominator_units": f"count({slot.outcomes['d']})"} if "d" in slot.outcomes else {}),
            **{f"sum_{name}": f"sum({value})" for name, value in deviations.items()},
            **{
                f"product_{u}{v}": f"sum({deviations[u]} * {deviations[v]})"
                for u, v in _list_products(deviations)
            },
        }
        if KINDS[metric.row.kind].is_rate:
            terms |= dict.fromkeys(("sum_y", "product_yy"), terms["nonzero_units"])
        slot.terms = {measure: self._register(layout.terms, "term", term) for measure, term in terms.items()}

    def _add_cluster_terms(self, slot: Slot, is_covered: str) -> None:
        def add_total(expression: str) -> str:
            return self._register(self.layout.cluster_totals, "cluster_total", expression)

        size, covered = (
            add_total(f"count(case when {test} then 1 end)") for test in (slot.is_complete, is_covered)
        )
        # A mean for each unit is a ratio too, whose denominator is the cluster's size.
        totals = {"d": size} | {
            name: add_total(f"coalesce(sum({value}), 0)") for name, value in slot.outcomes.items()
        }
        terms = {
            "clusters": f"count(nullif({size}, 0))",
            "covered_clusters": f"count(nullif({covered}, 0))",
            **{
                f"cluster_covariance_{u}{v}": (
                    f"covar_samp(case when {size} > 0 then {totals[u]} end, {totals[v]})"
                )
                for u, v in _list_products(totals)
            },
        }
        slot.cluster_terms = {
            measure: self._register(self.layout.cluster_terms, "cluster_term", term)
            for measure, term in terms.items()
        }

    def _add_early_events(self, row: Sequence[Assignment | None]) -> None:
        if not any(row):
            return
        selected = f"selector_index = {self._bind(row, lambda each: each.periods[0].selector_index, -1)}"
        for first_us, last_us in (
            (-2 * TIME_ZONE_US, -TIME_ZONE_US - 1),
            (-TIME_ZONE_US, -1),
            (0, TIME_ZONE_US),
        ):
            condition = (
                f"{selected} and is_past_start and exposure_offset_us between {first_us} and {last_us}"
            )
            total = self._register(self.layout.totals, "total", _AGGREGATES["event_count"].format(condition))
            statistic = self._register(self.layout.statistics, "statistic", f"count(nullif({total}, 0))")
            self.layout.early_statistics.append(statistic)


def _assign_slots(assignments: Sequence[Sequence[Assignment]]) -> list[list[Assignment | None]]:
    """Return each slot's metrics. Those in one slot have the same SQL, but for its numbers."""
    slots: dict[tuple[str, int], list[Assignment | None]] = defaultdict(lambda: [None] * len(assignments))
    for experiment_index, row in enumerate(assignments):
        used: Counter[str] = Counter()
        for assignment in row:
            metric = assignment.metric
            parts = [(part.row.kind, part.window_us is None, part.cap_quantile) for part in metric.components]
            shape = repr((metric.row.kind, metric.cuped_us > 0, parts))
            slots[shape, used[shape]][experiment_index] = assignment
            used[shape] += 1
    return [slots[key] for key in sorted(slots)]


def _list_products(variables: Collection[str]) -> list[tuple[str, str]]:
    return [(pair[0], pair[1]) for pair in COVARIANCES if set(pair) <= set(variables)]
