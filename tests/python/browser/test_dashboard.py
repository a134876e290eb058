import csv
import io
import re
import socket
import sys
from urllib.parse import urlsplit

import pandas as pd
import pyarrow.parquet as pq
import pytest
from browser.helpers import enter_text, open_page, parse_query, wait_for_query
from playwright.sync_api import expect
from support.host import Host
from support.inputs import day
from views import scenario

from benchmarks import browser
from facetlift import analyze_experiment_by_group, get_data_experiment_by_group
from facetlift.sources import read_table

pytestmark = pytest.mark.browser

SHIP_TO_SEGMENTS = "Ship to some segments"
COMPARISON_TABLES = "table.cards:not(.rollout)"


def find_dimension_headings(page):
    return page.locator(".facetlift h3", has_text=" by ")


def get_top(locator):
    return locator.first.bounding_box()["y"]


def test_list_shows_every_experiment_and_links_to_its_decision(page, url, exports):
    open_page(page, url, "")
    expect(page.locator("tbody tr")).to_have_count(9)
    expect(page.locator("h2.state")).to_have_text(
        ["Needs action (3)", "Running (4)", "Not started (1)", "Finished (1)"]
    )
    expect(page.get_by_text("Data up to 21 Mar 2026, 00:00 UTC")).to_be_visible()
    expect(page.locator("tbody tr").first).to_contain_text(
        re.compile("Search team.*Stop the harm from", re.S)
    )
    expect(page.locator("tbody tr").last).to_contain_text(re.compile("Growth.*Decided: Dropped", re.S))
    decision = read_table(exports, "ab__decisions", "filter_menu").iloc[0]
    row = page.get_by_role("row", name="New filter menu")
    for text in (SHIP_TO_SEGMENTS, f"{decision['rollout_lift']:+.1%}", "Differs by Platform", "Healthy"):
        expect(row).to_contain_text(text)
    expect(page.get_by_role("row", name="Short checkout")).to_contain_text(
        re.compile("Fix the data.*1 error", re.S)
    )

    expect(page.get_by_role("row", name="Next month")).not_to_contain_text("warning")

    browser.pick(page, "What to do", SHIP_TO_SEGMENTS)
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="New filter menu").click()
    expect(page.locator(".decision")).to_contain_text(decision["reason"])
    browser.wait_until_drawn(page)
    expect(find_dimension_headings(page)).to_have_text(
        ["Booking rate by Platform", "Booking rate by Marketing channel"]
    )
    assert (
        get_top(page.locator(".decision"))
        < get_top(page.locator(COMPARISON_TABLES))
        < get_top(page.locator(".marks"))
    )


def test_health_error_is_above_the_decision(page, url):
    open_page(page, url, experiment="checkout")
    expect(page.locator(".alert")).to_contain_text("Do not act")
    assert get_top(page.locator(".alert")) < get_top(page.locator(".decision"))


def test_better_and_worse_captions_differ_in_color(page, url):
    open_page(page, url, experiment="filter_menu", split="platform")
    better, worse = (
        page.locator(".marks text", has_text=f", {verdict}").first for verdict in ("better", "worse")
    )
    assert (better.get_attribute("fill"), worse.get_attribute("fill")) == ("#0b6b4a", "#a8321b")


def test_url_restores_selections_on_reload_and_back(page, url):
    open_page(page, url, experiment="checkout")
    browser.pick(page, "Experiment", "New filter menu")
    expect(page.locator(".decision")).to_contain_text(SHIP_TO_SEGMENTS)
    browser.pick(page, "Metric", "Revenue per visitor")
    page.wait_for_url(re.compile("metric=revenue"))
    browser.pick(page, "Who", "Platform: mobile")
    expect(find_dimension_headings(page)).to_have_text(
        ["Revenue per visitor by Marketing channel (Platform: mobile only)"]
    )
    page.get_by_text("Tables", exact=True).click()
    expect(page.locator(COMPARISON_TABLES)).to_have_count(3)
    texts = page.locator(COMPARISON_TABLES).all_inner_texts()
    assert parse_query(page.url) == {
        "experiment": ["filter_menu"],
        "metric": ["revenue"],
        "only": ["platform:mobile"],
        "view": ["Tables"],
    }

    page.reload()
    expect(page.locator(COMPARISON_TABLES)).to_have_count(3)
    assert page.locator(COMPARISON_TABLES).all_inner_texts() == texts
    page.go_back()
    expect(page.locator(COMPARISON_TABLES)).to_have_count(2)


