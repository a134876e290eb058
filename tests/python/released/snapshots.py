"""Snapshots of the public relations after a dbt run, by this checkout or by the released commit.

A snapshot is a directory with the database, the exports, and a Parquet copy of each `ab__*` relation. The
released commit's snapshots are cached under CACHE_DIRECTORY, by a hash of everything that they depend on.
"""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from support.host import Host
from support.inputs import Inputs
from support.project import REPOSITORY, Project
from support.released import build_host, run_released

RELEASED_COMMIT = "5b938a1"
CACHE_DIRECTORY = REPOSITORY / ".released_cache"
DATABASE_NAME = "warehouse.duckdb"


def list_relations(database: Path) -> set[str]:
    with duckdb.connect(database) as connection:
        return {
            name for (name,) in connection.sql("select table_name from information_schema.tables").fetchall()
        }


def read_table(snapshot: Path, table_name: str, subdirectory: str = "tables") -> pa.Table:
    return pq.read_table(snapshot / subdirectory / f"{table_name}.parquet")


def run_current_demo(directory: Path) -> Path:
    project = Project(directory, project_dir=REPOSITORY)
    project.dbt("seed")
    project.dbt("run", ab_export_dir=directory / "exports")
    return _copy_public_relations(directory)


def run_current(
    directory: Path, inputs: Inputs, *options: str, previous_snapshot: Path | None = None
) -> Path:
    """Run this checkout on `inputs`, starting from the database of `previous_snapshot` if one is given."""
    host = Host(directory)
    if previous_snapshot:
        shutil.copy(previous_snapshot / DATABASE_NAME, host.database)
    host.run(inputs, *options, ab_export_dir=directory / "exports")
    return _copy_public_relations(directory)


def get_released_demo() -> Path:
    def run_demo(directory: Path, package: Path) -> None:
        project = Project(directory, project_dir=package)
        run_released(project, package, "seed")
        run_released(project, package, "run", ab_export_dir=directory / "exports")

    return _get_cached_snapshot([b"demo"], run_demo)


def get_released(*input_sequence: Inputs) -> Path:
    """Return the snapshot after the released commit has run on each of `input_sequence` in turn."""

    def run_last_inputs(directory: Path, package: Path) -> None:
        host = Host(directory)
        if len(input_sequence) > 1:
            shutil.copy(get_released(*input_sequence[:-1]) / DATABASE_NAME, host.database)
        build_host(host, package, input_sequence[-1], ab_export_dir=directory / "exports")

    return _get_cached_snapshot(
        [json.dumps(vars(inputs), default=str).encode() for inputs in input_sequence], run_last_inputs
    )


def _get_cached_snapshot(input_parts: Iterable[bytes], run: Callable[[Path, Path], None]) -> Path:
    """Return the snapshot of `input_parts`. On a cache miss, call `run(directory, package)` to build it."""
    support_directory = Path(__file__).parents[1] / "support"
    dependencies = [Path(__file__), REPOSITORY / "uv.lock"]
    dependencies += [support_directory / f"{name}.py" for name in ("host", "inputs", "project", "released")]
    parts = [*input_parts, *(path.read_bytes() for path in dependencies)]
    snapshot = CACHE_DIRECTORY / hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
    if not snapshot.exists():
        CACHE_DIRECTORY.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=CACHE_DIRECTORY) as name:
            directory, package = Path(name, "snapshot"), Path(name, "package")
            package.mkdir()
            archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT], cwd=REPOSITORY)
            subprocess.run(["tar", "-x"], input=archive, cwd=package, check=True)
            run(directory, package)
            _copy_public_relations(directory)
            # The rename is atomic, so a killed run leaves no partial entry. A concurrent run may have won.
            if not snapshot.exists():
                directory.rename(snapshot)
    return snapshot


def _copy_public_relations(directory: Path) -> Path:
    """Copy them to Parquet now, because a view cannot be read once its input files have moved."""
    (directory / "tables").mkdir()
    names = [name for name in list_relations(directory / DATABASE_NAME) if name.startswith("ab__")]
    with duckdb.connect(directory / DATABASE_NAME) as connection:
        for name in names:
            pq.write_table(connection.table(name).to_arrow_table(), directory / "tables" / f"{name}.parquet")
    return directory
