import shutil
import subprocess
import sys
from collections import Counter

import duckdb
import pandas as pd
import pytest
from views import scenario

from facetlift import InputError, analyze_experiment_by_group, get_data_experiment_by_group
from facetlift.schemas import KEY
from facetlift.sources import NoResults, open_source, read_table
from facetlift.sources.stores import DatabaseLocked


def sort_by_key(table):
    return table.sort_values(list(KEY), ignore_index=True)


def test_file_directory_and_connection_return_the_same_rows(host, exports):
    from_directory = get_data_experiment_by_group(exports, scenario.SPECIAL_CHARACTER_ID)
    assert set(from_directory["experiment_id"]) == {scenario.SPECIAL_CHARACTER_ID}
    pd.testing.assert_frame_equal(
        get_data_experiment_by_group(str(host.database), scenario.SPECIAL_CHARACTER_ID), from_directory
    )
    with duckdb.connect(host.database) as connection:
        pd.testing.assert_frame_equal(
            get_data_experiment_by_group(connection, scenario.SPECIAL_CHARACTER_ID), from_directory
        )
        assert connection.sql("select 1").fetchall() == [(1,)]


@pytest.mark.parametrize("experiment", ["filter_menu", "checkout", scenario.SPECIAL_CHARACTER_ID])
def test_library_reproduces_the_stored_posteriors(exports, experiment):
    data = get_data_experiment_by_group(exports, experiment, metric="booking", dimensions=["platform"])
    stored = read_table(exports, "ab__posteriors", experiment).query(
        "metric == 'booking' and dimension != 'channel'"
    )
    columns = [*KEY, "units", "lift", "prob_beats_control", "pooled_lift", "verdict"]
    table = analyze_experiment_by_group(data).table
    pd.testing.assert_frame_equal(
        sort_by_key(table[columns]), sort_by_key(stored[columns]), check_dtype=False
    )


def test_names_match_labels_in_any_case(exports):
    data = get_data_experiment_by_group(
        exports, " new FILTER menu", metric="Booking rate", dimensions="marketing channel"
    )
    assert (set(data["experiment_id"]), set(data["metric"])) == ({"filter_menu"}, {"booking"})
    assert list(data["dimension"].unique()) == ["overall", "channel"]
    assert data["segment"].iloc[-1] == "other"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"experiment": "filtr_menu"}, "Unknown experiment 'filtr_menu'. Did you mean 'filter_menu'"),
        ({"experiment": "zzz"}, "Choose from 'arabic', 'checkout', 'crossed', 'filter_menu'"),
        ({"metric": "bookings"}, "Unknown metric 'bookings'. Did you mean 'booking'"),
        ({"dimensions": ["chanel"]}, "Unknown dimension 'chanel'. Did you mean 'channel'"),
        ({"within": {"platform": "mobil"}}, "Unknown platform segment 'mobil'. Did you mean 'mobile'"),
        ({"within": {"platform": "mobile", "channel": "email"}}, "takes one dimension"),
        ({"within": {"platform": "mobile"}, "dimensions": ["platform"]}, "Choose another dimension"),
    ],
)
def test_unknown_name_raises_with_suggestions(exports, arguments, message):
    with pytest.raises(InputError, match=message):
        get_data_experiment_by_group(exports, **{"experiment": "filter_menu", **arguments})


@pytest.mark.parametrize(
    ("dimension", "segment", "split"), [("platform", "mobile", "channel"), ("channel", "other", "platform")]
)
def test_segment_filter_equals_counts_of_the_raw_rows(exports, dimension, segment, split):
    rows = scenario.create_inputs()
    buyers = {event["unit_id"] for event in rows.events}
    units, successes = Counter(), Counter()
    for row in rows.exposures:
        values = {**row, "channel": "other" if row["channel"] in ("radio", "print") else row["channel"]}
        if row["experiment_id"] == "filter_menu" and values[dimension] == segment:
            for key in [("all", row["variation"]), (values[split], row["variation"])]:
                units[key] += 1
                successes[key] += row["unit_id"] in buyers

    data = get_data_experiment_by_group(exports, "filter_menu", metric="booking", within={dimension: segment})
    table = analyze_experiment_by_group(data).table.set_index(["segment", "variation"])
    assert table["units"].to_dict() == units
    assert table["successes"].to_dict() == successes
    assert f"{segment} only" in table["experiment_name"].iloc[0]


def analyze_desktop(exports, experiment):
    data = get_data_experiment_by_group(exports, experiment, metric="booking", within={"platform": "desktop"})
    return analyze_experiment_by_group(data).table.query("not is_control")


def test_filtered_total_has_no_verdict_but_its_segments_do(exports):
    table = analyze_desktop(exports, "filter_menu").set_index("segment")
    assert table.loc["all", "prob_beats_control"] > 0.999
    assert pd.isna(table.loc["all", "verdict"])
    assert table.loc["search", "verdict"] == "better"


def test_segment_filter_inherits_the_experiments_health_error(exports):
    table = analyze_desktop(exports, "checkout")
    assert table["prob_beats_control"].max() > 0.999
    assert table["verdict"].isna().all()


