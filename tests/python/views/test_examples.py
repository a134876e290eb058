"""The examples in docstrings and in the notebook guide run as written."""

import doctest
import re
from importlib import import_module

import pytest
from support.project import REPOSITORY

MODULES = [
    "sources.names",
    "sources.reading",
    "report",
    "pages.spreadsheets",
    "wording",
    "notebook.chart",
    "notebook.advice",
    "charts.style",
]


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples_pass(name, exports, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(import_module(f"facetlift.{name}"), extraglobs={"source": exports})
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_notebook_guide_runs(exports, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "output").mkdir()
    (tmp_path / "output/exports").symlink_to(exports)
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/notebook.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), {})
    assert (tmp_path / "platform.png").read_bytes().startswith(b"\x89PNG")
