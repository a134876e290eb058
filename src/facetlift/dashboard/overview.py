"""The list of experiments, with those that need action first."""

import unicodedata

import pandas as pd
import streamlit as st

from facetlift import wording
from facetlift.dashboard import query_params, widgets
from facetlift.dashboard.snapshot import Snapshot, load_listing


def show_page(snapshot: Snapshot) -> None:
    listing = load_listing(snapshot)
    st.title("Experiments", anchor=False)
    if listing.as_of is not None:
        age = pd.Timestamp.now("UTC").tz_localize(None) - listing.as_of
        widgets.show_macro("dashboard", "render_data_date", listing, age.days)
    if not listing.shared_findings.empty:
        widgets.show_macro("dashboard", "render_shared_findings", listing.shared_findings)
    if listing.experiments.empty:
        st.info(
            "No experiment is defined yet. Add one to the table named by `ab_experiments`, then `dbt run`."
        )
    elif (rows := _filter_experiments(listing.experiments)).empty:
        st.info("No experiment matches.")
    else:
        widgets.show_macro("dashboard", "render_experiment_tables", rows)
        widgets.show_download_button("Decisions", rows, "decisions")


def _filter_experiments(rows: pd.DataFrame) -> pd.DataFrame:
    """Show the filter widgets, and return the `rows` that pass them."""
    owner_names = rows["owner"].dropna()
    owner_keys = owner_names.map(lambda name: name.strip().casefold())
    owner_labels = owner_names.groupby(owner_keys).min()

    search_column, action_column, owner_column = st.columns([2, 1, 1])
    with search_column:
        query = widgets.input_text("Find", "find", placeholder="Words of a name, or an owner")
    with action_column:
        action = widgets.select_one(
            "What to do", "action", {"": "Anything", **wording.ACTIONS}, noun="action"
        )
    with owner_column:
        options = {"": "Anyone"} | {label: label for label in owner_labels}
        has_owner_filter = len(options) > 1 or any(query_params.get_values("owner"))
        owner = widgets.select_one("Owner", "owner", options, noun="owner") if has_owner_filter else ""

    if query:
        texts = rows["experiment_name"] + " " + rows["experiment_id"] + " " + rows["owner"].fillna("")
        terms = _normalize_for_search(query).split()
        rows = rows[[all(term in text for term in terms) for text in map(_normalize_for_search, texts)]]
    if action:
        rows = rows[rows["action"].eq(action) & rows["state"].ne("not_started")]
    if owner:
        rows = rows[owner_keys.reindex(rows.index).eq(owner.strip().casefold())]
    return rows


def _normalize_for_search(text: str) -> str:
    """Remove case and diacritics. Upper-casing first maps the Turkish dotless ı to i."""
    decomposed = unicodedata.normalize("NFKD", text).upper().casefold()
    return "".join(character for character in decomposed if not unicodedata.combining(character))
