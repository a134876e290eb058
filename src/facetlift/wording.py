"""Formatting of numbers and codes for product managers. A null value is formatted as a dash."""

import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from facetlift import kinds

UNKNOWN = "–"
# The most urgent first.
ACTIONS = {
    "stop_harm": "Stop the harm",
    "fix_data": "Fix the data",
    "review_guardrail": "Review a guardrail",
    "ship_to_segments": "Ship to some segments",
    "ship": "Ship",
    "too_close": "Too close to call",
    "keep_control": "Keep the control",
    "keep_running": "Keep running",
}
STATES = {
    "needs_action": "Needs action",
    "running": "Running",
    "not_started": "Not started",
    "finished": "Finished",
}
EVIDENCE = {"clear": "Clear evidence", "best_guess": "Best guess, not proven"}
ADJUSTED = "Curves are of plain means. Lifts are adjusted for past behaviour, so the two can differ."
# A phrase in a script that is written from right to left, with the spaces and digits inside it.
_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
RIGHT_TO_LEFT = re.compile(
    rf"({_LETTER}(?:[ _\u200c\u200d0-9-]*{_LETTER})*(?:[ _-]?[0-9]++(?![.,%][0-9]|%))?)"
)
ADJUSTED_TABLE = (
    "Adjusted values allow for what the units did before the experiment. "
    "Where they are shown, the lift compares them, and not the plain ones."
)
_STATUSES = {"low_data": "Too little data", "no_data": "No data"}


def count(value: Any) -> str:
    """Format an integer with thousands separators.

    >>> count(1234567), count(None)
    ('1,234,567', '–')
    """
    return UNKNOWN if pd.isna(value) else f"{value:,.0f}"


def number(value: Any, digits: int = 3) -> str:
    """Format `value` with at least `digits` significant digits.

    >>> number(12345.6), number(0.012345), number(0.0)
    ('12,346', '0.0123', '0')
    """
    if pd.isna(value):
        return UNKNOWN
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    text = (
        f"{value:,.{max(digits - 1 - magnitude, 0)}f}" if -7 < magnitude < 15 else f"{value:.{digits - 1}e}"
    )
    return text.replace("-", "−")


def percent(value: Any) -> str:
    """Format a fraction as a percentage with three significant digits.

    >>> percent(0.1234), percent(0.00042)
    ('12.3%', '0.0420%')
    """
    return UNKNOWN if pd.isna(value) else f"{number(100 * value)}%"


def signed_percent(value: Any) -> str:
    """Format a lift. One under 0.095% keeps its first significant digit, so that its sign shows.

    >>> signed_percent(0.0612), signed_percent(-0.0003), signed_percent(12.5)
    ('+6.1%', '−0.03%', '+1,250%')
    """
    if pd.isna(value):
        return UNKNOWN
    size = abs(100 * value)
    if size < 0.0005:
        return "0.0%"
    text = number(size, 1) if size < 0.095 else f"{size:,.{1 if size < 100 else 0}f}"
    return f"{'+' if value > 0 else '−'}{text}%"


def probability(value: Any) -> str:
    """Format a probability, never rounded to 0% or 100%.

    >>> probability(0.9486), probability(0.99999), probability(0.0)
    ('94.9%', '>99.9%', '<0.1%')
    """
    if pd.isna(value):
        return UNKNOWN
    return ">99.9%" if value > 0.999 else "<0.1%" if value < 0.001 else f"{value:.1%}"


def lift_range(lower: Any, upper: Any) -> str:
    """Format an interval of lifts.

    >>> lift_range(-0.01, 0.05)
    '−1.0% to +5.0%'
    """
    return (
        UNKNOWN if pd.isna(lower) or pd.isna(upper) else f"{signed_percent(lower)} to {signed_percent(upper)}"
    )


def level(value: float) -> str:
    """Format a fraction as a percentage without trailing zeros.

    >>> level(0.95), level(0.995)
    ('95%', '99.5%')
    """
    return f"{100 * value:g}%"


def metric_value(value: Any, kind: str) -> str:
    """Format a rate as a percentage, and any other mean as a number."""
    return percent(value) if kinds.of(kind).is_rate else number(value)


def observed(row: Mapping[str, Any]) -> float:
    """Return an arm's observed mean. In a small segment, a posterior rate would not match its counts."""
    return row["successes"] / row["units"] if kinds.of(row["kind"]).is_rate and row["units"] else row["mean"]


