"""One HTML file that opens offline: its charts are embedded images, and it has no script."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from altair.utils.schemapi import debug_mode

from facetlift.analysis.tables import Tables
from facetlift.charts import style
from facetlift.errors import InputError
from facetlift.pages import chart_catalog, images, markup
from facetlift.sources.reading import open_source
from facetlift.sources.results import Results

MAX_EXPERIMENTS = 50
MAX_CHARTED_DIMENSIONS = 6  # of each metric; the others have their table only


def write_report(source: Any, experiment: str, path: str | os.PathLike, *, schema: str | None = None) -> Path:
    """Write the report of one experiment that dbt has analysed.

    `source` and `schema` are as in `get_data_experiment_by_group`.

    >>> write_report(source, "filter_menu", "filter_menu.html").name
    'filter_menu.html'
    """
    results = Results.from_source(open_source(source, schema), experiment)
    return _write_html(Path(path), results.name, [results])


def write_analysis_report(analysis: Tables, path: str | os.PathLike, *, title: str | None = None) -> Path:
    """Write the report of an analysis made outside dbt. It has no decision or history, which need dates.

    >>> import facetlift, pandas
    >>> counts = pandas.DataFrame({"variation": ["A", "B"], "successes": [100, 123], "failures": [900, 877]})
    >>> write_analysis_report(facetlift.analyze_experiment_by_group(counts, control="A"), "test.html").name
    'test.html'
    """
    experiments = Results.get_experiment_names(analysis)
    if not 0 < len(experiments) <= MAX_EXPERIMENTS:
        raise InputError(
            f"A report holds 1 to {MAX_EXPERIMENTS} experiments, and this analysis has {len(experiments):,}. "
            "Analyse just the experiments that you want in it."
        )
    results = [Results.from_analysis(analysis, experiment) for experiment in experiments]
    return _write_html(
        Path(path), title or (results[0].name if len(results) == 1 else "Experiments"), results
    )


def render_summary_html(analysis: Tables) -> str:
    """Return a short report of the first experiment, as an HTML fragment for a notebook cell."""
    experiments = Results.get_experiment_names(analysis)
    if not experiments:
        return markup.render_macro("components", "render_note", "This analysis has no rows.")
    return render_results_html(
        Results.from_analysis(analysis, next(iter(experiments))), others=len(experiments) - 1
    )


def render_results_html(results: Results, *, others: int = 0) -> str:
    """Return `render_summary_html` of one experiment. `others` counts the analysis's other experiments."""
    return markup.render_page(
        "summary",
        results=results,
        others=others,
        chart_catalog=chart_catalog,
        chart_width=style.WIDTH,
        encode_image=images.encode_image,
    )


def _write_html(path: Path, title: str, experiments: list[Results]) -> Path:
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write the report to {path}. Name a file in a directory that exists.")
    render_page = partial(
        markup.render_page,
        "report",
        title=title,
        experiments=experiments,
        max_charted_dimensions=MAX_CHARTED_DIMENSIONS,
        chart_catalog=chart_catalog,
        chart_width=style.WIDTH,
        narrow_chart_width=style.NARROW_WIDTH,
    )
    # Altair's validation of every object against its JSON schema is left to the tests.
    with debug_mode(False):
        html = images.render_concurrently(lambda encode_image: render_page(encode_image=encode_image))
    try:
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the report to {path}: {error.strerror}.") from None
    return path
