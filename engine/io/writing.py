"""Writing rows as CSV or xlsx, where text never becomes a formula."""

import math
import os
import sys
import tempfile
import textwrap
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array
from engine.errors import UserError
from engine.files import replacing
from engine.io.arrow import (
    Strings,
    are_among,
    from_numpy,
    matches,
    replaced,
    selected,
    strings,
    to_list,
    to_numpy,
    utf8_of,
)
from engine.io.cells import Cells
from engine.work import NO_PROGRESS, Progress, free_cores, in_parallel

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL_LENGTH = 1_048_576, 16_384, 32_767
_SHEET_CELLS_AT_A_TIME, _TEXT_CELLS_AT_A_TIME = 20_000, 400_000  # between looks at Cancel
_FIRST_SHEET_DATE = datetime(1900, 3, 1)  # spreadsheets disagree about earlier days
# A spreadsheet runs neither a signed number nor bare signs, such as the classes + and -.
_HARMLESS = r"^[+-](?:[\d., ]+(?:[eE][+-]?\d+)?%?|[+-]*)$"
_FORMULA_STARTS = "=+-@\t\r"
_LINE_END = "\r\n"
_NOTHING, _QUOTE = strings(["", '"'])
_DICTIONARY_BYTES_IN_A_RUN = 64_000_000
_BYTES_MOVED_AT_A_TIME = 4_000_000
_VIEW = np.dtype("V16")  # an entry of Arrow's string_view: a short text, or where a long one lies
_SAMPLE = 1_000  # numbers, to tell whether they repeat


class OutputColumn(Protocol):
    """One column to write. A slice is texts, Cells, numbers (NaN is empty) or an array of datetime64."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Any: ...


@dataclass(frozen=True)
class Converted:
    """A column that is made a slice at a time, so that a large table is never held twice."""

    values: Array
    convert: Callable[[Array], Array]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> Array:
        return self.convert(self.values[rows])


@dataclass(frozen=True)
class ColumnStyle:
    """How a column looks in a workbook."""

    width: float | None = None  # in characters
    number_format: str = ""  # as a spreadsheet writes it: 0.0%
    wraps: bool = False


def cell_text(cells: OutputColumn, row: int) -> str:
    """The text of one cell, with no quotes or formula guard."""
    return str(_texts(cells[row : row + 1])[0].as_py())


def write_rows(
    path: Path,
    header: Sequence[str],
    columns: Sequence[OutputColumn],
    progress: Progress = NO_PROGRESS,
    styles: Mapping[int, ColumnStyle] | None = None,
) -> None:
    """A workbook if the name ends in .xlsx, tab-separated text for .tsv, and otherwise CSV.

    `styles` are by column position, and only a workbook has them.
    """
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods"):
        raise UserError(f"Cannot save {path.name}: tables are saved as .csv, .tsv or .xlsx.")
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(scratch, header, columns, styles or {}, progress)
        else:
            _write_utf8(scratch, _csv_pieces(header, columns, "\t" if suffix == ".tsv" else ",", progress))


def write_csv(
    stream: TextIO,
    header: Sequence[str],
    columns: Sequence[OutputColumn],
    progress: Progress = NO_PROGRESS,
    separator: str = ",",
) -> None:
    """An empty `header` writes no header line."""
    stream.writelines(str(piece.data, "utf-8") for piece in _csv_pieces(header, columns, separator, progress))


def _write_utf8(path: Path, pieces: Iterable[Array]) -> None:
    """Excel misreads UTF-8 without a byte order mark, and scripts trip over one: add it only if needed."""
    with path.open("w+b") as file:
        is_ascii = True
        for piece in pieces:
            if is_ascii and not (is_ascii := piece.max() < 128):
                _prepend(file, BOM_UTF8)
            file.write(piece.data)
            if sys.platform == "linux":  # the disk starts on it now, so that the final sync has little to do
                os.posix_fadvise(file.fileno(), file.tell() - len(piece), 0, os.POSIX_FADV_DONTNEED)


def _prepend(file: BinaryIO, start: bytes) -> None:
    """Put bytes before all that has been written, and go to the new end."""
    for offset in reversed(range(0, file.tell(), _BYTES_MOVED_AT_A_TIME)):
        file.seek(offset)
        block = file.read(_BYTES_MOVED_AT_A_TIME)
        file.seek(offset + len(start))
        file.write(block)
    file.seek(0)
    file.write(start)
    file.seek(0, os.SEEK_END)


def _csv_pieces(
    header: Sequence[str], columns: Sequence[OutputColumn], separator: str, progress: Progress
) -> Iterator[Array]:
    """The UTF-8 bytes of the header's line, and then of some rows at a time."""
    if header:
        names = _escaped(strings(header), separator, is_alone=len(header) == 1)
        yield utf8_of(strings([separator.join(to_list(names)) + _LINE_END]))
    runs = in_parallel(
        lambda run: _ColumnRun(columns[run], separator, run.stop == len(columns), len(columns) == 1),
        list(_runs(columns)),
        progress.quiet(),
    )

    def piece(rows: slice) -> Array:
        return utf8_of(pc.binary_join_element_wise(*(run.lines(rows) for run in runs), _NOTHING))

    slices = _slices(columns, _TEXT_CELLS_AT_A_TIME, progress)
    while some := list(islice(slices, 2 * free_cores())):
        yield from in_parallel(piece, some)


