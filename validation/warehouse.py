"""A throwaway dbt project on DuckDB, with the package installed over a script's tables."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import duckdb
import pandas as pd

from benchmarks import project
from benchmarks.processes import ROOT, Cost

Tables = dict[str, pd.DataFrame | str]


class Warehouse:
    """Each table is a frame or a query. One named after an input, such as `metrics`, is that input."""

    def __init__(self, tables: Tables, **settings: Any) -> None:
        self._directory = TemporaryDirectory()
        self.host = project.create_trivial_project(Path(self._directory.name))
        self.load(tables)
        variables = {f"ab_{table}": table for table in tables} | {"ab_as_of": "{{ env_var('AS_OF') }}"}
        definition = self.host.directory / "dbt_project.yml"
        definition.write_text(
            json.dumps(json.loads(definition.read_text()) | {"vars": {"facetlift": variables | settings}})
        )
        (self.host.directory / "packages.yml").write_text(json.dumps({"packages": [{"local": str(ROOT)}]}))
        self.host.run_dbt("deps")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._directory.cleanup()

    def load(self, tables: Tables) -> None:
        for table, rows in tables.items():
            file = self.host.directory / f"{table}.parquet"
            if not isinstance(rows, str):
                rows.to_parquet(file, index=False)
            query = rows if isinstance(rows, str) else f"from '{file}'"
            (self.host.directory / "models" / f"{table}.sql").write_text(query)

    def run(self, as_of: datetime, *options: str) -> Cost:
        return self.host.run_dbt("run", *options, as_of=as_of)

    def query(self, sql: str) -> pd.DataFrame:
        with duckdb.connect(self.host.database, read_only=True) as connection:
            return connection.sql(sql).df()


@contextmanager
def built(
    tables: Tables, as_of: datetime, **settings: Any
) -> Iterator[tuple[duckdb.DuckDBPyConnection, Cost]]:
    """A connection to such a project after one run, and what the run cost."""
    with Warehouse(tables, **settings) as warehouse:
        cost = warehouse.run(as_of)
        with duckdb.connect(warehouse.host.database, read_only=True) as connection:
            yield connection, cost
