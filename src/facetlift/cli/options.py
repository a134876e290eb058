"""Option types that several commands share."""

import math
from pathlib import Path
from typing import Any

import click

from facetlift.errors import InputError


class _Fraction(click.ParamType):
    name = "fraction"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            self.fail(f"{text!r} is not a number like 0.05 or 5%.", param, ctx)
        return number / 100 if text.endswith("%") else number


FRACTION = _Fraction()
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def check_output_path(path: Path, *suffixes: str) -> None:
    """Raise if `path` has none of `suffixes` or no parent directory, before any work is done."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no directory {path.parent}.")
