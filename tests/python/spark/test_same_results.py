"""Whole runs on Spark give DuckDB's tables: the same types, the same counts, statistics to 1e-7."""

import re
from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest
from spark.cluster import SparkHost, SparkProject, session
from support.compare import one, where
from support.hillstrom import hillstrom_inputs
from support.host import Host
from support.inputs import Experiment, Inputs, day
from support.messy import messy_inputs, random_event
from support.messy_team import team_inputs
from support.outputs import KEYS, assert_matches_recount, assert_same_outputs, read_outputs
from support.project import REPOSITORY, Project
from support.warehouses import assert_same_demo_exports, assert_same_results, assert_same_tables, read_exports

import facetlift

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    spark = SparkProject(tmp_path_factory.mktemp("demo"), project_dir=REPOSITORY)
    duckdb = Project(tmp_path_factory.mktemp("demo_duckdb"), project_dir=REPOSITORY)
    spark.dbt("build", "--exclude-resource-type", "unit_test", ab_export_dir=spark.folder / "exports")
    duckdb.dbt("seed")
    duckdb.dbt("run", ab_export_dir=duckdb.folder / "exports")
    return spark, duckdb


def test_the_demo(demo):
    assert_same_tables(*demo)


def test_the_demo_s_exports_summary_and_report(demo):
    assert_same_demo_exports(*(project.folder / "exports" for project in demo))


def test_both_executors_compute_posteriors(demo):
    spark, _ = demo
    # Alone, so that no other model keeps an executor busy.
    spark.dbt("run", "--select", "ab__posteriors", "--full-refresh")
    rows = spark.python_rows_by_executor("ab__posteriors")
    assert set(rows) == {"0", "1"}
    assert rows.total() == len(spark.rows("ab__posteriors"))


@pytest.mark.parametrize("model", ["first_exposures", "unit_totals"])
def test_logs_are_shuffled_by_unit_and_never_by_name(demo, model):
    spark, _ = demo

    def compiled(name):
        """With the views that it reads written out."""
        (file,) = (spark.folder / "target/compiled").rglob(f"{name}.sql")
        views = {row.viewName for row in session().sql(f"show views in {spark.schema}").collect()}
        return re.sub(
            rf"{spark.schema}\.(int_ab__\w+)",
            lambda match: f"({compiled(match[1])}\n)" if match[1] in views else match[0],
            file.read_text(),
        )

    sql = compiled(f"int_ab__{model}")
    # A session in which nothing is small enough to broadcast unasked, as no real log is.
    large = session().newSession()
    large.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)

    def is_shuffled_by_name(sql):
        plan = large.sql(f"explain {sql}").first()[0]
        return re.search(
            r"hashpartitioning\((raw_(event|unit_type|experiment|variation)#\d+, )+\d+\)",
            plan,
        )

    assert not is_shuffled_by_name(sql)
    assert is_shuffled_by_name(sql.replace("/*+", "/*"))


def test_a_notebook_reads_sparks_tables(demo):
    spark, _ = demo
    data = facetlift.get_data_experiment_by_group(
        session(), "filter_menu", metric="booking", schema=spark.schema
    )
    cell = {"experiment_id": "filter_menu", "metric": "booking", "segment": "mobile", "variation": "sidebar"}
    analysed = one(facetlift.analyze_experiment_by_group(data).table.to_dict("records"), **cell)
    assert analysed["lift"] == pytest.approx(one(spark.rows("ab__posteriors"), **cell)["lift"], abs=1e-9)


def test_hillstrom(real_data, tmp_path_factory, tmp_path):
    spark, duckdb = SparkHost(tmp_path_factory.mktemp("hillstrom")), Host(tmp_path)
    inputs = hillstrom_inputs(real_data)
    spark.run(inputs)
    duckdb.run(inputs)
    assert_same_tables(spark, duckdb)
    visits = where(spark.rows("ab__counts"), metric="visit", dimension="overall")
    assert {row["variation"]: (row["successes"], row["units"]) for row in visits} == {
        "No E-Mail": (2262, 21306),
        "Mens E-Mail": (3894, 21307),
        "Womens E-Mail": (3238, 21387),
    }


def messy_with_an_old_experiment():
    """No change of the incremental test can reach `autumn`, which ended long before the rest began."""
    inputs = messy_inputs(seed=8)
    autumn = inputs.experiment("autumn", ended_at=day(-100), primary_metric="Ordered")
    autumn.arm("A", 5, 20, at=day(-110))
    autumn.arm("B", 9, 20, at=day(-110))
    return inputs


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    spark = SparkHost(tmp_path_factory.mktemp("messy"))
    spark.run(messy_with_an_old_experiment(), ab_recheck_days=30)
    return spark


def test_messy_inputs_then_an_incremental_run(messy, tmp_path):
    inputs, duckdb = messy_with_an_old_experiment(), Host(tmp_path)
    duckdb.run(inputs)
    assert_same_tables(messy, duckdb)
    assert_matches_recount(messy, inputs)

    random = Random(8)
    inputs = replace(inputs, as_of=inputs.as_of + timedelta(days=1))
    inputs.events = [*inputs.events[5:], *(random_event(random) for _ in range(20))]
    Experiment(inputs, "Test 1").expose("late", "b", day(5))
    inputs.experiments = [row for row in inputs.experiments if row["experiment_id"] != "Test 2"]
    messy.run(inputs, ab_recheck_days=30)
    duckdb.run(inputs, "--full-refresh")

    stale = {row["experiment_key"]: row["is_stale"] for row in messy.rows("int_ab__plan")}
    assert stale["test 1"] and not stale["autumn"]
    assert_same_tables(messy, duckdb)


def test_every_kind_of_metric_and_of_unit_and_their_exports(tmp_path_factory, tmp_path):
    spark, duckdb = SparkHost(tmp_path_factory.mktemp("kinds")), Host(tmp_path)
    inputs = team_inputs(seed=0, experiments=4)
    spark.run(inputs, ab_export_dir=spark.folder / "exports")
    duckdb.run(inputs)
    assert_same_tables(spark, duckdb)
    assert_same_results(read_exports(spark.folder / "exports"), read_outputs(duckdb))


def test_a_fault_of_shape_is_named_and_replaces_no_output(messy):
    before, inputs = read_outputs(messy), messy_inputs(seed=9)
    inputs.metrics[0]["kind"] = "average"
    run = messy.run(inputs, check=False)
    assert not run.success
    assert "facetlift: metrics (ab_metrics) has the value 'average' in kind" in run.errors
    assert_same_outputs(read_outputs(messy), before)


def test_types_are_fixed_with_no_rows_no_dimensions_and_no_optional_input(demo, tmp_path_factory):
    spark = SparkHost(tmp_path_factory.mktemp("empty"))
    spark.run(Inputs(), settings=dict.fromkeys(["ab_variations", "ab_conditions", "ab_experiment_metrics"]))
    for table in KEYS:
        assert spark.rows(table) == []
        assert spark.column_types(table) == demo[1].column_types(table)
