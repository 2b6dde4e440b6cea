"""Delimited and space-aligned text.

Arrow's CSV reader splits the rows of data. `Dialect.rows` splits the first rows, a row that has the wrong
number of cells, and the dialects that Arrow does not know. Both give text, so no value depends on which did.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from engine import topics
from engine.arrays import Array, Ints, offsets
from engine.io.arrow import Strings, from_numpy, to_numpy
from engine.io.cells import Cells
from engine.io.dialect import ANY_NA_MARK, Dialect, cell_too_long, sniff
from engine.io.limits import MOST_CELL_LENGTH, check_size
from engine.io.options import ALIGNED, NO_SEPARATOR, SPACES, ReadOptions
from engine.io.rows import LineError, RawRows, RawSheet, Row, RowLayout, gather, head_of
from engine.io.text import Text
from engine.messages import Message
from engine.work import Progress, in_parallel

# What a spreadsheet saves after opening a file into one column.
_WRAPPED = re.compile(r'(?:"(?=[^\n]*[,;])(?:[^"\n]|"")*+"\n){2}')
_BATCH_BYTES = 2**21  # that Arrow parses at a time, at least; a row must fit in one batch
_BATCH_ROWS = 500  # at least, of average length
_SAMPLE_ROWS = 4_000  # that show which columns repeat their texts
_CODED = pa.dictionary(pa.int32(), pa.string())


def delimited_sheet(name: str, text: Text, options: ReadOptions, progress: Progress) -> RawSheet:
    """Reading the sheet's body uses the text up."""
    dialect, notices = sniff(name, text.start, options), []
    if dialect.separator == NO_SEPARATOR and options.separator is None and _WRAPPED.match(text.start):
        inner = (f"{cell}\n" for _, cells in dialect.rows(name, text.lines()) for cell in cells[:1])
        text = Text.of(inner, text.encoding, progress)
        dialect = sniff(name, text.start, options)
        notices = [
            Message("Each line was in quotes as a whole; it is split into its cells.", code=topics.LAYOUT)
        ]
    head = head_of(dialect.rows(name, text.lines()), options.skip_rows)

    def read_body(layout: RowLayout, progress: Progress) -> RawRows:
        has_quotes = bool(dialect.quote) and text.holds_character(dialect.quote)
        if not _suits_arrow(dialect, has_quotes):
            return gather(name, dialect.rows(name, text.lines()), layout, progress)
        first_line = next((line for line, _ in head if line > layout.after_line), layout.after_line + 1)
        return _Body(name, _for_arrow(text, dialect, has_quotes), dialect, first_line, progress).rows(layout)

    decided = ReadOptions(text.encoding, separator=dialect.separator, quote=dialect.quote)
    return RawSheet(name, head, read_body, decided, notices=tuple(notices))


def _suits_arrow(dialect: Dialect, has_quotes: bool) -> bool:
    """Arrow wants one byte between cells, and no padding before a quote."""
    if dialect.separator == SPACES:
        return not has_quotes
    marks = dialect.delimiter + dialect.quote
    return dialect.separator != ALIGNED and marks.isascii() and not dialect.padded_quotes


def _for_arrow(text: Text, dialect: Dialect, has_quotes: bool) -> Text:
    """The same lines, as `Dialect.rows` rewrites them before it splits them."""
    if dialect.separator == SPACES:
        return text.rewritten(_single_spaced)
    has_marks = dialect.quote == '"' and has_quotes and text.holds(f'"(?:{ANY_NA_MARK})"')
    return text.rewritten(dialect.marked) if has_marks else text


def _single_spaced(block: str) -> str:
    """Whole lines, with one space between cells and none at either end."""
    content = np.frombuffer(block.replace("\t", " ").encode(), np.uint8)
    is_space = content == ord(" ")
    content = content[~(is_space & np.roll(is_space | (content == ord("\n")), 1))]
    return str(content[~((content == ord(" ")) & np.roll(content == ord("\n"), -1))].data, "utf-8")


def _with_repeats_coded(sample: pa.Table) -> csv.ConvertOptions:
    """Every column as text, but held as codes where the sample repeats itself, to spare memory."""
    types = {
        name: _CODED if 2 * len(texts.unique()) < len(texts) else pa.string()
        for name, texts in zip(sample.column_names, sample.columns, strict=True)
    }
    return csv.ConvertOptions(column_types=types, check_utf8=False)