def test_dimensions_can_be_added_and_cleared(page, url):
    open_page(page, url, experiment="filter_menu", split="channel")
    expect(find_dimension_headings(page)).to_have_text(["Booking rate by Marketing channel"])
    browser.pick(page, "Split by", "Platform")
    expect(find_dimension_headings(page)).to_have_text(
        ["Booking rate by Platform", "Booking rate by Marketing channel"]
    )
    assert parse_query(page.url)["split"] == ["channel", "platform"]
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Clear all").click()
    expect(find_dimension_headings(page)).to_have_count(0)
    page.reload()
    browser.wait_until_drawn(page)
    expect(find_dimension_headings(page)).to_have_count(0)


def test_segment_filter_shows_the_counts_of_that_segment(page, url):
    rows = scenario.create_inputs()
    buyers = {event["unit_id"] for event in rows.events}
    expected = {"experiment_id": "filter_menu", "variation": "B", "platform": "mobile", "channel": "email"}
    units = {row["unit_id"] for row in rows.exposures if expected.items() <= row.items()}
    open_page(page, url, experiment="filter_menu", only="platform:mobile", view="Tables")
    expect(page.get_by_role("row", name="email")).to_contain_text(f"{len(units & buyers)} of {len(units)}")


def test_html_and_markdown_in_names_stay_text(page, url):
    open_page(page, url, "")
    page.get_by_role("link", name=scenario.SPECIAL_CHARACTER_NAME).click()
    expect(page.locator(".decision")).to_contain_text("Keep running")
    assert parse_query(page.url)["experiment"] == [scenario.SPECIAL_CHARACTER_ID]
    expect(page.get_by_role("cell", name="<i>B</i>").first).to_be_visible()

    for view in ("Curves", "Contributions", "Lifts"):
        open_page(
            page, url, experiment=scenario.SPECIAL_CHARACTER_ID, split=["platform", "channel"], view=view
        )
        for name in ("<img src=x", "スマートフォン", "constructor"):
            expect(page.locator(".marks text", has_text=name)).to_have_count(1)
    tooltip = page.locator("#vg-tooltip-element")
    texts = []
    for point in page.locator(".marks", has_text="<img").locator(".mark-symbol.role-mark path").all():
        point.dispatch_event("pointermove")
        texts.append(tooltip.text_content())
    assert any(scenario.MARKUP in text for text in texts)

    browser.pick(page, "Who", f"Platform: {scenario.MARKUP}")
    expect(page.get_by_role("rowheader", name=scenario.MARKUP, exact=True)).to_be_visible()
    assert page.locator("img[src=x], a[href=x], .katex, .facetlift i").count() == 0
    assert page.title() == "Experiment"


def test_download_keeps_names_as_text(page, url):
    open_page(page, url, experiment="filter_menu")
    with page.expect_download() as download:
        page.get_by_role("button", name="Results").click()
    assert download.value.suggested_filename == "filter_menu_results.csv"
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert {"'=1+1", "'007", scenario.JAPANESE} <= {row["segment"] for row in rows}
    assert rows[0]["units"] == "4000"


def test_history_dates_are_utc_and_control_only_experiment_has_a_page(page, url):
    open_page(page, url, experiment=scenario.SPECIAL_CHARACTER_ID)
    days = page.locator(".marks", has_text="Cumulative lift").locator("text", has_text="Mar ")
    expect(days).to_have_text([f"Mar {number}" for number in range(16, 21)])
    open_page(page, url, experiment="solo")
    expect(page.get_by_text("Download as CSV")).to_be_visible()


def test_unknown_link_parameters_are_reset_with_a_notice(page, url):
    params = {"metric": "revenu", "only": "platform:mobil", "split": ["chanel", "platform"], "view": "Lift"}
    open_page(page, url, experiment="filter_menu", **params)
    notices = page.locator(".warnings", has_text="was reset")
    expect(notices).to_contain_text(
        [
            "Unknown metric 'revenu'. Did you mean 'revenue'?",
            "Unknown segment 'platform:mobil'. Did you mean 'platform:mobile'",
            "Unknown dimension 'chanel'. Did you mean 'channel'",
            "Unknown view 'Lift'. Did you mean 'Lifts'?",
        ]
    )
    wait_for_query(page, {"experiment": ["filter_menu"], "split": ["platform"]})
    page.get_by_text("Tables", exact=True).click()
    expect(notices).to_have_count(0)


def test_menu_opens_the_last_viewed_experiment_with_one_history_entry(page, url):
    open_page(page, url, experiment="checkout")
    page.get_by_role("link", name="All experiments").click()
    expect(page.locator("h2.state").first).to_be_visible()
    wait_for_query(page, {})
    history_length = page.evaluate("history.length")
    page.get_by_role("link", name="Experiment", exact=True).click()
    expect(page.locator(".decision")).to_contain_text("Fix the data")
    wait_for_query(page, {"experiment": ["checkout"]})
    assert page.evaluate("history.length") == history_length + 1
    page.go_back()
    expect(page.locator("h2.state").first).to_be_visible()


