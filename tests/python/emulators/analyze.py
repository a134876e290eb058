"""Put every compiled model of a BigQuery run through Google's ZetaSQL: python analyze.py FOLDER...

The emulator accepts SQL that BigQuery would refuse. ZetaSQL checks its grammar, names and types, and it
evaluates the self-check too. FOLDER/python_models.json has the DuckDB column types of each Python model.
"""

import json
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pyarrow.parquet as pq
from google._upb._message import SetAllowOversizeProtos
from zetasql.api import Analyzer, CatalogBuilder, PreparedQuery, TableBuilder
from zetasql.types import (
    AnalyzerOptions,
    LanguageFeature,
    LanguageOptions,
    ProductMode,
    TypeKind,
    ZetaSQLBuiltinFunctionOptions,
)

# The answer for ab__units is nested more deeply than protobuf reads by default.
SetAllowOversizeProtos(True)

INPUT_TYPES = {
    "string": TypeKind.TYPE_STRING,
    "double": TypeKind.TYPE_DOUBLE,
    "timestamp[us]": TypeKind.TYPE_DATETIME,
}
DUCKDB_TYPES = {
    "VARCHAR": TypeKind.TYPE_STRING,
    "BIGINT": TypeKind.TYPE_INT64,
    "INTEGER": TypeKind.TYPE_INT64,
    "DOUBLE": TypeKind.TYPE_DOUBLE,
    "BOOLEAN": TypeKind.TYPE_BOOL,
    "DATE": TypeKind.TYPE_DATE,
    "TIMESTAMP": TypeKind.TYPE_DATETIME,
}
LANGUAGE = LanguageOptions.maximum_features()
LANGUAGE.product_mode = ProductMode.PRODUCT_EXTERNAL
# BigQuery has it, and ZetaSQL leaves it off.
LANGUAGE.enabled_language_features.append(LanguageFeature.FEATURE_COLLATION_SUPPORT)
OPTIONS = AnalyzerOptions(language_options=LANGUAGE)


def catalog(tables):
    builder = CatalogBuilder("shop").with_builtin_functions(
        ZetaSQLBuiltinFunctionOptions(language_options=LANGUAGE)
    )
    for name, columns in tables.items():
        table = TableBuilder(name)
        for column, kind in columns.items():
            table.add_column(column, kind)
        builder.add_table(table.build())
    return builder.build()


def in_one_namespace(sql):
    sql = re.sub(r"`shop`\.`ab`\.`(\w+)`", r"\1", sql).replace("ab_raw.", "raw_")
    # BigQuery adds these names for int64 to the language.
    return re.sub(r"\bas (bigint|smallint|int)\b", "as int64", sql)


def wrong_answers(sql):
    query = f"select answer is distinct from expected, subject, given, answer from ({sql}\n)"
    with (
        PreparedQuery.builder()
        .set_sql(query)
        .set_analyzer_options(OPTIONS)
        .set_catalog(catalog({}))
        .prepare() as run
    ):
        rows = [row.cell for row in run.execute().content.table_data.row]
    return [[cell.string_value for cell in cells] for is_wrong, *cells in rows if is_wrong.bool_value]


def faults(folder):
    nodes = json.loads((folder / "target/manifest.json").read_text())["nodes"]
    tables = {
        f"raw_{file.stem}": {field.name: INPUT_TYPES[str(field.type)] for field in pq.read_schema(file)}
        for file in folder.glob("inputs/*.parquet")
    }
    for name, columns in json.loads((folder / "python_models.json").read_text()).items():
        tables[name] = {column: DUCKDB_TYPES[type_name.upper()] for column, type_name in columns.items()}
    parents = {name: node["depends_on"].get("nodes", []) for name, node in nodes.items()}
    for node in map(nodes.get, TopologicalSorter(parents).static_order()):
        if node["resource_type"] == "seed":
            tables[node["alias"]] = dict.fromkeys(node["config"]["column_types"], TypeKind.TYPE_STRING)
        elif node["resource_type"] == "model" and node["language"] == "sql":
            sql = in_one_namespace(node["compiled_code"])
            try:
                used = {name: columns for name, columns in tables.items() if name in sql}
                outputs = Analyzer(OPTIONS, catalog(used)).analyze_statement(sql).output_column_list
            except Exception as error:
                yield f"{node['name']}: {error}"
                continue
            tables[node["alias"]] = {output.name: output.column.type for output in outputs}
            if node["name"] == "int_ab__self_check":
                yield from (f"self-check: {row}" for row in wrong_answers(sql))
    print(f"{len(tables)} relations in {folder.name}")


if __name__ == "__main__":
    sys.exit("\n".join(fault for folder in sys.argv[1:] for fault in faults(Path(folder))) or None)
