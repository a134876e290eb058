"""Reads a user's frame, or rows of ab__moments, into validated columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from facetlift import limits
from facetlift.errors import InputError
from facetlift.inputs.columns import ColumnReader, TextColumn
from facetlift.inputs.measures import match_kind, read_kind, read_measures
from facetlift.inputs.spelling import fold, listed, resolve_name
from facetlift.stats.arrays import Flags, Floats, Integers

Weights = Literal["equal"] | Mapping[Any, float] | None


@dataclass(frozen=True)
class Rows:
    """The input rows in their original order. Each column is a `TextColumn` or an array."""

    reader: ColumnReader
    columns: dict[str, Any]
    is_from_dbt: bool
    control: str | None


def group_ids(*keys: Integers) -> Integers:
    """Return each row's group index, in the sort order of `keys`, which are non-negative codes."""
    ids = np.zeros(len(keys[0]), dtype=np.int64)
    for key in keys:
        if key.any():
            ids = np.unique(ids * (key.max() + 1) + key, return_inverse=True)[1]
    return ids


def first_rows(groups: Integers) -> Integers:
    """Return the index of each group's first row."""
    first = np.full(groups.max(initial=-1) + 1, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return first


def read_rows(data: pd.DataFrame, control: object, weights: Weights, credible_level: float | None) -> Rows:
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"data must be a pandas DataFrame with a row for each variation, got {type(data).__name__}."
        )
    if len(data) > limits.MAX_INPUT_ROWS:
        raise InputError(
            f"data has {len(data):,} rows, and the limit is {limits.MAX_INPUT_ROWS:,}. "
            "Pass counts per variation, and fewer experiments at a time."
        )
    reader = ColumnReader(data)
    is_from_dbt = reader.is_from_dbt
    reader.require_column("variation", "it names each row's arm")
    kind = read_kind(reader)
    columns = _read_key(reader, kind, is_from_dbt)
    control = None if control is None else resolve_name(control, columns["variation"].names)
    columns |= read_measures(reader, kind)
    columns |= {
        "kind": kind,
        "direction": reader.read_choice("direction", ("increase", "decrease"), "increase"),
        "experiment_name": reader.read_text("experiment_name", columns["experiment_id"]),
        "metric_label": reader.read_text("metric_label", columns["metric"]),
        "dimension_label": reader.read_text("dimension_label", columns["dimension"]),
        "numerator": reader.read_text("numerator"),
        "denominator": reader.read_text("denominator"),
        "is_control": _read_control(reader, columns["variation"], control),
        "is_final": reader.read_boolean("is_final", True),
        "weight": _read_weights(reader, columns["variation"], weights),
        "credible_level": _read_credible_level(reader, credible_level),
    }
    for name in ("is_primary", "is_guardrail", "has_unknown_attribute", "has_data_error", "withhold_verdict"):
        columns[name] = reader.read_boolean(name, False)
    for name in ("mixed_units", "seen_units", "dimension_count", "segment_rank"):
        columns[name] = reader.read_count(name)
    for name in ("exposed_units", "exposed_clusters"):
        columns[name] = reader.read_count(name) if is_from_dbt else np.full(len(reader), np.nan)
    return Rows(reader, columns, is_from_dbt, control)


def _read_key(reader: ColumnReader, kind: TextColumn, is_from_dbt: bool) -> dict[str, Any]:
    defaults = {
        "experiment_id": "experiment",
        "metric": "conversion"
        if match_kind(kind, lambda metric_kind: metric_kind.is_rate).all()
        else "value",
        "dimension": "segment" if "segment" in reader else "overall",
        "variation": "",
    }
    key: dict[str, TextColumn] = {}
    for name, default in defaults.items():
        text = reader.read_text(name, "" if name in reader else default, trim=not is_from_dbt)
        reader.reject_rows(text.equals(""), name, "every row needs one")
        if not is_from_dbt:
            text = _unify_case(text, key.get("experiment_id"))
        key[name] = text

    segment = reader.read_text("segment", trim=not is_from_dbt)
    is_overall = key["dimension"].matches("overall")
    is_all = segment.matches("all")
    if "dimension" not in reader:
        is_overall |= is_all
    elif not is_overall.all():
        reader.require_column("segment", "it names each row's value of its dimension")
    reader.reject_rows(
        is_overall & ~is_all & ~segment.equals(""), "segment", "dimension overall has only segment all"
    )
    key["dimension"] = key["dimension"].where(~is_overall, "overall")
    key["segment"] = segment.where(~segment.equals(""), "unknown").where(~is_overall, "all")
    return {**key, "is_overall": is_overall}


def _unify_case(text: TextColumn, experiment: TextColumn | None) -> TextColumn:
    """Give names that differ only in case the spelling that sorts first in their experiment."""
    normalized = text.normalize_case()
    if len(normalized.names) == len(text.names):
        return text
    groups = normalized.codes if experiment is None else group_ids(experiment.codes, normalized.codes)
    min_codes = np.full(groups.max(initial=0) + 1, len(text.names))
    np.minimum.at(min_codes, groups, text.codes)
    return TextColumn(min_codes[groups], text.names)


def _format_variations(variation: TextColumn) -> str:
    return listed(variation.names[np.unique(variation.codes)].tolist())


def _read_control(reader: ColumnReader, variation: TextColumn, control: object) -> Flags:
    if control is None:
        reader.require_column("is_control", "add it, or name the control variation with control=")
        return reader.read_boolean("is_control", False)
    is_control = variation.matches(control)
    if len(reader) and not is_control.any():
        raise InputError(
            f"No row has the control variation {str(control)!r}. Use one of {_format_variations(variation)}."
        )
    return is_control


def _read_weights(reader: ColumnReader, variation: TextColumn, weights: Weights) -> Floats:
    """Return each row's allocation weight, or NaN where none is declared."""
    if weights is None:
        numbers = reader.read_number("weight")
        reader.reject_rows(numbers < 0, "weight", "a weight cannot be negative")
        return numbers
    if isinstance(weights, str) and weights == "equal":
        return np.ones(len(reader))
    if not isinstance(weights, Mapping):
        raise InputError(f'weights is {weights!r}. Use "equal", or a mapping such as {{"A": 90, "B": 10}}.')
    weight_by_name = {fold(resolve_name(name, variation.names)): weight for name, weight in weights.items()}
    for name, weight in weights.items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < np.inf:
            raise InputError(f"The weight of {name!r} is {weight!r}. Use a number, 0 or more.")
    numbers = np.array([weight_by_name.get(fold(name), np.nan) for name in variation.names], float)[
        variation.codes
    ]
    reader.reject_rows(np.isnan(numbers), "variation", "weights= has no entry for it")
    if len(reader) and (unused := weight_by_name.keys() - {fold(name) for name in variation.names}):
        raise InputError(
            f"weights= names {min(unused)!r}, which has no rows. Use the names "
            f"{_format_variations(variation)}, and give an arm that has no units a row of zeros."
        )
    return numbers


def _read_credible_level(reader: ColumnReader, level: float | None) -> Floats:
    min_level, max_level = limits.CREDIBLE_LEVELS
    hint = f"use a fraction from {min_level} to {max_level}, such as 0.95"
    if level is None:
        levels = reader.read_number("credible_level", limits.DEFAULT_CREDIBLE_LEVEL)
        reader.reject_rows((levels < min_level) | (levels > max_level), "credible_level", hint)
        return levels
    if not isinstance(level, Real) or not min_level <= level <= max_level:
        raise InputError(f"credible_level is {level!r}: {hint}.")
    return np.full(len(reader), float(level))
