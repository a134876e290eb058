"""`facetlift analyze` on a file of units, against reference implementations and published results."""

import random
import shlex
import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

OPTIONS = ("--variation", "arm", "--control", "A")


@pytest.fixture
def analyze(facetlift):
    """Return the printed text and, on success, the table by metric, dimension, segment and variation."""

    def analyze(content, *options, succeeds=True):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        Path("units.csv").write_text(text, encoding="utf-8")
        result = facetlift("analyze", "units.csv", *OPTIONS, "-o", "t.parquet", *options, succeeds=succeeds)
        key = ["metric", "dimension", "segment", "variation"]
        return " ".join(result.output.split()), pd.read_parquet("t.parquet").set_index(
            key
        ) if succeeds else None

    return analyze


def build_balanced_csv(rows=200):
    return "arm,y\n" + "".join(f"{'AB'[n % 2]},{int(n % 10 < 2)}\n" for n in range(rows))


def test_unnormalized_rows_match_reference_implementation(analyze):
    generator = random.Random(3)
    rows = []
    for number in range(1500):
        arm, country = "AB"[number % 2], generator.choice(["de", "de", "fr", "NA", "", "Other", "es", "it"])
        for _ in range(generator.choice([1, 1, 2, 4])):
            seen = "AB"[generator.random() < 0.5] if number % 47 == 0 else arm
            raw_arm = generator.choice([seen, seen.lower(), f" {seen} "])
            bought = generator.random() < 0.2
            spend = round(generator.uniform(-5, 90), 2) if bought else None
            unit = f"{number // 2:0{4 + number % 2}}"  # 0007 and 00007 are two units
            rows.append((unit, raw_arm, generator.choice([country, ""]), str(bought), spend))
    generator.shuffle(rows)
    text, table = analyze(
        pd.DataFrame(rows, columns=["User Id", "Arm", "country", "bought", "spend"]),
        *(
            "--unit",
            "user_id",
            "--metric",
            "bought",
            "--metric",
            "spend",
            "--by",
            "country",
            "--top-segments",
            2,
        ),
    )

    by_unit, cells = defaultdict(list), defaultdict(list)
    for row in rows:
        by_unit[row[0]].append(row)
    unmixed_units = [
        unit_rows for unit_rows in by_unit.values() if len({row[1].strip().upper() for row in unit_rows}) == 1
    ]
    for unit_rows in unmixed_units:
        arm, country = unit_rows[0][1].strip().upper(), max(row[2] for row in unit_rows) or "unknown"
        for split in [("overall", "all"), ("country", country if country in ("de", "unknown") else "other")]:
            cells["bought", *split, arm].append(any(row[3] == "True" for row in unit_rows))
            cells["spend", *split, arm].append(sum(row[4] or 0 for row in unit_rows))
    assert set(table.index) == set(cells)
    for key, values in cells.items():
        row = table.loc[key]
        assert row["units"] == len(values)
        if key[0] == "bought":
            assert row["successes"] == sum(values)
        else:
            assert row["mean"] == pytest.approx(statistics.fmean(values))
            assert row["standard_error"] == pytest.approx(statistics.stdev(values) / len(values) ** 0.5)
    assert f"{len(by_unit) - len(unmixed_units)} units are in more than one variation" in text
    assert "They count as 0" in text


def test_clusters_and_a_covariate_give_the_errors_of_statsmodels(analyze):
    from statsmodels.formula.api import ols

    generator = np.random.default_rng(1)
    school = np.repeat(np.arange(600), generator.integers(2, 12, 600))
    before = generator.normal(size=len(school))
    rows = pd.DataFrame({"school": school, "arm": np.array(["A", "B"])[school % 2], "before": before})
    rows["y"] = (
        20
        + 0.5 * (school % 2)
        + generator.normal(size=600)[school]
        + 3 * before
        + generator.normal(size=len(school))
    )
    for formula, options in [("y ~ arm", []), ("y ~ arm + before", ["--covariate", "before"])]:
        fit = ols(formula, rows).fit(cov_type="cluster", cov_kwds={"groups": school})
        row = analyze(rows, "--metric", "y", "--cluster", "school", *options)[1].loc[
            "y", "overall", "all", "B"
        ]
        assert row["difference"] == pytest.approx(fit.params["arm[T.B]"], abs=0.02)
        half_width = (row["difference_upper"] - row["difference_lower"]) / 2
        assert half_width == pytest.approx(1.96 * fit.bse["arm[T.B]"], rel=0.03)


def test_blank_and_unexpected_variations_are_excluded_with_warnings(analyze):
    text, table = analyze(build_balanced_csv(2000) + "junk,1\n,1\nTotal,400\n", "--metric", "y")
    assert table[["units", "successes"]].to_numpy().tolist() == [[1000, 200]] * 2
    for note in (
        "unexpected variation 'junk': row 2002",
        "is blank: row 2003",
        "unexpected variation 'Total'",
    ):
        assert note in text
    text, table = analyze(build_balanced_csv() + "C,1\n" * 100, "--metric", "y", "--weights", "A=1,B=1")
    assert len(table) == 2 and "does not list variation 'C': 100 rows" in text


