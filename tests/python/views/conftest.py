from pathlib import Path

import pytest
from support.host import Host
from views import scenario


@pytest.fixture(scope="session")
def host(tmp_path_factory: pytest.TempPathFactory) -> Host:
    host = Host(tmp_path_factory.mktemp("views"))
    scenario.build_exports(host, scenario.create_inputs())
    return host


@pytest.fixture(scope="session")
def exports(host: Host) -> Path:
    return host.folder / "exports"
