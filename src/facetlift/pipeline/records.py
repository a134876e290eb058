"""A dbt Python model returns one table, so several kinds of record share it, each with its `record_type`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from facetlift import schemas
from facetlift.refresh.sources import Record

# Short enough for every warehouse's text type and for a batch of rows.
_CHUNK_CHARACTERS = 100_000
DOCUMENT_COLUMNS = {"record_type": schemas.TEXT, "chunk_index": schemas.COUNT, "document": schemas.TEXT}


def create_table(records: Mapping[str, Iterable[Record]], columns: Mapping[str, pa.DataType]) -> pa.Table:
    """Return the records of each type as rows with `columns`. A column that a record lacks is null."""
    schema = schemas.schema(**{"record_type": schemas.TEXT, **columns})
    tables = [schema.empty_table()]
    for record_type, iterable in records.items():
        if rows := list(iterable):
            arrays = [
                pa.array([row.get(field.name) for row in rows], field.type)
                if field.name in rows[0]
                else pa.nulls(len(rows), field.type)
                for field in list(schema)[1:]
            ]
            tables.append(pa.table([pa.repeat(record_type, len(rows)), *arrays], schema=schema))
    return pa.concat_tables(tables).combine_chunks()


def group_records(table: pa.Table, column: str) -> dict[Any, list[Record]]:
    """Return the rows of `table` by their value in `column`. A value without rows gives an empty list."""
    groups = defaultdict(list)
    for row in table.to_pylist():
        groups[row[column]].append(row)
    return groups


_get_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def dump_json(document: object) -> str:
    return _get_adapter(type(document)).dump_json(document).decode()


def load_json[T](document_type: type[T], text: str) -> T:
    return _get_adapter(document_type).validate_json(text)


def split_document(document: object) -> list[Record]:
    """Return `document` as JSON, in records with DOCUMENT_COLUMNS that `ab_read_document` joins."""
    text = dump_json(document)
    starts = range(0, len(text), _CHUNK_CHARACTERS)
    return [{"chunk_index": start, "document": text[start : start + _CHUNK_CHARACTERS]} for start in starts]


def join_document[T](document_type: type[T], records: list[Record]) -> T:
    ordered = sorted(records, key=lambda record: record["chunk_index"])
    return load_json(document_type, "".join(record["document"] for record in ordered))
