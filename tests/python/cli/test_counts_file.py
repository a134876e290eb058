"""Counts files as spreadsheets save them give the typed numbers, or a message that names the cause."""

import bz2
import gzip
import unicodedata

import pandas as pd
import pytest

from facetlift import InputError
from facetlift.files import tables
from facetlift.inputs import counts_file
from facetlift.inputs.counts_file import read_counts
from facetlift.inputs.input_files import InputFiles

CLEAN = """\
segment,variation,units,successes
007,no,12000,1200
007,1e5,12100,1390
Zoë,no,8000,640
NA,1e5,7950,0
"""
EXPECTED_ROWS = [
    ("007", "no", 12000, 1200),
    ("007", "1e5", 12100, 1390),
    ("Zoë", "no", 8000, 640),
    ("NA", "1e5", 7950, 0),
]
LINES = CLEAN.splitlines()


def format_csv(separator=",", number=str, text=str):
    rows = [
        [text(segment), text(arm), number(units), number(successes)]
        for segment, arm, units, successes in EXPECTED_ROWS
    ]
    return "\n".join(separator.join(row) for row in [LINES[0].split(","), *rows])


@pytest.fixture
def read_file(tmp_path):
    def read_file(content, name="counts.csv", encoding="utf-8-sig", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_counts(InputFiles([path], encoding=encoding), **options)

    return read_file


def get_rows(counts):
    return list(
        counts.data[["segment", "variation", "units", "successes"]].itertuples(index=False, name=None)
    )


EQUIVALENT_FILES = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "header case and spaces": CLEAN.replace(LINES[0], " Segment,VARIATION ,Units,  Successes"),
    "reordered": "\n".join(",".join(line.split(",")[::-1]) for line in LINES),
    "empty rows": "\n".join([*LINES[:2], "", "  ", ",,,", *LINES[2:], ",,,", ""]),
    "title": "Spring test, by market\n\nsep=,\n" + CLEAN,
    "empty last column": CLEAN.replace("\n", ",\n"),
    "pandas index": "\n".join(f"{number or ''},{line}" for number, line in enumerate(LINES)),
    "note on two lines": "\n".join(
        f'{line},"{number or ""}\n"' if number else f"{line},Note" for number, line in enumerate(LINES)
    ),
    "semicolons": format_csv(";"),
    "tabs": format_csv("\t"),
    "quoted and spaced": format_csv(", ", text='" {} "'.format),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "thousands commas": format_csv(number='"{:,}"'.format),
    "thousands points": format_csv(";", lambda value: f"{value:,}".replace(",", ".")),
    "thousands spaces": format_csv(";", lambda value: f"{value:,}".replace(",", "\u202f")),
    "floats": format_csv(number="{:.1f}".format),
    "exponents": format_csv(number="{:.4E}".format),
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_saved_file_equals_clean_file(read_file, content):
    counts = read_file(content)
    assert get_rows(counts) == EXPECTED_ROWS
    assert counts.warnings == (["Columns not used: Note."] if "Note" in content else [])


INVALID_FILES = {
    "empty": ("", "is empty"),
    "header only": (LINES[0], "no rows of counts"),
    "column twice": ("variation,units,Units\nA,1,2", "more than one column named units"),
    "shifted cells": ("variation,successes,failures,note\nA,1,200,900,", "Row 2 .* has 5 cells"),
    "open quote": ('variation,units,successes\nA,9,1\n"B,9,1\nC,9,1', "Row 3 .* quotes"),
    "open quote in the last cell": ('units,successes,variation\n9,1,"A\n9,1,B\n9,1,C', "Row 2 .* quotes"),
    "open quote before quoted rows": (
        'variation,units,successes\n"A,9,1\n"B",9,1\n"C",9,1',
        "Row 2 .* quotes",
    ),
    "spreadsheet error": (CLEAN.replace("8000", "#DIV/0!"), "Row 4 has units '#DIV/0!'"),
    "row after a title": ("Title\n\n" + CLEAN.replace("8000", "n/a"), "Row 6 has units 'n/a'"),
    "fraction": (CLEAN.replace("640", "640.125"), "Row 4 has successes '640.125'"),
    "one or a thousand": (CLEAN.replace("8000", "8.000"), "Row 4 has units '8.000'.*decimal mark"),
    "negative": (CLEAN.replace("640", "-640"), "Row 4 has successes '-640'"),
    "rounded": (CLEAN.replace("12100", "1.21E+04"), "Row 3 .* has rounded"),
    "both thousands marks": ("variation;units;successes\nA;1,200;5\nB;1.200;5", "Row 3 has units '1.200'"),
    "mean with a point": ("variation;units;sample_mean\nA;9;1.234", "may mean 1.234 or 1234"),
    "mean with a comma": ('variation,units,sample_mean\nA,9,"1,234"', "may mean 1234 or 1.234"),
    "total of arms": ("variation,units,successes\nA,9,1\nB,8,2\nGrand Total,17,3", "Row 4.* total of other"),
    "grand total": (
        "segment,variation,units,successes\nx,A,90,1\nx,B,80,2\nTotal,,170,3",
        "Row 4 is the total",
    ),
    "named grand total": (
        "segment,variation,units,successes\nx,A,9,1\nx,B,8,2\nAll,All,17,3",
        "Row 4 is the total",
    ),
    "rounded total": ("variation,units,successes\nA,90,1\nB,80,2\n,200,3", "Row 4 has no variation.* totals"),
    "rollup": ("variation,segment,units,successes\nA,x,90,1\nA,y,80,2\nA,,170,3", "Row 4.* total of other"),
    "Windows text": (CLEAN.encode("cp1252"), "is not utf-8 text"),
    "UTF-16": (CLEAN.encode("utf-16"), "is not utf-8 text"),
}


@pytest.mark.parametrize(("content", "message"), INVALID_FILES.values(), ids=INVALID_FILES)
def test_invalid_or_ambiguous_file_raises_with_cause(read_file, content, message):
    with pytest.raises(InputError, match=message):
        read_file(content)


@pytest.mark.parametrize(
    ("row", "decimal", "mean"),
    [
        ("A,9,1.234,2.125", None, 1.234),
        ('A,9,"1,234.5",2', None, 1234.5),
        ("A;9;1,234;2,5", None, 1.234),
        ("A;9;1.234;2,5", None, 1234),
        ("A;9;1.234;2.5", None, 1.234),
        ("A;9;1.234;2", ",", 1234),
        ("A;9;1.234;2", ".", 1.234),
        ("A;9;-1,5e-3;2", None, -0.0015),
    ],
)
def test_all_columns_share_one_decimal_mark(read_file, row, decimal, mean):
    header = row[1].join(["variation", "units", "Sample Mean", "sample-variance"])
    assert read_file(f"{header}\n{row}", decimal=decimal).data["sample_mean"].tolist() == [mean]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_can_be_named(read_file, encoding):
    assert get_rows(read_file(CLEAN.encode(encoding), encoding=encoding)) == EXPECTED_ROWS


def test_parquet_reads_like_csv(read_file):
    frame = pd.DataFrame(EXPECTED_ROWS, columns=["Segment", "variation", "UNITS", "successes"])
    frame = frame.astype({"Segment": "category", "successes": float})
    assert get_rows(read_file(frame.to_parquet(), "counts.PARQUET")) == EXPECTED_ROWS


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.parquet", "cannot be read as Parquet"),
        ("a.xlsx", "workbook"),
        ("a.zip", "is an archive. facetlift reads CSV.* Parquet"),
        ("a.dta", "is a .dta file. facetlift reads CSV.* Parquet"),
        ("a.csv.gz", "cannot be read"),
    ],
)
def test_unsupported_format_raises(read_file, name, message):
    with pytest.raises(InputError, match=message):
        read_file(CLEAN, name)


