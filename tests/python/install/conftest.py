import shutil
import subprocess
from pathlib import Path

import pytest
from install.machine import BRANCH, Machine
from support.project import REPOSITORY


@pytest.fixture(scope="session")
def repository(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The working tree as a git repository, so that changes not yet committed are tested too."""
    folder = tmp_path_factory.mktemp("origin") / "facetlift"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=REPOSITORY, text=True).split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q", "-b", BRANCH], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run([*git, *command], cwd=folder, check=True)
    return folder


@pytest.fixture
def machine(request: pytest.FixtureRequest, tmp_path: Path):
    """A `Machine` whose `python3` is 3.14, or the version that an indirect parameter gives."""
    yield Machine(tmp_path / "environment", getattr(request, "param", "3.14"))
    shutil.rmtree(tmp_path / "environment")
