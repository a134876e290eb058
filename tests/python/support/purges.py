"""Random sequences of purges, edits and restores, and what must hold of a final result after each step."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import timedelta
from random import Random

from support.compare import where
from support.host import Host
from support.inputs import Inputs, Row, day

EXPERIMENT = "checkout"
EVENTS = ("order", "refund")
EDITS = [
    {"started_at": day(2)},
    {"ended_at": day(4)},
    {"ended_at": None},
    {"experiment_id": "chekout"},
    {"window_hours": 2},
    {"event_name": "odrer"},
    {"metric": "renamed"},
]


def generate_complete_inputs(random: Random, unit_count: int) -> Inputs:
    """Return a finished experiment."""
    inputs = Inputs(as_of=day(30))
    for name in EVENTS:
        inputs.metric(name, kind="count", window_hours=24)
    experiment = inputs.experiment(EXPERIMENT, started_at=day(0), ended_at=day(6), primary_metric="order")
    for unit in range(unit_count):
        exposed_at = day(random.uniform(0, 6))
        experiment.expose(unit, "AB"[unit % 2], exposed_at)
        for name in (name for name, rate in zip(EVENTS, (0.5, 0.2), strict=True) if random.random() < rate):
            experiment.event(unit, name, exposed_at + timedelta(hours=random.uniform(0, 20)))
    return inputs


@dataclass
class Scenario:
    """Complete inputs, and the purges and edits that currently apply to them."""

    complete: Inputs
    random: Random
    purges: list[Callable[[Row], bool]] = field(default_factory=list)
    edit: Row = field(default_factory=dict)

    def apply_random_step(self) -> None:
        """Apply one or two changes, so that an edit can come in the same run as a purge."""
        for _ in range(self.random.choice([1, 1, 2])):
            choice = self.random.random()
            if choice < 0.4:
                self.purges.append(self._choose_purge())
            elif choice < 0.65:
                self.edit = self.random.choice(EDITS)
            elif choice < 0.85:
                self.edit = {}
            else:
                self.purges = []

    def _choose_purge(self) -> Callable[[Row], bool]:
        """Return a test of the rows that are deleted."""
        until, name = day(self.random.uniform(0.5, 8)), self.random.choice(EVENTS)
        modulus, is_event = self.random.choice([3, 10, 150]), self.random.choice([True, False, None])

        def get_time(row: Row, late_days: int = 0) -> object:
            is_late = int(row["unit_id"].split("/")[1]) % 20 == 0
            return (row.get("exposed_at") or row["occurred_at"]) + timedelta(days=late_days * is_late)

        return self.random.choice(
            [
                lambda row: get_time(row) < until and is_event in (None, "event_name" in row),
                lambda row: get_time(row, late_days=5) < until,
                lambda row: row.get("event_name") == name and get_time(row) < until,
                lambda row: int(row["unit_id"].split("/")[1]) % modulus == 1,
                lambda row: "experiment_id" in row,
            ]
        )

    def build_inputs(self, *, is_purged: bool) -> Inputs:
        inputs = replace(
            self.complete,
            experiments=deepcopy(self.complete.experiments),
            metrics=deepcopy(self.complete.metrics),
        )
        for row in (inputs.experiments[0], inputs.metrics[0]):
            row |= {column: value for column, value in self.edit.items() if column in row}
        for purge in self.purges if is_purged else ():
            inputs.exposures = [row for row in inputs.exposures if not purge(row)]
            inputs.events = [row for row in inputs.events if not purge(row)]
        return inputs


def count_volumes(inputs: Inputs, metric: Row) -> tuple[int, int]:
    """Return the units of EXPERIMENT, and their events on `metric`."""
    experiment = inputs.experiments[0]
    exposed = {
        row["unit_id"]: row["exposed_at"]
        for row in inputs.exposures
        if experiment["started_at"] <= row["exposed_at"] < (experiment["ended_at"] or inputs.as_of)
    }
    window = timedelta(hours=metric["window_hours"])
    events = [
        row
        for row in inputs.events
        if row["event_name"] == metric["event_name"] and row["unit_id"] in exposed
    ]
    return len(exposed), sum(row["occurred_at"] < exposed[row["unit_id"]] + window for row in events)


def is_within_tolerance(actual: tuple[int, ...], complete: tuple[int, ...]) -> bool:
    """Return whether each volume is at most 1%, or five, below that of the complete data."""
    return all(0 <= full - count <= max(0.01 * full, 5) for count, full in zip(actual, complete, strict=True))


def run_sequence_in_dbt(host: Host, random: Random, step_count: int = 4) -> None:
    """Apply random steps through dbt, and assert after each that no final result has too little data."""
    scenario, shown = Scenario(generate_complete_inputs(random, 600), random), {}
    for step in range(step_count + 1):
        if step:
            scenario.apply_random_step()
        options = ["--full-refresh"] if random.random() < 0.3 else []
        host.run(scenario.build_inputs(is_purged=True), "--select", "+ab__health", *options)
        is_kept = bool(where(host.rows("ab__health"), experiment_id=EXPERIMENT, check_name="inputs_purged"))
        complete, moments = scenario.build_inputs(is_purged=False), host.rows("ab__moments")
        for metric in complete.metrics:
            if rows := where(moments, experiment_id=EXPERIMENT, metric=metric["metric"]):
                events = round(sum(row["units"] * (row["sample_mean"] or 0) for row in rows))
                volumes = (sum(row["units"] for row in rows), events)
                if is_kept:
                    assert volumes == shown[metric["metric"]], step
                elif rows[0]["is_final"]:
                    assert is_within_tolerance(volumes, count_volumes(complete, metric)), step
                shown[metric["metric"]] = volumes
    assert shown