def test_search_and_owner_filter_ignore_case_and_filter_resets_when_owner_is_replaced(page, mutable_source):
    directory, url = mutable_source
    istanbul, zoe = "İstanbul home page banner", "Zoë's menu"
    names = page.locator("tbody th a")
    open_page(page, url, "")
    for query, expected in [("istanbul", istanbul), ("zoe", zoe), ("banner home", istanbul)]:
        enter_text(page, "Find", query)
        expect(names).to_have_text([expected])
    enter_text(page, "Find", "")
    expect(names).to_have_count(9)
    browser.offer(page, "Owner", "Ana")
    expect(page.get_by_role("option", name=re.compile("^ana$", re.I))).to_have_count(1)
    page.get_by_role("option", name="Ana", exact=True).click()
    expect(names).to_have_text([zoe, istanbul])

    decisions = read_table(directory, "ab__decisions")
    decisions.assign(owner="Bo").to_parquet(directory / "replacement.parquet")
    (directory / "replacement.parquet").replace(directory / "ab__decisions.parquet")
    expect(page.locator(".warnings", has_text="was reset")).to_contain_text("Unknown owner 'Ana'")
    expect(names).to_have_count(9)
    assert "owner" not in parse_query(page.url)


def test_experiment_without_results_says_when_they_come_and_has_no_warning_before_its_start(page, url):
    open_page(page, url, experiment="pending")
    expect(page.locator(".pending")).to_contain_text(
        re.compile("300 units have entered.*due on 26 Mar 2026, 09:00 UTC", re.S)
    )
    assert page.locator("table, .marks").count() == 0
    open_page(page, url, experiment="crossed")
    expect(page.get_by_role("row", name="Booking in a week")).to_contain_text("900 units pending")
    open_page(page, url, experiment="next_month")
    expect(page.get_by_text("This experiment has no results yet.")).to_be_visible()
    assert page.locator(".warnings").count() == 0


def test_imbalance_within_a_segment_is_shown_with_the_withheld_verdicts(page, url):
    open_page(page, url, experiment="crossed", only="channel:search", view="Tables")
    expect(page.get_by_role("cell", name="No verdict")).to_have_count(2)
    expect(page.locator(".warnings")).to_contain_text(
        re.compile("warning about the data for Marketing channel: search.*desktop", re.S)
    )
    expect(page.locator("mark", has_text="Verdicts are withheld")).to_be_visible()


def test_cards_name_their_metric_and_segment_and_plot_every_estimate(page, url, exports):
    open_page(
        page,
        url,
        experiment="filter_menu",
        metric="revenue",
        only=f"platform:{scenario.JAPANESE}",
        view="Lifts",
    )
    expect(page.locator(".facetlift h3")).to_contain_text(
        [
            f"Revenue per visitor by Marketing channel (Platform: {scenario.JAPANESE} only)",
            "Revenue per visitor: cumulative lift",
            "Revenue per visitor: chance to beat the control",
        ]
    )
    expect(page.locator(COMPARISON_TABLES).last).to_contain_text(re.compile(r"per unit, [\d,]+ units"))

    data = get_data_experiment_by_group(
        exports, "filter_menu", metric="revenue", within={"platform": scenario.JAPANESE}
    )
    rows = analyze_experiment_by_group(data).table.query("dimension == 'channel' and not is_control")
    chart = page.locator(".marks").first
    small_sample_count = int(rows["status"].ne("ok").sum())
    assert small_sample_count > 0
    expect(chart.locator("text", has_text="too little data")).to_have_count(small_sample_count)
    # An estimate has a point on the axis, or else an arrowhead at its edge.
    estimate_count = int(rows[["lift", "pooled_lift"]].notna().sum().sum())
    expect(chart.locator(".mark-symbol.role-mark path")).to_have_count(estimate_count)


def test_unknown_experiment_in_link_shows_no_results_until_one_is_selected(page, url):
    open_page(page, url, experiment="filtr_menu")
    expect(page.locator(".alert")).to_contain_text("Did you mean 'filter_menu'?")
    assert page.locator(".decision").count() == 0
    browser.pick(page, "Experiment", "Short checkout")
    expect(page.locator(".decision")).to_contain_text("Fix the data")


