import socket
import sys

import pytest

from facetlift import InputError
from facetlift.dashboard import launch


def test_server_binds_loopback_without_telemetry_or_ip_lookup(tmp_path, monkeypatch):
    from streamlit import config, net_util
    from streamlit.web.server.starlette.starlette_server import UvicornRunner

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(tmp_path / "facetlift")])
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text(
        '[server]\naddress = "0.0.0.0"\n[browser]\ngatherUsageStats = true\n'
    )
    monkeypatch.setattr(UvicornRunner, "run", lambda *arguments: None)
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: "looked up")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    launch(tmp_path, port=port)

    assert config.get_option("server.address") == "127.0.0.1"
    assert config.get_option("server.port") == port
    assert config.get_option("browser.gatherUsageStats") is False
    assert (net_util.get_external_ip(), net_util.get_internal_ip()) == (None, None)


def test_port_in_use_raises(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Choose another"):
        launch(tmp_path, port=taken.getsockname()[1])


def test_single_parquet_file_raises_before_start(exports):
    with pytest.raises(InputError, match="Give the directory"):
        launch(exports / "ab__decisions.parquet")


def test_missing_streamlit_raises_with_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "streamlit", None)
    with pytest.raises(InputError, match=r"facetlift\[dashboard\]"):
        launch(tmp_path)
