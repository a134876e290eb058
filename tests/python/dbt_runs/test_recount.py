"""The SQL against a plain-Python recount, on seeded messy inputs."""

import math
from dataclasses import replace
from datetime import timedelta

import pytest
from support.compare import assert_same_rows, where
from support.host import Host
from support.inputs import day
from support.messy import messy_inputs
from support.outputs import COUNTING, KEYS, assert_matches_recount, read_counting_plan, read_outputs
from support.recount import recount


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Every table, from inputs on which the package's own data tests also have to pass."""
    host, inputs = Host(tmp_path_factory.mktemp("messy")), messy_inputs(seed=0, experiments=8)
    host.run(inputs, command="build")
    return host, inputs


def test_a_full_build_equals_the_recount(built):
    assert_matches_recount(*built)


def test_small_batches_equal_the_recount(tmp_path):
    host, inputs = Host(tmp_path), messy_inputs(seed=1)
    host.run(inputs, *COUNTING, ab_batch_rows=500)
    assert len(read_counting_plan(host)["batches"]) > 2

    assert_matches_recount(host, inputs)


def test_the_messy_inputs_reach_the_hard_cases():
    rows = recount(messy_inputs(seed=1)).moments
    for column in ("pending_units", "mixed_units", "is_other", "is_final", "cap", "sample_covariance"):
        assert {bool(row[column]) for row in rows} == {True, False}, column
    assert where(rows, units=0) and where(rows, segment="unknown")


def test_no_output_holds_nan_or_infinity(built):
    for table, rows in read_outputs(built[0]).items():
        assert rows or table == "ab__rollouts", table
        numbers = [
            (column, value) for row in rows for column, value in row.items() if isinstance(value, float)
        ]
        assert {column for column, value in numbers if not math.isfinite(value)} == set(), table


@pytest.mark.parametrize("days", [4, 9])
def test_history_equals_a_real_run_as_of_that_day(built, tmp_path, days):
    host, inputs = built
    then = Host(tmp_path)
    then.run(replace(inputs, as_of=day(days)), "--select", "+ab__posteriors")

    # History uses today's cap, so capped metrics are held to the recount only.
    uncapped = {metric["metric"] for metric in inputs.metrics if "cap_quantile" not in metric}
    history = where(host.rows("ab__history"), as_of_date=day(days).date() - timedelta(days=1))
    history = [
        {k: v for k, v in row.items() if k != "as_of_date"} for row in history if row["metric"] in uncapped
    ]
    open_then = {(row["experiment_id"], row["metric"]) for row in history}
    real = where(then.rows("ab__posteriors"), dimension="overall")
    real = [row for row in real if (row["experiment_id"], row["metric"]) in open_then]
    assert len(history) > 20
    assert_same_rows(real, history, KEYS["ab__history"][:-1], tolerance=1e-7)
