"""A new user's machine: an empty virtual environment, and none of this checkout's settings."""

import os
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

import duckdb
import yaml
from support.project import REPOSITORY

UV = [sys.executable, "-m", "uv"]
BRANCH = "main"  # which the guides install
_INHERITED = ("DBT_", "FACETLIFT_", "MAKE", "MFLAGS", "PYTHONPATH", "UV_LOCKED", "VENV", "VIRTUAL_ENV")

# A team's own project. A converts 100 of 1,000 and B 123 of 1,000, so P(B beats A) is 0.9486.
_HOST_MODELS = {
    "visitors": """
        select n as unit_id, case when n <= 1000 then 'control' else 'one_page' end as variation
        from generate_series(1, 2000) as numbers (n)""",
    "exposures": """
        select
            'short_checkout' as experiment_id, unit_id, variation, timestamp '2026-03-03 10:00' as exposed_at,
            case when unit_id % 2 = 0 then 'web' else 'app' end as platform
        from {{ ref('visitors') }}""",
    "events": """
        select unit_id, 'purchase' as event_name, timestamp '2026-03-03 11:00' as occurred_at, 20 as value
        from {{ ref('visitors') }} where unit_id <= 100 or unit_id between 1001 and 1123""",
    "experiments": "select 'short_checkout' as experiment_id, 'control' as control_variation",
    "metrics": "select 'purchase' as metric, 'purchase' as event_name",
}
HOST_MODELS = tuple(_HOST_MODELS)


@cache
def export_locked_versions() -> str:
    """Return uv.lock as pip constraints."""
    options = ["--frozen", "--all-extras", "--no-hashes", "--no-emit-project"]
    return subprocess.check_output([*UV, "export", *options], cwd=REPOSITORY, text=True)


class Machine:
    def __init__(self, directory: Path, python_version: str = "3.14") -> None:
        subprocess.run([*UV, "venv", "--quiet", "--seed", "--python", python_version, directory], check=True)
        self.python = directory / "bin" / "python"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(_INHERITED)
        }
        self.environment |= {
            "PATH": f"{self.python.parent}{os.pathsep}{os.environ['PATH']}",
            "GIT_ALLOW_PROTOCOL": "file",
            "UV_PYTHON_DOWNLOADS": "never",
            "NO_COLOR": "1",
            # Prose wraps to this, and the test runner passes on a width of its own.
            "COLUMNS": "100",
            "DBT_USE_COLORS": "false",
        }

    def install(self, *requirements: str, locked: bool = True) -> None:
        """With uv, for speed. The tests of the docs use pip, as users do."""
        subprocess.run(
            [*UV, "pip", "install", "--quiet", "--python", self.python, "--constraints", "-", *requirements],
            input=export_locked_versions() if locked else "",
            text=True,
            check=True,
            env=self.environment,
        )

    def run(self, script: str, folder: Path, *, succeeds: bool = True) -> str:
        """Run shell commands, stopping at the first that fails, and return all that they print."""
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=1200,
        )
        assert (done.returncode == 0) == succeeds, f"{script}\n{done.stdout[-6000:]}"
        return done.stdout


def write_host(folder: Path, target: dict | None = None, repository: Path | None = None) -> Path:
    """A dbt project. Given the package's git `repository`, it is set up to use it."""
    (folder / "models").mkdir(parents=True)
    for name, sql in _HOST_MODELS.items():
        if repository or name not in ("experiments", "metrics"):
            (folder / "models" / f"{name}.sql").write_text(sql)
    target = target or {"type": "duckdb", "path": "warehouse.duckdb"}
    files: dict[str, dict] = {
        "dbt_project.yml": {"name": "shop", "profile": "shop"},
        "profiles.yml": {"shop": {"target": "dev", "outputs": {"dev": target}}},
    }
    if repository:
        inputs = {f"ab_{name}": name for name in ("exposures", "events", "experiments", "metrics")}
        files["dbt_project.yml"]["vars"] = {"facetlift": {**inputs, "ab_exposure_dimensions": ["platform"]}}
        files["packages.yml"] = {"packages": [{"git": repository.as_uri(), "revision": BRANCH}]}
    for name, content in files.items():
        (folder / name).write_text(yaml.safe_dump(content))
    return folder


def assert_host_result(folder: Path) -> None:
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
        rows = connection.sql(
            "select units, successes, prob_beats_control from ab__posteriors "
            "where dimension = 'overall' and metric = 'purchase' order by variation"
        ).fetchall()
    assert [row[:2] for row in rows] == [(1000, 100), (1000, 123)]
    assert abs(rows[1][2] - 0.9486) < 0.001


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
