"""Tables that version 0.1 stored are readable, although they lack the later columns and ab__rollouts."""

import json

import duckdb
import pytest
from click.testing import CliRunner
from views.scenario import STORED_BY_0_1

from facetlift import analyze_experiment_by_group, get_data_experiment_by_group
from facetlift.cli import main
from facetlift.sources import read_table


@pytest.fixture(params=["exports", "duckdb"])
def source(request, tmp_path):
    if request.param == "exports":
        return STORED_BY_0_1
    with duckdb.connect(tmp_path / "old.duckdb") as connection:
        for path in STORED_BY_0_1.glob("*.parquet"):
            connection.read_parquet(str(path)).create(path.stem)
    return tmp_path / "old.duckdb"


def run_cli(source, *arguments):
    result = CliRunner().invoke(main, [*arguments, "--source", str(source)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_summary_has_decisions_and_states(source):
    document = json.loads(run_cli(source, "summary", "--json"))
    assert document["as_of"] == "2026-07-01T00:00:00Z"
    assert [(row["experiment_id"], row["action"], row["state"]) for row in document["experiments"]] == [
        ("filter_menu", "ship", "needs_action"),  # final since 18 June
        ("loyalty_banner", "keep_running", "running"),
        ("search_ranking", "fix_data", "finished"),
    ]
    assert "Ship “sidebar”" in run_cli(source, "summary")
    assert "by Platform" in run_cli(source, "summary", "filter_menu")


def test_library_reproduces_the_stored_lifts(source):
    stored = read_table(source, "ab__posteriors", "filter_menu").set_index(["segment", "variation"])
    for within, segment in [(None, "mobile"), ({"platform": "mobile"}, "all")]:
        analysis = analyze_experiment_by_group(
            get_data_experiment_by_group(source, "filter_menu", within=within)
        )
        lift = analysis.table.set_index(["segment", "variation"])["lift"].to_dict()[segment, "sidebar"]
        assert lift == pytest.approx(stored["lift"].to_dict()["mobile", "sidebar"], abs=1e-4)
    assert read_table(source, "ab__rollouts").empty


def test_report_has_every_section(tmp_path):
    run_cli(STORED_BY_0_1, "report", "loyalty_banner", "-o", str(tmp_path / "report.html"))
    html = (tmp_path / "report.html").read_text("utf-8")
    for heading in (
        "Keep running",
        "Booking rate by Platform",
        "Booking rate: cumulative lift",
        "the value of more days",
        "days needed",
    ):
        assert heading in html


@pytest.mark.parametrize("table", ["experiments", "decisions", "posteriors", "history", "rollouts"])
def test_migrated_tables_have_the_current_columns(exports, table):
    assert set(read_table(exports, f"ab__{table}")) <= set(read_table(STORED_BY_0_1, f"ab__{table}"))
