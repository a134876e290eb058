"""A bad definition or setting raises an error that names the input, the value and the fix."""

from datetime import datetime

import pytest
from support.inputs import Inputs, day
from support.planning import load_inputs

from facetlift import InputError
from facetlift.config.names import list_equal_values, normalize_name
from facetlift.timestamps import convert_to_datetime


@pytest.fixture
def inputs():
    inputs = Inputs(exposure_dimensions=["platform"])
    inputs.metric("order")
    inputs.metric("clicks", "click", kind="count")
    inputs.metrics.append({"metric": "step", "kind": "ratio", "numerator": "order", "denominator": "clicks"})
    inputs.metric("revenue", "order", kind="sum")
    inputs.experiment("checkout", started_at=day(0), primary_metric="order").weights({"A": 1, "B": 1})
    return inputs


def assert_error(inputs, *expected_texts, **variables):
    with pytest.raises(InputError) as error:
        load_inputs(inputs, **variables)
    assert [text for text in expected_texts if text not in str(error.value)] == [], error.value


@pytest.mark.parametrize(
    ("relation", "column", "value", "fix"),
    [
        ("experiments", "started_at", "03/04/2026", "2026-"),
        ("experiments", "started_at", "2026-02-29", "2026-03-04"),
        ("experiments", "started_at", "2026-03-01 13:00 PM", "2026-03-04"),
        ("experiments", "ended_at", "2026-02-01", "started_at"),
        ("experiments", "planned_days", "3 weeks", "number"),
        ("experiments", "planned_days", "2.5", "whole"),
        ("experiments", "control_variation", "", "control_variation"),
        ("metrics", "kind", "average", "conversion"),
        ("metrics", "direction", "up", "increase"),
        ("metrics", "is_guardrail", "maybe", "true"),
        ("metrics", "window_hours", "-24", "number"),
        ("metrics", "cap_quantile", "99", "0.99"),
        ("metrics", "cuped_days", "NaN", "number"),
        ("variations", "weight", "0,5", "number"),
    ],
)
def test_unreadable_value_is_named(inputs, relation, column, value, fix):
    getattr(inputs, relation)[-1][column] = value
    assert_error(inputs, f"ab_{relation}", column, value, fix)


@pytest.mark.parametrize(
    ("relation", "column"),
    [("experiments", "experiment_id"), ("metrics", "metric"), ("variations", "variation")],
)
def test_duplicate_in_another_case_is_named(inputs, relation, column):
    rows = getattr(inputs, relation)
    rows.append({**rows[0], column: f" {rows[0][column].swapcase()}"})
    assert_error(inputs, f"ab_{relation}", "one row")


@pytest.mark.parametrize(
    ("relation", "row", "message"),
    [
        ("metrics", {"kind": "ratio", "numerator": "step", "denominator": "clicks"}, "not a ratio"),
        ("metrics", {"kind": "ratio", "numerator": "clicks", "denominator": "veiws"}, "named veiws"),
        ("metrics", {"kind": "ratio", "numerator": "clicks", "denominator": "Clicks"}, "the same numerator"),
        ("metrics", {"kind": "ratio", "numerator": "clicks"}, "has no denominator"),
        ("metrics", {"event_name": "order", "quantile": 0.5}, "its kind does not use"),
        ("metrics", {"kind": "quantile", "event_name": "order", "quantile": 95}, "'95' in quantile"),
        ("metrics", {"kind": "sum", "event_name": "order", "value_column": "cost"}, "no column 'cost'"),
        ("metric_filters", {"metric": "clicks", "attribute": "colour", "value": "red"}, "no column 'colour'"),
        ("metric_filters", {"attribute": "price", "value": "1"}, "does not define"),
        ("metric_filters", {"metric": "step", "attribute": "price", "value": "1"}, "filters the ratio"),
    ],
)
def test_metric_that_cannot_be_counted_is_named(inputs, relation, row, message):
    getattr(inputs, relation).append({"metric": "bad"} | row)
    assert_error(inputs, f"ab_{relation}", message)


@pytest.mark.parametrize(
    ("setting", "value", "fix"),
    [
        ("ab_top_segments", "0", "100"),
        ("ab_top_segments", "101", "100"),
        ("ab_credible_level", "95", "from 0.5 to"),
        ("ab_as_of", "03/04/2026", "2026-"),
        ("ab_prior_sd", "-0.05", "number"),
        ("ab_evsi_tolerance", "small", "number"),
        ("ab_dimension_labels", "Device", "mapping"),
        ("ab_force_recount", "checkout", "list of experiment ids"),
    ],
)
def test_bad_setting_is_named(inputs, setting, value, fix):
    assert_error(inputs, setting, value, fix, **{setting: value})


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["Overall"], "the whole experiment"),
        (["a", "A"], "Rename"),
        ([f"d{index}" for index in range(51)], "limit is 50"),
    ],
)
def test_bad_dimensions_are_named(inputs, names, message):
    inputs.exposure_dimensions = names
    assert_error(inputs, message)


@pytest.mark.parametrize(
    "text",
    [
        "2026/3/8 2:30",
        "2026-03-08T02:30:00.0000009Z",
        "2026-03-07 21:00:00-05:30",
        "2026-03-07 6:30 pm -08",
        "2026-03-07 24:00-02:30",
    ],
)
def test_timestamp_forms_give_one_time(inputs, text):
    assert convert_to_datetime(load_inputs(inputs, ab_as_of=text).settings.as_of) == datetime(
        2026, 3, 8, 2, 30
    )


def test_listed_metrics_bring_the_primary_guardrails_and_parts(inputs):
    inputs.metric("errors", is_guardrail="yes")
    inputs.experiment("menu", primary_metric="Revenue").measure("STEP", "missing")
    experiment = load_inputs(inputs).experiments["menu"]
    assert set(experiment.metrics) == {"revenue", "step", "order", "clicks", "errors"}
    assert experiment.unknown_metrics == ("missing",)


def test_unread_columns_are_printed_and_a_misspelt_one_is_an_error(inputs, capsys):
    inputs.experiments[0] |= {"min_units": 500, "unit_price": 3, "team": "growth"}
    load_inputs(inputs)
    assert "not read: min_units (did you mean min_lift?), unit_price" in capsys.readouterr().out
    inputs.experiments[0]["min_lfit"] = 0.1
    assert_error(inputs, "'min_lfit', which is not read, and none named min_lift")


def test_keys_are_those_of_the_sql():
    """int_ab__self_check holds the macro ab_normalize_name to the same answers."""
    names = [" ÅRHUS ", "ΟΔΟΣ", "Iİß", "\ufeff\t a b\u00a0\n"]
    assert [normalize_name(name) for name in names] == ["århus", "οδοσ", "iiß", "a b"]


def test_numbers_match_at_any_scale_only_in_a_numeric_column():
    assert {"9.9", "9.90"} <= set(list_equal_values("9.9", is_numeric_column=True))
    assert "10" in list_equal_values("10.00", is_numeric_column=True)
    assert list_equal_values("2", is_numeric_column=False) == ["2", "2.0"]
    assert list_equal_values("1.10", is_numeric_column=False) == ["1.10"]
