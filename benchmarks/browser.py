"""The real dashboard in headless Chromium, for its benchmark, its tests and its screenshot."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

HOST = "127.0.0.1"
WINDOW = {"width": 1280, "height": 900}
TIMEOUT_SECONDS = 45

_IS_DRAWN = """() =>
    document.querySelector('[data-testid=stApp][data-test-script-state=notRunning] .facetlift')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
    && !document.querySelector('[data-testid=stVegaLiteChart]:not(:has(.marks))')
"""


@contextmanager
def dashboard(source: Path) -> Iterator[str]:
    """Run `facetlift dashboard` on a free port, and yield its URL."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "facetlift", "dashboard", "--source", str(source), "--port", str(port)]
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.DEVNULL) as server:
        try:
            _wait_for_port(server, port)
            yield f"http://{HOST}:{port}"
        finally:
            server.terminate()


def _wait_for_port(server: subprocess.Popen, port: int) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.2)
    raise RuntimeError("The dashboard did not start.")


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, or else the one that `playwright install chromium` fetched."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser


def wait_until_drawn(page: Page) -> None:
    page.wait_for_function(_IS_DRAWN, timeout=TIMEOUT_SECONDS * 1000)


def offer(page: Page, widget: str, text: str) -> None:
    """Open a select box and type into it, so that the option is rendered however long the list is."""
    box = page.get_by_role("combobox", name=widget)
    box.click()
    box.fill(text)
    page.get_by_role("option", name=text, exact=True).wait_for()


def pick(page: Page, widget: str, text: str) -> None:
    offer(page, widget, text)
    page.get_by_role("option", name=text, exact=True).click()
