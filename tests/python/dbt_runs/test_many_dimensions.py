"""Many dimensions, and a dimension with many values."""

from random import Random

import pytest
from support.compare import where
from support.host import Host
from support.inputs import Inputs, day
from support.outputs import COUNTING, assert_matches_recount


def with_metrics(inputs):
    inputs.metric("order")
    inputs.metric("revenue", "order", kind="sum", window_hours=24, cuped_days=1)
    return inputs


@pytest.mark.parametrize("count", [3, 9])
def test_every_pair_and_every_tie_equals_the_recount(tmp_path, count):
    random, names = Random(count), [f"d{number}" for number in range(count)]
    inputs = with_metrics(Inputs(as_of=day(3), exposure_dimensions=names, top_segments=2))
    experiment = inputs.experiment("wide")
    values = ["a", "b", "c", "d", None]
    for unit in range(300):
        row, at = {name: random.choice(values) for name in names}, day(random.choice([0, 1, 2.5]))
        experiment.expose(unit, "AB"[unit % 2], at, **row)
        # A row at the same instant, which differs in up to two dimensions.
        row |= {name: random.choice(values) for name in random.sample(names, unit % 3)}
        experiment.expose(unit, "AB"[unit % 2], at, **row)
        for _ in range(random.randrange(3)):
            experiment.event(unit, "order", day(random.uniform(-1, 3)), random.choice([1.0, 2.5, 40.0]))

    host = Host(tmp_path)
    host.run(inputs, *COUNTING)
    assert_matches_recount(host, inputs)
    assert len(where(host.rows("int_ab__results"), check_name="ambiguous_dimension")) == count


def test_thousands_of_values_stay_apart(tmp_path):
    inputs = with_metrics(Inputs(as_of=day(2), exposure_dimensions=["page", "platform"], top_segments=4))
    inputs.experiment("crawler")
    experiment = inputs.experiment("pages")
    inputs.exposures += [
        {
            "experiment_id": "crawler",
            "unit_id": "bot",
            "variation": "A",
            "exposed_at": day(0),
            "page": f"p{n:05}",
        }
        for n in range(16_400)
    ]
    for units, page in enumerate(["p00000", "p16381", "p16382", "p16383", "p16399"], start=2):
        for variation in "AB":
            experiment.arm(variation, 1, units, page=page, platform="web")
    for page in ("p16399", "p16383", None):
        experiment.expose("tied", "A", page=page, platform="app")

    host = Host(tmp_path)
    host.run(inputs, *COUNTING)
    assert_matches_recount(host, inputs)
    rows = where(host.rows("ab__counts"), experiment_id="pages", dimension="page", variation="A")
    units = {row["segment"]: row["units"] for row in rows}
    assert units == {"p16399": 6, "p16383": 6, "p16382": 4, "p16381": 3, "other": 2}
