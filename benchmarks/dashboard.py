"""Time from a click to the redrawn page, with the demo's experiments and with 2,000.

`python -m benchmarks.dashboard [EXPORTS]` reads the built demo, and makes the 2,000 by repeating it.
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import duckdb
from playwright.sync_api import Page

from benchmarks import browser
from facetlift.engines import exports
from facetlift.engines.duckdb import DuckDB
from facetlift.sources.reading import read_table

EXPERIMENTS = 2000
VISITED = ["New filter menu", "Home page hero image", "Price alerts", "Loyalty banner", "Trip bundles"]
CHANGES = {"Metric": "Support contact rate", "Who": "Platform: mobile"}
CHARTS_CHANGED = {"Experiment": 6, "Metric": 4, "Who": 2}  # counted from the top of the page
# The outline of the first curve or line in each chart.
_SHAPES = """[...document.querySelectorAll('[data-testid=stVegaLiteChart]')].map(
    chart => chart.querySelector(':is(.mark-area, .mark-line).role-mark path')?.getAttribute('d'))"""


def replicate_exports(demo: Path, directory: Path) -> None:
    """Write exports with `EXPERIMENTS` experiments, in the layout that dbt writes."""
    ids = read_table(demo, "ab__experiments")["experiment_id"].tolist()
    with duckdb.connect() as connection:
        connection.execute(
            """create table copies as
            select $ids[range % len($ids) + 1] as experiment_id, range // len($ids) as copy
            from range($count)""",
            {"ids": ids, "count": EXPERIMENTS},
        )
        relations = {}
        for path in demo.glob("ab__*.parquet"):
            table = connection.read_parquet(str(path))
            table.create_view(path.stem)
            renamed = ", ".join(
                f"{column} || if(copy = 0, '', ' ' || copy) as {column}"
                for column in ("experiment_id", "experiment_name")
                if column in table.columns
            )
            relations[path.stem] = connection.sql(
                f"select * exclude (copy) replace ({renamed}) "
                f"from {path.stem} join copies using (experiment_id)"
            )
        exports.export(DuckDB(connection), relations, str(directory), exports.Writer("prod", "demo", "main"))


def measure_redraw_seconds(page: Page, widget: str, option: str) -> float:
    """Return the time from the click until the last chart of the new page is drawn."""
    browser.offer(page, widget, option)
    before = page.evaluate(_SHAPES)[: CHARTS_CHANGED[widget]]
    start = time.perf_counter()
    page.keyboard.press("Enter")
    page.wait_for_function(f"before => !{_SHAPES}.some(shape => before.includes(shape))", arg=before)
    browser.wait_until_drawn(page)
    return time.perf_counter() - start


def measure_widgets(source: Path) -> dict[str, float]:
    """Return median seconds by widget. No experiment is visited twice, so there is no cache hit."""
    seconds = defaultdict(list)
    with browser.dashboard(source) as url, browser.chromium() as chromium:
        page = chromium.new_page(viewport=browser.WINDOW)
        page.goto(f"{url}/experiment?experiment=aa_check")
        browser.wait_until_drawn(page)
        for name in VISITED:
            for widget, option in {"Experiment": name, **CHANGES}.items():
                seconds[widget].append(measure_redraw_seconds(page, widget, option))
    return {widget: statistics.median(times) for widget, times in seconds.items()}


def main(demo: Path = Path("output/exports")) -> None:
    with tempfile.TemporaryDirectory() as directory:
        replicate_exports(demo, Path(directory))
        demo_seconds, replicated_seconds = measure_widgets(demo), measure_widgets(Path(directory))
    print(f"| Widget | The demo | {EXPERIMENTS:,} experiments | Ratio |\n|---|---|---|---|")
    for widget, before in demo_seconds.items():
        after = replicated_seconds[widget]
        print(f"| {widget} | {before:.2f} s | {after:.2f} s | {after / before:.2f} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:2]))
