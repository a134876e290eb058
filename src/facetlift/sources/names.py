"""Resolves a name that a user typed."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from facetlift.errors import InputError
from facetlift.inputs.spelling import fold

_MAX_SUGGESTIONS = 8


def match(noun: str, requested: object, known: Iterable[str] | Mapping[str, str]) -> str:
    """Return the name in `known` that matches `requested`, or raise an error that lists the near matches.

    An exact spelling wins. Otherwise letter case and outer spaces are ignored, and where `known`
    maps names to display labels, a label is as good as its name.

    >>> match("metric", " Booking rate", {"booking": "Booking rate", "revenue": "Revenue"})
    'booking'
    >>> match("metric", "boking", ["booking", "revenue"])
    Traceback (most recent call last):
    facetlift.errors.InputError: Unknown metric 'boking'. Did you mean 'booking'?
    """
    labels = dict(known) if isinstance(known, Mapping) else {name: name for name in known}
    text = str(requested)
    if text in labels:
        return text
    normalized = fold(text)
    matches = [name for name in labels if fold(name) == normalized] or [
        name for name, label in labels.items() if fold(label) == normalized
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"The {noun} {text!r} could be {_join_names(matches, ' or ')}. Spell one of them exactly."
        )
    raise InputError(f"Unknown {noun} {text!r}. {_suggest_names(normalized, labels)}")


def _suggest_names(normalized: str, labels: dict[str, str]) -> str:
    names_by_text = {fold(text): name for name, label in labels.items() for text in (label, name)}
    near = get_close_matches(normalized, names_by_text, n=_MAX_SUGGESTIONS)
    near += [text for text in names_by_text if normalized and normalized in text]
    if near:
        return (
            f"Did you mean {_join_names(list(dict.fromkeys(names_by_text[text] for text in near)), ' or ')}?"
        )
    return f"Choose from {_join_names(sorted(labels), ', ')}." if labels else "There is none to choose from."


def _join_names(names: list[str], separator: str) -> str:
    omitted_count = len(names) - _MAX_SUGGESTIONS
    return separator.join(map(repr, names[:_MAX_SUGGESTIONS])) + (
        f" ({omitted_count} omitted_count)" if omitted_count > 0 else ""
    )
