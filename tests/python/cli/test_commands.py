"""Help, start-up, `plan`, `init`, and the commands that read results where there are none."""

import math
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from statistics import NormalDist

import pytest

from facetlift.cli import main
from facetlift.scaffold.project import PACKAGE_PARTS

REPOSITORY = Path(__file__).parents[3]


def read_files(directory):
    return {
        path.relative_to(directory): path.read_bytes()
        for path in Path(directory).rglob("*")
        if path.is_file()
    }


@pytest.mark.parametrize("command", main.commands)
def test_help_has_an_example_whose_options_exist(facetlift, command):
    examples = re.findall(rf"^ +facetlift {command}\b.*", facetlift(command, "--help").output, re.MULTILINE)
    options = {name for parameter in main.commands[command].params for name in parameter.opts}
    assert examples
    assert set(re.findall(r"--[\w-]+", " ".join(examples))) <= options


def test_help_imports_no_slow_library():
    command = [sys.executable, "-X", "importtime", "-m", "facetlift", "analyze", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "facetlift.cli" in imports
    assert not re.search(r"\| +(numpy|pandas|pyarrow|altair|rich|dbt)$", imports, re.MULTILINE)


def test_plan_matches_two_proportion_sample_size_formula(facetlift):
    z = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)
    days = math.ceil(2 * z**2 * (0.04 * 0.96 + 0.042 * 0.958) / 0.002**2 / 20_000)
    text = facetlift("plan", "--baseline", "4%", "--traffic", 20_000, "--effect", 0.05).output
    assert f"a frequentist test needs {days} days" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "--baseline", "4", "--traffic", "100"], "baseline"),
        (["plan", "--baseline", "4%", "--traffic", "nan"], "traffic"),
        (["plan", "--baseline", "4%", "--traffic", "100", "--arms", "1"], "arms"),
        (["plan", "--baseline", "0,04", "--traffic", "100"], "not a number like 0.05 or 5%"),
        (["plan", "--baseline", "4%", "--traffic", "100", "--min-lift", "5"], "min_lift"),
        (["summary"], "No results yet"),
        (["report", "filter_menu"], "No results yet"),
        (["analyze", "missing.csv", "--control", "A"], "does not exist"),
        (["dashboard", "--port", "0"], "--port"),
    ],
)
def test_invalid_argument_is_reported_with_cause(facetlift, arguments, message):
    assert message in facetlift(*arguments, succeeds=False).output


def test_init_copies_the_files_in_the_wheel(facetlift):
    wheel = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    assert set(PACKAGE_PARTS) == {*wheel["only-include"], *wheel["force-include"]} - {"src"}
    facetlift("init", "new")
    copied = read_files("new/vendor/facetlift")
    assert {Path("python_models/ab__posteriors.py"), Path("src/facetlift/dbt_models.py")} <= set(copied)
    assert all(data == (REPOSITORY / name).read_bytes() for name, data in copied.items())


@pytest.mark.parametrize(
    "existing_path", ["dbt_project.yml", "seeds/metrics.csv", "models", "vendor/facetlift/mine"]
)
def test_init_writes_nothing_if_a_path_exists(facetlift, existing_path):
    Path(existing_path).parent.mkdir(parents=True, exist_ok=True)
    Path(existing_path).write_text("mine")
    assert "already exists" in facetlift("init", ".", succeeds=False).output
    assert read_files(".") == {Path(existing_path): b"mine"}


def test_init_preserves_existing_readme(facetlift):
    Path("README.md").write_text("mine")
    facetlift("init", ".")
    assert Path("README.md").read_text() == "mine"
    assert Path("dbt_project.yml").exists() and Path(".gitignore").exists()


def test_init_can_add_only_the_package_once(facetlift):
    Path("dbt_project.yml").write_text("mine")
    facetlift("init", "--package-only", ".")
    assert {path.parts[0] for path in read_files(".")} == {"dbt_project.yml", "vendor"}
    assert "delete that directory first" in facetlift("init", "--package-only", ".", succeeds=False).output
