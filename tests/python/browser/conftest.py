import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, Page, expect
from support.host import Host
from views import scenario

from benchmarks import browser

expect.set_options(timeout=browser.TIMEOUT_SECONDS * 1000)


@pytest.fixture(scope="session")
def chromium() -> Iterator[Browser]:
    with browser.chromium() as instance:
        yield instance


@pytest.fixture(scope="session")
def exports(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return scenario.build_exports(Host(tmp_path_factory.mktemp("browser")), scenario.create_inputs())


@pytest.fixture(scope="session")
def url(exports: Path) -> Iterator[str]:
    with browser.dashboard(exports) as address:
        yield address


@pytest.fixture(scope="session")
def mutable_dashboard(tmp_path_factory: pytest.TempPathFactory) -> Iterator[tuple[Path, str]]:
    directory = tmp_path_factory.mktemp("mutable_exports")
    with browser.dashboard(directory) as address:
        yield directory, address


@pytest.fixture
def mutable_source(mutable_dashboard: tuple[Path, str], exports: Path) -> tuple[Path, str]:
    """A fresh copy of `exports` that a test may overwrite, and the URL of the dashboard that reads it."""
    shutil.copytree(exports, mutable_dashboard[0], dirs_exist_ok=True)
    return mutable_dashboard


@pytest.fixture
def page(chromium: Browser) -> Iterator[Page]:
    """A page that fails its test if it raises an error or requests another host."""
    errors = []

    def abort_request(route) -> None:
        errors.append(route.request.url)
        route.abort()

    with chromium.new_context(viewport=browser.WINDOW, timezone_id="America/Los_Angeles") as context:
        context.set_default_timeout(browser.TIMEOUT_SECONDS * 1000)
        context.route(lambda address: urlsplit(address).hostname not in (browser.HOST, None), abort_request)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
        assert page.get_by_test_id("stException").count() == 0
    assert errors == []
