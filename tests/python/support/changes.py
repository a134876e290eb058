"""Things that happen to messy inputs between two scheduled runs. Each edits them in place."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from random import Random

from support import messy
from support.inputs import Experiment, Inputs, Row, day
from support.recount.feeds import midnight
from support.recount.names import folded

Change = Callable[[Inputs, Random], None]
CHANGES: list[Change] = []


def change(function: Change) -> Change:
    CHANGES.append(function)
    return function


def _delete(rows: list[Row], random: Random, count: int) -> None:
    for _ in range(min(count, len(rows))):
        rows.pop(random.randrange(len(rows)))


def _any_experiment(inputs: Inputs, random: Random) -> Experiment:
    return Experiment(inputs, random.choice(inputs.experiments)["experiment_id"])


@change
def late_events(inputs: Inputs, random: Random) -> None:
    inputs.events += [messy.random_event(random) for _ in range(5)]


@change
def repeated_events(inputs: Inputs, random: Random) -> None:
    inputs.events += [dict(row) for row in random.sample(inputs.events, 5) * 2]


@change
def corrected_events(inputs: Inputs, random: Random) -> None:
    column = random.choice(["unit_id", "event_name", "occurred_at", "value"])
    for row in random.sample(inputs.events, 5):
        row[column] = messy.random_event(random)[column]


@change
def deleted_events(inputs: Inputs, random: Random) -> None:
    _delete(inputs.events, random, 5)


@change
def late_exposures(inputs: Inputs, random: Random) -> None:
    name = _any_experiment(inputs, random).experiment_id
    inputs.exposures += [messy.random_exposure(random, name) for _ in range(5)]


@change
def corrected_exposures(inputs: Inputs, random: Random) -> None:
    column = random.choice(["unit_id", "variation", "exposed_at", "platform"])
    for row in random.sample(inputs.exposures, 3):
        row[column] = messy.random_exposure(random, None)[column]


@change
def deleted_exposures(inputs: Inputs, random: Random) -> None:
    _delete(inputs.exposures, random, 3)


@change
def changed_dimension_values(inputs: Inputs, random: Random) -> None:
    accounts = inputs.dimension_models["accounts"]
    _delete(accounts, random, 5)
    accounts += [messy.random_account(random) for _ in range(5)]


@change
def added_or_removed_dimension(inputs: Inputs, random: Random) -> None:
    if "city" in inputs.exposure_dimensions:
        inputs.exposure_dimensions.remove("city")
    else:
        inputs.exposure_dimensions.append("city")


@change
def renamed_dimension(inputs: Inputs, random: Random) -> None:
    name = f"cohort_{random.randrange(1000)}"
    for row in inputs.dimension_models["cohorts"]:
        row[name] = row.pop(list(row)[-1])


@change
def added_experiment(inputs: Inputs, random: Random) -> None:
    messy.add_random_experiment(inputs, random, f"Added {random.randrange(10**6)}")


@change
def removed_experiment(inputs: Inputs, random: Random) -> None:
    _delete(inputs.experiments, random, len(inputs.experiments) > 2)


@change
def changed_experiment(inputs: Inputs, random: Random) -> None:
    edits = [
        {"started_at": day(random.randrange(3))},
        {"ended_at": day(random.randrange(6, 12))},
        {"ended_at": None},
        {"activation_event": random.choice([None, "click"])},
        {"control_variation": "B"},
        {"primary_metric": random.choice(inputs.metrics)["metric"]},
        {"name": f"Renamed {random.random()}"},
    ]
    random.choice(inputs.experiments).update(random.choice(edits))


@change
def changed_metric(inputs: Inputs, random: Random) -> None:
    edits = [
        {"window_hours": random.choice([None, 12, 96])},
        {"cuped_days": random.choice([None, 1, 4])},
        {"event_name": random.choice(["order", "noise"])},
        {"kind": "count", "cap_quantile": random.choice([None, 0.5, 0.9])},
        {"direction": "decrease", "label": f"Relabelled {random.random()}"},
        {"is_guardrail": True},
    ]
    random.choice(inputs.metrics).update(random.choice(edits))


@change
def added_metric(inputs: Inputs, random: Random) -> None:
    kind = random.choice(["conversion", "sum", "count"])
    inputs.metric(f"added {random.randrange(10**6)}", "order", kind=kind, window_hours=6)


@change
def changed_conditions(inputs: Inputs, random: Random) -> None:
    _delete(inputs.conditions, random, 1)
    _any_experiment(inputs, random).allow("region", random.choice(["north", "south"]))


@change
def changed_variations(inputs: Inputs, random: Random) -> None:
    experiment = _any_experiment(inputs, random)
    inputs.variations = [row for row in inputs.variations if row["experiment_id"] != experiment.experiment_id]
    if random.random() < 0.7:
        (definition,) = (
            row for row in inputs.experiments if row["experiment_id"] == experiment.experiment_id
        )
        experiment.weights({definition["control_variation"]: random.randint(1, 3), "c": 1})


@change
def changed_metric_list(inputs: Inputs, random: Random) -> None:
    _delete(inputs.experiment_metrics, random, 1)
    _any_experiment(inputs, random).measure(random.choice(inputs.metrics)["metric"])


@change
def changed_top_segments(inputs: Inputs, random: Random) -> None:
    inputs.top_segments = inputs.top_segments % 4 + 1


@change
def moved_as_of(inputs: Inputs, random: Random) -> None:
    inputs.as_of += timedelta(hours=random.choice([-54, -6, 3, 6, 24, 72]))


@change
def rolled_out_experiment(inputs: Inputs, random: Random) -> None:
    random.choice(inputs.experiments)["rolled_out_at"] = random.choice([None, day(7), day(9, 6)])


@change
def logged_rollout(inputs: Inputs, random: Random) -> None:
    plain = next((row for row in inputs.experiments if row["experiment_id"] == "Plain"), {})
    plain["ended_at"] = day(6)
    for row in inputs.exposures:
        if folded(row["experiment_id"]) == "plain" and (row["exposed_at"] or day(0)) >= day(7):
            row["variation"] = "b"


@change
def feed_falls_behind(inputs: Inputs, random: Random) -> None:
    end = inputs.as_of - timedelta(hours=random.choice([30, 75]))
    inputs.events = [row for row in inputs.events if not row["occurred_at"] or row["occurred_at"] < end]


@change
def event_loses_its_times(inputs: Inputs, random: Random) -> None:
    name = random.choice(["order", "click"])
    for row in inputs.events:
        if folded(row["event_name"]) == name and row["occurred_at"]:
            row["occurred_at"] = midnight(row["occurred_at"])
