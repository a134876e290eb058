"""Definition seeds through `dbt build`, with no column_types. tests/python/config has the file variants."""

import pickle
import shutil
from datetime import datetime

import yaml
from support.host import Host
from support.inputs import Inputs
from support.seeds import SEEDS, retyped, saved

EXPECTED = [("007", "no", datetime(2026, 3, 1), 14), ("1e5", "NA", datetime(2026, 3, 2, 9, 30), None)]


class SeedHost(Host):
    """Has the seed config that the set-up guide gives. It is parsed once: seeds are read when they run."""

    def __init__(self, folder, files=None, **seed_config):
        super().__init__(folder)
        self.write(Inputs(), {}, {f"ab_{name}": f"typed_{name}" for name in SEEDS})
        project = yaml.safe_load((folder / "dbt_project.yml").read_text())
        project["seeds"] = {"host": {"+full_refresh": True, "+fast": False, **seed_config}}
        project["dispatch"] = [{"macro_namespace": "facetlift", "search_order": ["host", "facetlift"]}]
        (folder / "seeds").mkdir()
        for name, text in {"dbt_project.yml": yaml.safe_dump(project), **(files or {})}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        self.save(saved)
        self.manifest = pickle.dumps(self.dbt("parse", input_folder=folder / "inputs").result)
        self.build("exposures", "events", "conditions", "experiment_metrics")

    def save(self, write):
        for name, rows in SEEDS.items():
            (self.folder / "seeds" / f"typed_{name}.csv").write_bytes(write(rows).encode())

    def build(self, *nodes, check=True):
        options = ["--select", *nodes, "--exclude-resource-type", "test"]
        manifest = pickle.loads(self.manifest)
        return self.dbt(
            "build", *options, check=check, manifest=manifest, input_folder=self.folder / "inputs"
        )

    def load(self, write, model="ab__experiments", *, check=True):
        self.save(write)
        return self.build(f"+{model}", check=check)

    def read_experiments(self, schema="main"):
        query = (
            f"select experiment_id, control_variation, started_at, planned_days from {schema}.ab__experiments"
        )
        return sorted(tuple(row.values()) for row in self.query(query))


def test_seeds_read_as_typed_also_in_a_copied_project(tmp_path):
    host = SeedHost(tmp_path / "Zoë [copy 2]", **{"+delimiter": ";"})
    run = host.load(
        lambda rows: saved(rows, delimiter=";").replace("1.5", "1.200"), "int_ab__config", check=False
    )
    assert "facetlift: typed_metrics (ab_metrics) has the value '1.200' in window_hours" in run.errors

    # A copied project's saved parse names the old directory, whose files must not be read.
    host.folder = host.project_dir = shutil.copytree(host.folder, tmp_path / "copy", symlinks=True)
    host.load(lambda rows: "\ufeff" + retyped(("0.75", "75%"), ("0.25", "25"))(rows).replace(",", ";"))
    assert host.read_experiments() == EXPECTED


def test_an_engine_that_cannot_read_the_file_refuses_guessed_types(tmp_path):
    files = {
        "macros/remote.sql": "{% macro duckdb__ab_reads_project_files() %}{{ return(false) }}{% endmacro %}"
    }
    run = SeedHost(tmp_path, files).load(saved, "int_ab__config", check=False)
    assert "guessed type for experiment_id" in run.errors and "column_types" in run.errors


def test_a_deferred_seed_reads_as_typed(tmp_path):
    host = SeedHost(tmp_path)
    variables = {"input_folder": tmp_path / "inputs"}
    host.dbt("seed", **variables)
    host.dbt("parse", **variables).result.write(str(tmp_path / "state" / "manifest.json"))

    production = host.target()
    host.target = lambda: production | {"schema": "ci"}
    selection = "package:facetlift,+ab__experiments"
    host.dbt("run", "--select", selection, "--defer", "--state", tmp_path / "state", **variables)
    assert host.read_experiments("ci") == EXPECTED
