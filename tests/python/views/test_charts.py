"""Charts are tested on Vega's rendered scene graph, not on their specifications."""

import re
from collections import defaultdict
from xml.etree import ElementTree

import duckdb
import pandas as pd
import pytest
import vl_convert
from support.project import REPOSITORY
from views import scenario

from facetlift import InputError, analyze_experiment_by_group, charts
from facetlift.charts.style import CONTROL, HARM, PALETTE, WIDTH, sanitize_text
from facetlift.pages import chart_catalog
from facetlift.sources import open_source
from facetlift.sources.results import Results
from facetlift.wording import signed_percent


def render_scene(chart):
    """Validate and render `chart`. Return its items, with absolute positions, by role and mark type."""
    items_by_type = defaultdict(list)

    def collect_items(mark, x, y):
        for item in mark["items"]:
            positioned = {**item, "left": x + item.get("x", 0), "top": y + item.get("y", 0)}
            items_by_type[mark["role"], mark["marktype"]].append(positioned)
            for child in item.get("items", []):
                collect_items(child, positioned["left"], positioned["top"])

    collect_items(vl_convert.vegalite_to_scenegraph(chart.to_dict())["scenegraph"], 0, 0)
    return items_by_type


def get_texts(scene, role):
    items = sorted(scene[role, "text"], key=lambda item: (round(item["top"]), item["left"]))
    return ["".join(item["text"]) for item in items]


def analyze_counts(successes, **columns):
    """`successes` of 10,000 units, by segment, for variations A, B and so on."""
    rows = [
        {"segment": segment, "variation": "ABC"[arm], "successes": count, "units": 10_000, **columns}
        for segment, counts in successes.items()
        for arm, count in enumerate(counts)
    ]
    return analyze_experiment_by_group(pd.DataFrame(rows), control="A")


def test_density_panels_put_other_last_and_show_verdicts_and_percent_axes():
    scene = render_scene(
        analyze_counts({"other": (1000, 1000), "web": (1000, 1500), "z": (1500, 1000)}).chart()
    )
    names = [text for text in get_texts(scene, "mark") if "%" not in text]
    assert names == ["web", "z", "other"]
    assert [text.split(", ")[1] for text in get_texts(scene, "mark") if "%" in text] == [
        "better",
        "worse",
        "unclear",
    ]
    labels = get_texts(scene, "axis-label")
    assert len(labels) >= 6
    assert all(re.fullmatch(r"[\d.]+%", label) for label in labels)
    assert get_texts(scene, "legend-label") == ["A (control)", "B"]


def test_forest_points_and_contribution_bars_match_their_values():
    rows = analyze_counts({"app": (1000, 1200), "web": (2000, 1200)}).table.query("dimension != 'overall'")

    def invert_axis(scene, first, second):
        """Return the function from a position to a value, given two tick labels and their values."""
        ticks = {"".join(item["text"]): item["left"] for item in scene["axis-label", "text"]}
        (a, low), (b, high) = first, second
        return lambda left: low + (left - ticks[a]) * (high - low) / (ticks[b] - ticks[a])

    forest = render_scene(charts.forest_chart(rows))
    value = invert_axis(forest, ("−40%", -0.4), ("0%", 0))
    plain = [value(point["left"]) for point in forest["mark", "symbol"] if point["shape"] == "diamond"]
    assert plain == pytest.approx([0.2, -0.4], abs=0.005)

    bars = render_scene(charts.contribution_chart(rows))
    value = invert_axis(bars, ("−4", -4), ("0", 0))
    parts = [bar for bar in bars["mark", "rect"] if bar["fill"] != HARM]
    ends = [value(edge) for bar in parts for edge in (bar["left"], bar["left"] + bar["width"])]
    assert ends == pytest.approx([0, 1, -4, 0], abs=0.05)


@pytest.mark.parametrize(("lift", "is_off_axis"), [(-0.27, False), (-0.95, True), (9.0, True)])
def test_small_sample_estimate_is_plotted_or_marked_off_axis(lift, is_off_axis):
    table = analyze_counts({"app": (4000, 4400), "web": (4000, 4500)}).table
    rows = table.query("dimension != 'overall'").copy()
    is_small = rows["segment"].eq("web") & ~rows["is_control"]
    columns = ["status", "lift", "lift_lower", "lift_upper", "pooled_lift"]
    rows.loc[is_small, columns] = ["low_data", lift, -0.99, 20.0, None]
    scene = render_scene(charts.forest_chart(rows))
    assert "web(too little data)" in get_texts(scene, "axis-label") and "app" in get_texts(
        scene, "axis-label"
    )
    (shade,) = scene["mark", "rect"]
    marker = max(scene["mark", "symbol"], key=lambda item: item["top"])
    assert (shade["left"] - 0.01 <= marker["left"] <= shade["left"] + shade["width"]) == (lift < 0)
    assert marker["shape"] == (f"triangle-{'left' if lift < 0 else 'right'}" if is_off_axis else "diamond")
    assert get_texts(scene, "mark") == ([signed_percent(lift)] if is_off_axis else [])


def test_history_marks_an_early_lift_that_is_off_axis():
    overall = analyze_counts({"app": (4000, 4400)}).table.query("dimension == 'overall'")
    history = overall.merge(pd.DataFrame({"as_of_date": pd.date_range("2026-03-01", periods=10)}), "cross")
    history.loc[history["as_of_date"] == "2026-03-01", "lift"] = -0.9
    shapes = [
        item.get("shape") for item in render_scene(charts.lift_history_chart(history))["mark", "symbol"]
    ]
    assert shapes.count("triangle-down") == 1


