"""Checks on the names of variations, segments and metrics in a file."""

from collections.abc import Iterator

import pandas as pd

_TOTAL_PATTERN = r"(?:.* )?(?:sub)?totals?:?|all|overall|sum|gesamt.*|summe|totaal|totale"
_CONFUSABLES = {"[‘’]": "'", "[“”]": '"', "[‐-―−]": "-", r"\s+": " ", "[.\x00]+$": ""}


def normalize_unicode(texts: pd.Series) -> pd.Series:
    """Return `texts` in NFC, since macOS stores accents as separate code points."""
    return texts.str.normalize("NFC")


def is_total_label(labels: pd.Series) -> pd.Series:
    """Return whether each label is a usual name for a row of totals."""
    return labels.str.lower().str.fullmatch(_TOTAL_PATTERN)


def find_confusable_labels(column: str, cells: pd.Series, *, is_case_sensitive: bool) -> Iterator[str]:
    """Yield a warning for the first two labels that differ only in quotes, dashes, spaces or case."""
    labels = cells.drop_duplicates()
    if not is_case_sensitive:
        labels = labels[~labels.str.lower().duplicated()]
    normalized = labels.str.normalize("NFKC").str.lower()
    for pattern, replacement in _CONFUSABLES.items():
        normalized = normalized.str.replace(pattern, replacement, regex=True)
    if (is_duplicate := normalized.duplicated()).any():
        second_row = is_duplicate.idxmax()
        first_row = normalized.eq(normalized[second_row]).idxmax()
        yield (
            f"Rows {first_row} and {second_row} have {column} {labels[first_row]!r} and "
            f"{labels[second_row]!r}, which count as different. If they are the same, spell them alike."
        )
