"""What each unit is worth on a metric."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from support.inputs import TICK, Inputs, Row
from support.recount.events import matching
from support.recount.feeds import DAY, Feed, midnight
from support.recount.names import folded, rows_of, text
from support.recount.units import Unit


@dataclass
class Outcome:
    """One unit on one metric. Its `variables` are y and x, and a ratio's d and w. None while pending."""

    unit: Unit
    variables: dict[str, float] | None
    values: list[float] = field(default_factory=list)  # of its events, for a quantile


def kind_of(metric: Row) -> str:
    return folded(metric.get("kind")) or "conversion"


def metrics_of(inputs: Inputs, experiment: Row) -> list[Row]:
    listed = {folded(row["metric"]) for row in rows_of(experiment, inputs.experiment_metrics)}
    if not listed or len(inputs.metrics) == 1:
        return inputs.metrics
    listed.add(folded(experiment.get("primary_metric")))
    wanted = [row for row in inputs.metrics if folded(row["metric"]) in listed or row.get("is_guardrail")]
    wanted += [part for metric in wanted for part in _parts(inputs, metric).values()]
    return [row for row in inputs.metrics if row in wanted]


def longest_span(inputs: Inputs, experiment: Row) -> timedelta:
    metrics = metrics_of(inputs, experiment)
    return max((_hours(row, "delay_hours") + _hours(row, "window_hours") for row in metrics), default=TICK)


def measured_until(inputs: Inputs, metric: Row, feeds: dict[str, Feed]) -> datetime:
    parts = _parts(inputs, metric).values()
    return min(inputs.as_of, *(feeds[folded(part["event_name"])].complete_until for part in parts))


def outcomes_of(
    inputs: Inputs, units: list[Unit], metric: Row, cutoff: datetime, caps: dict, feeds: dict[str, Feed]
) -> list[Outcome]:
    """Rules 5 and 9. `caps` has each part's cap, by its variables' names, or is given them."""
    parts = _parts(inputs, metric)
    lookback = timedelta(days=metric.get("cuped_days") or 0)
    span = max(
        _hours(part, "delay_hours") + (_hours(part, "window_hours") or TICK) for part in parts.values()
    )
    own = [(feeds[folded(part["event_name"])], _hours(part, "delay_hours")) for part in parts.values()]
    for feed, delay in own:
        if feed.late_by - delay >= 2 * DAY:
            units = [unit for unit in units if unit.clock + delay >= feed.begins]
    ends = [unit.clock + span for unit in units]
    if any(feed.is_by_day for feed, _ in own):
        ends = [midnight(end - TICK) + DAY for end in ends]
    outcomes = [
        Outcome(unit, {} if end <= inputs.as_of else None) for unit, end in zip(units, ends, strict=True)
    ]
    complete = [outcome for outcome in outcomes if outcome.variables is not None]
    for names, part in parts.items():
        is_by_day = feeds[folded(part["event_name"])].is_by_day
        for outcome in complete:
            counted, earlier = _events(
                inputs, outcome.unit, part, min(cutoff, inputs.as_of), lookback, is_by_day
            )
            outcome.variables |= dict(zip(names, _worth(part, counted, earlier), strict=True))
            if kind_of(part) == "quantile":
                outcome.values = _values(part, counted)
                outcome.variables["d"] = len(outcome.values)
        cap = caps.setdefault(names, _cap([outcome.variables[names[0]] for outcome in complete], part))
        for outcome in complete if cap is not None else []:
            outcome.variables |= {name: max(min(outcome.variables[name], cap), -cap) for name in names}
    return outcomes


def _parts(inputs: Inputs, metric: Row) -> dict[str, Row]:
    """The metrics that give y and its covariate x, and a ratio's d and w."""
    if kind_of(metric) != "ratio":
        return {"yx": metric}
    by_name = {folded(row["metric"]): row for row in inputs.metrics}
    return {"yx": by_name[folded(metric["numerator"])], "dw": by_name[folded(metric["denominator"])]}


def _hours(metric: Row, column: str) -> timedelta:
    return timedelta(hours=metric.get(column) or 0)


def _events(
    inputs: Inputs, unit: Unit, metric: Row, cutoff: datetime, lookback: timedelta, is_by_day: bool
) -> tuple[list, list]:
    """Those in the unit's window, and those in its covariate's period."""
    opens, window = unit.clock + _hours(metric, "delay_hours"), _hours(metric, "window_hours")
    # A date stands for the 24 hours from its instant.
    reach = DAY - TICK if is_by_day else timedelta(0)
    untreated_until = unit.untreated_until - reach
    # A delayed window of whole days covers that many dates.
    closes = opens + window - (reach if _hours(metric, "delay_hours") and not window % DAY else timedelta(0))
    allowed = defaultdict(set)
    for row in inputs.metric_filters:
        if folded(row["metric"]) == folded(metric["metric"]):
            allowed[folded(row["attribute"])].add(folded(row["value"]))

    events, seen = [], set()
    for event in sorted(
        matching(unit.events, metric["event_name"], datetime.min, datetime.max), key=_get_time
    ):
        values = [event.get("value"), *(_values(metric, [event]) if metric.get("value_column") else [])]
        identity = (text(event.get("event_id")), *values)
        is_allowed = all((folded(event.get(column)) or "unknown") in allowed[column] for column in allowed)
        if is_allowed and not (identity[0] and identity in seen):
            seen.add(identity)
            events.append(event)
    return (
        matching(events, metric["event_name"], opens - reach, closes if window else cutoff),
        matching(events, metric["event_name"], untreated_until - lookback, untreated_until),
    )


def _get_time(event: Row) -> datetime:
    return event["occurred_at"]


def _values(metric: Row, events: list[Row]) -> list[float]:
    column = folded(metric.get("value_column")) or "value"
    return [event[column] for event in events if event.get(column) is not None]


def _worth(metric: Row, counted: list[Row], earlier: list[Row]) -> tuple[float, float]:
    """The outcome and its covariate."""
    return {
        "conversion": (
            min(len(counted), 1),
            math.log(1 + len({row["occurred_at"].date() for row in earlier}) / 4),
        ),
        "sum": (sum(_values(metric, counted)), sum(_values(metric, earlier))),
        "count": (len(counted), len(earlier)),
        "quantile": (len(_values(metric, counted)), 0),
    }[kind_of(metric)]


def _cap(outcomes: list[float], metric: Row) -> float | None:
    totals = sorted(total for total in outcomes if total != 0)
    if not totals or not metric.get("cap_quantile"):
        return None
    below, fraction = divmod(metric["cap_quantile"] * (len(totals) - 1), 1)
    lower, upper = totals[int(below)], totals[min(int(below) + 1, len(totals) - 1)]
    cap = lower + fraction * (upper - lower)
    return cap if cap > 0 else None  # Any other would move the units that did nothing.
