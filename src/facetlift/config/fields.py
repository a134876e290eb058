"""pydantic validators for values typed as text. Each raises ValueError with the form that it expects."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from facetlift.inputs.spelling import FALSE_WORDS, TRUE_WORDS
from facetlift.timestamps import DAY_US, HOUR_US, SECOND_US, convert_to_us

_NUMBER = re.compile(r"([+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][+-]?[0-9]+)?)(\s?%)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.][0-9]{3}")
# The forms that the macro `ab_parse_timestamp` reads in the sources.
_TIMESTAMP = re.compile(
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)"
    r"(?:[T ](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.](?P<fraction>\d+))?)?"
    r"(?:[ \u202f]?(?P<half>[AaPp])[Mm])?"
    r"(?: ?(?:Z|UTC|(?P<sign>[+-])(?P<zone_hours>[01]\d)(?::?(?P<zone_minutes>[0-5]\d))?))?)?",
    re.ASCII,
)


def require_number(low: float, high: float, *, is_integer: bool = False, is_share: bool = False) -> Any:
    """Return a validator of numbers from `low` to `high`. With `is_share`, `50%` is 0.5."""

    def parse_number(value: object, info: ValidationInfo) -> float:
        text = str(value).strip()
        if info.context and info.context["separator"] != "," and _THOUSANDS.fullmatch(text):
            raise ValueError(
                "a number without that point, which may mark decimals or thousands. "
                "For decimals, add a 0 at its end"
            )
        if (match := _NUMBER.fullmatch(text)) and (is_share or not match[2]):
            number = float(match[1]) / (100 if match[2] else 1)
            if low <= number <= high and (not is_integer or number.is_integer()):
                return number
        example = ", such as 0.99 or 99%" if is_share else ""
        raise ValueError(
            f"a {'whole ' if is_integer else ''}number from {low} to {high}{example}, with no comma or unit"
        )

    return BeforeValidator(parse_number)


def require_choice(choices: Collection[str]) -> Any:
    """Return a validator of one of `choices`, in any letter case."""

    def parse_choice(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return text.lower()

    return BeforeValidator(parse_choice)


def _parse_flag(text: str) -> bool:
    if text.lower() not in (*TRUE_WORDS, *FALSE_WORDS):
        raise ValueError("true or false")
    return text.lower() in TRUE_WORDS


def _parse_timestamp(value: object) -> int:
    expected = ValueError("a date with the year first, such as 2026-03-04 or 2026-03-04 09:30+01:00")
    if not (match := _TIMESTAMP.fullmatch(str(value).strip())):
        raise expected
    year, month, day, hour, minute, second, zone_hours, zone_minutes = (
        int(match[name] or 0)
        for name in ("year", "month", "day", "hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    if match["half"]:
        if not 1 <= hour <= 12:
            raise expected
        hour = hour % 12 + (12 if match["half"] in "Pp" else 0)
    is_end_of_day = (hour, minute, second) == (24, 0, 0)
    microsecond = int((match["fraction"] or "").ljust(6, "0")[:6])
    try:
        local = datetime(year, month, day, 0 if is_end_of_day else hour, minute, second, microsecond)
    except ValueError:
        raise expected from None
    offset_us = (zone_hours * HOUR_US + zone_minutes * 60 * SECOND_US) * (-1 if match["sign"] == "-" else 1)
    return convert_to_us(local) + is_end_of_day * DAY_US - offset_us


Flag = Annotated[bool, BeforeValidator(_parse_flag)]
Timestamp = Annotated[int, BeforeValidator(_parse_timestamp)]
