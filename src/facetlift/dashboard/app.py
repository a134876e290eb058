"""The script that Streamlit runs for every interaction."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st
from altair.utils.schemapi import disable_debug_mode

from facetlift.dashboard import experiment, overview, planner, query_params, widgets
from facetlift.dashboard.snapshot import Snapshot
from facetlift.errors import InputError
from facetlift.pages import markup
from facetlift.sources.stores import DatabaseLocked, NoResults

_POLL_SECONDS = 2
_LAYOUT_CSS = """<style>
[data-testid=stMainBlockContainer] { max-width: 1160px; padding: 1rem 2rem 4rem; }
[data-testid=stHeader], [data-testid=stElementToolbar] { display: none; }
[data-testid=stVegaLiteChart], [data-testid=stVegaLiteChart] .chart-wrapper { max-width: 100%; }
[data-testid=stVegaLiteChart] svg { max-width: 100%; height: auto; }
@media (max-width: 640px) { [data-testid=stMainBlockContainer] { padding: 1rem 0.8rem 4rem; } }
</style>"""


def main(path: Path, schema: str | None) -> None:
    # Altair's validation of every object against its JSON schema costs more than the rest of a rerun.
    disable_debug_mode()
    st.set_page_config(page_icon="📊", layout="wide")
    st.html(f"{markup.load_stylesheet()}{_LAYOUT_CSS}")
    query_params.begin_run()
    snapshot = Snapshot.capture(path, schema)
    show_overview, show_experiment = (
        partial(_show_results_page, module.show_page, snapshot) for module in (overview, experiment)
    )
    experiment_page = st.Page(show_experiment, title="Experiment", url_path="experiment")
    pages = [
        st.Page(show_overview, title="All experiments", url_path="all", default=True),
        experiment_page,
        st.Page(planner.show_page, title="Plan an experiment", url_path="plan"),
    ]
    current_page = st.navigation(pages, position="hidden")

    # Streamlit's own menu cannot put the experiment in its link, and adding it later costs a history entry.
    experiment_params = {}
    with suppress(InputError):  # the page reports an unreadable source
        if experiment_id := experiment.find_current_experiment(snapshot):
            experiment_params = {"experiment": experiment_id}
    with st.container(horizontal=True, gap="xsmall"):
        for page in pages:
            st.page_link(page, query_params=experiment_params if page is experiment_page else None)
    current_page.run()


def _show_results_page(show_page: Callable[[Snapshot], None], snapshot: Snapshot) -> None:
    st.session_state["is_locked"] = False
    try:
        show_page(snapshot)
    except NoResults:
        widgets.show_macro("dashboard", "render_no_results", snapshot.path)
    except InputError as error:
        st.session_state["is_locked"] = isinstance(error, DatabaseLocked)
        widgets.show_alert("These results cannot be shown", [str(error)])
    st.session_state["is_full_run"] = True
    _poll_source(snapshot)


@st.fragment(run_every=_POLL_SECONDS)
def _poll_source(displayed: Snapshot) -> None:
    """Rerun the page once the source differs from the `displayed` snapshot."""
    if st.session_state.pop("is_full_run", False):
        return
    query_params.sync_url()
    if st.session_state["is_locked"] or Snapshot.capture(displayed.path, displayed.schema) != displayed:
        query_params.rerun_page()