def test_segment_filter_with_one_dimension_returns_only_the_total(tmp_path, exports):
    shutil.copytree(exports, tmp_path, dirs_exist_ok=True)
    moments = read_table(exports, "ab__moments", "filter_menu").query("dimension != 'channel'")
    moments.to_parquet(tmp_path / "ab__moments.parquet")
    read_table(exports, "ab__pair_moments").iloc[:0].to_parquet(tmp_path / "ab__pair_moments.parquet")
    table = analyze_desktop(tmp_path, "filter_menu")
    desktop = moments.query("metric == 'booking' and segment == 'desktop' and not is_control")
    assert table[["segment", "units"]].to_numpy().tolist() == [["all", desktop["units"].item()]]


SPARK_SCRIPT = """
import sys, facetlift
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
spark.sql("create schema results")
for name in ("ab__experiments", "ab__moments", "ab__pair_moments", "ab__health"):
    spark.read.parquet(f"{sys.argv[1]}/{name}.parquet").write.saveAsTable(f"results.{name}")
data = facetlift.get_data_experiment_by_group(spark, sys.argv[2], within={"channel": "007"}, schema="results")
facetlift.analyze_experiment_by_group(data).table.to_parquet("table.parquet")
"""


@pytest.mark.spark
def test_spark_session_gives_the_same_analysis(exports, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    subprocess.run(
        [sys.executable, "-c", SPARK_SCRIPT, exports, scenario.SPECIAL_CHARACTER_ID], cwd=tmp_path, check=True
    )
    data = get_data_experiment_by_group(exports, scenario.SPECIAL_CHARACTER_ID, within={"channel": "007"})
    expected = analyze_experiment_by_group(data).table
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), expected)


def start_writer(database):
    """Start a process that holds `database` open for writing until its stdin closes."""
    code = (
        "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print('open', flush=True); sys.stdin.read()"
    )
    return subprocess.Popen(
        [sys.executable, "-c", code, database], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def test_reader_releases_the_file_and_reports_a_writers_lock(host):
    source = open_source(host.database)
    assert len(source.read("ab__experiments")) == 9
    with start_writer(host.database) as writer:
        assert writer.stdout.readline().strip() == b"open"
        with pytest.raises(DatabaseLocked, match="Parquet exports"):
            source.read("ab__experiments")


def test_schema_is_detected_unless_ambiguous(tmp_path):
    with duckdb.connect(tmp_path / "my-warehouse.duckdb") as connection:
        connection.execute('create schema "a ""b"; create table "a ""b".ab__health as select 1 as n')
        assert read_table(connection, "ab__health")["n"].tolist() == [1]
        connection.execute("create schema prod; create table prod.ab__health as select 2 as n")
        with pytest.raises(InputError, match=r"Several schemas .*prod"):
            read_table(connection, "ab__health")
        assert read_table(connection, "ab__health", schema="PROD")["n"].tolist() == [2]
        with pytest.raises(InputError, match=r"schema 'dev' has no table ab__health\. It is in .*prod"):
            read_table(connection, "ab__health", schema="dev")


def test_missing_tables_raise_with_the_commands_to_run(tmp_path):
    duckdb.connect(tmp_path / "empty.duckdb").close()
    for source in (tmp_path, tmp_path / "missing.duckdb", tmp_path / "empty.duckdb"):
        with pytest.raises(NoResults, match=r"--source.*dbt deps.*dbt run"):
            get_data_experiment_by_group(source, "filter_menu")
    assert not (tmp_path / "missing.duckdb").exists()


def test_invalid_source_raises_with_its_cause(tmp_path, exports):
    (tmp_path / "notes.txt").write_text("not a database\n" * 1000)
    (tmp_path / "ab__experiments.parquet").write_text("not Parquet at all")
    for source, message in [
        (tmp_path / "notes.txt", "as a DuckDB database"),
        (tmp_path, "Cannot read .*ab__experiments.parquet"),
        (exports / "ab__moments.parquet", "Give the directory"),
        (pd.DataFrame(), "from a DataFrame"),
    ]:
        with pytest.raises(InputError, match=message):
            get_data_experiment_by_group(source, "filter_menu")


def test_experiment_without_rows_raises_with_its_findings(tmp_path, exports):
    shutil.copytree(exports, tmp_path, dirs_exist_ok=True)
    moments = read_table(exports, "ab__moments")
    moments[moments["experiment_id"] != "checkout"].to_parquet(tmp_path / "ab__moments.parquet")
    with pytest.raises(InputError, match=r"'checkout' has no results yet\..* has 800"):
        get_data_experiment_by_group(tmp_path, "checkout")


def test_version_changes_when_an_export_is_replaced(tmp_path, exports):
    shutil.copytree(exports, tmp_path / "exports")
    source = open_source(tmp_path / "exports")
    before = source.get_version()
    assert source.get_version() == before
    shutil.copy(exports / "ab__health.parquet", tmp_path / "exports")
    assert source.get_version() != before
