"""The stores that facetlift's tables can be read from. None holds a file open between reads."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from facetlift.errors import InputError
from facetlift.sources import migration


class NoResults(InputError):
    """The tables have not been built yet."""

    def __init__(self, missing: str) -> None:
        super().__init__(
            f"No results yet: {missing}. If they are elsewhere, give that path as `--source` (in Python, "
            "`source`). To build them, run `dbt deps`, `dbt seed` and `dbt run` in your dbt project, with "
            "the var `ab_export_dir` set to the directory for the Parquet exports."
        )


class DatabaseLocked(InputError):
    """Another process, usually dbt, has the database open for writing."""


class Source(ABC):
    """A store of the `ab__` tables."""

    def read(self, table: str, experiment: str | None = None, **equals: str | bool) -> pd.DataFrame:
        """Return the rows of `table`: all, or those of one experiment and with the given column values."""
        if experiment is not None:
            equals["experiment_id"] = experiment
        try:
            rows = self._read(table, equals)
        except NoResults:
            if table not in migration.ADDED_TABLES:
                raise
            self._read("ab__decisions", {"experiment_id": ""})  # raises NoResults if nothing is built
            return migration.create_empty_table(table)
        for name in rows.select_dtypes("datetimetz"):  # some warehouses give their UTC times a zone
            rows[name] = rows[name].dt.tz_convert(None)
        return migration.migrate(table, rows, self.read)

    def get_version(self) -> Hashable:
        """Return a value that changes when dbt rewrites the files, without opening them."""
        return None

    @abstractmethod
    def _read(self, table: str, equals: dict[str, str | bool]) -> pd.DataFrame: ...


@dataclass(frozen=True)
class ParquetDirectory(Source):
    directory: Path

    def get_version(self) -> Hashable:
        return _stat_files(sorted(self.directory.glob("ab__*.parquet")))

    def _read(self, table: str, equals: dict[str, str | bool]) -> pd.DataFrame:
        path = self.directory / f"{table}.parquet"
        filters = [(column, "==", value) for column, value in equals.items()]
        try:
            # One handle for the footer and the rows: dbt may replace the file between the two.
            with pa.OSFile(os.fspath(path)) as file:
                return pq.read_table(file, filters=filters or None).to_pandas()
        except FileNotFoundError:
            raise NoResults(f"there is no {path}") from None
        except (OSError, pa.ArrowInvalid) as error:
            raise InputError(f"Cannot read {path}: {error} `dbt run` rewrites it.") from None


@dataclass(frozen=True)
class DuckDBConnection(Source):
    connection: Any
    schema: str | None = None

    def _read(self, table: str, equals: dict[str, str | bool]) -> pd.DataFrame:
        conditions = " and ".join(f"{_quote_identifier(column)} = ?" for column in equals) or "true"
        query = f"select * from {self._find_relation(table)} where {conditions}"
        return self.connection.sql(query, params=list(equals.values())).to_arrow_table().to_pandas()

    def _find_relation(self, table: str) -> str:
        locations = self.connection.execute(
            "select table_catalog, table_schema from information_schema.tables where table_name = ?",
            [table],
        ).fetchall()
        locations.sort()
        names = ", ".join(repr(".".join(location)) for location in locations)
        if not locations:
            raise NoResults(f"the database has no table {table}")
        if self.schema is not None:
            requested = self.schema.lower()
            locations = [
                location
                for location in locations
                if requested in (location[1].lower(), ".".join(location).lower())
            ]
            if not locations:
                raise NoResults(f"schema {self.schema!r} has no table {table}. It is in {names}")
        if len(locations) > 1:
            raise InputError(f"Several schemas have a table {table}: {names}. Choose one with `schema`.")
        return ".".join(_quote_identifier(part) for part in (*locations[0], table))


@dataclass(frozen=True)
class DuckDBFile(Source):
    """Opened for each read and closed at once, because dbt cannot run while anyone has it open."""

    path: Path
    schema: str | None = None

    def get_version(self) -> Hashable:
        return _stat_files([self.path, self.path.with_name(f"{self.path.name}.wal")])

    def _read(self, table: str, equals: dict[str, str | bool]) -> pd.DataFrame:
        try:
            import duckdb
        except ModuleNotFoundError:
            raise InputError(
                f"Reading {self.path} needs DuckDB: `pip install duckdb`, or read the Parquet exports."
            ) from None
        settings: dict[str, Any] = {"autoinstall_known_extensions": False}
        try:
            connection = duckdb.connect(os.fspath(self.path), read_only=True, config=settings)
        except duckdb.Error as error:
            if "lock" not in str(error).replace(str(self.path), "").split():
                raise InputError(
                    f"Cannot open {self.path} as a DuckDB database. If this process has it open "
                    f"already, pass that connection. DuckDB said: {error}"
                ) from None
            raise DatabaseLocked(
                f"Another process, probably dbt, is writing to {self.path}. Try again when it has "
                "finished, or read the Parquet exports, which are never locked."
            ) from None
        with connection:
            return DuckDBConnection(connection, self.schema)._read(table, equals)


@dataclass(frozen=True)
class SparkCatalog(Source):
    session: Any
    schema: str | None = None

    def _read(self, table: str, equals: dict[str, str | bool]) -> pd.DataFrame:
        name = f"{self.schema}.{table}" if self.schema else table
        if not self.session.catalog.tableExists(name):
            raise NoResults(f"Spark has no table {name} (`schema` says where to look)")
        rows = self.session.table(name)
        for column, value in equals.items():
            rows = rows.where(rows[column] == value)
        return rows.toPandas()


def open_source(source: Any, schema: str | None = None) -> Source:
    """Wrap a DuckDB file, a directory of Parquet exports, a DuckDB connection or a Spark session.

    A DuckDB schema is found by itself, unless several hold facetlift's tables.
    """
    if isinstance(source, Source):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.exists():
            raise NoResults(f"there is no {path}")
        if path.suffix == ".parquet" and path.is_file():
            raise InputError(f"{path} is one table. Give the directory of exports, {path.parent}.")
        return ParquetDirectory(path) if path.is_dir() else DuckDBFile(path, schema)
    library = type(source).__module__.split(".")[0].lstrip("_")
    if library == "duckdb" and hasattr(source, "cursor"):
        return DuckDBConnection(source, schema)
    if library == "pyspark" and hasattr(source, "catalog"):
        return SparkCatalog(source, schema)
    raise InputError(
        f"Cannot read results from a {type(source).__name__}. Give the path of a DuckDB file or of a "
        "directory of Parquet exports, a DuckDB connection, or a Spark session."
    )


def _stat_files(paths: list[Path]) -> Hashable:
    return tuple((path.name, path.stat().st_mtime_ns, path.stat().st_size) for path in paths if path.exists())


def _quote_identifier(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'
