"""Layout on narrow screens and in print, with long names and right-to-left names."""

import base64
import re

import pytest
from browser.helpers import open_page
from playwright.sync_api import expect
from views import scenario

from facetlift.report import write_report

pytestmark = pytest.mark.browser

PHONE, LAPTOP, DESKTOP = 360, 1024, 1280
A4_WIDTH, A4_HEIGHT = 703, 1032  # in CSS pixels, within the report's margins
FIND_CLIPPED_ELEMENTS = """selector => [...document.querySelectorAll(selector)].filter(element => {
    const box = element.getBoundingClientRect()
    const card = element.closest('.scroll, [data-testid=stVerticalBlock], body').getBoundingClientRect()
    return !element.checkVisibility() || box.left < 0 || box.right > Math.min(card.right, innerWidth) + 1
        || element.scrollWidth > element.clientWidth + 1
}).map(element => element.outerHTML.slice(0, 200))"""
# Words of up to 12 letters that are laid out on more than one line.
FIND_BROKEN_WORDS = r"""() => [...document.querySelectorAll('.facetlift *')].flatMap(
    element => [...element.childNodes].filter(node => node.nodeType === Node.TEXT_NODE)
).flatMap(node => [...node.data.matchAll(/(?<!\S)[a-z]{2,12}(?!\S)/gi)].filter(word => {
    const range = new Range()
    range.setStart(node, word.index)
    range.setEnd(node, word.index + word[0].length)
    return new Set([...range.getClientRects()].map(box => box.top)).size > 1
}).map(word => word[0]))"""
# Lays the report out in columns of one page each, which fragment by the same CSS rules as pages do.
PAGINATE = f"""() => {{
    document.body.style.cssText =
        'columns: {A4_WIDTH}px 1; column-gap: 0; column-fill: auto; height: {A4_HEIGHT}px'
    const pages = []
    for (const element of document.querySelectorAll('h2, h3, figcaption, thead, tbody, tbody th, img, p')) {{
        for (const box of element.getClientRects()) {{
            const page = pages[Math.floor((box.left + 1) / {A4_WIDTH})] ??= {{bottom: 0, headings: ''}}
            page.bottom = Math.max(page.bottom, box.bottom)
            const heading = element.matches('tbody') ? element.parentElement.tHead : element
            if (!element.matches('img, p')) page.headings += heading.textContent
        }}
    }}
    return pages
}}"""


def assert_fits_viewport(page, selector):
    assert page.locator(selector).count() > 5
    assert page.evaluate(FIND_CLIPPED_ELEMENTS, selector) == []
    assert page.evaluate(FIND_BROKEN_WORDS) == []


def measure_smallest_chart_text(page):
    """Return the smallest font size in any chart, in CSS pixels after scaling."""
    page.wait_for_function("[...document.images].every(image => image.complete)")
    images = page.locator("img").evaluate_all(
        "images => images.map(image => [image.currentSrc, image.width])"
    )
    sizes = []
    for data_url, displayed_width in images:
        svg = base64.b64decode(data_url.split(",")[1]).decode()
        scale = displayed_width / float(re.search(r'<svg[^>]* width="([\d.]+)"', svg)[1])
        sizes += [scale * float(size) for size in re.findall(r'font-size="([1-9][\d.]*)px"', svg)]
    return min(sizes)


@pytest.mark.parametrize("experiment", ["six_arms", "filter_menu"])
def test_report_is_readable_at_every_width_and_in_print(page, exports, tmp_path, experiment):
    page.goto(write_report(exports, experiment, tmp_path / "report.html").as_uri())
    for width in (DESKTOP, LAPTOP, PHONE):
        page.set_viewport_size({"width": width, "height": 900})
        assert measure_smallest_chart_text(page) >= 10
        assert_fits_viewport(page, "td, img, p")

    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": A4_HEIGHT})
    assert_fits_viewport(page, "td, img, p")
    metrics = page.locator(".metric h2").all_inner_texts()
    assert len(metrics) == 2
    assert all(heading.startswith(tuple(metrics)) for heading in page.locator("h3").all_inner_texts())
    _, *printed_pages = page.evaluate(PAGINATE)
    assert len(printed_pages) > 1
    assert [p for p in printed_pages if not any(metric in p["headings"] for metric in metrics)] == []
    heights = [printed["bottom"] for printed in printed_pages[:-1]]
    assert sum(heights) / len(heights) > 0.8 * A4_HEIGHT


def test_dashboard_fits_every_width(page, url):
    for path, params, selector in [
        ("", {}, "td"),
        ("experiment", {"experiment": "filter_menu"}, "td, .marks"),
        *(
            ("experiment", {"experiment": "six_arms", "view": view}, "td, .marks")
            for view in ("Curves", "Lifts", "Tables")
        ),
    ]:
        open_page(page, url, path, **params)
        for width in (PHONE, LAPTOP, DESKTOP):
            page.set_viewport_size({"width": width, "height": 900})
            assert_fits_viewport(page, selector)


def compute_contrast_on_white(hex_color):
    """The contrast ratio of WCAG 2."""
    channels = [value / 255 for value in bytes.fromhex(hex_color.removeprefix("#"))]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)


def test_chart_text_of_six_arms_has_readable_contrast(page, url):
    open_page(page, url, experiment="six_arms", split="platform")
    chart = page.locator(".marks").first
    expect(chart).to_contain_text(", worse")
    colors = chart.locator("text").evaluate_all("texts => texts.map(text => text.getAttribute('fill'))")
    assert min(map(compute_contrast_on_white, colors)) >= 4.5


def test_arabic_names_keep_their_order_in_the_reason(page, url):
    open_page(page, url, experiment="arabic")
    names = page.locator(".decision p").first.locator("bdi")
    assert set(names.all_inner_texts()) == set(scenario.ARABIC)
    positions = [(round(box["y"]), box["x"]) for box in (name.bounding_box() for name in names.all())]
    assert positions == sorted(positions)
