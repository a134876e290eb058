"""Timestamps as microseconds since 1970 UTC (names end in `_us`), and days as indexes from 1970-01-01."""

from datetime import UTC, datetime, timedelta

SECOND_US = 1_000_000
HOUR_US = 3_600 * SECOND_US
DAY_US = 24 * HOUR_US
# Before and after every real timestamp, with room to add a window without overflowing a bigint.
MIN_US, MAX_US = -4 * 10**18, 4 * 10**18
# The day index of the current result, which follows every day of history.
CURRENT_DAY = 2_000_000_000

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def convert_to_us(value: datetime) -> int:
    """Return the timestamp of `value`, which is taken to be UTC if it has no time zone."""
    return (value - (_EPOCH.replace(tzinfo=UTC) if value.tzinfo else _EPOCH)) // _MICROSECOND


def convert_to_datetime(timestamp_us: int) -> datetime:
    """Return `timestamp_us` as a UTC datetime without a time zone, clamped to the years 1 to 9999."""
    lowest, highest = convert_to_us(datetime.min), convert_to_us(datetime.max)
    return _EPOCH + min(max(int(timestamp_us), lowest), highest) * _MICROSECOND


def format_timestamp(timestamp_us: int) -> str:
    """Return text such as `2026-03-04 09:30:00`, which a definition accepts."""
    return convert_to_datetime(timestamp_us).isoformat(" ", "seconds")


def format_day(day: int) -> str:
    """Return the day index `day` as text such as `2026-03-04`."""
    return convert_to_datetime(int(day) * DAY_US).date().isoformat()
