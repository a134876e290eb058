from collections.abc import Callable
from pathlib import Path

import pytest
from click.testing import CliRunner, Result

from facetlift.cli import main


@pytest.fixture
def facetlift(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., Result]:
    """Run the command in an empty directory. An error that would show a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FACETLIFT_OUTPUT", raising=False)

    def run(*arguments: object, succeeds: bool = True) -> Result:
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code == 0) == succeeds, result.output
        return result

    return run
