"""Parquet copies: a reader sees the old file or the new one, and nothing in between."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import duckdb
import pyarrow.parquet as pq
import pytest

from facetlift import InputError, dbt_models
from facetlift.engines import exports
from facetlift.engines.duckdb import DuckDB

DEV = exports.Writer("dev", "shop", "main")
CI = exports.Writer("ci", "shop", "pr/7")


@pytest.fixture
def session():
    with duckdb.connect() as connection:
        yield connection


def export(session, tables, folder, writer=DEV, last_path=None):
    return exports.export(DuckDB(session), tables, str(folder), writer, last_path)


def generation(session, number, rows=3):
    return session.sql(f"select 'e' || range % 7 as experiment_id, {number} as generation from range({rows})")


def generations(path):
    with path.open("rb") as file:
        return pq.read_table(file)["generation"].to_pylist()


def test_a_reader_never_sees_a_missing_or_partial_file(session, tmp_path):
    def write(numbers):
        for number in numbers:
            export(session, {"ab__counts": generation(session, number, 5_000)}, tmp_path)

    write([0])
    seen = set()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, range(1, 30))
        while not writing.done():
            values = generations(tmp_path / "ab__counts.parquet")
            assert values == [values[0]] * 5_000
            seen.add(values[0])
        writing.result()
    assert len(seen) > 1


def test_an_open_file_stays_whole_while_it_is_replaced(session, tmp_path):
    export(session, {"ab__counts": generation(session, 1)}, tmp_path)
    with (tmp_path / "ab__counts.parquet").open("rb") as file:
        export(session, {"ab__counts": generation(session, 2)}, tmp_path)
        assert pq.read_table(file)["generation"].to_pylist() == [1, 1, 1]
    assert generations(tmp_path / "ab__counts.parquet") == [2, 2, 2]


def test_a_failure_replaces_no_file_and_leaves_none_behind(session, tmp_path):
    export(session, {"first": generation(session, 1), "second": generation(session, 1)}, tmp_path)
    with pytest.raises(duckdb.Error, match="broken"):
        export(
            session,
            {"first": generation(session, 2), "second": generation(session, "error('broken')")},
            tmp_path,
        )
    assert {
        path.name: generations(path) for path in tmp_path.iterdir() if path.name != exports.OWNER_FILE
    } == {
        "first.parquet": [1, 1, 1],
        "second.parquet": [1, 1, 1],
    }


def run_model(session, folder, schema="main"):
    settings = session.sql(
        "select ?::varchar as export_dir, 'dev' as target_name, 'shop' as database_name, "
        "'main' as schema_name, null as last_path",
        params=[folder],
    )
    this = SimpleNamespace(database="shop", schema=schema)
    return dbt_models.build_exports(
        {"ab__counts": generation(session, 1)}, settings, this, session
    ).fetchall()


def test_a_new_folder_may_have_any_name(session, tmp_path):
    folder = tmp_path / "it's new" / "50% [é]"
    assert run_model(session, str(folder)) == [("ab__counts", str(folder / "ab__counts.parquet"))]
    assert generations(folder / "ab__counts.parquet") == [1, 1, 1]


def test_nothing_is_written_without_the_setting_or_with_deferred_settings(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_model(session, None) == []
    assert run_model(session, "exports", schema="another") == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("setting", ["s3://bucket/exports", "a_file"])
def test_what_is_not_a_local_folder_is_refused(session, tmp_path, monkeypatch, setting):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a_file").touch()
    with pytest.raises(InputError, match=f"ab_export_dir is '{setting}'"):
        export(session, {}, setting)


def test_a_read_only_folder_is_named(session, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(errno.EACCES, "Permission denied")

    # File modes do not bind the root user, as whom tests often run.
    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(InputError, match=r"ab_export_dir is .* Permission denied"):
        export(session, {"ab__counts": generation(session, 1)}, tmp_path)


@pytest.mark.parametrize(
    ("other", "subfolder"),
    [(CI, "ci-pr_7"), (replace(DEV, schema="zoe"), "dev-zoe"), (replace(DEV, database="b"), "dev-main")],
)
def test_another_target_gets_a_subfolder_and_is_told(session, tmp_path, capsys, other, subfolder):
    for number, writer in enumerate([DEV, other, DEV, other]):
        export(session, {"ab__counts": generation(session, number, 1)}, tmp_path, writer)
    assert generations(tmp_path / "ab__counts.parquet") == [2]
    assert generations(tmp_path / subfolder / "ab__counts.parquet") == [3]
    assert capsys.readouterr().out.count(str(tmp_path / subfolder)) == 2


def test_production_takes_the_folder_over(session, tmp_path):
    for number, writer in enumerate([DEV, replace(DEV, target="Prod"), DEV]):
        export(session, {"ab__counts": generation(session, number, 1)}, tmp_path, writer)
    assert generations(tmp_path / "ab__counts.parquet") == [1]


def test_unsigned_exports_belong_to_the_warehouse_that_lists_them(session, tmp_path):
    path = tmp_path / "ab__counts.parquet"
    generation(session, 0, 1).to_parquet(str(path))
    export(session, {"ab__counts": generation(session, 1, 1)}, tmp_path, CI)
    assert generations(path) == [0]
    export(session, {"ab__counts": generation(session, 2, 1)}, tmp_path, DEV, last_path=str(path))
    assert generations(path) == [2]
