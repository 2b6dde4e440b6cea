"""From a sheet to named columns. Titles, junk rows and empty columns go, each with a notice."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median_high

from engine import topics
from engine.errors import UserError
from engine.io.arrow import in_batches
from engine.io.cells import Cells, quoted
from engine.io.header import StackedHeader, TableStart, Texts, find_start, is_rule, stacked_header
from engine.io.junk import JunkRowFilter
from engine.io.limits import check_size
from engine.io.names import unique_names
from engine.io.options import ReadOptions
from engine.io.rows import RawColumns, RawSheet, RowLayout, texts_of
from engine.messages import Message
from engine.words import counted
from engine.work import Progress

# Given the first rows: which one the table starts on, and whether it is a header.
KnownStart = Callable[[Sequence[Texts]], tuple[int, bool]]


def columns_of(
    sheet: RawSheet, options: ReadOptions, progress: Progress, known_start: KnownStart | None = None
) -> RawColumns:
    """With `known_start`, the rows are for a model to predict, and all of them stay."""
    rows = [texts_of(row) for row in sheet.head]
    start = _start(rows, options, known_start)
    if start.row >= len(rows):
        raise UserError(f"{sheet.name} has no rows{' below those skipped' if options.skip_rows else ''}.")
    has_header = start.odds > 0 if options.header is None else options.header
    stacked = _stacked(rows, start, options, known_start)
    first = last = start.row
    if stacked:
        first, last, has_header = stacked.first, stacked.last, True
        rows[last] = stacked.names
    line = sheet.head[last][0]
    header, layout = _layout(rows[last:], line, has_header, options)
    questions = dict(zip(stacked.names, stacked.questions, strict=False)) if stacked else {}
    check_size(sheet.name, 0, layout.width)
    body = sheet.read_body(layout, progress.part(0, 0.9))

    header, columns = _in_use(sheet.name, header, body.columns)
    junk = JunkRowFilter(replace(body, columns=columns), header, sheet.unit, progress)
    columns, row_notices = junk.untouched() if known_start else junk.tidied(options.keep_all_rows)
    header, columns = _in_use(sheet.name, header, columns)  # a note may have been all that a column held

    notices = [*sheet.notices, *_title_notices(rows[:first], sheet.unit)]
    if last > first:
        example = quoted(max(header, key=lambda name: (name not in rows[first], len(name))))
        text = f"The header's {last - first + 1} rows are joined into names such as {example}."
        notices.append(Message(text, code=topics.LAYOUT))
    if unnamed := layout.width - len(columns):
        notices.append(
            Message(f"Left out {counted(unnamed, 'empty column')} with no name.", code=topics.LAYOUT)
        )
    if start.is_close and not stacked and options.header is None and len(columns[0]):
        notices.append(_header_doubt(f"{sheet.unit.title()} {line:,}", has_header))
    names, name_notices = unique_names(header)
    if has_header:
        notices += name_notices
    elif not known_start:  # rows to predict take the model's names
        notices.append(
            Message(
                "There is no header, so the columns are numbered.", code=topics.LAYOUT, values={"numbered": 1}
            )
        )
    decided = replace(
        sheet.decided,
        header=has_header,
        skip_rows=first,
        header_rows=last - first + 1 if has_header else None,
    )
    descriptions = [text if (text := questions.get(name, "")) != name else "" for name in header]
    return RawColumns(names, columns, decided, (*notices, *row_notices), descriptions=descriptions)


def _stacked(
    rows: Sequence[Texts], start: TableStart, options: ReadOptions, known_start: KnownStart | None
) -> StackedHeader | None:
    """A header of several rows. In a file to predict, only if the model knows its names."""
    if options.header is False:
        return None
    row = find_start(rows, options.skip_rows).row if known_start else start.row
    if row >= len(rows):
        return None
    stacked = stacked_header(rows, row, 0 if options.skip_rows is None else row, options.header_rows)
    if stacked and known_start and options.header_rows is None and not stacked.questions:
        # Whichever names more of the model's columns wins.
        both = [rows[start.row], stacked.names]
        return stacked if known_start(both) == (1, True) or not start.odds > 0 else None
    return stacked


def _start(rows: Sequence[Texts], options: ReadOptions, known_start: KnownStart | None) -> TableStart:
    if known_start is None:
        return find_start(rows, options.skip_rows)
    skipped = options.skip_rows or 0
    row, is_header = known_start(rows[skipped:])
    return TableStart(skipped + row, math.inf if is_header else -math.inf)


def _layout(
    rows: Sequence[Texts], line: int, has_header: bool, options: ReadOptions
) -> tuple[list[str], RowLayout]:
    """Each column's heading, which may be empty, and the rows' layout. `rows` start on this line."""
    data = [row for row in rows[has_header:] if any(row)]
    header = (_header(rows[0], data) if has_header else []) or [""] * _width(data)
    width = len(header)
    named_width = max(len(row) - _trailing_blanks(row) for row in (header, *data) if len(row) <= width)
    usual = median_high([len(row) - _trailing_blanks(row) for row in data] or [0])
    named_width = max(named_width, min(usual, width))  # a last column that has values but no name
    return header, RowLayout(line if has_header else line - 1, width, named_width, options.skip_long_rows)


def _header_doubt(place: str, has_header: bool) -> Message:
    reading = "the column names, but could be data" if has_header else "data, but could be the column names"
    return Message(f"{place} is read as {reading}.", "warning", topics.AMBIGUOUS)


def _title_notices(rows: Sequence[Sequence[str]], unit: str) -> list[Message]:
    titles = [" ".join(row) for row in rows if any(row)]
    text = f"Left out {counted(len(titles), unit)} above the table"
    return [Message(f"{text}, starting {quoted(titles[0])}.", code=topics.LAYOUT)] if titles else []


def _trailing_blanks(row: Sequence[str]) -> int:
    return next((count for count, text in enumerate(reversed(row)) if text), len(row))


def _width(rows: Sequence[Sequence[str]]) -> int:
    """With no header to go by: the longest length that is common, since writers drop trailing blanks."""
    lengths = sorted(len(row) for row in rows)
    return max(lengths[int(0.8 * (len(lengths) - 1))], len(rows[0]))


def _header(first: Sequence[str], below: Sequence[Sequence[str]]) -> list[str]:
    header = list(first)
    if re.match(r"# +(?!of )\S", header[0]):
        header[0] = header[0][1:].strip()  # NumPy writes its header as a comment
    if below and median_high(map(len, below)) == len(header) - 1 and header[0] == "#":
        return header[1:]
    longer = [row for row in below if len(row) == len(header) + 1 and not is_rule(row)]
    if 2 * len(longer) > len(below) and any(row[-1] for row in longer):
        # R's row names have no heading, and never repeat.
        return ["", *header] if len({row[0] for row in longer}) == len(longer) else header
    return header


def _in_use(name: str, header: Sequence[str], columns: Sequence[Cells]) -> tuple[list[str], list[Cells]]:
    """Without the columns that have neither a name nor a value."""
    used = [at for at, cells in enumerate(columns) if header[at] or _holds_anything(cells)]
    if not used:
        raise UserError(f"{name} has no rows.")
    return [header[at] for at in used], [columns[at] for at in used]


def _holds_anything(cells: Cells) -> bool:
    return any(text and not is_rule([text]) for batch in in_batches(cells.clean) for text in batch)
