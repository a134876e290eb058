"""How health findings change a decision's action and reason."""

import pytest
from library.experiments import Experiment, build_tables_with_settings, decide_experiment

from facetlift.decisions.rule import decisions

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

N = 20_000
WIN = {"A": (2000, N), "B": (2400, N)}
METRICS = {"guardrail": {"A": (400, N), "B": (400, N)}, "revenue": {"A": (10, 100, N), "B": (9, 100, N)}}
DETAIL = "From 8 Mar 2026, A has 30% fewer."
CAUSES = {
    "events_missing_in_variation": "events of {} are missing in one variation",
    "duplicate_events": "repeated events of {} favour one arm",
    "null_values": "events of {} lack a value more often in one variation",
    "outlier_units": "a few extreme units account for the result of {}",
}


def make_finding(check_name, metric=None, severity="warning", **columns):
    return {"check_name": check_name, "metric": metric, "severity": severity, "message": DETAIL, **columns}


def build_inputs(*findings):
    return build_tables_with_settings(test=Experiment(WIN, **METRICS, findings=list(findings)))


@pytest.mark.parametrize("metric", ["booking", "complaint"])
@pytest.mark.parametrize("check_name", CAUSES)
def test_error_on_primary_or_guardrail_gives_fix_data_and_names_the_cause(check_name, metric):
    row = decisions(*build_inputs(make_finding(check_name, metric, "error"))).iloc[0]
    assert row["action"] == "fix_data"
    assert CAUSES[check_name].format(metric) in row["reason"] and DETAIL in row["reason"]


@pytest.mark.parametrize(
    ("check_name", "expected"),
    [
        ("events_missing_in_variation", "events of booking are missing in one variation"),
        ("null_values", "some events of booking have no value"),
        ("outlier_units", "a few extreme units account for the result of booking"),
        ("tracking_changed", "the tracking of the events of booking changed"),
    ],
)
def test_warning_is_named_and_the_decision_stands(check_name, expected):
    row = decisions(*build_inputs(make_finding(check_name, "booking"))).iloc[0]
    assert row["action"] == "ship" and expected in row["reason"]


@pytest.mark.parametrize(("severity", "expected_action"), [("error", "fix_data"), ("warning", "ship")])
@pytest.mark.parametrize("role", ["numerator", "denominator"])
@pytest.mark.parametrize("ratio", ["booking", "complaint"])
def test_finding_on_a_part_applies_to_the_ratio(ratio, role, severity, expected_action):
    experiments, posteriors, *rest = build_inputs(make_finding("null_values", "revenue", severity))
    posteriors[role] = posteriors["metric"].map({ratio: "revenue"})
    row = decisions(experiments, posteriors, *rest).iloc[0]
    assert row["action"] == expected_action
    assert f"events of revenue (the {role} of {ratio})" in row["reason"]


def test_error_on_a_secondary_metric_only_drops_its_verdict_from_the_reason():
    healthy = decisions(*build_inputs()).iloc[0]
    row = decisions(*build_inputs(make_finding("duplicate_events", "revenue", "error"))).iloc[0]
    assert "worse on revenue" in healthy["reason"] and "revenue" not in row["reason"]
    assert row.drop("reason").equals(healthy.drop("reason")) and row["action"] == "ship"


def test_error_on_a_secondary_metric_that_withheld_all_verdicts_gives_fix_data():
    experiments, posteriors, *rest = build_inputs(make_finding("duplicate_events", "revenue", "error"))
    assert decisions(experiments, posteriors.assign(verdict=None), *rest)["action"].item() == "fix_data"


@pytest.mark.parametrize(("ended", "expected_action"), [(None, "keep_running"), (9, "ship")])
def test_stale_exposures_delay_shipping_until_the_result_is_final(ended, expected_action):
    row = decide_experiment(
        WIN, ended=ended, findings=[make_finding("stale_exposures", dimension="platform")]
    )
    assert row["action"] == expected_action and "exposures have stopped arriving" in row["reason"]


def test_guardrail_with_stale_events_is_not_cleared():
    row = decisions(*build_inputs(make_finding("stale_events", "complaint"))).iloc[0]
    assert row["action"] == "keep_running" and "events of complaint have stopped arriving" in row["reason"]
