"""A log that goes back further than any running experiment, for ab_recheck_days."""

from support.compare import where
from support.inputs import Inputs, day

RECHECK = {"ab_recheck_days": 3}


def three_experiments() -> Inputs:
    """As of day 40, one ended a month ago, one yesterday, and one has run for two weeks."""
    inputs = Inputs(as_of=day(40))
    inputs.metric("order", kind="sum", window_hours=24)
    for name, first, last in [("old", 0, 8), ("recent", 31, 38), ("running", 26, 70)]:
        experiment = inputs.experiment(name, started_at=day(first), ended_at=day(last))
        for number in range(first, last):
            for variation in "AB":
                experiment.arm(variation, 3 + number % 2, 6, at=day(number, 9 + number / 7))
    return inputs


def late_order(inputs: Inputs, name: str, on: int) -> None:
    """By the last unit that came on that day, which had ordered nothing."""
    *_, row = (row for row in where(inputs.exposures, experiment_id=name) if row["exposed_at"] < day(on + 1))
    order = {"unit_id": row["unit_id"], "occurred_at": row["exposed_at"], "event_name": "order", "value": 7.0}
    inputs.events.append(order)
