"""`facetlift init`."""

import shlex
from pathlib import Path

import click

from facetlift.cli.terminal import escape_controls
from facetlift.scaffold.project import PACKAGE_DIRECTORY, write_package, write_project


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--package-only", is_flag=True, help="Only copy the dbt package, into a project that you have.")
def init(directory: Path, package_only: bool) -> None:
    """Write a small working dbt project in DIR.

    It has a DuckDB profile, definitions, a dimension model, simulated data to replace, and a copy of the
    dbt package, so it builds offline. No file is ever overwritten.

    \b
    Example:
      facetlift init experiments
      cd experiments && dbt deps && dbt build
    """
    if package_only:
        write_package(directory)
        package_path = escape_controls(directory / PACKAGE_DIRECTORY)
        click.echo(f"Wrote {package_path}. List it in packages.yml, then run `dbt deps`:")
        click.echo(f"\n  packages:\n    - local: {PACKAGE_DIRECTORY.as_posix()}")
        return
    write_project(directory)
    click.echo(f"Wrote a dbt project with one simulated experiment in {escape_controls(directory)}. Next:\n")
    click.echo(
        f"  cd {escape_controls(shlex.quote(str(directory)))}\n  dbt deps && dbt build\n  facetlift summary"
    )
