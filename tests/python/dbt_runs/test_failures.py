"""A fault of shape stops a plain `dbt run`, replaces no output, and says what to mend."""

import shutil

import pytest
from support.host import Host
from support.inputs import Inputs, day
from support.outputs import KEYS, read_outputs


def sound_inputs(units: int) -> Inputs:
    inputs = Inputs(exposure_dimensions=["platform"])
    inputs.metric("order")
    inputs.metric("revenue", "order", kind="sum")
    checkout = inputs.experiment("checkout", started_at=day(0), primary_metric="order")
    checkout.weights({"A": 1, "B": 1})
    checkout.allow("platform", "web")
    checkout.measure("revenue")
    checkout.describe(1, "tiers", None, tier="gold")
    checkout.arm("A", 10, units, platform="web")
    checkout.arm("B", 20, units, platform="web")
    return inputs


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("good"))
    host.run(sound_inputs(units=50))
    return host


@pytest.fixture
def host(good):
    """It has had one good run. Its views name the inputs' files, so every test uses the same folder."""
    backup = shutil.copy(good.database, good.folder / "backup")
    yield good
    shutil.copy(backup, good.database)


@pytest.fixture
def inputs():
    """More units than the last good run had, so that any replaced output would differ."""
    return sound_inputs(units=60)


def refusal(host, inputs, model, *changed, **options):
    """The message of a model that every output waits for. Only it and the `changed` inputs are built."""
    run = host.run(inputs, "--select", "stg_ab__inputs+", *changed, check=False, **options)
    assert run.statuses[model] == "error"
    assert {run.statuses[table] for table in KEYS} == {"skipped"}
    return run.errors


def assert_says(message, *words):
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize("fault", ["definition", "setting"])
def test_a_plain_run_replaces_no_output(host, inputs, fault):
    before, variables = read_outputs(host), {"ab_top_segments": 0} if fault == "setting" else {}
    if fault == "definition":
        inputs.variations[-1]["weight"] = "half"
    run = host.run(inputs, check=False, **variables)
    assert_says(
        run.errors, *(["ab_top_segments", "100"] if variables else ["ab_variations", "'half'", "number"])
    )
    assert read_outputs(host) == before


@pytest.mark.parametrize(
    ("relation", "column", "model"),
    [
        ("exposures", "platform", "stg_ab__inputs"),
        ("events", "occurred_at", "stg_ab__inputs"),
        ("experiments", "control_variation", "int_ab__config"),
        ("tiers", "valid_from", "stg_ab__inputs"),
    ],
)
def test_a_missing_column(host, inputs, relation, column, model):
    tables = inputs.tables()
    inputs.tables = lambda: tables | {relation: tables[relation].drop_columns(column)}
    assert_says(refusal(host, inputs, model, relation), relation, column)


def test_a_missing_model(host, inputs):
    run = host.run(inputs, check=False, settings={"ab_events": "clickstream"})
    assert "clickstream" in run.errors and not run.success and run.statuses == {}


def test_a_missing_setting(host, inputs):
    message = refusal(host, inputs, "stg_ab__inputs", settings={"ab_metrics": None})
    assert_says(message, "ab_metrics", "vars")


@pytest.mark.parametrize("name", ["platform", "overall"])
def test_a_dimension_whose_name_is_taken(host, inputs, name):
    inputs.dimension_models["tiers"][0][name] = "x"
    assert_says(refusal(host, inputs, "int_ab__config", "tiers"), "tiers", name, "ename")
