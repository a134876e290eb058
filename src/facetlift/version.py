"""The library's version, which the dbt package must share."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.3.0"


@cache
def code_hash() -> str:
    """A hash of the library's source, which changes with it even where the version does not."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