def is_adjusted(row: Mapping[str, Any]) -> bool:
    """Return whether CUPED applies, so that the lift is not that of the unadjusted values."""
    return pd.notna(row["variance_reduction"])


def parts(row: Mapping[str, Any]) -> list[str]:
    """Format the lifts of a ratio's numerator and denominator, for a row that has their labels and lifts."""
    return [
        f"{row[f'{part}_label']} {signed_percent(row[f'{part}_lift'])}"
        for part in ("numerator", "denominator")
        if pd.notna(row.get(f"{part}_label")) and not row["is_control"]
    ]


def metric_notes(row: Mapping[str, Any]) -> str:
    """Format a metric's role, definition and adjustments as one line."""
    notes = {
        "primary": row["is_primary"],
        "guardrail": row["is_guardrail"],
        f"{row.get('numerator_label')} ÷ {row.get('denominator_label')}": pd.notna(row.get("numerator_label"))
        and pd.notna(row.get("denominator_label")),
        f"{level(row.get('quantile') or 0)} of values are below this": pd.notna(row.get("quantile")),
        "randomised by cluster": pd.notna(row.get("clusters")),
        "lower is better": row["direction"] == "decrease",
        "lift adjusted for past behaviour": is_adjusted(row),
    }
    return " · ".join(note for note, applies in notes.items() if applies)


def day(timestamp: Any) -> str:
    """Format the date of a timestamp.

    >>> day(pd.Timestamp("2026-03-01 10:00"))
    '1 Mar 2026'
    """
    return f"{timestamp.day} {timestamp:%b %Y}"


def instant(timestamp: Any) -> str:
    """Format a UTC timestamp to the minute.

    >>> instant(pd.Timestamp("2026-03-01 10:00"))
    '1 Mar 2026, 10:00 UTC'
    """
    return f"{day(timestamp)}, {timestamp:%H:%M} UTC"


def verdict(value: Any, status: str) -> str:
    """Format a verdict or, if it is null, the `status` that explains why.

    >>> verdict("better", "ok"), verdict(None, "low_data"), verdict(None, "ok")
    ('Better', 'Too little data', 'No verdict')
    """
    return _STATUSES.get(status, "No verdict") if pd.isna(value) else str(value).capitalize()


def state(row: Mapping[str, Any]) -> str:
    """Return a key of `STATES`, from an experiment's decision and its `first_exposed_at`."""
    if row["needs_action"]:
        return "needs_action"
    if row["is_final"]:
        return "finished"
    is_waiting = row["action"] == "keep_running" and pd.isna(row["first_exposed_at"])
    return "not_started" if is_waiting else "running"


def action(row: Mapping[str, Any]) -> str:
    """Format the headline of an experiment's decision.

    >>> action({"action": "ship", "variation": "new menu"})
    'Ship “new menu”'
    >>> action({"action": "stop_harm", "variation": "control", "harmful_variations": "new menu"})
    'Stop the harm from “new menu”'
    """
    code = row["action"]
    if code == "ship":
        return f"{ACTIONS[code]} “{row['variation']}”"
    if code == "stop_harm":
        return f"{ACTIONS[code]} from “{row['harmful_variations']}”"
    return STATES["not_started"] if code == "keep_running" and state(row) == "not_started" else ACTIONS[code]


def evidence(row: Mapping[str, Any]) -> str:
    """Format the `evidence` of a decision. It is empty if the action chooses no variation."""
    return (
        EVIDENCE.get(row["evidence"], "")
        if row["action"] in ("ship", "ship_to_segments", "keep_control")
        else ""
    )


def expected_lift(row: Mapping[str, Any]) -> tuple[str, str, str]:
    """Return the lift that every view quotes for a decision, its interval, and what it applies to."""
    if row["action"] == "ship_to_segments":
        return signed_percent(row["rollout_lift"]), "", "with the plan"
    if pd.isna(row["shrunk_lift"]):
        return UNKNOWN, "", ""
    interval = lift_range(row["shrunk_lift_lower"], row["shrunk_lift_upper"])
    return signed_percent(row["shrunk_lift"]), interval, f"for {row['compared_variation']}"


def left_to_right(text: str) -> str:
    """Return `text` with a left-to-right mark after each Arabic or Hebrew name, to keep their order."""
    return RIGHT_TO_LEFT.sub("\\1\u200e", text)