@pytest.mark.parametrize(("name", "compress"), [("a.csv.gz", gzip.compress), ("a.csv.bz2", bz2.compress)])
def test_size_limit_applies_after_decompression(read_file, monkeypatch, name, compress):
    assert get_rows(read_file(compress(CLEAN.encode()), name)) == EXPECTED_ROWS
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="too much text"):
        read_file(compress((CLEAN + "\n" * 1000).encode()), name)


def test_apostrophes_are_not_quotes_and_rows_may_end_early(read_file):
    counts = read_file("variation,units,successes,segment\nA,9,1,'s-Hertogenbosch\nB,8,2\nC,7,3,Kids'")
    assert counts.data["segment"].to_dict() == {2: "'s-Hertogenbosch", 3: "", 4: "Kids'"}


def test_weights_may_be_percentages(read_file):
    counts = read_file("variation,units,successes,weight\nA,9,1,90%\nB,1,0,0.1")
    assert counts.data["weight"].tolist() == [0.9, 0.1]


def test_an_arm_may_be_called_total(read_file):
    assert len(read_file("variation,units,successes\nA,9,1\nB,8,2\nshow total,17,4").data) == 3


def test_unused_columns_and_confusable_names_get_warnings(read_file):
    warnings = read_file("segment,variation,units,successes,Directon\nZoe's,A,9,1,\nZoe’s,B,9,1,").warnings
    assert warnings[0] == "Columns not used: Directon."
    assert warnings[1].startswith("Rows 2 and 3 have segment")


@pytest.mark.parametrize("name", ["counts.csv", "counts.parquet"])
def test_row_limit_raises(read_file, monkeypatch, name):
    content = (
        CLEAN
        if name.endswith("csv")
        else pd.DataFrame(EXPECTED_ROWS, columns=LINES[0].split(",")).to_parquet()
    )
    monkeypatch.setattr(counts_file, "MAX_INPUT_ROWS", 4)
    assert len(read_file(content, name).data) == 4
    monkeypatch.setattr(counts_file, "MAX_INPUT_ROWS", 3)
    with pytest.raises(InputError, match="more than 3 rows"):
        read_file(content, name)


def test_size_limit_raises_before_reading(tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 500 MB"):
        InputFiles([path])