def _runs(columns: Sequence[OutputColumn]) -> Iterator[slice]:
    """Neighbouring columns of one type, whose dictionaries are small enough to join. The last is alone."""
    kinds: list[str] = []
    size = 0
    for cells in columns[:-1]:
        if isinstance(cells, Cells):
            size += cells.dictionary.nbytes
            kinds.append(f"coded {size // _DICTIONARY_BYTES_IN_A_RUN}")
        elif isinstance(first := cells[:1], Cells):
            kinds.append(f"coded by the slice, so alone {len(kinds)}")
        else:
            kinds.append("text" if _holds_text(first) else first.dtype.str)
    start = 0
    for _, run in groupby([*kinds, "last"] if columns else []):
        yield slice(start, start := start + len(list(run)))


class _ColumnRun:
    """Columns that are turned into text together, so that a wide table costs no more calls than a narrow one.

    Each cell's text gets the separator or line end after it. Laid out in row order, the texts are then this
    part of every line.
    """

    def __init__(
        self, columns: Sequence[OutputColumn], separator: str, ends_line: bool, is_alone: bool
    ) -> None:
        self._columns, self._separator, self._is_alone = columns, separator, is_alone
        self._ending = strings([_LINE_END if ends_line else separator])[0]
        self._coded = [cells for cells in columns if isinstance(cells, Cells)]
        if self._coded:  # a text is then escaped once, however many rows use it
            joined = self._as_fields(pa.concat_arrays([cells.as_written for cells in self._coded]))
            _, views, *self._long_texts = joined.cast(pa.string_view()).buffers()
            ends = np.cumsum([len(cells.dictionary) for cells in self._coded])
            self._views = np.split(np.frombuffer(views or b"", _VIEW, len(joined)), ends[:-1])

    def lines(self, rows: slice) -> Strings:
        """For each of these rows, its cells in these columns."""
        if self._coded:
            fields = self._gathered(rows)
        elif isinstance(first := (parts := [cells[rows] for cells in self._columns])[0], Cells):
            fields = self._as_fields(first.as_written).take(from_numpy(first.codes))
        elif _holds_text(first):
            fields = self._as_fields(strings(list(chain.from_iterable(zip(*parts, strict=True)))))
        else:
            fields = self._number_fields(np.stack(parts, axis=1).ravel())
        _, starts, content = fields.buffers()
        line_starts = np.frombuffer(starts, np.int32, len(fields) + 1)[:: len(self._columns)].copy()
        return pa.Array.from_buffers(
            pa.string(), len(line_starts) - 1, [None, pa.py_buffer(line_starts), content]
        )

    def _gathered(self, rows: slice) -> Strings:
        """NumPy gathers views from one column's dictionary at a time, twice as fast as Arrow takes texts."""
        views = np.empty((len(self._coded[0].codes[rows]), len(self._coded)), _VIEW)
        for place, cells in enumerate(self._coded):
            views[:, place] = self._views[place].take(cells.codes[rows])
        buffers = [None, pa.py_buffer(views), *self._long_texts]
        return pa.Array.from_buffers(pa.string_view(), views.size, buffers).cast(pa.string())

    def _as_fields(self, texts: Strings, is_plain: bool = False) -> Strings:
        """`is_plain` texts are numbers or dates, which need no escaping unless they are alone."""
        escaped = (
            texts if is_plain and not self._is_alone else _escaped(texts, self._separator, self._is_alone)
        )
        return pc.binary_join_element_wise(escaped, self._ending, _NOTHING)

    def _number_fields(self, values: Array) -> Strings:
        """For numbers or dates. Where they repeat, as probabilities do, each is spelt once."""
        sample = values[:: len(values) // _SAMPLE + 1]
        if values.dtype.kind == "M" or len(np.unique(sample)) > len(sample) / 2:
            return self._as_fields(_texts(values), is_plain=True)
        coded = from_numpy(values).dictionary_encode()
        return self._as_fields(_texts(to_numpy(coded.dictionary)), is_plain=True).take(coded.indices)


def _slices(columns: Sequence[OutputColumn], cells_in_each: int, progress: Progress) -> Iterator[slice]:
    row_count = len(columns[0]) if columns else 0
    step = max(8, cells_in_each // max(20, len(columns)))
    for start in range(0, row_count, step):
        progress.step(start / row_count)
        yield slice(start, start + step)


def _escaped(texts: Strings, separator: str, is_alone: bool) -> Strings:
    """With an apostrophe before what a spreadsheet would run, and in quotes where CSV needs them.

    An empty text that `is_alone` on its line needs them too, or it would not be read as a row. Arrow's own
    CSV writer would quote every text, and "NA" in quotes no longer reads as a blank.
    """
    content, special = utf8_of(texts).tobytes(), separator + '"\r\n'

    def holds_any(marks: str) -> bool:  # many times quicker than a search of each text
        return any(ord(mark) in content for mark in marks)

    if holds_any(_FORMULA_STARTS):
        is_formula = are_among(pc.utf8_slice_codeunits(texts, 0, 1), _FORMULA_STARTS)
        is_formula[is_formula] = ~matches(selected(texts, is_formula), _HARMLESS)
        if is_formula.any():
            texts = replaced(texts, is_formula, pc.utf8_replace_slice(selected(texts, is_formula), 0, 0, "'"))
    if is_alone or holds_any(special):
        needs_quotes = matches(texts, f"[{special}]" + "|^$" * is_alone)
        doubled = pc.replace_substring(selected(texts, needs_quotes), '"', '""')
        texts = replaced(texts, needs_quotes, pc.binary_join_element_wise(_QUOTE, doubled, _QUOTE, _NOTHING))
    return texts


def _as_list(cells: Any) -> Any:
    return cells.tolist() if isinstance(cells, np.ndarray | Cells) else cells


def _holds_text(cells: Any) -> bool:
    return not isinstance(cells, np.ndarray) or cells.dtype.kind not in "fiuM"


def _texts(cells: Any) -> Strings:
    """A slice of a column as text. A number is the shortest that reads back as itself."""
    if _holds_text(cells):
        return strings(_as_list(cells))
    if cells.dtype.kind == "M":
        moments, which = np.unique(cells, return_inverse=True)
        spelt = ["" if moment is None else _moment_text(moment) for moment in moments.tolist()]
        return strings(spelt).take(from_numpy(which))
    texts = from_numpy(cells).cast(pa.string())
    is_unusual = ~np.isfinite(cells) | (np.abs(cells) >= 1e9)  # where Arrow soon turns to exponents
    unusual = cells[is_unusual].tolist()
    by_python = ["" if math.isnan(number) else repr(number).removesuffix(".0") for number in unusual]
    return replaced(texts, is_unusual, strings(by_python)) if unusual else texts


def _moment_text(moment: datetime) -> str:
    return str(moment).removesuffix(" 00:00:00")


def _write_workbook(
    path: Path,
    header: Sequence[str],
    columns: Sequence[OutputColumn],
    styles: Mapping[int, ColumnStyle],
    progress: Progress,
) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if len(header) > SHEET_COLUMNS or any(len(cells) >= SHEET_ROWS for cells in columns):
        raise UserError(
            f"A sheet holds {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns at most. Save this as CSV."
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = _Worksheet(book, styles)
        sheet.add_row(header)
        for rows in _slices(columns, _SHEET_CELLS_AT_A_TIME, progress):
            for row in zip(*(_as_list(cells[rows]) for cells in columns), strict=True):
                sheet.add_row(row)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error  # the OSError, which `replacing` puts into words
        progress.check()


class _Worksheet:
    """A worksheet that is filled from the top, each cell by its type and never by how its text looks."""

    def __init__(self, book: Any, styles: Mapping[int, ColumnStyle]) -> None:
        self._sheet = book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._styles, self._header = styles, book.add_format({"bold": True, "text_wrap": bool(styles)})
        self._sheet.set_row(0, None, self._header)
        for place, style in styles.items():
            look = {"num_format": style.number_format or "General", "text_wrap": style.wraps, "valign": "top"}
            self._sheet.set_column(place, place, style.width, book.add_format(look))
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._row = 0

    def add_row(self, cells: Sequence[str | float | datetime | None]) -> None:
        heights = [
            len(textwrap.wrap(text, int(style.width)))
            for place, style in self._styles.items()
            if style.width and (style.wraps or not self._row) and isinstance(text := cells[place], str)
        ]
        if (lines := max(heights, default=1)) > 1:  # LibreOffice does not grow a row to fit
            self._sheet.set_row(self._row, min(15 * lines, 409), None if self._row else self._header)
        for place, cell in enumerate(cells):
            if isinstance(cell, str):
                self._put_text(place, cell)
            elif isinstance(cell, datetime):
                self._put_moment(place, cell)
            elif cell is not None and math.isfinite(cell):
                self._sheet.write_number(self._row, place, cell)
        self._row += 1

    def _put_text(self, place: int, text: str) -> None:
        if len(text) > SHEET_CELL_LENGTH:
            raise UserError(
                f"Row {self._row:,} has a cell of over {SHEET_CELL_LENGTH:,} characters. Save this as CSV."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this in as XML
            self._sheet.write_rich_string(self._row, place, text[0], text[1], text[2:])
        elif text:
            self._sheet.write_string(self._row, place, text)

    def _put_moment(self, place: int, moment: datetime) -> None:
        if moment < _FIRST_SHEET_DATE:
            self._put_text(place, _moment_text(moment))
        else:
            has_time = moment.hour or moment.minute or moment.second
            self._sheet.write_datetime(self._row, place, moment, self._moment if has_time else self._day)
