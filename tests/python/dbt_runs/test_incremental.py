"""An ordinary run notices every change, and recounts only what changed."""

import shutil
from datetime import timedelta
from random import Random

import pytest
from support.compare import one
from support.host import Host
from support.incidents import run_while_loading
from support.inputs import TICK, Experiment, Inputs, day
from support.outputs import COUNTING, assert_matches_recount, recounted


def definition_of(experiment: Experiment) -> dict:
    return one(experiment.inputs.experiments, experiment_id=experiment.experiment_id)


def metric_of(experiment: Experiment) -> dict:
    return one(experiment.inputs.metrics, metric=experiment.experiment_id)


def event_of(experiment: Experiment, unit: str) -> dict:
    return one(experiment.inputs.events, unit_id=experiment.unit_id(unit))


def exposure_of(experiment: Experiment, unit: str) -> dict:
    return one(experiment.inputs.exposures, unit_id=experiment.unit_id(unit))


def swap(first: dict, second: dict, column: str) -> None:
    first[column], second[column] = second[column], first[column]


# One small edit each, given the experiment and its first midnight. Several leave every row count,
# sum and extreme of the day as it was.
EDITS = {
    "late purchase": lambda e, start: e.event("idle", "order", start + timedelta(hours=1), 3.0),
    "late exposure to the other arm": lambda e, start: e.expose("idle", "B", start + timedelta(days=1)),
    "deleted purchase": lambda e, _: e.inputs.events.remove(event_of(e, "small")),
    "deleted exposure": lambda e, _: e.inputs.exposures.remove(exposure_of(e, "idle")),
    "purchase logged twice more": lambda e, _: e.inputs.events.extend([event_of(e, "small")] * 2),
    "a cent more": lambda e, _: event_of(e, "small").update(value=5.01),
    "swapped values": lambda e, _: swap(event_of(e, "small"), event_of(e, "big"), "value"),
    "swapped arms": lambda e, _: swap(exposure_of(e, "small"), exposure_of(e, "big"), "variation"),
    "respelled segment": lambda e, _: exposure_of(e, "small").update(platform="Web"),
    "a microsecond too early": lambda e, start: event_of(e, "small").update(occurred_at=start - TICK),
    "end of a window past the end": lambda e, start: e.event(
        "last", "order", start + timedelta(days=4) - 2 * TICK, 3.0
    ),
    "start of the covariate": lambda e, start: e.event("idle", "order", start - timedelta(days=3), 3.0),
    "new condition": lambda e, _: e.allow("platform", "app"),
    "an arm no longer listed": lambda e, _: e.weights({"A": 3, "C": 1}),
    "other control": lambda e, _: definition_of(e).update(control_variation="B"),
    "later start": lambda e, start: definition_of(e).update(started_at=start + TICK),
    "earlier end": lambda e, _: definition_of(e).update(ended_at=definition_of(e)["ended_at"] - TICK),
    "new activation": lambda e, _: definition_of(e).update(activation_event="order"),
    "dropped metric": lambda e, _: e.inputs.metrics.remove(metric_of(e)),
    "other kind": lambda e, _: metric_of(e).update(kind="count"),
    "other event": lambda e, _: metric_of(e).update(event_name="refund"),
    "shorter window": lambda e, _: metric_of(e).update(window_hours=47),
    "new cap": lambda e, _: metric_of(e).update(cap_quantile=0.5),
    "no covariate": lambda e, _: metric_of(e).update(cuped_days=None),
    "corrected tier": lambda e, _: one(e.inputs.dimension_models["tiers"], unit_id=e.unit_id("big")).update(
        tier="silver"
    ),
}


def past_experiments(names: list[str]) -> tuple[Inputs, dict]:
    """Two-day experiments with a metric each, so far apart that no day of data matters to two of them."""
    starts = {name: day(9 * number) for number, name in enumerate(names)}
    inputs = Inputs(as_of=day(9 * len(names)), exposure_dimensions=["platform"])
    inputs.metric("order")
    for name, start in starts.items():
        end = start + timedelta(days=2)
        inputs.metric(name, "order", kind="sum", window_hours=48, cuped_days=3)
        experiment = inputs.experiment(name, started_at=start, ended_at=end, primary_metric="order")
        experiment.measure(name)
        for unit, variation in [("idle", "A"), ("small", "A"), ("big", "B")]:
            experiment.expose(unit, variation, start, platform="web")
        experiment.expose("last", "B", end - TICK, platform="app")
        experiment.event("small", "order", start, 5.0)
        experiment.event("big", "order", start, 50.0)
        experiment.describe("big", "tiers", None, tier="gold")
    return inputs, starts


