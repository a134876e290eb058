"""What stg_ab__inputs says of a run: its vars, the sources' columns and the definitions' cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from facetlift.config.rows import ROW_TYPES
from facetlift.config.tables import TextTable, create_text_table, read_seed_file


@dataclass(frozen=True)
class Source:
    """A relation with rows for each unit."""

    label: str  # the relation and its var, for messages
    name: str
    relation: str
    column_families: dict[str, str]  # see the macro ab_describe_columns


@dataclass(frozen=True)
class DimensionColumn:
    name: str
    source_label: str
    family: str
    is_on_exposures: bool


@dataclass(frozen=True)
class DefinitionsInput:
    """Where the rows of one definitions var are: in the file `path`, or else in stg_ab__inputs."""

    label: str
    headers: list[str] = field(default_factory=list)
    path: str | None = None
    guessed_headers: list[str] = field(default_factory=list)  # columns of a seed whose type dbt guessed


@dataclass(frozen=True)
class RunInputs:
    package_version: str
    code_hash: str
    is_full_refresh: bool
    text_type: str  # the warehouse's name for it
    variables: dict[str, Any]
    event_sources: list[Source]
    other_sources: list[Source]
    dimension_columns: list[DimensionColumn]
    definitions_inputs: dict[str, DefinitionsInput]
    definitions: dict[str, TextTable] = field(default_factory=dict)


def read_definitions(inputs: RunInputs, cells: Mapping[str, Sequence[Sequence[str | None]]]) -> RunInputs:
    """Return `inputs` with its `definitions`. `cells` has the rows of each var that does not name a file."""
    tables = {}
    for name, source in inputs.definitions_inputs.items():
        if source.path:
            tables[name] = read_seed_file(source.label, ROW_TYPES[name], source.path)
            continue
        rows = cells.get(name, ())
        tables[name] = create_text_table(source.label, ROW_TYPES[name], source.headers, rows)
        for header in source.guessed_headers:
            if any(row[source.headers.index(header)] is not None for row in rows):
                raise tables[name].create_error(
                    f"was loaded with a guessed type for {header}, which can turn 007 into 7 or drop a "
                    f"time's offset. Under the seed's column_types, set every column to {inputs.text_type}, "
                    "spelled as in its header. Then run `dbt seed --full-refresh`."
                )
    return replace(inputs, definitions=tables)
