"""The `facetlift` command. Commands import the library when they run, so that `--help` is quick."""

import io
import sys
from typing import Any

import click

from facetlift.cli.analyze import analyze
from facetlift.cli.init import init
from facetlift.cli.plan import plan
from facetlift.cli.results import dashboard, report, summary
from facetlift.cli.terminal import escape_controls
from facetlift.errors import InputError
from facetlift.version import __version__


class _ErrorHandlingGroup(click.Group):
    """Turns bad input, and a file that cannot be read or written, into one line and exit code 1."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pager is closed
        except InputError as error:
            raise click.ClickException(escape_controls(error)) from error
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}." if error.filename else error
            raise click.ClickException(escape_controls(cause)) from error


@click.group(
    cls=_ErrorHandlingGroup,
    commands=[init, analyze, plan, summary, report, dashboard],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="facetlift")
def main() -> None:
    """Bayesian A/B analysis, split by dimensions.

    \b
    Examples:
      facetlift init experiments
      facetlift analyze counts.csv --control A
      facetlift plan --baseline 4% --traffic 20000 --effect 5%
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names come in any script, and a legacy code page has no true minus sign.
        sys.stdout.reconfigure(encoding="utf-8")
