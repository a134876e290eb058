import pytest
from support.incidents import copy_of_package

import facetlift


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Give a host a copy of the package with another version number, and the library to match."""

    def upgrade(host):
        host.package = copy_of_package(tmp_path / "upgraded")
        macro = host.package / "macros" / "settings" / "version.sql"
        macro.write_text(macro.read_text().replace(facetlift.__version__, "99.0.0"))
        monkeypatch.setattr("facetlift.pipeline.steps.__version__", "99.0.0")

    return upgrade