@pytest.mark.parametrize(("direction", "is_harm"), [("decrease", True), ("increase", False)])
def test_increase_is_shaded_only_where_lower_is_better(direction, is_harm):
    table = analyze_counts({"app": (1000, 1550), "web": (1000, 1550)}, direction=direction).table
    rows = table.query("dimension != 'overall'")
    history = table.query("dimension == 'overall'").assign(as_of_date=pd.Timestamp("2026-03-01"))
    for chart, mark in [
        (charts.forest_chart(rows), "symbol"),
        (charts.contribution_chart(rows), "rect"),
        (charts.lift_history_chart(history), "symbol"),
    ]:
        scene = render_scene(chart)
        (shade,) = [item for item in scene["mark", "rect"] if item["fill"] == HARM]
        item = next(item for item in scene["mark", mark] if item is not shade)
        x, y = item["left"] + item.get("width", 0) / 2, item["top"]
        assert (
            0 <= x - shade["left"] <= shade["width"] and 0 <= y - shade["top"] <= shade["height"]
        ) == is_harm
        assert any(
            ("Lower" if is_harm else "Higher") + " is better" in text
            for text in get_texts(scene, "axis-title")
        )


def test_variation_has_the_same_color_in_every_chart(exports):
    results = Results.from_source(open_source(exports), scenario.SPECIAL_CHARACTER_ID)
    figures = [
        *chart_catalog.get_segment_figures(results, "revenue", "channel").values(),
        *chart_catalog.get_history_figures(results, "booking"),
    ]
    assert len(figures) == 5
    for figure in figures:
        scene = render_scene(figure.build_chart(width=WIDTH))
        names = ["".join(item["text"]) for item in scene["legend-label", "text"]]
        colors = dict(
            zip(names, (item.get("fill") for item in scene["legend-symbol", "symbol"]), strict=True)
        )
        assert (colors["<i>B</i>"], colors["C"]) == PALETTE[:2]
        assert colors.get("A (control)", CONTROL) == CONTROL


def test_evsi_curve_matches_the_decision_at_days_remaining(exports):
    results = Results.from_source(open_source(exports), scenario.SPECIAL_CHARACTER_ID)
    curve = results.evsi_curve.set_index("extra_days")["evsi"]
    assert curve[results.decision["days_remaining"]] == pytest.approx(results.decision["evsi"])
    value, power = (
        render_scene(figure.build_chart(width=WIDTH))
        for figure in chart_catalog.get_forecast_figures(results)
    )
    assert len(value["mark", "symbol"]) == len(curve)
    assert {"Significance test", "Interval with the prior"} <= set(get_texts(power, "legend-label"))


def test_long_labels_are_truncated_and_stay_distinct():
    start = "paid search, brand terms, retargeting of lapsed customers, "
    analysis = analyze_counts({start + "spring": (1, 2), start + "autumn": (1, 2), scenario.JAPANESE: (1, 2)})
    scene = render_scene(charts.forest_chart(analysis.table.query("dimension != 'overall'")))
    labels = [item["text"] for item in scene["axis-label", "text"] if isinstance(item["text"], list)]
    assert sorted(lines[1][-6:] for lines in labels) == ["autumn", "spring", scenario.JAPANESE[-6:]]
    assert max(len(line) for lines in labels for line in lines) <= 22


@pytest.mark.parametrize("name", ["a\x1b[2J\x00\uffff", "\"'\\ ) + datum.x", "__proto__", "two\nlines"])
def test_special_characters_render_in_every_name(name):
    counts = pd.DataFrame({"variation": ["A", name], "successes": [100, 120], "units": 1000})
    counts = counts.assign(**dict.fromkeys(["experiment_id", "metric", "dimension", "segment"], name))
    analysis = analyze_experiment_by_group(counts, control="A")
    rows = analysis.table.query("dimension != 'overall'")
    for chart in (analysis.chart(), charts.forest_chart(rows)):
        svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict(validate=False)))
        assert "".join(svg.itertext()).count(sanitize_text(name)) >= 2


def test_chart_exceeds_altairs_row_limit():
    chart = analyze_counts({f"s{number}": (100, 110, 120) for number in range(60)}).chart()
    (points,) = chart.to_dict(validate=False)["datasets"].values()
    assert len(points) > 5000


def test_chart_rejects_ambiguous_or_unknown_names():
    counts = pd.DataFrame({"variation": ["A", "B"], "successes": [1, 2], "failures": [9, 8]})
    both = analyze_experiment_by_group(
        counts.merge(pd.DataFrame({"experiment_id": ["x", "y"]}), "cross"), control="A"
    )
    with pytest.raises(InputError, match=r"has 2\. Name one, such as chart\(experiment='x'\)"):
        both.chart()
    with pytest.raises(InputError, match="Did you mean 'conversion'"):
        both.chart(experiment="y", metric="convrsion")
    with pytest.raises(InputError, match="Unknown dimension 'platform'"):
        both.chart(experiment="y", dimensions=["platform"])


def test_bi_recipe_returns_a_curve_for_each_segment_and_variation(exports):
    (query,) = re.findall(r"```sql\n(.*?)```", (REPOSITORY / "docs/bi-tools.md").read_text(), re.DOTALL)
    with duckdb.connect() as connection:
        points = connection.sql(query.replace("output/exports", str(exports))).df()
    assert points.groupby(["segment", "variation"]).ngroups == 2 * len(scenario.PLATFORMS)
    assert (points.groupby("segment")["height"].max() == 1).all()
