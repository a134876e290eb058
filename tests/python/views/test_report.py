import base64
import re
from html import escape, unescape

import numpy as np
import pandas as pd
import pytest
from views import scenario

from facetlift import InputError, analyze_experiment_by_group, get_advice, get_data_experiment_by_group
from facetlift.inputs.unit_rows import moments, quantile_moments
from facetlift.pages.images import encode_image, render_concurrently
from facetlift.report import write_analysis_report, write_report
from facetlift.sources import read_table
from facetlift.sources.ratios import add_ratio_parts
from facetlift.wording import signed_percent

RATIO_COLUMNS = {"kind": "ratio", "numerator": "revenue", "denominator": "orders"}
COUNTS = pd.DataFrame({"variation": ["A", "B"], "successes": [100, 123], "failures": [900, 877]})


def extract_text(html):
    html = re.sub("</?bdi>", "", html)
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL)).split())


def extract_svgs(html):
    return [
        base64.b64decode(data).decode()
        for data in re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', html)
    ]


def test_report_starts_with_the_decision_and_rollout(exports, tmp_path):
    html = write_report(exports, "filter_menu", tmp_path / "report.html").read_text("utf-8")
    text = extract_text(html)
    reason = read_table(exports, "ab__decisions", "filter_menu")["reason"].item()
    assert text.index("Ship to some segments") < text.index(reason) < text.index("Measured lift")
    plan = re.search("Platform Gets Share(.*?)Measured lift", text)[1]
    assert re.search(r"desktop B [\d.]+% \+[\d.]+%", plan) and re.search(r"mobile A [\d.]+% no change", plan)
    assert "The effect differs by Platform:" not in text  # which would quote a second lift for desktop
    assert text.index("Booking rate by Platform") < text.index("Booking rate by Marketing channel")
    assert scenario.MARKUP in text
    assert "<img src=x" not in html


def test_notebook_shows_the_rollout_and_as_of(exports):
    advice = get_advice(exports, "filter_menu")
    assert re.search(
        r"data up to 21 Mar 2026.*mobile A [\d.]+% no change", extract_text(advice._repr_html_())
    )
    assert re.search(r"21 Mar 2026.*Ship to some segments.*mobile +A", repr(advice), re.DOTALL)
    assert "Not started" in get_advice(exports, "next_month")._repr_html_()


def test_heterogeneous_segment_is_named_with_its_pooled_lift(exports, tmp_path):
    data = get_data_experiment_by_group(exports, "filter_menu", metric="booking", dimensions="platform")
    analysis = analyze_experiment_by_group(data)
    pooled = analysis.table.query("segment == 'mobile' and not is_control")["pooled_lift"].item()
    html = analysis._repr_html_()
    assert re.search(
        rf"by Platform: the pooled lift is .*−{-pooled:.1%} in mobile \(worse\)", extract_text(html)
    )
    assert re.search(r"measured −[\d.]+%, worse", extract_svgs(html)[0])


def test_ratio_shows_both_parts_and_quantile_shows_its_level(tmp_path):
    """B adds small orders, so order value falls while revenue rises."""
    generator = np.random.default_rng(2)
    rows = []
    for variation, small in [("A", 0), ("B", 1)]:
        large = generator.poisson(1, 4000)
        orders = large + small * generator.poisson(1, 4000)
        revenue = 100 * large + 20 * (orders - large)
        waits = generator.exponential(size=4000)
        rows += [
            {"variation": variation, **row}
            for row in (
                {"metric": "orders", **moments(orders)},
                {"metric": "revenue", **moments(revenue)},
                {
                    "metric": "order value",
                    "kind": "ratio",
                    "numerator": "revenue",
                    "denominator": "orders",
                    "is_primary": True,
                    **moments(revenue, denominator=orders),
                },
                {"metric": "wait", "kind": "quantile", **quantile_moments(waits, range(4000), 0.95)},
            )
        ]
    analysis = analyze_experiment_by_group(pd.DataFrame(rows), control="A")
    lifts = analysis.table.query("not is_control").set_index("metric")["lift"].map(signed_percent)
    parts = [f"revenue {lifts['revenue']}", f"orders {lifts['orders']}"]
    html = write_analysis_report(analysis, tmp_path / "report.html").read_text("utf-8")
    line = extract_text(html).split("order value primary · revenue ÷ orders")[1].split("Worse")[0]
    assert all(part in line and part in extract_svgs(html)[0] for part in parts)
    alone = analyze_experiment_by_group(pd.DataFrame(rows).query("kind == 'ratio'"), control="A")
    assert all(part in extract_text(alone._repr_html_()) for part in parts)
    assert re.search(r"wait 95% of values are below this B [23]\.\d\d 4,000 units", extract_text(html))


