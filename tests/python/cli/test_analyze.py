"""`facetlift analyze`, from a file to what is printed and written."""

from pathlib import Path

import pandas as pd
import pytest

TWO_ARMS = "variation,units,successes\nA,1000,100\nB,1000,123\n"
NINETY_TEN = "variation,units,successes\nA,9000,900\nB,1000,200\n"


@pytest.fixture
def analyze(facetlift):
    """Return the printed text and, on success, the written table."""

    def analyze(content, *options, succeeds=True):
        Path("counts.csv").write_text(content, encoding="utf-8")
        options = ("--control", "A", "--output", "table.parquet", *options)
        result = facetlift("analyze", "counts.csv", *options, succeeds=succeeds)
        return " ".join(result.output.split()), pd.read_parquet("table.parquet") if succeeds else None

    return analyze


def get_verdict(table, variation="B"):
    return table.set_index(["segment", "variation"]).at[("all", variation), "verdict"]


@pytest.mark.parametrize("content", [TWO_ARMS, "variation,successes,failures\nA,100,900\nB,123,877"])
def test_the_exact_probability_is_printed_and_written(analyze, content):
    text, table = analyze(content)
    assert table["prob_beats_control"].iloc[1] == pytest.approx(0.9486, abs=0.001)
    assert "all A 1,000 10.0% B 1,000 12.3%" in text
    assert "94.9% unclear" in text


def test_raw_segments_become_the_top_five_and_other(analyze):
    rows = [f"{name},{arm},{units},0" for units, name in enumerate("gfedcba", 1) for arm in "AB"]
    _, table = analyze("\n".join(["Country,variation,units,successes", *rows]), "--by", "country")
    control = table[table["is_control"]]
    assert control["segment"].tolist() == ["all", *"abcde", "other"]
    assert control["units"].tolist() == [28, 7, 6, 5, 4, 3, 3]
    assert set(table["dimension"]) == {"overall", "country"}


def test_an_equal_split_is_expected_unless_weights_say_otherwise(analyze):
    text, table = analyze(NINETY_TEN)
    assert pd.isna(get_verdict(table))
    assert "Error (sample_ratio)" in text and "--weights" in text
    for weights in ("A=90,B=10", "b = 10%, a = 90%"):
        assert get_verdict(analyze(NINETY_TEN, "--weights", weights)[1]) == "better"


def test_an_experiment_with_blank_weights_is_expected_to_be_equal(analyze):
    rows = "x,A,9000,900,90%\nx,B,1000,200,10%\ny,A,9000,900,\ny,B,1000,200,"
    text, table = analyze(f"experiment_id,variation,units,successes,weight\n{rows}")
    assert table["verdict"].fillna("none").tolist() == ["none", "better", "none", "none"]
    assert "Error in y (sample_ratio)" in text


def test_direction_and_running_change_the_verdict(analyze):
    barely_significant = TWO_ARMS.replace("123", "130")  # z = 2.1
    assert get_verdict(analyze(barely_significant)[1]) == "better"
    assert get_verdict(analyze(barely_significant, "--direction", "decrease")[1]) == "worse"
    assert get_verdict(analyze(barely_significant, "--running")[1]) == "unclear"
    assert get_verdict(analyze(barely_significant, "--credible-level", "99%")[1]) == "unclear"


def test_withhold_verdict_column_sets_null_verdict(analyze):
    header, *rows = TWO_ARMS.replace("123", "200").splitlines()
    for flag, expected in [("t", False), ("f", True)]:
        _, table = analyze("\n".join([f"{header},Withhold Verdict", *(f"{row},{flag}" for row in rows)]))
        assert pd.notna(get_verdict(table)) == expected


def test_a_dimension_with_one_segment_is_not_printed(analyze):
    text, _ = analyze("site,variation,units,successes\nshop,A,1000,100\nshop,B,1000,123", "--by", "site")
    assert "12.3%" in text and "by site" not in text


def test_segments_that_do_not_sum_to_overall_get_a_warning(analyze):
    rows = ",,A,1000,100\n,,B,1000,123\nplatform,web,A,600,60\nplatform,web,B,600,70"
    text, _ = analyze(f"dimension,segment,variation,units,successes\n{rows}")
    assert "the segments of platform hold 600 units of A, and the whole experiment 1,000" in text


def test_names_are_escaped_in_terminal_csv_and_report(analyze, facetlift):
    names = ["=1+1", "[red]x", "\x1b[2Jy", "<script>"]
    text, _ = analyze(TWO_ARMS + "".join(f"{name},1000,100\n" for name in names))
    assert "[red]x" in text and r"\x1b[2Jy" in text and "\x1b" not in text
    facetlift("analyze", "counts.csv", "--control", "A", "-o", "table.csv", "--report", "report.html")
    assert "'=1+1" in set(pd.read_csv("table.csv")["variation"])
    html = Path("report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in html and "<script>" not in html


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TWO_ARMS, ["--control", "Z"], "No row has the control variation 'Z'"),
        (TWO_ARMS.replace("123", "1230"), [], "row 3, successes"),
        (TWO_ARMS + "b,5,1", [], "row 4 repeats that of row 3"),
        (
            "variation,visitors,orders\nA,9,1\nB,9,1",
            [],
            "Its columns are: variation, visitors, orders. A file of",
        ),
        (TWO_ARMS, ["--unit", "id"], "needs --metric"),
        (TWO_ARMS, ["--by", "a", "--by", "b"], "Counts take one --by"),
        (
            "variation,units,successes\n" + "".join(f"{n},9,1\n" for n in ["A", *range(100)]),
            [],
            "limit is 100",
        ),
        (TWO_ARMS, ["--weights", "90,10"], "as in A=90,B=10"),
        (TWO_ARMS, ["--weights", "A=1,B=lots"], "'lots' is not a number"),
        (TWO_ARMS, ["--weights", "A=50,B=50%"], "as percentages, or none"),
        (TWO_ARMS, ["--weights", "A=1"], "row 3, variation is 'B'"),
        (TWO_ARMS, ["--by", "platform"], "--by is 'platform'"),
        (TWO_ARMS, ["--credible-level", "95"], "such as 0.95"),
        (TWO_ARMS, ["--encoding", "rot13"], "not an encoding"),
        (TWO_ARMS, ["--output", "counts.csv"], "is the file to analyse"),
        (TWO_ARMS, ["--output", "table.xlsx"], "must end in .csv or .parquet"),
        (TWO_ARMS, ["--report", "nowhere/report.html"], "there is no directory nowhere"),
    ],
)
def test_invalid_input_is_reported_and_writes_nothing(analyze, content, options, message):
    text, _ = analyze(content, *options, succeeds=False)
    assert message in text
    assert [path.name for path in Path().iterdir()] == ["counts.csv"]
    assert Path("counts.csv").read_text() == content
