import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

RELEASED_COMMIT = "70c1c41"

os.environ["DO_NOT_TRACK"] = "1"


def pytest_configure():
    if find_spec("dbt_common"):  # `make test-library` runs without dbt
        from support import quick_dbt

        quick_dbt.install()


@pytest.fixture(scope="session")
def released(tmp_path_factory) -> Path:
    """A checkout of version 0.1.0, for support.released. It needs a full clone."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT], cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def real_data() -> Path:
    """The folder of real experiments, which are not part of the repository."""
    folder = os.environ.get("FACETLIFT_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FACETLIFT_DATA does not name a folder of real experiments")
    return Path(folder).resolve()