@pytest.mark.parametrize("adjusted_metric", ["revenue", "order value"])
def test_ratio_parts_divide_to_its_lift_whichever_metric_has_cuped(adjusted_metric):
    """B's customers spent 3% less before the experiment, so CUPED moves the lift of `adjusted_metric`."""
    generator = np.random.default_rng(3)
    rows = []
    for variation, scale in [("A", 1), ("B", 0.97)]:
        orders = 1 + generator.poisson(1, 1000)
        earlier_revenue = scale * orders * generator.gamma(4, 25, 1000)
        revenue = earlier_revenue + generator.normal(0, 10, 1000)
        covariates = {
            "revenue": {"covariate": earlier_revenue},
            "order value": {"covariate": earlier_revenue, "denominator_covariate": orders},
        }
        for metric, values, arguments, columns in [
            ("orders", orders, {}, {}),
            ("revenue", revenue, {}, {}),
            ("order value", revenue, {"denominator": orders}, RATIO_COLUMNS),
        ]:
            arguments |= covariates[metric] if metric == adjusted_metric else {}
            rows.append({"variation": variation, "metric": metric, **columns, **moments(values, **arguments)})
    table = add_ratio_parts(analyze_experiment_by_group(pd.DataFrame(rows), control="A").table)
    table = table.query("not is_control").set_index("metric")
    assert list(table["variance_reduction"].dropna().index) == [adjusted_metric]
    ratio = table.loc["order value"]
    assert (1 + ratio["numerator_lift"]) / (1 + ratio["denominator_lift"]) == pytest.approx(1 + ratio["lift"])
    assert ratio["denominator_lift"] == pytest.approx(table.at["orders", "lift"])


def test_health_error_precedes_the_decision(exports, tmp_path):
    text = extract_text(write_report(exports, "checkout", tmp_path / "report.html").read_text("utf-8"))
    message = read_table(exports, "ab__health", "checkout").query("severity == 'error'")["message"].iloc[0]
    assert text.index("Do not act") < text.index(message) < text.index("Fix the data")
    assert "Better" not in text


def test_experiment_without_data_has_a_report(exports, tmp_path):
    html = write_report(exports, "next_month", tmp_path / "report.html").read_text("utf-8")
    assert re.search("Starts 10 Apr 2026.*no results yet", extract_text(html))
    assert extract_svgs(html) == []


def test_control_only_experiment_is_shown_once_without_a_verdict(exports, tmp_path):
    text = extract_text(write_report(exports, "solo", tmp_path / "report.html").read_text("utf-8"))
    assert len(re.findall(r"\d+ of 30 ", text)) == 1
    assert "No verdict" in text


def test_counts_produce_a_report_and_a_notebook_display(tmp_path):
    analysis = analyze_experiment_by_group(COUNTS, control="A")
    report = write_analysis_report(analysis, tmp_path / "report.html", title="<b>Mine</b>").read_text("utf-8")
    assert f"<h1>{escape('<b>Mine</b>')}</h1>" in report
    for html in (report, analysis._repr_html_()):
        assert re.search(
            r"B 10\.0% 100 of 1,000 12\.3% 123 of 1,000 \+2\d\.\d% .* 94\.9% Unclear",
            extract_text(html),
        )
        (svg,) = extract_svgs(html)
        assert "A (control)" in svg
        assert "<script" not in html


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"variation": ["A", "B"], "successes": [0, 0], "failures": [0, 0]}, "no results yet"),
        (
            {"variation": ["A", "B"], "segment": ["x", "y"], "successes": [0, 1], "failures": [1, 0]},
            "No data",
        ),
        (
            {"variation": ["A", "B"], "units": [1, 1], "sample_mean": [2, 3], "sample_variance": [None] * 2},
            "per unit, 1 unit ",
        ),
        (
            {"variation": ["A", "B"], "units": [90, 90], "sample_mean": [0, 0], "sample_variance": [0, 0]},
            "per unit, 90 units",
        ),
    ],
)
def test_degenerate_data_is_reported_without_nan(columns, expected, tmp_path):
    analysis = analyze_experiment_by_group(pd.DataFrame(columns), control="A")
    html = write_analysis_report(analysis, tmp_path / "report.html").read_text("utf-8")
    assert expected in extract_text(html)
    assert not re.search(
        r"\b(nan|none|na|undefined)\b", extract_text(html + "".join(extract_svgs(html))), re.IGNORECASE
    )


def test_concurrent_rendering_equals_sequential_rendering():
    charts = [
        analyze_experiment_by_group(COUNTS.assign(successes=[100, n]), control="A").chart() for n in (90, 150)
    ]

    def render_page(encode):
        return escape("<image 0>") + "".join(f'<img src="{encode(chart)}">' for chart in charts)

    assert render_concurrently(render_page) == render_page(encode_image)


def test_invalid_path_or_too_many_experiments_raises(tmp_path):
    with pytest.raises(InputError, match="directory that exists"):
        write_analysis_report(
            analyze_experiment_by_group(COUNTS, control="A"), tmp_path / "no" / "report.html"
        )
    many = analyze_experiment_by_group(
        COUNTS.merge(pd.DataFrame({"experiment_id": range(51)}), "cross"), control="A"
    )
    with pytest.raises(InputError, match="1 to 50 experiments"):
        write_analysis_report(many, tmp_path / "report.html")
    assert "first of 51 experiments" in many._repr_html_()
