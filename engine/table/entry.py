"""Typing and pasting as in a spreadsheet: the table grows, and a column's kind follows its cells."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine import topics
from engine.arrays import Array, Ints
from engine.errors import UserError
from engine.io.cells import Cells, trimmed
from engine.table.computed import LEAKS
from engine.table.edits import insert_column, insert_rows, with_columns
from engine.table.inference import column_from_texts
from engine.table.parsing import encode_cells, why_unreadable
from engine.table.recoding import recoded, without_unused_levels
from engine.table.roles import EMPTY, with_default_roles
from engine.table.schema import NEW, Field, Kind
from engine.table.spelling import in_order
from engine.table.table import Column, Table
from engine.work import NO_PROGRESS, Progress

# In a longer column a word among numbers is far more likely a slip than a change of kind.
MOST_CELLS_TO_RETYPE = 200

Block = Sequence[Sequence[str]]  # rows of cells, all of one length


def block_of(text: str) -> Block:
    """The cells in text that was copied from a spreadsheet."""
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), csv.excel_tab, strict=True))
    except csv.Error:  # spreadsheets leave a lone quote mark as it is
        rows = [line.split("\t") for line in text.splitlines()]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows] if width else []


def put_block(
    table: Table, rows: Ints, first_column: int, block: Block, progress: Progress = NO_PROGRESS
) -> Table:
    """Write each row of the block to its row of the table, adding the rows and columns that are missing."""
    while len(table.columns) < first_column + len(block[0]):
        progress.check()
        table = insert_column(table, len(table.columns))
    if (missing := int(rows.max()) + 1 - table.row_count) > 0:
        table = insert_rows(table, table.row_count, missing, progress)
    changed = []
    for offset, column in enumerate(table.columns[first_column : first_column + len(block[0])]):
        progress.step(offset / len(block[0]))
        changed.append(_written(column, rows, [trimmed(row[offset]) for row in block]))
    table = with_columns(table, changed)
    return _with_identifiers_ignored(table) if table.is_typed_in else table


def fill_cells(
    table: Table, rows: Ints, names: Sequence[str], text: str, progress: Progress = NO_PROGRESS
) -> Table:
    """Put one text in every one of these cells. No text empties them."""
    changed = []
    for name in names:
        progress.check()
        changed.append(_written(table.column(name), rows, [trimmed(text)]))
    return with_columns(table, changed)


def _with_identifiers_ignored(table: Table) -> Table:
    """A typed column of row numbers or names is set aside as a file's would be, unless the user says not."""
    found = with_default_roles(replace(table, ignored=(), notices=()))
    # A notice outlives the ignoring that it reports only where the user has overruled it.
    overruled = [notice for notice in table.notices if not table.why_ignored.get(notice.column or "")]
    by_user = {name: why for name, why in table.ignored if not why or why in LEAKS}
    settled = {notice.column for notice in overruled} | by_user.keys()
    reasons = {name: why for name, why in found.ignored if why not in (EMPTY, *LEAKS) and name not in settled}
    notices = [
        notice for notice in found.notices if notice.code == topics.IGNORED and notice.column in reasons
    ]
    return replace(table, ignored=tuple((by_user | reasons).items()), notices=(*overruled, *notices))


def _written(column: Column, rows: Ints, texts: list[str]) -> Column:
    """`texts` holds a text for each row, or one for them all."""
    values = column.values.copy()
    values[rows] = column.field.blank_value
    rest = without_unused_levels(Column(column.field, values))
    if not any(texts):
        return rest
    # The sheet shows a decimal point, whatever the file used, so without a comma 2.251 is no thousand.
    has_comma = any("," in text for text in texts)
    as_typed = rest.field if has_comma else replace(rest.field, decimal=".", point_groups=False)
    typed, unreadable = encode_cells(as_typed, Cells.of(texts))
    if not column.field.has_levels:
        if not unreadable.any():
            values[rows] = typed
            return Column(column.field, values)
        if (~rest.is_blank).sum() > MOST_CELLS_TO_RETYPE:
            why = why_unreadable(column.field, texts[unreadable.argmax()])
            raise UserError(f"{why} To allow any text, change the column's kind to categories.")
        return _inferred(column.field, _cells_with(rest, rows, texts))
    if _kind_is_open(column):
        inferred = _inferred(column.field, _cells_with(rest, rows, texts))
        if not (inferred.field.has_levels and rest.field.levels):
            return inferred
    return _with_categories(rest, rows, texts, typed)


def _with_categories(column: Column, rows: Ints, texts: list[str], codes: Array) -> Column:
    field = column.field
    new = [texts[place] for place in np.flatnonzero(codes == NEW).tolist()]
    if new:
        levels = [*field.levels, *dict.fromkeys(new)]
        keeps_order = field.declared or field.kind is Kind.ORDERED
        column = recoded(column, levels if keeps_order else in_order(levels))
        codes = encode_cells(column.field, Cells.of(texts))[0]
    values = column.values.copy()
    values[rows] = codes
    return Column(column.field, values)


def _kind_is_open(column: Column) -> bool:
    """Whether a column is one of categories only because of what its cells hold, not by anyone's choice."""
    field = column.field
    if field.kind is not Kind.CATEGORICAL or field.declared or field.labels:
        return False
    known = column.values[~column.is_blank]
    if len(known) > MOST_CELLS_TO_RETYPE:
        return False
    return not len(known) or _inferred(field, [field.levels[code] for code in known]).field.has_levels


def _cells_with(column: Column, rows: Ints, texts: list[str]) -> list[str]:
    cells = np.full(len(column.values), "", object)
    known = ~column.is_blank
    cells[known] = [column.field.show(value) for value in column.values[known].tolist()]
    cells[rows] = texts
    return list(cells)


def _inferred(field: Field, cells: list[str]) -> Column:
    """A column of whichever kind keeps every cell. A reader may drop a stray word; typing never does."""
    column = column_from_texts(field.name, cells)
    if encode_cells(column.field, Cells.of(cells))[1].any():
        column = column_from_texts(field.name, cells, Kind.CATEGORICAL)
    return replace(column, field=replace(column.field, description=field.description))
