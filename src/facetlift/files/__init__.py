"""The one CSV and Parquet reader, for `facetlift analyze`, seeds and a new project's data."""

from facetlift.files.headers import normalize_header
from facetlift.files.numbers import parse_numbers
from facetlift.files.project_data import read_data_file
from facetlift.files.tables import read_text_table

__all__ = ["normalize_header", "parse_numbers", "read_data_file", "read_text_table"]
