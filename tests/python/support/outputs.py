"""The package's output tables, and checks of them as a whole."""

from __future__ import annotations

import json

from support.compare import assert_same_rows, ordered_pairs, where
from support.inputs import Inputs, Row
from support.project import Project
from support.recount import DAILY_KEY, MOMENTS_KEY, PAIRS_KEY, recount, recount_daily

KEYS = {
    "ab__experiments": ("experiment_id",),
    "ab__counts": MOMENTS_KEY,
    "ab__moments": MOMENTS_KEY,
    "ab__pair_moments": PAIRS_KEY,
    "ab__posteriors": MOMENTS_KEY,
    "ab__densities": (*MOMENTS_KEY, "point"),
    "ab__dimension_effects": ("experiment_id", "metric", "dimension", "variation"),
    "ab__health": ("experiment_id", "metric", "dimension", "check_name", "message"),
    "ab__history": DAILY_KEY,
    "ab__decisions": ("experiment_id",),
    "ab__rollouts": ("experiment_id", "segment"),
    "ab__power": ("experiment_id", "metric", "days", "effect"),
}

# dbt options that build the counts and none of the statistics.
COUNTING = ("--select", "+ab__counts", "+ab__moments", "+ab__pair_moments", "+int_ab__daily_moments")


def read_outputs(project: Project) -> dict[str, list[Row]]:
    return {table: project.rows(table) for table in KEYS}


def recounted(project: Project) -> set[str]:
    return {row["experiment_key"] for row in where(project.rows("int_ab__plan"), is_stale=True)}


def read_counting_plan(project: Project) -> dict:
    chunks = where(project.rows("int_ab__refresh"), record_type="counting_plan")
    return json.loads("".join(row["document"] for row in sorted(chunks, key=lambda row: row["chunk_index"])))


def list_kept(project: Project) -> set[str]:
    return {
        row["experiment_key"] for row in project.query("select experiment_key from ab__tallies where is_kept")
    }


def assert_same_outputs(actual: dict[str, list[Row]], expected: dict[str, list[Row]]) -> None:
    for table, key in KEYS.items():
        assert_same_rows(actual[table], expected[table], key, tolerance=1e-7)


def assert_matches_recount(project: Project, inputs: Inputs) -> None:
    expected = recount(inputs)
    assert_same_rows(project.rows("ab__moments"), expected.moments, MOMENTS_KEY)
    assert_same_rows(project.rows("ab__counts"), expected.counts, MOMENTS_KEY)
    assert_same_rows(ordered_pairs(project.rows("ab__pair_moments")), expected.pairs, PAIRS_KEY)
    assert_same_rows(project.rows("int_ab__daily_moments"), recount_daily(inputs), DAILY_KEY)
