"""Starts Streamlit on loopback, with telemetry and outbound requests disabled."""

import os
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

from facetlift.errors import InputError
from facetlift.sources import NoResults, open_source

HOST = "127.0.0.1"
_BROWSER_DELAY_SECONDS = 1.5
_OPTIONS: dict[str, Any] = {
    "server.address": HOST,
    # Without this, a web page could reach the dashboard by pointing its own name at loopback.
    "server.allowedHosts": [HOST, "localhost"],
    "server.enableCORS": True,
    "server.headless": True,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "global.developmentMode": False,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "client.toolbarMode": "minimal",
    "client.showErrorLinks": False,
    # Streamlit's own CSV button would bypass `spreadsheets.to_csv`.
    "client.disableDataExport": True,
    "theme.base": "light",
    "theme.primaryColor": "#0a5c8f",
    "theme.textColor": "#1f2933",
}


def launch(
    source: str | os.PathLike, *, port: int = 8501, schema: str | None = None, open_browser: bool = False
) -> None:
    """Serve the dashboard until interrupted. `source` is a directory of exports or a DuckDB file."""
    try:
        from streamlit import App, net_util

        from facetlift.dashboard.app import main
    except ModuleNotFoundError:
        raise InputError("The dashboard needs Streamlit: `pip install 'facetlift[dashboard]'`.") from None
    path = Path(source).expanduser().absolute()
    with suppress(NoResults):  # the page polls until they exist
        open_source(path, schema)
    _check_port(port)

    # Streamlit asks outside hosts for this machine's addresses when a foreign page tries to connect.
    # No option turns that off, which is why pyproject.toml bounds its version.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]

    url = f"http://{HOST}:{port}"
    print(f"The dashboard is at {url}. Press Ctrl+C to stop it.", flush=True)
    if open_browser:
        threading.Timer(_BROWSER_DELAY_SECONDS, webbrowser.open, [url]).start()

    def run_script() -> None:
        main(path, schema)

    App(run_script).run(config={**_OPTIONS, "server.port": port})


def _check_port(port: int) -> None:
    if not 1 <= port <= 65535:
        raise InputError(f"The port must be from 1 to 65535; got {port}.")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Choose another with --port."
        ) from None
