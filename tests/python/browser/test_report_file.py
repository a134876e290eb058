import subprocess
import sys

import pytest
from playwright.sync_api import expect
from views import scenario

pytestmark = pytest.mark.browser


def test_report_opens_offline_with_every_chart_and_names_as_text(page, exports, tmp_path):
    path = tmp_path / "report.html"
    command = ["report", scenario.SPECIAL_CHARACTER_ID, "--source", exports, "--output", path]
    subprocess.run([sys.executable, "-m", "facetlift", *command], check=True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.context.set_offline(True)
    page.goto(path.as_uri())

    assert requests == [path.as_uri()]
    assert page.title() == scenario.SPECIAL_CHARACTER_NAME
    expect(page.locator(".decision h2")).to_contain_text("Keep running")
    expect(page.get_by_role("rowheader", name=scenario.MARKUP, exact=True)).to_have_count(2)
    assert page.locator("script, a, i, img:not([src^='data:'])").count() == 0
    # Primary metric: two dimensions three ways, two of history, two of outlook. Other: curves and history.
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) == 10 + 4
    assert min(widths) > 400
