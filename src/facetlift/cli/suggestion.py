"""Suggests a command for a file that has no counts and was given without `--metric`."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from facetlift.files import normalize_header
from facetlift.files.numbers import NOT_AVAILABLE_WORDS, NULL_WORDS
from facetlift.inputs.input_files import InputFiles
from facetlift.inputs.spelling import FALSE_WORDS, TRUE_WORDS, fold, listed, resolve_name
from facetlift.inputs.unit_file import FREQUENCY_COLUMNS, MAX_UNIT_ROWS

_COUNTS_FORMAT = (
    "A file of counts needs the columns variation, successes, and units or failures; "
    "or variation, units, sample_mean and sample_variance."
)
_UNITS_USAGE = (
    "For a file with a row for each unit, add --variation COLUMN and --metric COLUMN. "
    "For one with a row for each outcome, add --variation COLUMN, --metric COLUMN=VALUE and --count COLUMN."
)
_VARIATION_HEADER = re.compile(
    r"((test|ab|exp|experiment|experimental|treatment)_?)?(variation|variant|arm|group|bucket)(_name|_id)?"
    r"|treat|treated|treatment"
)
_CONTROL_VALUE = re.compile(r"control|ctrl|holdout|placebo")
_LIKELY_CONTROL_VALUE = re.compile(r"baseline|original|^(old|no|none|off|false|a|0)(\b|_)")
_ID_HEADER = re.compile(r"(^|_|user|visitor|customer|session|unit)id$")
_MAX_VARIATIONS, _MAX_COLUMNS, _MAX_METRICS, _SAMPLE_ROWS = 12, 60, 3, 20_000


def suggest_command(
    files: InputFiles, paths: Sequence[Path], variation: str | None, control: str | None
) -> str:
    """Return a message that ends in a command or, if the variation column is unclear, in the candidates."""
    names = list(files.headers)
    if len(names) > _MAX_COLUMNS:
        names = names[: _MAX_COLUMNS - 10] + names[-10:]
    cells = files.read_cells(names, max_rows=MAX_UNIT_ROWS)
    sample = cells.sample(min(len(cells), _SAMPLE_ROWS), random_state=0)
    values = {str(name): sorted(set(texts) - {""}) for name, texts in sample.items()}
    headers = ", ".join(files.headers[name] for name in names)
    message = f"{files.label} has no counts. Its columns are: {headers}. {_COUNTS_FORMAT}"
    usage = f"{message} {_UNITS_USAGE}"

    candidates = (
        [normalize_header(variation)] if variation else _find_variation_columns(sample, values, control)
    )
    if len(candidates) > 1:
        choices = "; ".join(f"{files.headers[name]} ({listed(values[name][:4])})" for name in candidates)
        return f"{usage} The variation may be in any of: {choices}."
    column = next(iter(candidates), "")
    if not values.get(column) or len(cells) <= 2 * len(values[column]):
        return usage

    others = {name: texts for name, texts in values.items() if name != column and not _ID_HEADER.search(name)}
    metrics = [
        files.headers[name] for name in others if _is_numeric(others[name]) and name not in FREQUENCY_COLUMNS
    ]
    if not metrics:
        outcomes = [name for name in others if 2 <= len(others[name]) <= 3 and not _is_numeric(others[name])]
        # The rarest word of the last such column is the likeliest conversion.
        metrics = [f"{files.headers[name]}={_find_rarest_value(sample[name])}" for name in outcomes[-1:]]
    if not metrics:
        return usage

    controls = [
        value
        for pattern in (_CONTROL_VALUE, _LIKELY_CONTROL_VALUE)
        for value in values[column]
        if pattern.search(fold(value))
    ]
    arguments = ["facetlift", "analyze", *map(str, paths), "--variation", files.headers[column]]
    arguments += ["--control", control or (controls or values[column])[0]]
    # Outcomes usually follow the pre-exposure attributes.
    arguments += [argument for metric in metrics[-_MAX_METRICS:] for argument in ("--metric", metric)]
    id_columns = [
        name for name in values if _ID_HEADER.search(name) and len(values[name]) > len(sample) / 100
    ]
    if id_columns and id_columns[0] != column and len(paths) == 1 and not cells[id_columns[0]].is_unique:
        arguments += ["--unit", files.headers[id_columns[0]]]
    advice = "This one seems to have a row for each unit. Check these guesses, and run:"
    return f"{message} {advice} {shlex.join(arguments)}"


def _find_variation_columns(
    sample: pd.DataFrame, values: dict[str, list[str]], control: str | None
) -> list[str]:
    """Return the columns that may hold the variation: those whose header or values say so, or else all."""
    candidates = [name for name, texts in values.items() if 2 <= len(texts) <= _MAX_VARIATIONS]
    if control is not None:
        candidates = [
            name
            for name in candidates
            if fold(resolve_name(control, values[name])) in map(fold, values[name])
        ]
    return [
        name
        for name in candidates
        if _VARIATION_HEADER.fullmatch(name)
        or any(_CONTROL_VALUE.search(fold(value)) for value in values[name])
        or _is_even_split_with_control(sample[name], values[name])
    ] or candidates


def _is_even_split_with_control(cells: pd.Series, values: list[str]) -> bool:
    """Return whether `values` are equally frequent words, of which one is like a control's name."""
    counts = cells.value_counts()
    has_control = any(_LIKELY_CONTROL_VALUE.search(fold(value)) for value in values)
    return has_control and not _is_numeric(values) and counts.max() < 1.1 * counts.min()


def _find_rarest_value(cells: pd.Series) -> str:
    return str(cells[cells.ne("")].value_counts().idxmin())


def _is_numeric(values: list[str]) -> bool:
    words = pd.Series(values, dtype=str).str.lower()
    is_known_word = words.isin([*TRUE_WORDS, *FALSE_WORDS, *NULL_WORDS, *NOT_AVAILABLE_WORDS])
    return len(values) > 1 and bool((is_known_word | words.str.fullmatch(r"[+-]?[\d.,]+(e[+-]?\d+)?")).all())
