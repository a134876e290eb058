"""The commands that read what dbt built: `summary`, `report` and `dashboard`."""

import os
import re
import sys
from pathlib import Path

import click

from facetlift.cli.options import OUTPUT_FILE, check_output_path
from facetlift.cli.terminal import escape_controls, show_progress

FAIL_ON_EXIT_CODE = 3  # 1 is for input that cannot be read, and 2 for a mistyped command

_source_option = click.option(
    "--source",
    type=click.Path(path_type=Path),
    default=lambda: Path(os.environ.get("FACETLIFT_OUTPUT", "output"), "exports"),
    show_default="output/exports",
    help="The directory of Parquet exports (ab_export_dir), or a DuckDB file.",
)
_schema_option = click.option(
    "--schema", help="The schema to read, if a DuckDB file has the tables in several."
)


@click.command()
@click.argument("experiment", required=False)
@_source_option
@_schema_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for a program to read.")
@click.option(
    "--fail-on",
    metavar="ACTION",
    multiple=True,
    help=f"Exit with code {FAIL_ON_EXIT_CODE} if an experiment shown has this action. Can be repeated.",
)
@click.option("--needs-action", is_flag=True, help="Show only the experiments that wait for someone to act.")
def summary(
    experiment: str | None,
    source: Path,
    schema: str | None,
    as_json: bool,
    fail_on: tuple[str, ...],
    needs_action: bool,
) -> None:
    """Print each experiment's decision, or one in full.

    \b
    Examples:
      facetlift summary
      facetlift summary filter_menu --source warehouse.duckdb
      facetlift summary --json --needs-action --fail-on stop_harm --fail-on fix_data
    """
    with show_progress(f"Reading {source}"):
        from facetlift import sources, wording
        from facetlift.cli import summary_json, summary_text
        from facetlift.sources.listing import Listing
        from facetlift.sources.names import match
        from facetlift.sources.results import select_current_rollouts

        failing_actions = [match("action", name, list(wording.ACTIONS)) for name in fail_on]
        store = sources.open_source(source, schema)
        listing = Listing.from_source(store)
        selected = listing.experiments
        if experiment is None:
            posteriors = store.read("ab__posteriors", dimension="overall")
        else:
            experiment = sources.find_experiment(store, experiment)["experiment_id"]
            selected = selected[selected["experiment_id"] == experiment]
            posteriors = store.read("ab__posteriors", experiment)
        if needs_action:
            selected = selected[selected["needs_action"]]
        rollouts = select_current_rollouts(store.read("ab__rollouts", experiment), selected)

    if as_json:
        click.echo(summary_json.to_json(listing, selected, rollouts, posteriors))
    else:
        if experiment is None or selected.empty:
            summary_text.print_overview(listing, selected, rollouts)
        else:
            summary_text.print_experiment(listing, selected.iloc[0].to_dict(), rollouts, posteriors)
        click.echo(f"The tables are in {escape_controls(source)}.")
    if len(failed := selected[selected["action"].isin(failing_actions)]):
        for row in failed.itertuples():
            click.echo(escape_controls(f"{row.experiment_id}: {row.action}"), err=True)
        sys.exit(FAIL_ON_EXIT_CODE)


@click.command()
@click.argument("experiment")
@_source_option
@_schema_option
@click.option("--output", "-o", type=OUTPUT_FILE, show_default="EXPERIMENT.html", help="The file to write.")
def report(experiment: str, source: Path, schema: str | None, output: Path | None) -> None:
    """Write one HTML file about an experiment, which opens offline.

    \b
    Example:
      facetlift report filter_menu --output filter_menu.html
    """
    output = output or Path(re.sub(r"[^\w-]+", "_", experiment.strip())[:80] + ".html")
    check_output_path(output, ".html", ".htm")
    with show_progress("Drawing the report"):
        from facetlift.pages import images

        images.warm_up()
        from facetlift.report import write_report

        write_report(source, experiment, output, schema=schema)
    click.echo(f"Wrote {escape_controls(output)}.")


@click.command()
@_source_option
@_schema_option
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=8501,
    envvar="FACETLIFT_PORT",
    help="The port on 127.0.0.1.",
)
@click.option("--browser/--no-browser", default=True, help="Open a browser, when run from a terminal.")
def dashboard(source: Path, schema: str | None, port: int, browser: bool) -> None:
    """Serve the dashboard on this machine, until Ctrl-C.

    \b
    Example:
      facetlift dashboard --source output/exports --port 8600
    """
    from facetlift.dashboard import launch

    launch(source, port=port, schema=schema, open_browser=browser and sys.stdout.isatty())
