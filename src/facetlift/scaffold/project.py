"""Writes a new dbt project, or only a copy of the dbt package, without overwriting a file."""

import os
from pathlib import Path

from facetlift.errors import InputError
from facetlift.scaffold.sample import generate_sample_files

PACKAGE_DIRECTORY = Path("vendor/facetlift")
# What pyproject.toml puts in the wheel; a test checks that the two lists are equal.
PACKAGE_PARTS = (
    *("LICENSE", "dbt_project.yml", "pyproject.toml"),
    *("macros", "models", "python_models", "seeds", "tests/dbt"),
)
_LIBRARY_PARTS = (
    "facetlift",
    "dbt_facetlift.py",
    "dbt/adapters/facetlift_spark",
    "dbt/include/facetlift_spark",
)

_LIBRARY_DIRECTORY = Path(__file__).parents[1]
_GENERATED_DIRECTORIES = {"__pycache__", "dbt_package"}
# A new repository often starts with these, and the project works without its own.
_OPTIONAL_FILES = {Path("README.md"), Path(".gitignore")}


def write_project(directory: Path) -> None:
    """Write a working project: profile, definitions, a dimension model, sample data and the package."""
    files = _read_files(_LIBRARY_DIRECTORY / "scaffold" / "template", ".")
    # Under its real name, it would apply to facetlift's own repository.
    files[Path(".gitignore")] = files.pop(Path("gitignore"))
    files |= {Path("data", name): text.encode() for name, text in generate_sample_files().items()}
    files = {
        path: data
        for path, data in files.items()
        if path not in _OPTIONAL_FILES or not (directory / path).exists()
    }
    _check_paths_absent(
        directory,
        [*files, PACKAGE_DIRECTORY],
        "Name a new directory, or use --package-only to add facetlift to a dbt project that you have.",
    )
    _write_files(directory, files)
    write_package(directory)


def write_package(directory: Path) -> None:
    """Copy the dbt package into the project in `directory`.

    The copy includes the library, so `pip install` of the copy gives the matching version.
    """
    _check_paths_absent(
        directory, [PACKAGE_DIRECTORY], "To upgrade the package, delete that directory first."
    )
    # An editable install has no copy of its own, and reads the checkout.
    root = (
        _LIBRARY_DIRECTORY / "dbt_package"
        if (_LIBRARY_DIRECTORY / "dbt_package").is_dir()
        else _LIBRARY_DIRECTORY.parents[1]
    )
    for part in PACKAGE_PARTS:
        _write_files(directory / PACKAGE_DIRECTORY, _read_files(root, part))
    for part in _LIBRARY_PARTS:
        _write_files(directory / PACKAGE_DIRECTORY / "src", _read_files(_LIBRARY_DIRECTORY.parent, part))


def _read_files(root: Path, part: str) -> dict[Path, bytes]:
    paths = [root / part, *sorted((root / part).rglob("*"))]
    files = {path.relative_to(root): path for path in paths if path.is_file()}
    return {
        name: path.read_bytes()
        for name, path in files.items()
        if _GENERATED_DIRECTORIES.isdisjoint(name.parts)
    }


def _check_paths_absent(directory: Path, paths: list[Path], hint: str) -> None:
    existing = {path for path in paths if os.path.lexists(directory / path)}
    parents = {parent for path in paths for parent in path.parents}
    existing |= {
        path for path in parents if os.path.lexists(directory / path) and not (directory / path).is_dir()
    }
    if existing:
        first, *rest = sorted(existing)
        others = f" (and {len(rest)} more)" if rest else ""
        raise InputError(f"{directory / first} already exists{others}, so nothing was written. {hint}")


def _write_files(directory: Path, files: dict[Path, bytes]) -> None:
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        with (directory / name).open("xb") as file:
            file.write(data)
