"""How names match. Stored rows are found by these keys, so the rule must equal `ab_normalize_name`."""

import re
from functools import lru_cache

# ASCII white space, Unicode's separators and the byte-order mark.
_SPACES = " \t\n\f\r\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_DECIMAL = re.compile(r"(-?[0-9]+)(?:[.]([0-9]*?)0*)?")
_MAX_SCALE = 18


def trim_text(text: str | None) -> str | None:
    """Return `text` without outer white space, or None if that leaves nothing."""
    return (text or "").strip(_SPACES) or None


@lru_cache(maxsize=65_536)
def normalize_name(name: str | None) -> str:
    """Return the key of `name`: trimmed and lowercased one letter at a time. A blank name gives ''."""
    return (trim_text(name) or "").replace("Σ", "σ").replace("İ", "i").lower()


def list_equal_values(value: str, *, is_numeric_column: bool) -> list[str]:
    """Return the keys that a filter or condition on `value` accepts.

    In a numeric column, `9.9` equals `9.90` at any scale. In a text column only a whole number has a second
    form, `2` and `2.0`, since versions such as `1.1` and `1.10` differ.
    """
    key = normalize_name(value)
    if not (match := _DECIMAL.fullmatch(key)):
        return [key]
    whole, fraction = match[1], match[2] or ""
    if not fraction:
        return sorted({key, whole, f"{whole}.0"})
    scales = range(len(fraction), _MAX_SCALE + 1) if is_numeric_column else ()
    return sorted({key, *(f"{whole}.{fraction:0<{scale}}" for scale in scales)})
