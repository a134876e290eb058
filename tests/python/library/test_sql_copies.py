"""What both the dbt package and the library must spell out is the same in both."""

import re
from pathlib import Path

import jinja2

from facetlift.inputs.known_columns import FROM_DBT, NUMBER_COLUMNS, WORD_COLUMNS
from facetlift.stats import delta
from facetlift.timestamps import CURRENT_DAY

MACROS = Path(__file__).parents[3] / "macros"


def call_macro(file_name, macro_name, **context):
    """Return what a macro returns, or else its text."""
    returned, (path,) = [], MACROS.rglob(f"{file_name}.sql")
    template = jinja2.Environment(extensions=["jinja2.ext.do"]).from_string(path.read_text())
    text = getattr(template.make_module({"return": returned.append, **context}), macro_name)()
    return returned[0] if returned else text


def test_names_of_moments_agree():
    assert call_macro("moments", "ab_get_mean_names") == delta.MEANS
    assert call_macro("moments", "ab_get_covariance_names") == delta.COVARIANCES


def test_current_day_agrees():
    assert int(call_macro("days", "ab_get_current_day")) == CURRENT_DAY


def test_library_reads_every_column_of_ab__moments():
    names = {"ab_get_mean_names": lambda: delta.MEANS, "ab_get_covariance_names": lambda: delta.COVARIANCES}
    listed = re.findall(
        r"ab_select_moment_columns.. -%}(.*)", (MACROS / "storage" / "tallies.sql").read_text(), re.S
    )
    columns = {
        *call_macro("tallies", "ab_list_measures", **names),
        *re.findall(r"\w+", re.sub("{.*}", "", listed[0])),
    }
    assert columns - {*NUMBER_COLUMNS, *WORD_COLUMNS} == {"cap"}
    assert set(FROM_DBT) <= columns
