"""Keeps a page's selections in the URL's query string, so that a link or a reload opens the same view.

Every request from the browser carries its query string and its widgets' values, and a poll may carry those
from before the last selection. So the session state is the source of truth, and only a full run changes it.
Widget callbacks cannot do this, because they also run for a poll.
"""

from collections.abc import Iterable

import streamlit as st

_PARAMS, _BINDINGS, _IS_RERUN = "query_params", "widget_bindings", "is_rerun"


def begin_run() -> None:
    """Record what the user changed. Call this at the start of every full run."""
    state = st.session_state
    bindings = state.setdefault(_BINDINGS, {})
    if state.pop(_IS_RERUN, False):
        return
    changed_keys = [key for key, (value, _) in bindings.items() if state.get(key, value) != value]
    if not changed_keys:  # the user navigated: by a link, the menu, or the Back button
        state[_PARAMS] = _read_url()
    for key in changed_keys:
        value, dependent_keys = state[key], bindings[key][1]
        bindings[key] = value, dependent_keys
        retained = {name: values for name, values in state[_PARAMS].items() if name not in dependent_keys}
        state[_PARAMS] = {**retained, key: value if value and isinstance(value, list) else [value or ""]}
    sync_url()


def get_values(key: str) -> list[str]:
    return st.session_state[_PARAMS].get(key, [])


def set_values(key: str, values: list[str]) -> None:
    """Replace the values of `key`. An empty list removes it."""
    if values:
        st.session_state[_PARAMS][key] = values
    else:
        st.session_state[_PARAMS].pop(key, None)
    sync_url()


def bind_widget(key: str, value: str | list[str] | None, dependent_keys: Iterable[str] = ()) -> str:
    """Set the value of the widget `key`, and return `key`. Changing the widget removes `dependent_keys`."""
    st.session_state[key] = value
    st.session_state[_BINDINGS][key] = value, dependent_keys
    return key


def sync_url() -> None:
    """Write the selections to the URL if they differ from it, which adds a browser history entry."""
    if _read_url() != st.session_state[_PARAMS]:
        st.query_params.from_dict(st.session_state[_PARAMS])


def rerun_page() -> None:
    """Run the page again with the same selections."""
    st.session_state[_IS_RERUN] = True
    st.rerun()


def _read_url() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}
