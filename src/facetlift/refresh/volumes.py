"""How much data a result was computed from, and whether a refresh has found materially less."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from facetlift.timestamps import HOUR_US, format_day

TOLERATED_SHARE = 0.01
TOLERATED_ROWS = 5
# The earliest days of a source are as many as hold this many rows.
EARLIEST_ROWS = 20

# For a source's name and a first and last day: (day, row count, first timestamp) for each summary row.
type ReadDays = Callable[[str, int, int], list[tuple[int, int, int]]]


@dataclass(frozen=True)
class SourceVolume:
    """The rows of a source on some days. Unlike a result's volumes, it does not depend on a definition."""

    first_day: int
    last_day: int
    row_count: int
    first_us: int = 0


def is_material_loss(stored_count: int, current_count: int) -> bool:
    """Return whether over 1% of `stored_count`, and more than a handful, is missing."""
    return stored_count - current_count > max(TOLERATED_SHARE * stored_count, TOLERATED_ROWS)


def create_volume_key(description: str, definition_hash: str) -> str:
    """Return the key of a result's volume. Volumes are comparable only under one definition."""
    return f"{definition_hash} {description}"


def is_migrated(key: str) -> bool:
    """Return whether the volume is from a stored format that did not record its definition."""
    return key.startswith(" ")


def find_result_loss(peaks: Mapping[str, int], volumes: Mapping[str, int]) -> str | None:
    """Describe the first of a refresh's `volumes` that is materially below its peak, if any is."""
    for key, count in volumes.items():
        if is_material_loss(peaks.get(key, 0), count):
            return f"{count:,} {key.partition(' ')[2]}, where the stored result had {peaks[key]:,}"
    return None


def have_same_volumes(peaks: Mapping[str, int], volumes: Mapping[str, int]) -> bool:
    """Return whether each of `volumes` is within the tolerance of its peak, under any definition."""
    stored = {key.partition(" ")[2]: count for key, count in peaks.items()}
    pairs = [(stored.get(key.partition(" ")[2]), count) for key, count in volumes.items()]
    return all(
        peak is not None and not is_material_loss(max(peak, count), min(peak, count)) for peak, count in pairs
    )


def measure_source(read_days: ReadDays, source: str, first_day: int, last_day: int) -> SourceVolume:
    rows = read_days(source, first_day, last_day)
    first_us = min((first_us for _, _, first_us in rows), default=0)
    return SourceVolume(first_day, last_day, sum(row_count for _, row_count, _ in rows), first_us)


def measure_earliest_days(read_days: ReadDays, source: str, first_day: int, last_day: int) -> SourceVolume:
    row_count = 0
    for day, day_count, _ in sorted(read_days(source, first_day, last_day)):
        if (row_count := row_count + day_count) >= EARLIEST_ROWS:
            return measure_source(read_days, source, first_day, day)
    return measure_source(read_days, source, first_day, last_day)


def count_missing_rows(read_days: ReadDays, source: str, stored: SourceVolume) -> int:
    return max(
        stored.row_count - measure_source(read_days, source, stored.first_day, stored.last_day).row_count, 0
    )


def extend_source_volume(
    read_days: ReadDays, source: str, stored: SourceVolume | None, first_day: int, last_day: int
) -> SourceVolume:
    """Return the volume over the stored days and these. Rows that have gone missing still count toward it."""
    if stored is None:
        return measure_source(read_days, source, first_day, last_day)
    volume = measure_source(
        read_days, source, min(first_day, stored.first_day), max(last_day, stored.last_day)
    )
    return replace(volume, row_count=volume.row_count + count_missing_rows(read_days, source, stored))


def find_source_loss(
    read_days: ReadDays, stored_volumes: Mapping[str, SourceVolume], *, is_truncation: bool = False
) -> str | None:
    """Describe the first source that has materially fewer rows on the stored days, if any has.

    With `is_truncation`, it must also have lost most of those rows or its first hour, as a purge by age
    does and the deletion of some units does not.
    """
    for source, stored in stored_volumes.items():
        current = measure_source(read_days, source, stored.first_day, stored.last_day)
        is_truncated = (
            2 * current.row_count < stored.row_count or current.first_us > stored.first_us + HOUR_US
        )
        if is_material_loss(stored.row_count, current.row_count) and (is_truncated or not is_truncation):
            return (
                f"{current.row_count:,} {source} from {format_day(stored.first_day)} to "
                f"{format_day(stored.last_day)}, where the stored result had {stored.row_count:,}"
            )
    return None
