"""Things that go wrong with one scheduled run. Each makes that run, and leaves all well for the next."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

from support import changes
from support.host import Host
from support.inputs import Experiment, Inputs, day
from support.outputs import COUNTING
from support.project import REPOSITORY, Run

# Models for the logs whose rows, while the table `loading` exists, must pass the SQL in a var.
_FICKLE = """
    select * from ROWS
    where case when (select count(*) from duckdb_tables() where table_name = 'loading') = 0 then true
        else {{ var('LOG_while_counting', 'true') }} end"""
FICKLE_LOGS = {log: _FICKLE.replace("LOG", log) for log in ("exposures", "events")}


def run_while_loading(host: Host, inputs: Inputs, **variables: object) -> Run:
    """Run with that table from the end of planning on."""
    host.configs = {"planning": {"int_ab__refresh": {"+post-hook": "create table loading (one int)"}}}
    run = host.run(inputs, *COUNTING, sql=FICKLE_LOGS, check=False, **variables)
    host.query("drop table loading; select 1")
    host.configs = {}
    return run


def copy_of_package(folder: Path) -> Path:
    for name in ("macros", "models", "python_models", "seeds"):
        shutil.copytree(REPOSITORY / name, folder / name)
    shutil.copy(REPOSITORY / "dbt_project.yml", folder)
    return folder


def other_code_under_the_same_version(host: Host, inputs: Inputs) -> None:
    """As with `revision: main`, the run has a fault that the next commit mends."""
    host.package = copy_of_package(host.folder / "faulty")
    members = host.package / "models" / "units" / "int_ab__eligible_units.sql"
    members.write_text(f"select * from ({members.read_text()}) where unit_id < 'u5'")
    host.run(inputs, sql=FICKLE_LOGS)
    host.package = REPOSITORY


def a_list_of_only_the_control(host: Host, inputs: Inputs, random: Random) -> None:
    """The list is then deleted, which brings the other variations back."""
    unlisted = [row for row in inputs.variations if row["experiment_id"] != "Plain"]
    inputs.variations = list(unlisted)
    Experiment(inputs, "Plain").weights({"control": 1})
    host.run(inputs, *COUNTING, sql=FICKLE_LOGS)
    inputs.variations = unlisted


def a_half_loaded_log(host: Host, inputs: Inputs, random: Random) -> None:
    """It is whole when it is hashed, and being reloaded when it is counted."""
    log, before = random.choice(["exposures", "events"]), host.rows("ab__tallies")
    changes.changed_top_segments(inputs, random)
    half = {f"{log}_while_counting": "hash(unit_id) % 2 = 0"}
    run = run_while_loading(host, inputs, **half)
    assert f"ab_{log} lost rows while this run was counting them" in run.errors
    assert host.rows("ab__tallies") == before


def a_run_that_stops_early(host: Host, inputs: Inputs, random: Random) -> None:
    """As if killed: it gets as far as one model, and then the inputs change again."""
    last_model = random.choice(["int_ab__plan", "int_ab__units", "int_ab__sums", "ab__tallies"])
    host.run(inputs, "--select", f"+{last_model}", sql=FICKLE_LOGS)
    random.choice(changes.CHANGES)(inputs, random)


def a_log_without_its_oldest_days(host: Host, inputs: Inputs, random: Random) -> None:
    """It is purged, or emptied, and then restored. Meanwhile no experiment loses a unit."""
    query = "select sum(units) as units from ab__tallies where grain = 'segment' and experiment_key = 'plain'"
    before, until = host.query(query), random.choice([day(4), day(99)])
    events = [row for row in inputs.events if (row["occurred_at"] or until) > until]
    host.run(replace(inputs, events=events), "--select", "+ab__tallies", sql=FICKLE_LOGS)
    assert host.query(query) == before


INCIDENTS = [
    a_list_of_only_the_control,
    a_half_loaded_log,
    a_run_that_stops_early,
    a_log_without_its_oldest_days,
]