def test_each_small_edit_is_noticed_and_nothing_else_is_recounted(tmp_path):
    host, (inputs, starts) = Host(tmp_path), past_experiments(["untouched", *EDITS, "also untouched"])
    host.run(inputs, *COUNTING)
    assert recounted(host) == set(starts)

    # A day passes, rows move about, and a unit of an old experiment comes back.
    inputs.as_of += timedelta(days=1)
    Random(0).shuffle(inputs.events)
    Experiment(inputs, "untouched").event("idle", "order", inputs.as_of - TICK, 9.0)
    for name, edit in EDITS.items():
        edit(Experiment(inputs, name), starts[name])
    host.run(inputs, *COUNTING)
    assert recounted(host) == set(EDITS)
    assert_matches_recount(host, inputs)


@pytest.fixture(scope="module")
def yesterday(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("yesterday"))
    host.run(past_experiments(["first", "second"])[0], *COUNTING)
    return host.database


@pytest.fixture
def host(yesterday, tmp_path):
    """A host that has already counted `inputs`."""
    host = Host(tmp_path / "host")
    shutil.copy(yesterday, host.database)
    return host


@pytest.fixture
def inputs():
    return past_experiments(["first", "second"])[0]


def test_new_labels_show_without_a_recount(host, inputs):
    inputs.experiments[0].update(name="The first")
    inputs.metrics[0].update(label="Orders", direction="decrease")
    host.run(inputs, *COUNTING, ab_credible_level=0.9)
    assert recounted(host) == set()
    row = one(host.rows("ab__moments"), experiment_id="first", metric="order", segment="all", variation="A")
    shown = [row[column] for column in ("experiment_name", "metric_label", "direction", "credible_level")]
    assert shown == ["The first", "Orders", "decrease", 0.9]
    assert_matches_recount(host, inputs)


def test_a_recount_reads_only_the_events_near_its_experiments(host, inputs):
    event_of(Experiment(inputs, "second"), "small").update(value=6.0)
    host.run(inputs, *COUNTING)
    read = {row["unit_id"].split("/")[0] for row in host.rows("int_ab__events")}
    assert recounted(host) == read == {"second"}
    assert_matches_recount(host, inputs)


def test_a_recount_skips_the_metrics_that_have_not_changed(host, inputs):
    inputs.metric("refunds", "refund", kind="count", window_hours=24)
    first = Experiment(inputs, "first")
    first.measure("refunds")
    first.event("big", "refund", day(0, 1))
    for _ in ("an added metric", "a late event of it"):
        host.run(inputs, *COUNTING)
        counted = host.query(
            "select distinct experiment_key, metric_key from int_ab__cells "
            "join int_ab__refresh using (experiment_index, slot_index)"
        )
        assert counted == [{"experiment_key": "first", "metric_key": "refunds"}]
        assert_matches_recount(host, inputs)
        first.event("small", "refund", day(0, 2))


PROJECT_CHANGES = {
    "fewer top segments": lambda inputs: setattr(inputs, "top_segments", 1),
    "as_of moved back into a window": lambda inputs: setattr(inputs, "as_of", day(9 + 4) - 2 * TICK),
    "a dimension added": lambda inputs: inputs.dimension_models["tiers"][0].update(region="north"),
    "a backdated value": lambda inputs: Experiment(inputs, "second").describe(
        "big", "tiers", day(-99), tier="tin"
    ),
}


@pytest.mark.parametrize("change", PROJECT_CHANGES)
def test_a_change_to_the_project_is_noticed(host, inputs, change):
    PROJECT_CHANGES[change](inputs)
    host.run(inputs, *COUNTING)
    assert_matches_recount(host, inputs)


def test_a_run_that_fails_between_batches_is_made_whole_by_the_next(host, inputs):
    before = host.rows("ab__moments")
    for name in ("first", "second"):
        event_of(Experiment(inputs, name), "small").update(value=6.0)
    failing = "case when getvariable('ab_first_experiment') = 1 then error('disk full') else true end"
    run = run_while_loading(host, inputs, ab_batch_rows=1, events_while_counting=failing)
    assert run.statuses["ab__tallies"] == "skipped" and "disk full" in run.errors
    assert host.rows("ab__moments") == before

    host.run(inputs, *COUNTING)
    assert_matches_recount(host, inputs)
