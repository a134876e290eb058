"""Every pair of a page's controls works in both orders, and updates the URL."""

import re
from itertools import permutations

import pytest
from browser.helpers import enter_text, open_page, parse_query, wait_for_query
from playwright.sync_api import expect

from benchmarks import browser
from facetlift import plan

pytestmark = pytest.mark.browser


def assert_query_applied(page, expected):
    """Wait until the URL has exactly the `expected` parameters, and the page has no error or reset notice."""
    wait_for_query(page, expected)
    assert page.get_by_text("was reset").count() == 0
    assert page.locator("[data-testid=stException], .alert").all_inner_texts() == []


LIST_CONTROLS = {
    "find": ("arms", lambda page: enter_text(page, "Find", "arms")),
    "action": ("keep_control", lambda page: browser.pick(page, "What to do", "Keep the control")),
    "owner": ("Growth", lambda page: browser.pick(page, "Owner", "Growth")),
}
EXPERIMENT_CONTROLS = {
    "experiment": (["filter_menu"], lambda page: browser.pick(page, "Experiment", "New filter menu")),
    "metric": (["revenue"], lambda page: browser.pick(page, "Metric", "Revenue per visitor")),
    "only": (["channel:email"], lambda page: browser.pick(page, "Who", "Marketing channel: email")),
    "split": ([""], lambda page: page.get_by_role("button", name="Clear all").click()),
    "view": (["Lifts"], lambda page: page.get_by_text("Lifts", exact=True).click()),
}
PLANNER_FIELDS = {
    "traffic": ("Units entering a day", 900_000),
    "arms": ("Variations, with the control", 3),
    "lift": ("Lift worth finding", 8),
    "min_lift": ("Lift at which shipping pays", 1),
    "window": ("Days a unit has to convert", 1),
    "power": ("Wanted chance to detect it", 85),
    "level": ("Interval level", 90),
    "prior": ("Spread of your past lifts", 6),
    "cuped": ("Variance removed by CUPED", 10),
}


def test_list_filters_combine_in_any_order(page, url):
    for pair in permutations(LIST_CONTROLS, 2):
        open_page(page, url, "")
        params = {}
        for key in pair:
            value, choose = LIST_CONTROLS[key]
            choose(page)
            assert_query_applied(page, params := {**params, key: [value]})
        expect(page.locator("tbody th a")).to_have_text(["Arabic arms"])
        page.reload()
        expect(page.locator("tbody th a")).to_have_text(["Arabic arms"])


def test_experiment_controls_combine_in_any_order(page, url):
    for pair in permutations(EXPERIMENT_CONTROLS, 2):
        if pair == ("split", "view"):
            continue  # with no split, there is no view to choose
        open_page(page, url, experiment="q1/test & 'more' #2")
        params = parse_query(page.url)
        for key in pair:
            value, choose = EXPERIMENT_CONTROLS[key]
            choose(page)
            retained = {
                name: values for name, values in params.items() if key != "experiment" or name == "view"
            }
            assert_query_applied(page, params := {**retained, key: value})


def test_planner_fields_combine_in_any_order(page, url):
    open_page(page, url, "plan", traffic=800_000)
    page.get_by_text("More settings").click()
    params = parse_query(page.url)

    def change_field(key):
        is_amount = params.get("kind") == ["An amount"]
        if key == "kind":
            value = "A rate" if is_amount else "An amount"
            page.get_by_text(value, exact=True).click()
        else:
            baseline = ("sd", "Standard deviation", 20) if is_amount else ("rate", "Rate today", 20)
            key, label, number = baseline if key == "baseline" else (key, *PLANNER_FIELDS[key])
            value = str(number + (params.get(key) == [str(number)]))
            enter_text(page, label, value)
        params[key] = [value]
        assert_query_applied(page, params)

    # Each ordered pair of fields is changed consecutively.
    keys = ["kind", "baseline", *PLANNER_FIELDS]
    for index, first in enumerate(keys[:-1]):
        change_field(first)
        for second in keys[index + 1 :]:
            change_field(second)
            change_field(first)
    displayed = page.locator("dd b").all_inner_texts()
    page.reload()
    expect(page.locator("dd b")).to_have_text(displayed)


def test_stale_poll_does_not_undo_a_selection(page, url):
    """The selection is delayed until after a poll, so that the poll has the old URL and values."""
    held_messages, is_holding = [], False

    def relay_messages(route):
        server = route.connect_to_server()
        route.on_message(
            lambda message: held_messages.append((server, message)) if is_holding else server.send(message)
        )

    page.route_web_socket(re.compile("/_stcore/stream"), relay_messages)
    open_page(page, url, experiment="filter_menu")
    browser.pick(page, "Who", "Platform: mobile")
    assert_query_applied(page, {"experiment": ["filter_menu"], "only": ["platform:mobile"]})
    page.wait_for_timeout(2500)
    browser.offer(page, "Experiment", "Six arms")
    is_holding = True
    page.get_by_role("option", name="Six arms").click()
    page.wait_for_timeout(2500)
    assert len(held_messages) >= 2
    is_holding = False
    for server, message in held_messages:
        server.send(message)
        page.wait_for_timeout(30)
    page.wait_for_timeout(4500)
    assert parse_query(page.url) == {"experiment": ["six_arms"]}
    expect(page.get_by_role("combobox", name="Who")).to_have_value("Everyone")
    expect(page.locator(".decision")).to_contain_text("Error rate")


def test_planner_matches_the_library_and_answers_in_the_forms_units(page, url):
    open_page(page, url, "plan", rate=10, traffic="4k", window=7)
    expect(page.locator("dd b").first).to_have_text(str(plan(0.1, 4000).days_frequentist))
    expect(page.locator(".marks")).to_contain_text("Significance test")
    expect(page.get_by_text("a prior of standard deviation 5%")).to_be_visible()
    expect(page.get_by_text("the 7-day window")).to_be_visible()


def test_planner_errors_use_the_forms_labels_and_units(page, url):
    open_page(page, url, "plan")
    page.get_by_text("More settings").click()
    for label, text, expected in [
        ("Rate today", "150", "Rate today (%) is 150. It must be a number from 0.0001 to 99.99."),
        ("Rate today", "99", "would take the rate to 103.95%"),
        ("Lift worth finding", "0", "Lift worth finding (%) is 0"),
        ("Lift worth finding", "2,5", "Lift worth finding (%) is “2,5”. Write a number, with a point"),
        ("Lift worth finding", "0.000001", "over 100,000 days. Raise “Lift worth finding (%)”"),
        ("Interval level", "0.95", "Interval level (%) is 0.95. It must be a number from 50 to 99.99."),
        ("Units entering a day", "10.000", "could mark thousands or decimals. Write 10000 or 10."),
    ]:
        enter_text(page, label, text)
        expect(page.locator(".alert")).to_contain_text(expected)
        browser.wait_until_drawn(page)
