"""The page that plans an experiment. Its error messages use the form's own labels and units."""

from functools import partial
from typing import Any

import streamlit as st

from facetlift import charts, limits
from facetlift.dashboard import widgets
from facetlift.dashboard.number_fields import NumberField
from facetlift.errors import InputError
from facetlift.pages.chart_catalog import POWER_EXPLANATION, Figure
from facetlift.planning import MAX_ARMS, MAX_DAYS, plan

_RATE_KIND, _AMOUNT_KIND = "A rate", "An amount"
_MIN_AMOUNT, _MAX_AMOUNT = 0.000001, 10**12
_MIN_LEVEL, _MAX_LEVEL = (round(100 * level, 6) for level in limits.CREDIBLE_LEVELS)

# The form's fields, by the argument of `plan` that each one sets.
_BASELINE_FIELDS = {
    _RATE_KIND: {"baseline": NumberField("Rate today (%)", "rate", 5, 0.0001, 99.99)},
    _AMOUNT_KIND: {
        "baseline": NumberField("Mean per unit today", "mean", 10, _MIN_AMOUNT, _MAX_AMOUNT),
        "sd": NumberField("Standard deviation per unit", "sd", 30, _MIN_AMOUNT, _MAX_AMOUNT),
    },
}
_MAIN_FIELDS = {
    "traffic": NumberField(
        "Units entering a day",
        "traffic",
        10_000,
        1,
        _MAX_AMOUNT,
        help="New visitors or customers, in all variations.",
    ),
    "arms": NumberField("Variations, with the control", "arms", 2, 2, MAX_ARMS, is_integer=True),
    "effect": NumberField(
        "Lift worth finding (%)", "lift", 5, -99, 999, help="Relative: 5% of a 10% rate makes it 10.5%."
    ),
}
_ADVANCED_FIELDS = {
    "min_lift": NumberField(
        "Lift at which shipping pays (%)",
        "min_lift",
        0,
        -99,
        99,
        help="Below 0: the harm that you would accept.",
    ),
    "window_days": NumberField("Days a unit has to convert", "window", 0, 0, 1000),
    "target_power": NumberField("Wanted chance to detect it (%)", "power", 80, 50, 99.99),
    "credible_level": NumberField("Interval level (%)", "level", 95, _MIN_LEVEL, _MAX_LEVEL),
    "prior_sd": NumberField("Spread of your past lifts, the prior (%)", "prior", 5, 0.01, 999),
    "variance_reduction": NumberField("Variance removed by CUPED (%)", "cuped", 0, 0, 99),
}
_LIFT_LABEL = _MAIN_FIELDS["effect"].label


def show_page() -> None:
    st.title("Plan an experiment", anchor=False)
    form_column, result_column = st.columns([1, 2], gap="large")
    with form_column:
        arguments, errors = _show_form()
    with result_column:
        errors = errors or _check_effect(arguments)
        if not errors:
            try:
                result = plan(window_hours=24 * arguments.pop("window_days"), **arguments)
            except InputError:  # the form's validation has ruled out every other cause
                errors = [
                    f"It would take over {MAX_DAYS:,} days. Raise “{_LIFT_LABEL}”, "
                    f"“{_MAIN_FIELDS['traffic'].label}” or “{_ADVANCED_FIELDS['prior_sd'].label}”."
                ]
        if errors:
            widgets.show_alert("This cannot be planned", errors)
            return
        widgets.show_macro("dashboard", "render_plan", result)
        build_chart = partial(charts.power_chart, result.curve, target=arguments["target_power"])
        widgets.show_figures([Figure("Days needed to show the lift", POWER_EXPLANATION, build_chart)])
        widgets.show_download_button("Power by day", result.curve, "plan")


def _show_form() -> tuple[dict[str, Any], list[str]]:
    """Show the form, and return its valid values by argument name, and a message for each invalid one."""
    arguments, errors = {}, []

    def show_fields(fields: dict[str, NumberField]) -> None:
        for name, field in fields.items():
            text = widgets.input_text(field.label, field.key, str(field.default), help=field.help)
            try:
                arguments[name] = field.parse(text)
            except InputError as error:
                errors.append(str(error))

    # A container keeps the element indexes below it constant, so the expander stays open.
    with st.container():
        kind = widgets.select_button("The metric is", "kind", list(_BASELINE_FIELDS), noun="kind of metric")
        show_fields(_BASELINE_FIELDS[kind])
    show_fields(_MAIN_FIELDS)
    with st.expander("More settings"):
        show_fields(_ADVANCED_FIELDS)
    return arguments, errors


def _check_effect(arguments: dict[str, Any]) -> list[str]:
    if arguments["effect"] == 0:
        return [
            f"{_LIFT_LABEL} is 0, and no run can find that. "
            "Give the smallest lift that would matter, such as 5."
        ]
    if "sd" not in arguments and (rate := arguments["baseline"] * (1 + arguments["effect"])) >= 1:
        return [
            f"That lift would take the rate to {100 * rate:g}%. Lower “{_LIFT_LABEL}”, or “Rate today (%)”."
        ]
    return []
