"""Events and a model's quality, as tables for a terminal of 80 columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from longwatch.labels.paths import namer
from longwatch.labels.rows import wall_of
from longwatch.types import Box, Event
from longwatch.wording import clock, printable

if TYPE_CHECKING:
    from longwatch.pipeline.models import AnyModel

_COLUMNS = 80
_LEAST_LABEL_COLUMNS = 12


def event_tables(events: Iterable[Event], *, relative_to: Path) -> list[Table | Text]:
    """One table or, where clock times and places need the room, a table under each video's name."""
    rows, name_of = list(events), namer(relative_to)
    if any(name in row.extra for row in rows for name in ("clock_start", "zone", "line", "event_id")):
        return list(_tables_by_video(rows, name_of))
    return [_one_table(rows, name_of)]


def _tables_by_video(events: Sequence[Event], name_of: Callable[[Path], str]) -> Iterator[Table | Text]:
    cells = [_cells(event) for event in events]
    # A scan's scores are all 1.
    dropped = {"score"} if all(event.score == 1 for event in events) else set()
    widths = {
        header: max(len(header), *(cell_len(row[header]) for row in cells))
        for header in cells[0]
        if header not in dropped and any(row[header] for row in cells)
    }
    others = sum(width + 1 for header, width in widths.items() if header != "label")
    widths["label"] = min(widths.get("label", 0), max(_COLUMNS - others, _LEAST_LABEL_COLUMNS))

    def table_of(rows: Iterable[Mapping[str, str]], style: str = "") -> Table:
        table = Table.grid(padding=(0, 1, 0, 0))
        for header, width in widths.items():
            table.add_column(width=width, overflow="fold", justify="left" if header == "label" else "right")
        for row in rows:
            table.add_row(*(Text(row[header], style) for header in widths))
        return table

    def heading_of(event: Event) -> str:
        wall = wall_of(event)
        return printable(name_of(event.video)) + (f"  {wall.date()} {wall.tzname()}" if wall else "")

    yield table_of([{header: header for header in widths}], "bold")
    for heading, rows in groupby(zip(events, cells, strict=True), lambda pair: heading_of(pair[0])):
        yield Text(f"\n{heading}", "bold", overflow="fold")
        yield table_of(row for _, row in rows)


def _cells(event: Event) -> dict[str, str]:
    extra, wall = event.extra, wall_of(event)
    place = f" in {extra['zone']}" if "zone" in extra else ""
    place += f" {extra['line']}, {extra.get('direction', '')}" if "line" in extra else ""
    place += f" of {len(extra['members'].split())}" if extra.get("members") else ""
    sides = [f"{value:.0f}" for value in event.box] if event.box else [""] * 4
    return {
        "id": printable(extra.get("event_id", "")),
        "clock": f"{wall:%H:%M:%S}" if wall else "",
        "label": printable(event.label + place),
        "start": "" if event.start_seconds is None else clock(event.start_seconds),
        "end": "" if event.end_seconds is None else clock(event.end_seconds),
        "score": "" if event.score is None else f"{event.score:.2f}",
        **dict(zip(Box._fields, sides, strict=True)),
    }


def _one_table(events: Iterable[Event], name_of: Callable[[Path], str]) -> Table:
    table = figures_table("", "video", [])
    table.padding = (0, 1, 0, 0)  # leaves more of the width to the file names
    table.add_column("label", overflow="fold")
    figures = ("start", "end", "score", *Box._fields)
    for header in figures:
        table.add_column(header, justify="right", no_wrap=True)
    for event in events:
        cells = _cells(event)
        table.add_row(Text(printable(name_of(event.video))), Text(cells["label"]), *map(cells.get, figures))
    return table


def quality_table(model: "AnyModel") -> Table:
    table = figures_table(
        f"Cross-validated quality, at the default least score of {model.threshold:.2f}",
        "class",
        ["examples", "found", "false\nalarms", "average\nprecision", "named right\nas a clip"],
    )
    for one in model.quality:
        figures = (
            one.n_examples,
            one.n_found,
            one.n_false,
            f"{one.average_precision:.0%}",
            f"{one.clip_accuracy:.0%}",
        )
        table.add_row(Text(printable(one.label)), *map(str, figures))
    return table


def figures_table(title: str, first: str, headers: Sequence[str]) -> Table:
    table = Table(
        title=title and f"\n{title}",
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        min_width=len(title),
    )
    table.add_column(first, overflow="fold")
    for header in headers:
        table.add_column(header, justify="right", no_wrap=True)
    return table
