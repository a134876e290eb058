import csv
import io

import pandas as pd
import pytest

from facetlift.pages.spreadsheets import to_csv


def round_trip(table):
    return list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    "name",
    [
        *["=1+1", "+49", "-x", "@sum", " =A1", "\t1", "＝1", "#N/A", "'quoted"],
        *["007", "1e5", "1,000", "50%", "(5)", "$5", "1-2", "10:30", "2026-03-01T10:00Z", "MARCH1", "TRUE"],
    ],
)
def test_convertible_text_is_escaped(name):
    assert round_trip(pd.DataFrame({"segment": [name]}))[1] == [f"'{name}"]


@pytest.mark.parametrize("name", ["web", "2026_checkout", "v2", "May", 'a "b", c\nd', "日本語", "a=b"])
def test_plain_text_is_unchanged(name):
    assert round_trip(pd.DataFrame({"segment": [name]}))[1] == [name]


def test_numbers_stay_numbers_and_nulls_stay_empty():
    table = pd.DataFrame(
        {
            "lift": [-0.1234567890123, None],
            "successes": pd.array([7, None], dtype="Int64"),
            "flag": [True, None],
            "=name": pd.Categorical(["=x", None]),
        }
    )
    assert round_trip(table) == [
        ["lift", "successes", "flag", "'=name"],
        ["-0.1234567890123", "7", "true", "'=x"],
        [""] * 4,
    ]
    assert to_csv(table).startswith(b"\xef\xbb\xbf")
    assert round_trip(table.iloc[:0]) == [["lift", "successes", "flag", "'=name"]]
