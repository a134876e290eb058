"""`facetlift.files`: tables, numbers and a project's data files as spreadsheets save them."""

import pandas as pd
import pytest

from facetlift import InputError
from facetlift.files import parse_numbers, read_data_file, read_text_table

CLEAN = "unit_id,city,value\n007,'s-Hertogenbosch,1e5\nNA,Kids',\n"
EXPECTED_RECORDS = [
    {"unit_id": "007", "city": "'s-Hertogenbosch", "value": "1e5"},
    {"unit_id": "NA", "city": "Kids'", "value": None},
]
EQUIVALENT_FILES = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1).replace("1e5\n", "1e5\r"),
    "line of spaces": CLEAN.replace("\nNA", "\n   \nNA"),
    "bare separators": CLEAN.replace("\nNA", "\n,,\n,\n,,,,,\nNA") + ",,\n",
    "title": "\ufeffSpring export, by unit\n\n" + CLEAN,
    "title that names a column": "Sorted by,unit id\n" + CLEAN,
    "formatted header": CLEAN.replace("unit_id,city", '"Unit ID", City '),
    "wrapped header": CLEAN.replace("value", '"Value\n"'),
    "unnamed column": CLEAN.replace("\n", ",\n"),
}


@pytest.fixture
def write_file(tmp_path):
    def write_file(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_saved_file_equals_clean_file(write_file, content):
    path = write_file(content)
    assert read_text_table(path, ["unit_id", "city"]).to_dict("records") == EXPECTED_RECORDS
    data = read_data_file(path, ["unit_id", "city"])
    assert data.astype(object).where(data.notna(), None).to_dict("records") == EXPECTED_RECORDS


def test_header_only_file_is_an_empty_table(write_file):
    path = write_file("unit_id,value\n")
    assert read_text_table(path, ["unit_id"]).shape == (0, 2)
    assert read_data_file(path, parse_amounts=True).dtypes.astype(str).tolist() == ["str", "float64"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,city\n1,Oslo", "no column named unit_id. Its columns are: id, city"),
        ("unit_id,city\n1,Oslo\n2\n", "Row 3 of .* has 1 cells for 2 columns"),
        ("unit_id,value\n1,22,54", "Row 2 of .* has 3 cells for 2 columns"),
        ('unit_id,city\n1,"Oslo\r2,Rome\n', "Row 2 of .* unclosed quote"),
        ("unit_id,city\n1,Malmö".encode("cp1252"), "is not utf-8 text"),
        (",".join(["unit_id", *(f"column_{index}" for index in range(49_999))]), "has 50,000 columns"),
        ("unit_id,value\n1,5\n2,#DIV/0!", r"data\.csv: Row 3 has value '#DIV/0!'"),
        ("unit_id;value\n1;1.100\n2;950", "may mean 1.1 or 1100.*decimal="),
        ("unit_id;amount\n1;1.100\n2;950", "may mean 1.1 or 1100"),
        ("unit_id;value\n1;22,54\n2;22.54", "Row 2 has value '22,54'.* one format"),
        ("unit_id;amount\n1;22,54\n2;3\n3;free", "Row 4 has amount 'free'"),
        ("unit_id,value\n1,$5\n2,€5", "Row 3 has value '€5'"),
    ],
    ids=range(12),
)
def test_invalid_data_file_raises_with_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_data_file(write_file(content), ["unit_id"], parse_amounts=True)


@pytest.mark.parametrize("column", ["value", "amount"])
@pytest.mark.parametrize(
    ("separator", "amounts"),
    [
        (";", ["22,54", "1100", "-20"]),
        (";", ["22,54 €", "1.100,00 €", "−20,00 €"]),
        (",", ["22.54", '"1,100.00"', "-20"]),
        (",", ["$22.54", '"$1,100.00"', "-$20.00"]),
        ("\t", ["22.54", "1 100", "-20."]),
    ],
)
def test_formatted_amounts_are_parsed_and_ids_stay_text(write_file, column, separator, amounts):
    rows = [("unit_id", "app__version", column), *(("007", "1.10", cell) for cell in [*amounts, "NULL"])]
    data = read_data_file(write_file("\n".join(map(separator.join, rows))), parse_amounts=True)
    assert data[column].dropna().tolist() == [22.54, 1100, -20]
    assert set(data["unit_id"]) == {"007"} and set(data["app__version"]) == {"1.10"}


def test_integer_ids_written_as_floats_lose_their_fraction(write_file):
    data = read_data_file(write_file("experiment_id,unit_id\n1.0,2.0\n1.0,\n1.0,30.0"))
    assert data["unit_id"].dropna().tolist() == ["2", "30"]
    assert set(data["experiment_id"]) == {"1.0"}


def test_parse_numbers_takes_the_separator_from_the_table(write_file):
    assert parse_numbers(read_text_table(write_file("a,b\n1.200,"))).iloc[0].dropna().tolist() == [1.2]
    with pytest.raises(InputError, match=r"Row 2 has a '1\.200', which may mean"):
        parse_numbers(read_text_table(write_file("a;b\n1.200;"))[["a"]])


def test_percentages_are_allowed_only_in_percent_columns():
    cells = pd.DataFrame({"weight": ["75%", "25 %", "12,34,567.5"]})
    assert parse_numbers(cells, percent_columns=["weight"])["weight"].tolist() == [0.75, 0.25, 1234567.5]
    with pytest.raises(InputError, match="'75%', which is not a number"):
        parse_numbers(cells)
