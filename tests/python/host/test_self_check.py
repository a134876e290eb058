"""A wrong dialect stops the run, and is named."""

import pytest
import yaml
from support.host import Host
from support.inputs import Inputs

# Faults of the kinds in which warehouses differ: ASCII-only case, nulls, rounding, precision and collation.
FAULTS = {
    "ab_normalize_name": "ab_lower(text) %}translate({{ text }}, 'ABHIRSU', 'abhirsu')",
    "ab_concat": "ab_concat(parts) %}({{ parts | join(' || ') }})",
    "ab_remove": "ab_remove(text, pattern) %}regexp_replace({{ text }}, {{ pattern }}, '')",
    "ab_divide": "ab_divide(a, b) %}cast(floor({{ a }} / {{ b }}) as bigint)",
    "ab_generate_series": (
        "ab_generate_series(count) %}(select generate_series as n from generate_series(0, {{ count }}))"
    ),
    "ab_hash": "ab_hash(parts) %}hash(concat({{ parts | join(', ') }}))",
    "ab_try_double": "ab_try_double(text, family) %}cast(try_cast({{ text }} as float) as double)",
    "ab_to_microseconds with a zone": "ab_to_microseconds(time, family) %}epoch_ms({{ time }}) * 1000",
    "equality of text": "ab_collate_by_code_point(text) %}({{ text }} collate nocase)",
}


class FaultyHost(Host):
    def write(self, *arguments):
        shape = super().write(*arguments)
        project = yaml.safe_load((self.folder / "dbt_project.yml").read_text())
        project["dispatch"] = [{"macro_namespace": "facetlift", "search_order": ["host", "facetlift"]}]
        (self.folder / "dbt_project.yml").write_text(yaml.safe_dump(project))
        (self.folder / "macros").mkdir()
        macros = [f"{{% macro duckdb__{fault}{{% endmacro %}}" for fault in FAULTS.values()]
        (self.folder / "macros" / "faults.sql").write_text("\n".join(macros))
        return f"faulty {shape}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    host = FaultyHost(tmp_path_factory.mktemp("faulty"))
    return host.run(Inputs(), "--select", "+int_ab__config", "int_ab__config+", check=False)


@pytest.mark.parametrize("subject", FAULTS)
def test_a_planted_fault_is_named(run, subject):
    assert "failed facetlift's self-check" in run.errors
    assert f" {subject} gave " in run.errors


def test_no_output_is_built(run):
    outputs = {name: status for name, status in run.statuses.items() if name.startswith("ab__")}
    assert "ab__counts" in outputs and set(outputs.values()) == {"skipped"}
