"""Some of a table's rows in a Grid, under their own numbers."""

from collections.abc import Sequence

from engine.arrays import Ints
from engine.table.schema import Kind
from engine.table.table import Column
from gui.widgets.grid import Grid


def show_rows(grid: Grid, columns: Sequence[Column], rows: Ints | range) -> None:
    grid.show_cells(
        [column.name for column in columns],
        len(rows),
        lambda at, place: columns[place].field.show(columns[place].values[rows[at]]),
        numeric=[place for place, column in enumerate(columns) if column.field.kind is Kind.NUMERIC],
        row_headers=lambda at: f"{rows[at] + 1:,}",
    )
