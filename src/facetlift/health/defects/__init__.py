"""Logging defects that differ between variations, and whether they could explain a metric's lift."""

from collections.abc import Sequence

from facetlift.health.defects.base import Defect, could_explain_lift
from facetlift.health.defects.missing_events import find_missing_events
from facetlift.health.defects.outliers import find_outlier_units
from facetlift.health.defects.shares import find_duplicate_events, find_null_values
from facetlift.health.findings import Finding
from facetlift.refresh.summaries import MetricSummary, VariationSummary

_CHECKS = {
    "events_missing_in_variation": find_missing_events,
    "duplicate_events": find_duplicate_events,
    "null_values": find_null_values,
    "outlier_units": find_outlier_units,
}


def find_defects(metrics: Sequence[MetricSummary]) -> list[Finding]:
    """Return the findings on one experiment's `metrics`, at most one for each metric and check.

    A finding is an error if the defect could explain that metric's lift. A ratio has its parts' defects.
    """
    defects: dict[tuple[str, str], list[Defect]] = {}
    for metric in metrics:
        pairs = [] if metric.parts else _pair_with_control(metric)
        for check_name, check in _CHECKS.items():
            found = [defect for pair in pairs if (defect := check(metric, *pair))]
            if found:
                defects[metric.metric, check_name] = found
    if not defects:
        return []

    findings = []
    for metric in metrics:
        for check_name in _CHECKS:
            by_part = [defects.get((name, check_name), []) for name in metric.parts or [metric.metric]]
            candidates = []
            for control, treatment in _pair_with_control(metric):
                part_defects = [
                    next((defect for defect in found if defect.treatment == treatment.variation), None)
                    for found in by_part
                ]
                if defect := next(filter(None, part_defects), None):
                    candidates.append((could_explain_lift(metric, control, treatment, *part_defects), defect))
            if candidates:
                is_error, defect = max(candidates, key=lambda candidate: candidate[0])
                findings.append(
                    Finding(
                        check_name,
                        defect.message,
                        "error" if is_error else "warning",
                        metric=metric.metric,
                        affected_units=defect.affected_units,
                        first_day=defect.first_day if is_error else None,
                    )
                )
    return findings


def _pair_with_control(metric: MetricSummary) -> list[tuple[VariationSummary, VariationSummary]]:
    variations = [variation for variation in metric.variations if variation.units > 0]
    control = next((variation for variation in variations if variation.is_control), None)
    return [(control, variation) for variation in variations if control and variation is not control]