class _Body:
    """A text from some line on. A record is a row or an empty line; both are numbered from 0 here."""

    def __init__(self, name: str, text: Text, dialect: Dialect, first_line: int, progress: Progress) -> None:
        self._name, self._dialect, self._first_line, self._progress = name, dialect, first_line, progress
        # The empty line after the text makes a quote left open on its last one span lines, as any other does.
        self._content = text.buffer
        # Of each line, and then the end.
        self._starts = np.append(text.line_starts, text.buffer.size)[first_line - 1 :]
        self._lengths = np.diff(self._starts)
        text.close()

    def rows(self, layout: RowLayout) -> RawRows:
        is_filled = self._lengths > 1
        if not is_filled.any():
            return gather(self._name, [], layout, self._progress)
        check_size(self._name, int(np.count_nonzero(is_filled)), layout.width)
        columns, misfits = self._parsed(layout.width)
        fits = np.ones(sum(map(len, columns[0])) + len(misfits), bool)
        fits[list(misfits)] = False
        first_lines = self._first_lines(columns, fits, misfits)
        # Besides the misfits, a row of several lines is split again, which checks its quotes.
        doubtful = np.flatnonzero(~fits | (np.diff(first_lines) > 1))
        refitted = gather(self._name, self._split(doubtful, first_lines, fits), layout, self._progress)
        has_long_lines = len(doubtful) or self._lengths.max() > MOST_CELL_LENGTH
        del self._content, self._starts, self._lengths

        # Arrow's records and then the refitted ones; `order` picks the rows among them, as the file has them.
        lines = np.concatenate([first_lines[:-1][fits] + self._first_line, refitted.lines])
        is_short = np.concatenate([np.zeros(len(lines) - len(refitted.lines), bool), refitted.is_short])
        is_row = is_filled[lines - self._first_line]
        order: Ints | slice = slice(np.count_nonzero(is_row))
        if len(refitted.lines) or not is_row[order].all():
            order = np.flatnonzero(is_row)[np.argsort(lines[is_row], kind="stable")]
        lines = lines[order]

        def column(position: int) -> Cells:
            parts, columns[position] = columns[position], []
            if len(extra := refitted.columns[position]):
                parts.append(extra.dictionary.take(from_numpy(extra.codes)))
            if isinstance(order, slice):
                cells = Cells.encoded(pa.chunked_array(parts)[order].chunks)
            else:
                cells = Cells.encoded(parts).take(order)
            if has_long_lines:
                self._check_lengths(cells, lines)
            return cells

        encoded = in_parallel(column, range(layout.width), self._progress.part(0.6, 1))
        pa.default_memory_pool().release_unused()  # the parsed texts, which are twice the size of the file
        return RawRows(encoded, lines, is_short[order], refitted.long_lines)

    def _parsed(self, width: int) -> tuple[list[list[Strings]], dict[int, int]]:
        """By column, the records that have `width` cells or none; and the lines of each other record."""
        dialect, names, starts = self._dialect, [str(position) for position in range(width)], self._starts
        misfits: dict[int, int] = {}
        batch_bytes = int(
            max(_BATCH_BYTES, 2 * self._lengths.max(), min(_BATCH_ROWS * self._lengths.mean(), 2**25))
        )
        as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)

        def set_aside(row: csv.InvalidRow) -> str:
            misfits[row.number - 1] = row.text.count("\n") + 1
            return "skip"

        def parse(
            content: pa.Buffer,
            size: int,
            converting: csv.ConvertOptions,
            handler: Callable[[csv.InvalidRow], str] | None = None,
        ) -> pa.Table:
            # Arrow's own threads take twice the memory, and do not know a record's number.
            reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=size)
            parsing = csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                escape_char=dialect.escape or False,
                newlines_in_values=bool(handler),
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            )
            return csv.read_csv(content, reading, parsing, converting)

        def parse_lines(converting: csv.ConvertOptions, lines: tuple[int, int]) -> pa.Table:
            """One line more is read, to show that the last does not run on into it."""
            first, end = lines
            content = self._content[starts[first] : starts[min(end + 1, len(self._lengths))]]
            table = parse(content, content.size + 1, converting)
            if len(table) != min(end + 1, len(self._lengths)) - first:
                raise pa.ArrowInvalid
            return table.slice(0, end - first)

        cuts = np.searchsorted(starts, np.arange(starts[0], starts[-1], batch_bytes)).tolist()
        batches = list(pairwise(dict.fromkeys([*cuts, len(self._lengths)])))
        try:  # as most files have it, with a row on each line
            is_long = len(self._lengths) > 2 * _SAMPLE_ROWS
            converting = _with_repeats_coded(parse_lines(as_text, (0, _SAMPLE_ROWS))) if is_long else as_text
            parts = in_parallel(partial(parse_lines, converting), batches, self._progress.part(0, 0.6))
            table = pa.concat_tables(parts)
        except pa.ArrowInvalid:
            try:
                table = parse(self._content[starts[0] :], batch_bytes, as_text, set_aside)
            except pa.ArrowInvalid as error:  # a record outgrew a batch, as one with an open quote does
                for _ in self._rows_between(0, len(self._lengths)):
                    self._progress.check()
                fault = f"or a later one starts a row of over {batch_bytes:,} bytes."
                raise LineError(self._name, self._first_line, fault) from error
        return [table.column(position).chunks for position in range(width)], misfits

    def _first_lines(self, columns: list[list[Strings]], fits: Array, misfits: dict[int, int]) -> Ints:
        """The line that each record starts on, and then the number of lines."""
        if len(fits) == len(self._lengths):
            return np.arange(len(fits) + 1, dtype=np.int32)
        heights = np.ones(len(fits), np.int64)
        heights[list(misfits)] = list(misfits.values())
        for parts in columns:
            if heights.sum() >= len(self._lengths):
                break
            self._progress.check()
            if parts:
                heights[fits] += np.concatenate([to_numpy(pc.count_substring(part, "\n")) for part in parts])
        return np.minimum(offsets(heights), len(self._lengths)).astype(np.int32)

    def _split(self, records: Ints, first_lines: Ints, fits: Array) -> Iterator[Row]:
        """The rows of those of these records that are misfits."""
        for run in np.split(records, np.flatnonzero(np.diff(records) > 1) + 1) if len(records) else ():
            rows = self._rows_between(first_lines[run[0]], first_lines[run[-1] + 1])
            for record, row in zip(run.tolist(), rows, strict=False):
                self._progress.check()
                if not fits[record]:
                    yield row

    def _rows_between(self, start: int, end: int) -> Iterator[Row]:
        content, starts = memoryview(self._content), self._starts
        lines = (str(content[starts[at] : starts[at + 1] - 1], "utf-8") for at in range(start, end))
        return self._dialect.rows(self._name, lines, self._first_line + int(start))

    def _check_lengths(self, cells: Cells, lines: Ints) -> None:
        is_long = to_numpy(pc.utf8_length(cells.dictionary)) > MOST_CELL_LENGTH
        if is_long.any():
            raise cell_too_long(self._name, int(lines[cells.values(is_long).argmax()]))
