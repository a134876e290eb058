"""Redraw the images in this directory from the built demo: `python -m docs.images.draw [EXPORTS]`."""

import io
import sys
from pathlib import Path

from PIL import Image

import facetlift
from benchmarks import browser

OUTPUT_DIRECTORY = Path(__file__).parent


def save_image(png: bytes, name: str) -> None:
    """Save `png` with a 256-colour palette, which makes the file a third of the size."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        OUTPUT_DIRECTORY / name, optimize=True
    )


def main(exports: Path) -> None:
    data = facetlift.get_data_experiment_by_group(exports, "filter_menu", metric="booking")
    chart = facetlift.analyze_experiment_by_group(data).chart(dimensions=["overall", "platform"])
    png = io.BytesIO()
    chart.properties(padding=16).save(png, format="png", scale_factor=2)
    save_image(png.getvalue(), "facets.png")

    with browser.dashboard(exports) as url, browser.chromium() as chromium:
        page = chromium.new_page(viewport={"width": 1200, "height": 1480})
        page.goto(f"{url}/experiment?experiment=filter_menu")
        browser.wait_until_drawn(page)
        save_image(page.screenshot(), "dashboard.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "output/exports"))
