"""How names and booleans are matched, in frames and in files. The dbt models use the same rules."""

import re
from collections.abc import Collection, Sequence

TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0")


def fold(name: object) -> str:
    """Return `name` trimmed and in lowercase, the form in which names are compared."""
    return str(name).strip().lower()


def resolve_name(name: object, known_names: Collection[str]) -> str:
    """Return `name`, unless only its float or integer form is in `known_names`: 0 resolves to `0.0`."""
    text = str(name).strip()
    if text not in known_names and (integer := re.fullmatch(r"(-?\d+)(?:\.0+)?", text)):
        matches = [known for known in known_names if re.fullmatch(rf"{integer[1]}(?:[.,]0+)?", known)]
        if len(matches) == 1:
            return matches[0]
    return text


def listed(names: Sequence[str]) -> str:
    """Format the first ten of `names` for a message, each in quotes."""
    return ", ".join(repr(name) for name in names[:10]) + (", …" if len(names) > 10 else "")
