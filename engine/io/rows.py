"""What every format hands on: rows of text as they stand in the file, and then columns of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Literal

import numpy as np
import pyarrow as pa

from engine.arrays import Ints, Mask
from engine.errors import UserError
from engine.io.arrow import from_numpy, strings
from engine.io.cells import Cells, trimmed
from engine.io.limits import check_size
from engine.io.options import ReadOptions
from engine.messages import Message
from engine.work import Progress, in_parallel

Row = tuple[int, Sequence[str]]  # the line of the file that it starts on, from 1, and its cells

_HEAD_ROWS, _HEAD_CELLS = 400, 30_000  # either is enough to find the header by
_FEWEST_HEAD_ROWS = 40
_BATCH_CELLS = 60_000  # gathered between looks at Cancel


class LineError(UserError):
    """A file is refused because of one line."""

    def __init__(self, name: str, line: int, fault: str, *, is_long_row: bool = False) -> None:
        super().__init__(f"Line {line:,} of {name} {fault}")
        self.line = line
        self.is_long_row = is_long_row  # so `ReadOptions.skip_long_rows` would get past it


def texts_of(row: Row) -> list[str]:
    return [trimmed(cell) for cell in row[1]]


@dataclass(frozen=True)
class RowLayout:
    """Where the rows of data start, and how many cells each should have."""

    after_line: int  # they are the rows that start below this line
    width: int
    named_width: int  # less than `width` where lines end with a separator
    skip_long_rows: bool = False


@dataclass(frozen=True, eq=False)
class RawRows:
    """The rows under a header, by column. Empty lines are not among them."""

    columns: list[Cells]
    lines: Ints  # for each row
    is_short: Mask  # for each row: whether it lacked cells
    long_lines: Sequence[int] = ()  # left out


@dataclass(frozen=True, eq=False)
class RawSheet:
    """A text file, sheet or pasted table whose header has yet to be found."""

    name: str
    head: list[Row]  # the first rows, blank ones included
    read_body: Callable[[RowLayout, Progress], RawRows]  # may be called once
    decided: ReadOptions = field(default_factory=ReadOptions)
    unit: str = "line"  # or "row", in a sheet
    notices: tuple[Message, ...] = ()


@dataclass(frozen=True)
class Declaration:
    """What a file's header says of a column."""

    kind: Literal["numeric", "categorical", "ordered", "date"] | None
    levels: tuple[str, ...] | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # level -> its word
    missing: tuple[str, ...] = ()  # cell texts that mean no answer


@dataclass(frozen=True, eq=False)
class RawColumns:
    """Named columns of untyped cells."""

    names: Sequence[str]
    columns: Sequence[Cells]
    decided: ReadOptions
    notices: tuple[Message, ...] = ()
    declared: Sequence[Declaration | None] = ()  # for each column, if the format declares any
    target: str | None = None
    ignored: tuple[tuple[str, str], ...] = ()  # (column, the reason)
    weight: str | None = None  # the column that weighs the rows
    descriptions: Sequence[str] = ()  # for each column, if the file has any


def head_of(rows: Iterable[Row], skip_rows: int | None = None) -> list[Row]:
    """The rows that the user skips, and enough after them to find the header by."""
    rows = iter(rows)
    head, cells = list(islice(rows, skip_rows or 0)), 0
    for count, row in enumerate(islice(rows, _HEAD_ROWS), 1):
        head.append(row)
        cells += len(row[1])
        if cells > _HEAD_CELLS and count >= _FEWEST_HEAD_ROWS:
            break
    return head


def sheet_of_rows(name: str, rows: Callable[[], Iterable[Row]], decided: ReadOptions) -> RawSheet:
    """For a format that gives its cells row by row."""
    head = head_of(rows())
    return RawSheet(
        name, head, lambda layout, progress: gather(name, rows(), layout, progress), decided, unit="row"
    )


def gather(name: str, rows: Iterable[Row], layout: RowLayout, progress: Progress) -> RawRows:
    """Rows as columns. A short row is filled with blanks, and a long one is refused or left out."""
    width = layout.width
    below = (row for row in rows if row[0] > layout.after_line and row[1])
    batches = [strings([]).cast(pa.large_string())]  # the cells of each, row after row
    lines, is_short, long_lines = [], [], []
    while batch := list(islice(below, max(_BATCH_CELLS // width, 10))):
        progress.check()
        kept = []
        for line, cells in batch:
            if len(cells) > width and any(map(trimmed, cells[layout.named_width :])):
                if not layout.skip_long_rows:
                    fault = (
                        f"has {len(cells):,} cells where {width:,} are expected. "
                        "A separator inside a cell needs quotes around that cell."
                    )
                    raise LineError(name, line, fault, is_long_row=True)
                long_lines.append(line)
                continue
            kept.append(cells if len(cells) == width else [*cells[:width], *[""] * (width - len(cells))])
            lines.append(line)
            is_short.append(len(cells) < layout.named_width)
        check_size(name, len(lines), width)
        batches.append(strings(list(chain.from_iterable(kept))).cast(pa.large_string()))
    if not lines:
        return RawRows([Cells.of([])] * width, np.empty(0, np.int32), np.empty(0, bool), long_lines)
    in_rows = pa.concat_arrays(batches)
    del batches

    def column(position: int) -> Cells:
        return Cells.encoded(
            [in_rows.take(from_numpy(np.arange(position, len(in_rows), width))).cast(pa.string())]
        )

    columns = in_parallel(column, range(width), progress.quiet(), pays=False)
    return RawRows(columns, np.array(lines, np.int32), np.array(is_short, bool), long_lines)
