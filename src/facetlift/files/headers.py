"""The form in which column names are compared."""

import re
import unicodedata


def normalize_header(header: object) -> str:
    """Return `header` in lowercase snake case: `Sample Mean ` and `sample-mean` become `sample_mean`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", str(header)).strip().lower())
