"""Definition seeds as spreadsheets save them give the clean result, or an error that names the cause."""

import csv
from datetime import datetime

import pytest
from support.inputs import Inputs
from support.planning import load_inputs
from support.seeds import SEEDS, retyped, saved

from facetlift import InputError
from facetlift.timestamps import convert_to_datetime


def load_seeds(directory, write, names=tuple(SEEDS)):
    for name, rows in SEEDS.items():
        (directory / f"{name}.csv").write_bytes((write if name in names else saved)(rows).encode())
    return load_inputs(Inputs(), {name: str(directory / f"{name}.csv") for name in SEEDS})


SAME = {
    "clean": saved,
    "title": lambda rows: "Plans,,,,\n" + saved(rows),
    "semicolons": lambda rows: saved(rows, delimiter=";"),
    "byte-order mark and CRLF": lambda rows: "\ufeff" + saved(rows, lineterminator="\r\n"),
    "two kinds of line end": lambda rows: saved(rows[:2], lineterminator="\r\n") + saved(rows[2:]).strip(),
    "headers as words": lambda rows: saved(
        [[f" {n.replace('_', ' ').title()} " for n in rows[0]], *rows[1:]]
    ),
    "reordered and quoted": lambda rows: saved([row[::-1] for row in rows], quoting=csv.QUOTE_ALL),
    "empty rows": lambda rows: saved([*rows[:2], [], ["  "], [""] * len(rows[0]), *rows[2:], []]),
    "extra columns": lambda rows: saved([[*rows[0], "notes", ""], *([*row, "a\nb", ""] for row in rows[1:])]),
    "yes and percentages": retyped(
        ("true", "Yes"), ("false", "NO"), ("0.75", "75%"), ("0.25", "25 %"), ("0.99", "99%"), ("sum", " Sum")
    ),
    "ones and offsets": retyped(
        *[("true", "1"), ("false", "0"), ("14", "14.0"), ("0.75", "75%"), ("", "null")],
        *[("2026-03-01", "2026-02-28T19:00:00-05:00"), ("2026-03-02 09:30:00", "2026-03-02T15:00:00+05:30")],
    ),
    "one percent sign": retyped(
        ("true", "TRUE"), ("0.75", "75%"), ("0.25", "25"), ("2026-03-01", "2026/3/1")
    ),
}


@pytest.mark.parametrize("write", SAME.values(), ids=SAME)
def test_saved_seed_reads_as_typed(tmp_path, write):
    project = load_seeds(tmp_path, write)
    assert [
        (
            row.experiment_id,
            row.control_variation,
            row.name,
            convert_to_datetime(row.started_at),
            row.planned_days,
        )
        for row in (experiment.row for experiment in project.experiments.values())
    ] == [
        ("007", "no", 'Zoë\'s "big", bold menu', datetime(2026, 3, 1), 14),
        ("1e5", "NA", None, datetime(2026, 3, 2, 9, 30), None),
    ]
    assert [
        (row.metric, row.event_name, row.kind, row.window_hours, row.is_guardrail, row.cap_quantile)
        for row in (metric.row for metric in project.metrics.values())
    ] == [("010", "1.10", "sum", 1.5, False, 0.99), ("020", "1.20", "conversion", None, True, None)]
    assert project.experiments["007"].weights == {"no": 0.75, "null": 0.25}


REFUSED = {
    "day or month first": ("experiments", retyped(("2026-03-01", "03/04/2026")), "'03/04/2026'.* year first"),
    "serial date": ("experiments", retyped(("2026-03-01", "46082")), "'46082' in started_at"),
    "totals row": ("experiments", lambda rows: saved(rows) + "Total,,,,14", "in the row 'Total, 14'"),
    "other word": ("experiments", retyped(("started_at", "Start date")), "'start_date'.* named started_at"),
    "misspelt header": ("metrics", retyped(("is_guardrail", "is_gaurdrail")), "named is_guardrail"),
    "header twice": ("metrics", retyped(("kind", "Event Name")), "event_name"),
    "open quote": ("metrics", lambda rows: saved(rows).replace("0.99", '"0.99'), "quote"),
    "unit": ("metrics", retyped(("1.5", "7d")), "'7d' in window_hours"),
    "percent of hours": ("metrics", retyped(("1.5", "50%")), "'50%' in window_hours"),
    "no weight at all": ("variations", retyped(("0.75", "0"), ("0.25", "0%")), "'007' the weight 0"),
    "mixed weights": ("variations", retyped(("0.75", "75%"), ("0.25", "1")), "do not add up to 100%"),
    "too many cells": ("variations", lambda rows: saved(rows).replace("0.75", "0,75"), "[Rr]ow 2"),
    "point of thousands": (
        "metrics",
        lambda rows: saved(rows, delimiter=";").replace("1.5", "1.200"),
        "'1.200' in window_hours.* may mark decimals or thousands",
    ),
}


@pytest.mark.parametrize(("name", "write", "message"), REFUSED.values(), ids=REFUSED)
def test_ambiguous_seed_raises_with_its_cause(tmp_path, name, write, message):
    with pytest.raises(InputError, match=rf"facetlift: {name} \(ab_{name}\) .*{message}"):
        load_seeds(tmp_path, write, [name])