def test_na_value_requires_missing_option(analyze):
    content = build_balanced_csv() + "A,NA\nB,NA\n"
    assert "--missing skip" in analyze(content, "--metric", "y", succeeds=False)[0]
    for choice, units in [("skip", 100), ("zero", 101)]:
        assert analyze(content, "--metric", "y", "--missing", choice)[1]["units"].tolist() == [units] * 2


def test_many_mixed_units_withhold_the_verdict(analyze):
    rows = [
        (n, arm, int(arm == "B" and n % 3 > 0))
        for n in range(900)
        for arm in ("AB" if n < 300 else "AB"[n % 2])
    ]
    text, table = analyze(pd.DataFrame(rows, columns=["id", "arm", "y"]), "--metric", "y", "--unit", "id")
    assert "Error (multiple_variations)" in text and table["verdict"].isna().all()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            build_balanced_csv(),
            ["--metric", "z"],
            "--metric is 'z', and units.csv has no such column. It has: arm, y.",
        ),
        (build_balanced_csv(), ["--metric", "y", "--covariate", "y"], "again to --covariate"),
        (build_balanced_csv() + "A,lots\n", ["--metric", "y"], "Row 202 has y 'lots'"),
        (build_balanced_csv() + "A,1e99\n", ["--metric", "y"], "Row 202 has y '1e99'"),
        (build_balanced_csv() + "A,\n" * 30, ["--metric", "y"], "add --missing zero"),
        (build_balanced_csv() + ",1\n" * 30, ["--metric", "y"], "variation is blank in 30 rows"),
        ("arm,y\nA,1\na,0", ["--metric", "y"], "from 2 to 100 values, and it has 1"),
        (build_balanced_csv(), ["--metric", "y", "--weights", "A=1,C=1"], "one other of 'A', 'B'"),
        ("arm,y\n", ["--metric", "y"], "no rows"),
        ("arm,y\n0.0,1\n1.0,0", ["--metric", "y"], "'0.0', '1.0'"),
        ("arm;y\nA;1.234\nB;2", ["--metric", "y"], "--decimal"),
        ("id,arm,y\n1.2E+17,A,1\n5,B,0", ["--metric", "y", "--unit", "id"], "has rounded"),
        ("id,arm,y\n1,A,1\n1,B,0", ["--metric", "y", "--cluster", "id"], "Every cluster is in more than one"),
        (
            "id,arm,y,x\n1,A,1,2\n2,B,0,1\n1,A,0,3",
            ["--metric", "y", "--unit", "id", "--covariate", "x"],
            "Rows 2 and 4",
        ),
    ],
)
def test_invalid_input_is_reported_with_cause(analyze, content, options, message):
    assert message in analyze(content, *options, succeeds=False)[0]


def get_suggested_command(facetlift, path):
    return shlex.split(facetlift("analyze", path, succeeds=False).output.split("and run: ")[1])[1:]


def test_without_options_it_suggests_a_command_that_works(facetlift):
    rows = [
        (n // 2, "web" if n % 3 else "app", "old page" if n < 200 else "$(new)", n % 4 == 0)
        for n in range(400)
    ]
    pd.DataFrame(rows, columns=["user_id", "device", "Test group", "bought"]).to_csv(
        "my file.csv", index=False
    )
    command = get_suggested_command(facetlift, "my file.csv")
    assert command[2:] == [
        "--variation",
        "Test group",
        "--control",
        "old page",
        "--metric",
        "bought",
        "--unit",
        "user_id",
    ]
    assert "$(new) 100 50.0%" in " ".join(facetlift(*command).output.split())


def test_hillstrom_gives_its_published_figures(facetlift, real_data):
    """From github.com/canzhang37/hillstrom-ab-readout and github.com/russluber/hillstrom."""
    command = get_suggested_command(facetlift, real_data / "hillstrom.csv.gz")
    facetlift(*command, "--by", "channel", "-o", "plain.parquet")
    facetlift(*command, "--covariate", "history", "-o", "cuped.parquet")
    plain, cuped = (
        pd.read_parquet(f"{name}.parquet").set_index(["metric", "segment"]) for name in ("plain", "cuped")
    )
    plain, cuped = plain.sort_index(kind="stable"), cuped.sort_index(kind="stable")
    assert plain.loc["visit", "all"]["variation"].tolist() == ["No E-Mail", "Mens E-Mail", "Womens E-Mail"]
    assert plain.loc["visit", "all"]["units"].tolist() == [21_306, 21_307, 21_387]
    assert plain.loc["visit", "all"]["successes"].tolist() == [2262, 3894, 3238]
    assert plain.loc["conversion", "all"]["successes"].tolist() == [122, 267, 189]
    assert plain.loc["visit", "Phone"]["difference"].tolist()[1:] == pytest.approx(
        [0.075604, 0.044630], abs=1e-4
    )
    assert plain.loc["spend", "all"]["difference"].tolist()[1:] == pytest.approx(
        [0.769827, 0.424412], abs=1e-6
    )
    assert cuped.loc["spend", "all"]["difference"].tolist()[1:] == pytest.approx(
        [0.767438, 0.422701], abs=5e-4
    )
