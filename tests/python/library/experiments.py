"""Small experiments as the tables that decisions read. The posteriors are the library's own."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from facetlift import analyze_experiment_by_group
from facetlift.decisions import rule, traffic

START = pd.Timestamp("2026-03-01")


def to_timestamp(days: float) -> pd.Timestamp:
    return START + pd.Timedelta(days=days)


def sum_segments(segments: dict[str, dict[str, tuple]]) -> dict[str, tuple]:
    """The overall arms of a conversion, from those of its segments."""
    variations = next(iter(segments.values()))
    return {
        name: tuple(sum(counts) for counts in zip(*(arms[name] for arms in segments.values()), strict=True))
        for name in variations
    }


@dataclass
class Experiment:
    """Arms are (successes, units) or, for sums, (mean, variance, units). The first is the control."""

    arms: dict[str, tuple]
    age: float = 10
    start: float = 0
    planned_days: int | None = 21
    ended: float | None = None
    window_days: float = 0
    pending: int = 0
    direction: str = "increase"
    metric: str | None = "booking"
    guardrail: dict[str, tuple] = field(default_factory=dict)
    error: str | None = None
    prior_sd: float | None = None
    tolerance: float | None = None
    enrolled_by_day: list[int] = field(default_factory=list)
    means_by_day: dict[int, dict[str, float]] = field(default_factory=dict)
    min_lift: float = 0
    decision: str | None = None
    margin: float | None = None
    cap_quantile: float | None = None
    guardrail_window_days: float | None = None
    days_behind: float = 0
    revenue: dict[str, tuple] = field(default_factory=dict)
    platforms: dict[str, dict[str, tuple]] = field(default_factory=dict)
    guardrail_platforms: dict[str, dict[str, tuple]] = field(default_factory=dict)
    findings: list[dict[str, str]] = field(default_factory=list)

    @property
    def is_final(self) -> bool:
        return self.is_closed(self.metric)

    def get_window_days(self, metric: str | None) -> float:
        is_own = metric == "complaint" and self.guardrail_window_days is not None
        return self.guardrail_window_days if is_own else self.window_days

    def is_closed(self, metric: str | None) -> bool:
        return self.ended is not None and self.age - self.days_behind >= self.ended + self.get_window_days(
            metric
        )

    def get_mean_on_day(self, index: int, variation: str) -> float:
        data = self.arms[variation]
        today = data[0] / max(data[1], 1) if len(data) == 2 else data[0]
        return self.means_by_day.get(index, {}).get(variation, today)

    def definition(self, name: str) -> dict[str, Any]:
        return {
            "experiment_id": name,
            "experiment_name": name,
            "control_variation": next(iter(self.arms), "A"),
            "primary_metric": self.metric,
            "window_hours": 24 * self.window_days or None,
            "started_at": to_timestamp(self.start),
            "first_exposed_at": to_timestamp(self.start) if self.arms else None,
            "ended_at": None if self.ended is None else to_timestamp(self.start + self.ended),
            "planned_days": self.planned_days,
            "as_of": to_timestamp(self.start + self.age),
            "credible_level": 0.95,
            "prior_sd": self.prior_sd,
            "evsi_tolerance": self.tolerance,
            "min_lift": self.min_lift,
            "owner": "Growth",
            "decision": self.decision,
        }

    def moments(self, name: str) -> list[dict[str, Any]]:
        metrics = [
            (self.metric or "booking", self.arms, self.platforms, self.direction),
            ("complaint", self.guardrail, self.guardrail_platforms, "decrease"),
            ("revenue", self.revenue, {}, "increase"),
        ]
        return [
            {
                "experiment_id": name,
                "metric": metric,
                "dimension": "overall" if segment == "all" else "platform",
                "segment": segment,
                "variation": variation,
                "is_control": position == 0,
                "direction": direction,
                "is_guardrail": metric == "complaint",
                "is_final": self.is_closed(metric),
                # Units that a longer window has not reached yet are pending on that metric.
                "pending_units": self.pending + max(self.arms[variation][-1] - data[-1], 0)
                if segment == "all"
                else 0,
                **_build_measures(*data),
            }
            for metric, overall, platforms, direction in metrics
            for segment, arms in {"all": overall, **platforms}.items()
            for position, (variation, data) in enumerate(arms.items())
        ]

    def terms(self, name: str) -> list[dict[str, Any]]:
        return [
            {
                "experiment_id": name,
                "metric": metric,
                "margin": self.margin if metric == "complaint" else None,
                "cap_quantile": self.cap_quantile,
                "window_hours": 24 * self.get_window_days(metric) or None,
                "measured_until": to_timestamp(self.start + self.age - self.days_behind),
            }
            for metric in (self.metric or "booking", "complaint")
        ]


def _build_measures(*data: float) -> dict[str, Any]:
    if len(data) == 2:
        return {"kind": "conversion", "units": data[1], "successes": data[0], "failures": data[1] - data[0]}
    mean, variance, units = data
    return {
        "kind": "sum",
        "units": units,
        "nonzero_units": units,
        "sample_mean": mean,
        "sample_variance": variance,
    }


def build_tables(**experiments: Experiment) -> list[pd.DataFrame]:
    """ab__experiments, ab__posteriors, ab__history and ab__health."""
    items = experiments.items()
    moments = [row for name, each in items for row in each.moments(name)]
    undefined_moments = Experiment({"A": (1, 10), "B": (1, 10)}).moments("not defined")
    history = [
        (
            name,
            each.metric,
            variation,
            to_timestamp(each.start + index).date(),
            units,
            0,
            each.get_mean_on_day(index, variation),
        )
        for name, each in items
        for variation in each.arms
        for index, units in enumerate(each.enrolled_by_day)
    ]
    analysis = analyze_experiment_by_group(pd.DataFrame(moments + undefined_moments))
    findings = analysis.health.query("check_name == 'segment_ratio'").to_dict("records")
    for name, each in items:
        errors = [{"check_name": each.error, "severity": "error", "message": "Fix it."}] if each.error else []
        findings += [{"experiment_id": name, "severity": "warning", **x} for x in errors + each.findings]
    return [
        pd.DataFrame([each.definition(name) for name, each in items]),
        analysis.table,
        pd.DataFrame(history, columns=traffic.HISTORY_COLUMNS),
        pd.DataFrame(findings, columns=analysis.health.columns),
    ]


def build_tables_with_settings(**experiments: Experiment) -> list[pd.DataFrame]:
    terms = [row for name, each in experiments.items() for row in each.terms(name)]
    return [*build_tables(**experiments), pd.DataFrame(terms)]


def decide_experiment(arms: dict[str, tuple], **settings: Any) -> pd.Series:
    return rule.decisions(*build_tables_with_settings(test=Experiment(arms, **settings))).iloc[0]
