"""Simulated experiments whose names SQL and Python normalize differently."""

from dataclasses import replace
from random import Random

from support.inputs import Inputs, day

# Python lowers a final sigma to ς and İ to two code points, and does not strip a byte-order mark.
NAMES = ("ΟΔΟΣ", "İzmir", "\ufeffbom", "inner\ufeffbom")
RUNNING_EXPERIMENT = "running"
UNITS_PER_VARIATION = 150
PURGE_DAY = 20


def generate_non_ascii_inputs() -> Inputs:
    """Return a finished experiment for each of NAMES, and one that starts after PURGE_DAY.

    NAMES are also the variations of each experiment, and metrics.
    """
    random = Random(0)
    inputs = Inputs(as_of=day(32), exposure_dimensions=["platform", "city"])
    inputs.metric(NAMES[0], "order", window_hours=24)
    inputs.metric(NAMES[1], "order", kind="sum", window_hours=24, cuped_days=2)
    inputs.metric(NAMES[2], "order", kind="count", window_hours=24)
    inputs.metric(NAMES[3], "order", kind="quantile", quantile=0.5, window_hours=24)
    inputs.metric("no window", "order")
    inputs.metrics.append(
        {"metric": "ratio", "kind": "ratio", "numerator": NAMES[1], "denominator": NAMES[2]}
    )

    for index, experiment_id in enumerate([*NAMES, RUNNING_EXPERIMENT]):
        start_day, ended_at = (25, None) if experiment_id == RUNNING_EXPERIMENT else (2, day(9))
        control = NAMES[index % len(NAMES)]
        experiment = inputs.experiment(
            experiment_id, control, primary_metric=NAMES[0], started_at=day(start_day), ended_at=ended_at
        )
        for unit in range(UNITS_PER_VARIATION * len(NAMES)):
            variation, exposure_day = NAMES[unit % len(NAMES)], start_day + random.uniform(0, 7)
            segments = {"platform": random.choice(["web", "app"]), "city": random.choice(NAMES)}
            experiment.expose(unit, variation, day(exposure_day), **segments)
            for hours in (-30, 1, 5):
                if random.random() < (0.2 if variation == control else 0.3):
                    experiment.event(unit, "order", day(exposure_day, hours), float(random.randrange(5, 90)))
    return inputs


def purge_inputs(inputs: Inputs) -> Inputs:
    """Return a copy of `inputs` without the exposures and events before PURGE_DAY."""
    return replace(
        inputs,
        exposures=[row for row in inputs.exposures if row["exposed_at"] >= day(PURGE_DAY)],
        events=[row for row in inputs.events if row["occurred_at"] >= day(PURGE_DAY)],
    )