def test_filtered_segment_has_its_verdict_in_the_chart_and_download(page, url, exports):
    open_page(page, url, experiment="filter_menu", only="platform:mobile", split="")
    expect(page.locator(".marks").first).to_contain_text(re.compile(r"mobile.*−[\d.]+%, worse"))
    open_page(page, url, experiment="filter_menu", only="platform:mobile")
    with page.expect_download() as download:
        page.get_by_role("button", name="Results").click()
    assert download.value.suggested_filename == "filter_menu_results_booking_platform_mobile.csv"
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    stored = read_table(exports, "ab__posteriors", "filter_menu").set_index(
        ["metric", "segment", "variation"]
    )
    assert (rows[1]["segment"], rows[1]["verdict"]) == ("mobile", "worse")
    assert float(rows[1]["pooled_lift"]) == stored.at[("booking", "mobile", "B"), "pooled_lift"]
    assert {(row["within"], row["dimension"]) for row in rows[2:]} == {("platform: mobile", "channel")}


def test_filtered_ratio_has_consistent_parts_and_quantile_explains_missing_split(page, url):
    open_page(page, url, experiment="arabic", metric="order_value", only="platform:mobile", view="Tables")
    for name in ("Order value", "mobile", "search"):
        row = page.locator("tr", has=page.get_by_role("rowheader", name=re.compile(f"^{name}")))
        text = row.locator("[data-label='Measured lift']").inner_text().replace("−", "-")
        lifts = re.search(r"(\S+)%.*Spend per visitor (\S+)%.*Booking rate (\S+)%", text, re.S).groups()
        ratio, numerator, denominator = (1 + float(lift) / 100 for lift in lifts)
        assert numerator / denominator == pytest.approx(ratio, abs=0.005)
    browser.pick(page, "Metric", "Large orders")
    expect(page.get_by_text("cannot be split within a segment")).to_be_visible()
    expect(page.locator(".marks").first).to_contain_text("mobile")
    expect(page.get_by_role("heading", name="Large orders (Platform: mobile only)")).to_be_visible()


def test_project_findings_are_above_the_list(page, mutable_source):
    directory, url = mutable_source
    findings = {
        "experiment_id": [None, "solo", "six_arms"],
        "check_name": ["unusable_rows", "stale_events", "stale_events"],
        "message": ["Rows lack an id.", "Orders end early.", "Orders end early."],
    }
    pd.DataFrame(findings).assign(severity="warning").to_parquet(directory / "ab__health.parquet")
    open_page(page, url, "")
    expect(page.locator(".warnings p")).to_have_text(["Orders end early.", "Rows lack an id."])
    assert get_top(page.locator(".warnings")) < get_top(page.locator("table"))


def test_exports_of_the_first_release_have_every_page(page):
    with browser.dashboard(scenario.STORED_BY_0_1) as url:
        open_page(page, url, "")
        expect(page.locator("h2.state")).to_have_text(["Needs action (1)", "Running (1)", "Finished (1)"])
        open_page(page, url, experiment="loyalty_banner", only="platform:mobile")
        expect(find_dimension_headings(page)).to_have_text(
            ["Booking rate by Loyalty tier (Platform: mobile only)"]
        )
        expect(page.get_by_text("The value of more days")).to_be_visible()


def test_project_without_experiments_shows_a_message(page, mutable_source):
    directory, url = mutable_source
    for path in directory.glob("*.parquet"):
        pq.write_table(pq.read_table(path).slice(0, 0), path)
    for path in ("", "experiment"):
        page.goto(f"{url}/{path}")
        expect(page.get_by_text("No experiment is defined yet")).to_be_visible()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has 127.0.0.2 without set-up")
def test_server_listens_on_one_loopback_address(url):
    """A server on every address would hold this port on 127.0.0.2 too."""
    with socket.create_server(("127.0.0.2", urlsplit(url).port)) as second_socket:
        assert second_socket.getsockname() == ("127.0.0.2", urlsplit(url).port)


@pytest.mark.parametrize("source", ["exports", "warehouse.duckdb"])
def test_open_page_updates_after_each_dbt_run(page, tmp_path, source):
    host, rows = Host(tmp_path), scenario.create_inputs()
    with browser.dashboard(tmp_path / source) as url:
        open_page(page, url, experiment="filter_menu")
        expect(page.locator(".facetlift")).to_contain_text(
            re.compile("No results yet.*--source.*dbt deps.*dbt run", re.S)
        )
        rows.as_of = day(5)
        scenario.build_exports(host, rows)
        expect(page.locator(COMPARISON_TABLES).first).to_contain_text("of 2,000")
        browser.wait_until_drawn(page)
        rows.as_of = day(20)
        scenario.build_exports(host, rows)
        expect(page.locator(COMPARISON_TABLES).first).to_contain_text("of 4,000")
        expect(page.locator(".decision")).to_contain_text(SHIP_TO_SEGMENTS)
