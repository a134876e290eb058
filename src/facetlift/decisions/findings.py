"""Which health findings bear on a decision, and which invalidate it."""

import numpy as np
import pandas as pd

from facetlift.decisions.comparisons import has_match

_COLUMNS = ["experiment_id", "metric", "dimension", "check_name", "severity", "message"]
_METRIC_KEY = ["experiment_index", "metric"]


def read_findings(schedule: pd.DataFrame, comparisons: pd.DataFrame, health: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `health` with `experiment_index` and the columns of `records.Finding`.

    Every error is blocking, except one on a secondary metric that is no part of the primary metric or of a
    guardrail, and that has not withheld the primary metric's verdicts.
    """
    findings = health.reindex(columns=_COLUMNS).astype(object)
    findings["experiment_index"] = pd.Index(schedule["experiment_id"]).get_indexer(findings["experiment_id"])
    findings = findings[findings["experiment_index"] >= 0].sort_values(
        ["severity", "check_name", "metric", "message"]
    )

    overall = comparisons[comparisons["is_overall"]]
    findings = findings.merge(_label_deciding_metrics(overall), how="left", on=_METRIC_KEY)
    withheld = overall[overall["is_primary"] & overall["is_ok"] & overall["verdict"].isna()]
    is_secondary = findings["subject"].isna() & has_match(findings, overall, _METRIC_KEY)
    is_harmless = is_secondary & ~findings["experiment_index"].isin(withheld["experiment_index"])
    return findings.assign(is_blocking=(findings["severity"] == "error") & ~is_harmless)


def has_metric_finding(comparisons: pd.DataFrame, findings: pd.DataFrame) -> np.ndarray:
    """Return whether one of `findings` is on each row's metric, or on its numerator or denominator."""
    findings = findings.dropna(subset="metric")
    if findings.empty:
        return np.zeros(len(comparisons), dtype=bool)
    matches = [
        has_match(comparisons, findings.assign(**{column: findings["metric"]}), ["experiment_index", column])
        for column in ("metric", "numerator", "denominator")
    ]
    return np.any(matches, axis=0)


def is_imbalanced(comparisons: pd.DataFrame, findings: pd.DataFrame) -> np.ndarray:
    """Return whether each row's dimension has a `segment_ratio` finding."""
    imbalances = findings[findings["check_name"] == "segment_ratio"]
    return has_match(comparisons, imbalances, ["experiment_index", "dimension"])


def _label_deciding_metrics(overall: pd.DataFrame) -> pd.DataFrame:
    """Return a `subject` for each primary metric and guardrail, and for each part of such a ratio."""
    metrics = overall.drop_duplicates(_METRIC_KEY)
    deciding = metrics[metrics["is_primary"] | metrics["is_guardrail"]]
    parts = deciding.melt(
        ["experiment_index", "metric_label"], ["numerator", "denominator"], var_name="role", value_name="part"
    ).dropna(subset="part")
    labels = dict(zip(metrics[_METRIC_KEY].itertuples(index=False), metrics["metric_label"], strict=True))
    subjects = [
        *deciding[[*_METRIC_KEY, "metric_label"]].itertuples(index=False),
        *(
            (index, part, f"{labels.get((index, part), part)} (the {role} of {ratio_label})")
            for index, ratio_label, role, part in parts.itertuples(index=False)
        ),
    ]
    table = pd.DataFrame(subjects, columns=[*_METRIC_KEY, "subject"], dtype=object)
    return table.astype({"experiment_index": int}).drop_duplicates(_METRIC_KEY)
