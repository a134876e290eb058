"""Phrases that several reasons use."""

import math
from collections.abc import Iterable

from facetlift import kinds, wording
from facetlift.decisions.records import Decision

_MAX_LIST_LENGTH = 8


def join_items(items: Iterable[str]) -> str:
    """
    >>> join_items(["a"]), join_items(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    names = list(dict.fromkeys(items))
    if len(names) > _MAX_LIST_LENGTH:
        names[_MAX_LIST_LENGTH - 1 :] = [f"{len(names) - _MAX_LIST_LENGTH + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def append_lift(name: str, lift: float) -> str:
    return f"{name} ({wording.signed_percent(lift)})" if math.isfinite(lift) else name


def format_primary_metric(decision: Decision) -> str:
    label = decision.primary.metric_label
    return f"{label} (lower is better)" if decision.primary.direction_sign < 0 else label


def format_break_even(decision: Decision) -> str:
    """Return `min_lift` signed as a change in the metric, like the lifts beside it."""
    lift = decision.primary.direction_sign * decision.experiment.min_lift
    return f"the break-even of {wording.signed_percent(lift)}"


def format_probability(value: float) -> str:
    """
    >>> [format_probability(value) for value in (0.0004, 0.004, 0.334, 0.9996)]
    ['under 0.1%', '0.4%', '33%', 'over 99%']
    """
    if value > 0.99:
        return "over 99%"
    return "under 0.1%" if value < 0.001 else f"{value:.{1 if value < 0.0095 else 0}%}"


def format_weekly_amount(kind: str, amount: float, sign: int = 0) -> str:
    """Return a forecast `amount` to two significant digits. `sign` 1 adds "more", and -1 "fewer" or "less".

    >>> format_weekly_amount("conversion", 123, sign=1)
    'about 120 more conversions a week'
    """
    rounded, noun = float(f"{amount:.2g}"), kinds.of(kind).noun
    comparative = {0: "", 1: " more", -1: " fewer" if noun else " less"}[sign]
    if noun is None:
        number = "under 0.01" if amount < 0.01 else f"about {wording.number(rounded, 2)}"
        return f"{number}{comparative} a week in total"
    if amount < 1:
        return f"less than one {noun} a week"
    return f"about {rounded:,.0f}{comparative} {noun if rounded < 1.5 else f'{noun}s'} a week"
