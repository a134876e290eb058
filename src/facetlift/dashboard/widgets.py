"""Streamlit elements that keep their values in the URL, and never render users' names as Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from facetlift.charts.style import WIDTH
from facetlift.dashboard import query_params
from facetlift.errors import InputError
from facetlift.pages import markup
from facetlift.pages.chart_catalog import Figure
from facetlift.pages.spreadsheets import to_csv
from facetlift.sources.names import match


def show_macro(template: str, macro: str, *arguments: Any) -> None:
    st.html(markup.render_macro(template, macro, *arguments))


def show_component(macro: str, *arguments: Any) -> None:
    show_macro("components", macro, *arguments)


def show_note(text: str) -> None:
    show_component("render_note", text)


def show_alert(title: str, messages: list[str]) -> None:
    show_component("render_alert", title, messages)


def create_card() -> Any:
    """Return a bordered container that fits one chart."""
    return st.container(border=True, width=WIDTH + 38, height="stretch", gap="xsmall")


def create_row() -> Any:
    """Return a container whose children are side by side, and wrap when the window is too narrow."""
    return st.container(horizontal=True)


def show_chart(figure: Figure) -> None:
    spec = figure.build_chart(width=WIDTH).to_dict(validate=False)
    st.vega_lite_chart(spec=spec, theme=None, width="content")


def show_figures(figures: Iterable[Figure]) -> None:
    with create_row():
        for figure in figures:
            with create_card():
                show_component("render_caption", figure)
                show_chart(figure)


def show_download_button(label: str, table: pd.DataFrame, file_stem: str) -> None:
    st.download_button(
        label,
        partial(to_csv, table),
        re.sub(r"\W+", "_", file_stem)[:150] + ".csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def read_valid_params(key: str, noun: str, valid_values: Iterable[str] | Mapping[str, str]) -> list[str]:
    """Return the URL's values of `key` that match `valid_values`.

    Any other value is removed from the URL, with a notice that calls it an unknown `noun`. Values become
    invalid when a link is old, or when a dbt run changes the results under an open page.
    """
    values, errors = [], []
    for requested in query_params.get_values(key):
        try:
            values.append(requested and match(noun, requested, valid_values))
        except InputError as error:
            errors.append(str(error))
    if errors:
        query_params.set_values(key, values)
        show_component("render_notice", "A choice no longer applies, and was reset", errors)
    return values


def select_one(label: str, key: str, options: Mapping[str, str], *, noun: str) -> str:
    """Show a select box of `options`, labels by value, and return the URL's value or else the first."""
    requested = read_valid_params(key, noun, {value: text for value, text in options.items() if value})
    selected = next((value for value in reversed(requested) if value), next(iter(options)))
    return str(show_select_box(label, key, options, selected))


def show_select_box(
    label: str,
    key: str,
    options: Mapping[str, str],
    selected: str | None,
    *,
    dependent_keys: Iterable[str] = (),
) -> str | None:
    """Show a select box set to `selected`. Changing it removes `dependent_keys` from the URL."""
    return st.selectbox(
        label,
        list(options),
        format_func=_disambiguate_labels(options).__getitem__,
        key=query_params.bind_widget(key, selected, dependent_keys),
    )


def show_multiselect(
    label: str, key: str, options: Mapping[str, str], selected: list[str], *, placeholder: str
) -> list[str]:
    return st.multiselect(
        label,
        list(options),
        format_func=_disambiguate_labels(options).__getitem__,
        placeholder=placeholder,
        key=query_params.bind_widget(key, selected),
    )


def select_button(label: str, key: str, options: list[str], *, noun: str) -> str:
    """Like `select_one`, as a row of buttons. `options` are rendered as Markdown."""
    selected = next(filter(None, read_valid_params(key, noun, options)), options[0])
    st.segmented_control(
        label,
        options,
        required=True,
        label_visibility="collapsed",
        key=query_params.bind_widget(key, selected),
    )
    return selected


def input_text(label: str, key: str, default: str = "", **widget_options: Any) -> str:
    text = next(iter(query_params.get_values(key)), default)
    st.text_input(label, **widget_options, key=query_params.bind_widget(key, text))
    return text.strip()


def _disambiguate_labels(options: Mapping[str, str]) -> dict[str, str]:
    """Append the value to each duplicate label, because Streamlit identifies an option by its label."""
    counts = Counter(options.values())
    return {value: label if counts[label] == 1 else f"{label} ({value})" for value, label in options.items()}
