"""`facetlift plan`."""

from typing import Any

import click

from facetlift.cli.options import FRACTION
from facetlift.cli.terminal import print_message, show_progress


@click.command()
@click.option("--baseline", type=FRACTION, required=True, help="The control's rate or, with --sd, its mean.")
@click.option("--traffic", type=float, required=True, help="New units a day, all arms together.")
@click.option("--effect", type=FRACTION, default="5%", help="The lift to detect, relative to the baseline.")
@click.option("--min-lift", type=FRACTION, default="0%", help="The lift at which shipping pays.")
@click.option("--arms", type=int, default=2, help="Variations, the control included.")
@click.option("--sd", type=float, help="For a sum or count: the standard deviation per unit.")
@click.option("--window-hours", type=float, default=0, help="How long each unit has to convert.")
@click.option("--variance-reduction", type=FRACTION, default="0%", help="What CUPED is expected to remove.")
@click.option("--prior-sd", type=FRACTION, help="The spread of true lifts, if not dbt's default.")
@click.option("--credible-level", type=FRACTION, help="The width of intervals, if not 95%.")
@click.option("--power", "target_power", type=FRACTION, default="80%", help="The power to reach.")
@click.option("--planned-days", type=int, help="The longest run, for stopping by the value of more data.")
def plan(**options: Any) -> None:
    """Work out how long an experiment must run.

    Gives the days to reach the power under the frequentist rule and under the rule with a prior, and the
    expected days when stopping by the value of more data. Write a fraction as 0.05 or as 5%.

    \b
    Examples:
      facetlift plan --baseline 4% --traffic 20000 --effect 5%
      facetlift plan --baseline 12.5 --sd 60 --traffic 20000 --arms 3
    """
    with show_progress("Planning"):
        from facetlift import planning

        result = planning.plan(**{name: value for name, value in options.items() if value is not None})
    for sentence in result.summary.splitlines():
        print_message(sentence)
