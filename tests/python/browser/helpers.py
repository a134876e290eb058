from urllib.parse import parse_qs, urlencode, urlsplit

from benchmarks import browser


def open_page(page, url, path="experiment", **params):
    page.goto(f"{url}/{path}?{urlencode(params, doseq=True)}")
    browser.wait_until_drawn(page)


def parse_query(url):
    return parse_qs(urlsplit(url).query, keep_blank_values=True)


def wait_for_query(page, expected):
    page.wait_for_url(lambda url: parse_query(url) == expected)
    browser.wait_until_drawn(page)


def enter_text(page, label, text):
    box = page.get_by_role("textbox", name=label)
    box.fill(text)
    box.press("Enter")
