"""A `dbt run` in its own process is killed outright. Every table is whole, and the next run makes it new."""

import json
import subprocess
from random import Random

import pytest
from support.changes import deleted_exposures, late_events
from support.compare import assert_same_rows
from support.host import Host
from support.messy import messy_inputs
from support.outputs import KEYS, assert_same_outputs, read_outputs

pytestmark = pytest.mark.processes

# Each run is killed as the model sends a statement with these words, in the middle of its transaction.
MOMENTS = [
    ("int_ab__units", "insert into"),
    ("ab__tallies", "delete from"),
    ("ab__posteriors", "as output_rows"),
]


def run_until_killed(host, inputs, model, words):
    host.write(inputs, {}, {})
    options = ["run", "--debug", "--log-format", "json"]
    command = host.command_line(*options, **host.variables(inputs), ab_batch_rows=100)
    with subprocess.Popen(command, cwd=host.folder, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            event = json.loads(line)["data"]
            is_model = event.get("conn_name") == f"model.facetlift.{model}"
            if is_model and words in event.get("sql", ""):
                process.kill()
                break
    return process.returncode


def assert_old_or_new(rows, old, new, key):
    if rows != old:
        assert_same_rows(rows, new, key, tolerance=1e-7)


def test_killed_runs_leave_whole_tables_and_end_as_a_full_refresh_does(tmp_path):
    random, inputs = Random(0), messy_inputs(seed=7, experiments=4)
    host = Host(tmp_path / "scheduled")
    host.threads = 4
    host.run(inputs)
    first = old = read_outputs(host)
    for model, words in MOMENTS:
        late_events(inputs, random)
        deleted_exposures(inputs, random)
        fresh = Host(tmp_path / model)
        fresh.run(inputs)
        new = read_outputs(fresh)

        assert run_until_killed(host, inputs, model, words) == -9
        found = read_outputs(host)
        for table, key in KEYS.items():
            assert_old_or_new(found[table], old[table], new[table], key)
        old = found

    host.run(inputs)
    assert host.rows("ab__posteriors") != first["ab__posteriors"]
    assert_same_outputs(read_outputs(host), new)
