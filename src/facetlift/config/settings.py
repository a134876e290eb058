"""The `ab_*` vars that hold values, with their defaults and ranges."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from facetlift import limits
from facetlift.config.fields import Timestamp, require_number
from facetlift.errors import InputError


def _parse_labels(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError("a mapping, such as {platform: Device}")
    return {name.strip().lower(): str(label) for name, label in value.items() if label}


def _parse_force_recount(value: object) -> bool | list[str]:
    if isinstance(value, list):
        return value
    if str(value).lower() not in ("true", "false"):
        raise ValueError("true, or a list of experiment ids such as [first, second]")
    return str(value).lower() == "true"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=lambda name: f"ab_{name}", defer_build=True)
    as_of: Timestamp
    top_segments: Annotated[int, require_number(1, 100, is_integer=True)] = limits.DEFAULT_TOP_SEGMENTS
    credible_level: Annotated[float, require_number(*limits.CREDIBLE_LEVELS)] = limits.DEFAULT_CREDIBLE_LEVEL
    prior_sd: Annotated[float, require_number(0.000001, 10)] | None = None
    evsi_tolerance: Annotated[float, require_number(0, 1)] | None = None
    batch_rows: Annotated[int, require_number(1, 10**12, is_integer=True)] = 4_000_000
    recheck_days: Annotated[int, require_number(1, 3650, is_integer=True)] | None = None
    export_dir: Annotated[str, BeforeValidator(str)] | None = None
    dimension_labels: Annotated[dict[str, str], BeforeValidator(_parse_labels)] = {}
    force_recount: Annotated[bool | list[str], BeforeValidator(_parse_force_recount)] = False


def validate_settings(variables: Mapping[str, Any]) -> Settings:
    """Return the settings in `variables`, by var name. Raise InputError for the first invalid one."""
    try:
        return Settings.model_validate(variables)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    raise InputError(
        f"facetlift: the var {error['loc'][0]} is '{error['input']}'. Set it to {error['ctx']['error']}."
    )
