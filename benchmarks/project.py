"""A dbt project that installs the package, as a team would, over generated inputs."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks import team_data
from benchmarks.data import MEMORY_LIMIT, Shape
from benchmarks.processes import ROOT, Cost, get_executable, measure_process

INPUTS = ("exposures", "events", "experiments", "metrics")


@dataclass(frozen=True)
class Project:
    directory: Path
    package: Path = ROOT

    @property
    def database(self) -> Path:
        return self.directory / "bench.duckdb"

    def run_dbt(self, *arguments: str, as_of: datetime | None = None) -> Cost:
        """Run dbt. `as_of` is passed in the environment, because changing --vars discards the parse cache."""
        env = {"AS_OF": str(as_of), "PYTHONPATH": str(self.package / "src")}
        return measure_process(get_executable("dbt"), *arguments, directory=self.directory, env=env)


def create_trivial_project(directory: Path) -> Project:
    """Create a project with one trivial model, to measure dbt's own overhead."""
    project = _create_empty_project(directory, {})
    (directory / "models" / "one.sql").write_text("select 1 as one\n")
    return project


def create_host_project(
    directory: Path, shape: Shape, package: Path = ROOT, memory_limit: str = MEMORY_LIMIT
) -> Project:
    """Create a project that installs `package`, and reads the source tables of `shape` from schema `raw`."""
    source_names, extra_settings = INPUTS, {}
    if shape.is_team:
        source_names, extra_settings = team_data.SOURCES, team_data.SETTINGS
    elif shape.units_of_one_alias:
        source_names = (*INPUTS, "identities")
        extra_settings = {"ab_identities": "source('raw', 'identities')"}
    settings = {
        **{f"ab_{name}": f"source('raw', '{name}')" for name in INPUTS},
        "ab_exposure_dimensions": shape.dimension_names,
        "ab_as_of": "{{ env_var('AS_OF') }}",
        "ab_export_dir": str(directory / "exports"),
        **extra_settings,
    }
    project = replace(
        _create_empty_project(directory, {"facetlift": settings}, memory_limit), package=package
    )
    _write_yaml(directory / "packages.yml", {"packages": [{"local": str(package)}]})
    _write_yaml(
        directory / "models" / "sources.yml",
        {"sources": [{"name": "raw", "tables": [{"name": name} for name in source_names]}]},
    )
    project.run_dbt("deps")
    return project


def _create_empty_project(
    directory: Path, variables: dict[str, Any], memory_limit: str = MEMORY_LIMIT
) -> Project:
    project = Project(directory)
    (directory / "models").mkdir(parents=True)
    output = {
        "type": "duckdb",
        "path": str(project.database),
        "threads": 4,
        "config_options": {"memory_limit": memory_limit, "autoinstall_known_extensions": False},
    }
    _write_yaml(directory / "profiles.yml", {"bench": {"target": "duckdb", "outputs": {"duckdb": output}}})
    _write_yaml(
        directory / "dbt_project.yml",
        {
            "name": "bench",
            "profile": "bench",
            "flags": {"send_anonymous_usage_stats": False},
            "vars": variables,
        },
    )
    return project


def _write_yaml(path: Path, content: dict[str, Any]) -> None:
    """Write `content` as JSON, which is valid YAML."""
    path.write_text(json.dumps(content, indent=2))
