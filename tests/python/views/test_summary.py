"""`facetlift summary`, for a person and for a scheduler."""

import json
import re
import shutil
from datetime import UTC

import pytest
from click.testing import CliRunner
from support.inputs import day
from support.project import REPOSITORY
from views import scenario

from facetlift import get_advice
from facetlift.cli import main
from facetlift.sources import read_table


@pytest.fixture
def summary(exports):
    def run(*arguments):
        return CliRunner().invoke(
            main, ["summary", *arguments, "--source", str(exports)], catch_exceptions=False
        )

    return run


def test_overview_starts_with_as_of_and_experiments_that_need_action(summary, exports):
    text = " ".join(summary().output.split())
    assert text.startswith("As of 21 Mar 2026, 00:00 UTC. Experiments that need action: 3.")
    order = "Needs action: six_arms .* checkout .* filter_menu .* Running: .* Not started: .* Finished:"
    assert re.search(order, text)
    lift = read_table(exports, "ab__decisions", "filter_menu")["rollout_lift"].item()
    assert re.search(rf"filter_menu Ship to some segments [a-z ]*\+{lift:.1%} with the plan", text)
    assert re.search("Plan for filter_menu, by Platform: .*A for mobile", text)
    assert "Growth Dropped" in text


def test_experiment_has_rollout_as_of_and_means_consistent_with_lift(summary):
    text = " ".join(summary("filter_menu").output.split())
    assert "As of 21 Mar 2026" in text
    assert re.search(r"desktop B [\d.]+% \+[\d.]+%", text) and re.search(r"mobile A [\d.]+% no change", text)

    text = summary("arabic").output.split("\nSpend per visitor (")[1]
    control, variant = (line.split("900")[1].split() for line in text.splitlines()[3:5])
    lift = float(variant[2].replace("−", "-").rstrip("%")) / 100
    assert float(variant[1]) / float(control[1]) - 1 == pytest.approx(lift, abs=0.005)
    assert f"{scenario.ARABIC[1]}\u200e" in text


def test_ratio_is_printed_with_its_parts(summary):
    text = summary("arabic").output.split("Order value (Spend per visitor ÷ Booking rate)")[1]
    assert re.search(r"Spend per visitor −[\d.]+% +Booking rate −[\d.]+%", text.splitlines()[4])


def test_partial_run_keeps_the_decisions_as_of(exports, tmp_path):
    shutil.copytree(exports, tmp_path, dirs_exist_ok=True)
    experiments = read_table(exports, "ab__experiments")
    experiments.assign(as_of=day(25).replace(tzinfo=UTC)).to_parquet(tmp_path / "ab__experiments.parquet")
    assert "As of 21 Mar 2026" in CliRunner().invoke(main, ["summary", "--source", str(tmp_path)]).output
    assert "data up to 21 Mar 2026" in get_advice(tmp_path, "next_month")._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--fail-on", "review_guardrail"], 0),
        (["--fail-on", "review_guardrail", "--fail-on", "stop_harm"], 3),
        (["filter_menu", "--fail-on", "fix_data"], 0),
        (["checkout", "--fail-on", "fix_data", "--json"], 3),
        (["--fail-on", "keep_control"], 3),
        (["--fail-on", "keep_control", "--needs-action"], 0),  # the team's decision is recorded
        (["--fail-on", "stop-harmm"], 1),
    ],
)
def test_fail_on_sets_the_exit_code(summary, arguments, code):
    assert summary(*arguments).exit_code == code


def test_json_has_the_documented_keys_and_stored_values(summary, exports):
    result = summary("--json", "--fail-on", "fix_data")
    assert result.stderr == "checkout: fix_data\n"
    document = json.loads(result.stdout)
    rows = {row["experiment_id"]: row for row in document["experiments"]}
    decisions = read_table(exports, "ab__decisions").set_index("experiment_id")
    assert {name: row["reason"] for name, row in rows.items()} == decisions["reason"].to_dict()
    assert rows["checkout"]["shrunk_lift"] is None
    assert {row["segment"]: row["variation"] for row in rows["filter_menu"]["rollout"]}["mobile"] == "A"

    guide = (REPOSITORY / "docs/command-line.md").read_text("utf-8").split("### The JSON")[1].split("\n#")[0]
    menu = rows["filter_menu"]
    keys = {*document, *menu, *menu["rollout"][0], *menu["results"][0], *rows["checkout"]["findings"][0]}
    assert keys <= set(re.findall(r"`(\w+)`", guide))
