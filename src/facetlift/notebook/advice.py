"""An experiment's decision from ab__decisions, with its notebook representation."""

from typing import Any

import pandas as pd

from facetlift import wording
from facetlift.errors import InputError
from facetlift.sources.results import Results
from facetlift.sources.stores import open_source


def get_advice(source: Any, experiment: str, *, schema: str | None = None) -> Advice:
    """Read an experiment's decision and its rollout by segment.

    The arguments are those of `get_data_experiment_by_group`. With `source` set to the demo's exports:

    >>> advice = get_advice(source, "filter_menu")
    >>> advice.decision["action"], advice.decision["rollout_dimension"]
    ('ship_to_segments', 'platform')
    >>> bool(advice.rollout.set_index("segment").at["mobile", "is_control"])
    True
    """
    return Advice(Results.from_source(open_source(source, schema), experiment))


class Advice:
    """The result of `get_advice`. A notebook renders it as HTML, with the results behind it."""

    def __init__(self, results: Results) -> None:
        if results.decision is None:
            raise InputError(f"ab__decisions has no row for {results.name!r} yet. Run `dbt run`.")
        self._results = results
        self.decision: dict[str, Any] = results.decision
        """The row of ab__decisions."""
        self.rollout: pd.DataFrame = results.rollout
        """The rows of ab__rollouts: none, unless the action is `ship_to_segments`."""

    def __repr__(self) -> str:
        row = self.decision
        lines = [
            f"{self._results.name}, as of {wording.instant(row['as_of'])}: {wording.action(row)}",
            row["reason"],
        ]
        if not self.rollout.empty:
            lines.append(
                self.rollout[["segment", "variation", "segment_share", "expected_lift"]].to_string(
                    index=False
                )
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from facetlift.report import render_results_html

        return render_results_html(self._results)
