"""`facetlift analyze` with outcomes as words, a row for each outcome, several files and skipped units."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

from facetlift import analyze_experiment_by_group


@pytest.fixture
def analyze(facetlift):
    """Write `files` and run the command. Return its output and, on success, its table."""

    def analyze(files, arguments, *, succeeds=True):
        for name, text in files.items():
            Path(name).write_text(text, encoding="utf-8")
        result = facetlift("analyze", *files, *shlex.split(arguments), "-o", "t.parquet", succeeds=succeeds)
        return " ".join(result.output.split()), pd.read_parquet("t.parquet") if succeeds else None

    return analyze


def get_counts(table):
    return table[["variation", "units", "successes"]].to_numpy().tolist()


EXPECTED_COUNTS = [["A", 1000, 100], ["B", 1000, 130]]
WORD_ROWS = "arm,action\n" + "A,click\n" * 100 + "A,none\n" * 900 + "B,Click\n" * 130 + "B,view\n" * 870
OUTCOME_ROWS = "arm,action,{}\nA,click,100\nA,view,900\nB,click,130\nB,view,870\n"
WORD_OPTIONS = "--variation arm --control A --metric action=click"
EQUIVALENT_INPUTS = {
    "outcome as a word": ({"a.csv": WORD_ROWS}, WORD_OPTIONS),
    "named count column": ({"a.csv": OUTCOME_ROWS.format("people")}, f"{WORD_OPTIONS} --count people"),
    "usual count column": ({"a.csv": OUTCOME_ROWS.format("Freq")}, WORD_OPTIONS),
    "file for each variation": (
        {
            "A.csv": "id,y\n" + "1,1\n" * 100 + "2,0\n" * 900,
            "B.csv": "Export\nY;id\n" + "1;1\n" * 130 + "0;1\n" * 870,
        },
        "--control a --metric y",
    ),
    "one column with blanks": (
        {"A.csv": "y\n" + "\n" * 900 + "1\n" * 100 + "\n", "B.csv": "y\n" + "1\n" * 130 + '""\n' * 869 + "0"},
        "--control A --metric y --missing zero",
    ),
    "counts for each variation": (
        {"A.csv": "units,successes\n1000,100", "B.csv": "units,successes\n1000,130"},
        "--control A",
    ),
    "files with a variation column": (
        {"1.csv": WORD_ROWS.removesuffix("B,view\n"), "2.csv": "arm,action\nB,view"},
        WORD_OPTIONS,
    ),
}


@pytest.mark.parametrize(("files", "arguments"), EQUIVALENT_INPUTS.values(), ids=EQUIVALENT_INPUTS)
def test_input_forms_give_the_same_counts(analyze, files, arguments):
    assert get_counts(analyze(files, arguments)[1]) == EXPECTED_COUNTS


def test_count_column_equals_repeated_rows(analyze):
    rows = [
        ("A", "de", 0, 400),
        ("A", "de", 2.5, 90),
        ("A", "fr", 7, 30),
        ("A", "it", 1, 4),
        ("A", "it", 3, 2),
    ]
    rows += [
        ("B", "de", 0, 380),
        ("B", "de", 4, 110),
        ("B", "fr", 7, 35),
        ("B", "it", 1, 0),
        ("B", "it", 3, 5),
    ]
    frame = pd.DataFrame(rows, columns=["variation", "country", "spend", "size"])
    options = "--control A --metric spend --by country --top-segments 2"
    _, expected = analyze({"a.csv": frame.loc[frame.index.repeat(frame["size"])].to_csv()}, options)
    _, actual = analyze({"a.csv": frame.to_csv()}, f"{options} --count size")
    pd.testing.assert_frame_equal(actual, expected)


def test_count_column_of_unit_rows_is_not_applied(analyze):
    output, table = analyze({"a.csv": "variation,y,n\n" + "A,1,5\nB,0,5\n" * 3}, "--control A --metric y")
    assert get_counts(table) == [["A", 3, 3], ["B", 3, 0]]
    assert "add --count n" in output


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"a.csv": WORD_ROWS}, "--variation arm --control A --metric action", "--metric action=VALUE"),
        ({"a.csv": WORD_ROWS}, WORD_OPTIONS + "s", "No row has action 'clicks'. Its values are"),
        ({"a.csv": WORD_ROWS + "A,NA"}, WORD_OPTIONS, "add --missing zero"),
        ({"a.csv": OUTCOME_ROWS.format("n") + "B,other,"}, WORD_OPTIONS, "Row 6 has n ''"),
        ({"a.csv": OUTCOME_ROWS.format("n")}, f"{WORD_OPTIONS} --count n --unit id", "and no --count"),
        ({"A.csv": "y\n1", "B.csv": "y\n1\nlots"}, "--control A --metric y", "Row 3 of B.csv has y 'lots'"),
        ({"a.csv": OUTCOME_ROWS.format("n") + "B,Total,1000"}, WORD_OPTIONS, "Row 6 has action 'Total'"),
        ({"a.csv": OUTCOME_ROWS.format("people")}, "", "--metric COLUMN=VALUE and --count COLUMN"),
        ({"A.csv": "y\n1", "B.csv": "z\n1"}, "--control A --metric y", "B.csv has no column named y"),
        ({"A.csv": "y\n1", "B.csv": "y\n0"}, "A.csv --control A --metric y", "more than once"),
        ({"A.csv": "id,y\n1,1", "B.csv": "id,y\n2,1\nTotal,1"}, "--control A --metric y", "row of totals"),
        ({"A.csv": "y\n1", "B.csv": "y\n2\n3\n1\n4\n5\n15"}, "--control A --metric y", "Row 7 of B.csv"),
        (
            {"a.csv": "id,arm,y\n" + "1,A,1\n2,B,0\n" * 300 + "3,,\n" * 400},
            "--variation arm --metric y --control A",
            "blank in 400 rows",
        ),
    ],
)
def test_invalid_input_is_reported_with_cause(analyze, files, arguments, message):
    assert message in analyze(files, arguments, succeeds=False)[0]


def test_rows_with_only_an_id_are_counted_in_the_warning(analyze):
    text = "id,variation,y\n" + "1,A,1\n2,B,0\n" * 300 + "3,,\n" * 40 + "4,,1\n" * 6 + ",,\n\n"
    assert "variation is blank: 46 rows" in analyze({"a.csv": text}, "--control A --metric y")[0]


@pytest.mark.parametrize("weights", ["", "--weights 0=1,1=1"])
@pytest.mark.parametrize(
    ("text", "metric"),
    [("variation,y\n0.0,1\n1.0,0", "--metric y"), ("variation,units,successes\n0.0,1,1\n1.0,1,0", "")],
)
def test_integer_control_matches_float_variation(analyze, text, metric, weights):
    _, table = analyze({"a.csv": text}, f"--control 0 {metric} {weights}")
    assert get_counts(table) == [["0.0", 1, 1], ["1.0", 1, 0]]
    assert table["is_control"].tolist() == [True, False]


def test_integer_control_matches_float_variation_in_a_frame():
    data = pd.DataFrame({"variation": [0.0, 1.0], "units": 10, "successes": 1})
    assert analyze_experiment_by_group(data, control=1).table["variation"].tolist() == ["1.0", "0.0"]


@pytest.mark.parametrize("options", ["", "--cluster id", "--by os"])
@pytest.mark.parametrize(("treatment_size", "is_uneven"), [(5000, False), (4000, True)])
def test_sample_ratio_includes_skipped_units(analyze, options, treatment_size, is_uneven):
    """With an uneven split, the numbers of buyers are even, which must not hide the error."""
    buyer_counts = {"A": 500, "B": 500 if is_uneven else 800}
    rows = [
        (
            f"{arm}{index}",
            arm,
            "web" if index % 2 else "app",
            20 + index % 7 if index < buyer_counts[arm] else None,
        )
        for arm, size in {"A": 5000, "B": treatment_size}.items()
        for index in range(size)
    ]
    text = pd.DataFrame(rows, columns=["id", "variation", "os", "order_value"]).to_csv()
    output, table = analyze({"a.csv": text}, f"--control A --metric order_value --missing skip {options}")
    assert ("(sample_ratio)" in output) == is_uneven
    assert table["units"].tolist()[:2] == list(buyer_counts.values())
    assert pd.isna(table["verdict"][1]) == is_uneven
    assert not table["pending_units"].any()


def test_unclear_variation_column_lists_candidates(analyze):
    rows = [(f"{index % 3}0s", index % 2, index % 5 == 0) for index in range(100)]
    files = {"a.csv": pd.DataFrame(rows, columns=["age_group", "any", "got"]).to_csv(index=False)}
    output, _ = analyze(files, "", succeeds=False)
    assert "any of: age_group ('00s', '10s', '20s'); any ('0', '1'); got" in output and "run:" not in output
    assert "--variation any --control 0 --metric got" in analyze(files, "--control 0", succeeds=False)[0]


def test_suggested_command_names_the_outcome_word(analyze):
    output, _ = analyze({"a.csv": WORD_ROWS.replace("none", "view").replace("C", "c")}, "", succeeds=False)
    assert output.endswith(WORD_OPTIONS)
