"""Text, tables and progress on a terminal. Control characters and markup in users' data are escaped."""

import re
import shutil
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PROSE_WIDTH = 100
_NAME_WIDTH = 36


def escape_controls(value: object) -> str:
    """Return `value` with control characters escaped, so that they cannot move or color the text."""
    return _CONTROL_CHARACTERS.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def _prepare_text(text: str) -> str:
    from facetlift.wording import left_to_right

    return left_to_right(escape_controls(text))


def print_message(text: str, *, bold: bool = False, color: str | None = None, err: bool = False) -> None:
    """Print a wrapped paragraph."""
    width = min(shutil.get_terminal_size((_PROSE_WIDTH, 0)).columns, _PROSE_WIDTH)
    wrapped = textwrap.fill(_prepare_text(text), width, break_long_words=False, break_on_hyphens=False)
    click.secho(wrapped, bold=bold, fg=color, err=err)


def print_table(
    header: Sequence[str],
    sections: Iterable[Iterable[Sequence[str]]],
    *,
    numeric_columns: Collection[str] = (),
) -> None:
    """Print rows, with a gap between sections. Empty columns are omitted; numeric ones align right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    padded_sections = [[[*row, *[""] * (len(header) - len(row))] for row in section] for section in sections]
    used_indexes = [
        index
        for index in range(len(header))
        if any(row[index] for section in padded_sections for row in section)
    ]
    for name in (header[index] for index in used_indexes):
        table.add_column(
            Text(_prepare_text(name)),
            justify="right" if name in numeric_columns else "left",
            max_width=_NAME_WIDTH,
            overflow="fold",
        )
    for section in padded_sections:
        for row in section:
            table.add_row(*(Text(_prepare_text(row[index])) for index in used_indexes))
        table.add_row()
    # Wider than any table: fitting a narrow terminal would split the numbers.
    console = Console(width=1000)
    with console.capture() as capture:
        console.print(table)
    click.echo("".join(f"{line.rstrip()}\n" for line in capture.get().splitlines()), nl=False)


@contextmanager
def show_progress(task: str) -> Iterator[None]:
    """Show a spinner and the time taken while the block runs, if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn("line"), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        display.add_task(escape_controls(task), total=None)
        yield
