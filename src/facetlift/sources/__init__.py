"""Reads the tables that dbt built."""

from facetlift.sources.reading import find_experiment, get_data_experiment_by_group, read_table
from facetlift.sources.stores import NoResults, Source, open_source

__all__ = [
    "NoResults",
    "Source",
    "find_experiment",
    "get_data_experiment_by_group",
    "open_source",
    "read_table",
]
