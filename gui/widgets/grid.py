"""A read-only table that asks only for the cells on screen."""

import csv
import io
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QApplication, QTableView, QToolTip

from engine.arrays import Ints
from engine.table.schema import Kind
from engine.table.table import Column
from gui import theme
from gui.widgets.items import LEFT, RIGHT, TOP, Index, ItemRole, selected_blocks, style_table
from gui.widgets.labels import plain_tip

_MEASURED_CELLS = 600
_MEASURED_COLUMNS = 60
_WIDEST_COLUMN = 360
_LONGEST_SHOWN = 500
_MOST_COPIED_CELLS = 50_000


@dataclass(frozen=True)
class _GridContent:
    headers: Sequence[str] = ()
    row_count: int = 0
    text: Callable[[int, int], str] = lambda row, column: ""
    numeric: Collection[int] = ()
    row_headers: Callable[[int], str] | None = None
    fill: Callable[[int, int], str | None] | None = None
    tip: Callable[[int, int], str] | None = None
    bold: Callable[[int, int], bool] | None = None


class _GridModel(QAbstractTableModel):
    cells = _GridContent()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else self.cells.row_count

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.cells.headers)

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        cells = self.cells
        if role == ItemRole.DisplayRole:
            return cells.text(index.row(), index.column())[:_LONGEST_SHOWN]
        if role == ItemRole.TextAlignmentRole:
            return RIGHT if index.column() in cells.numeric else LEFT
        if (
            role == ItemRole.BackgroundRole
            and cells.fill
            and (colour := cells.fill(index.row(), index.column()))
        ):
            return QColor(colour)
        if role == ItemRole.FontRole and cells.bold and cells.bold(index.row(), index.column()):
            font = QFont()
            font.setWeight(QFont.Weight.DemiBold)
            return font
        if role == ItemRole.ToolTipRole:
            return plain_tip((cells.tip or cells.text)(index.row(), index.column()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        cells, across = self.cells, orientation == Qt.Orientation.Horizontal
        if role == ItemRole.TextAlignmentRole and across:
            return RIGHT if section in cells.numeric else LEFT
        if role not in (ItemRole.DisplayRole, ItemRole.ToolTipRole):
            return None
        if not 0 <= section < (len(cells.headers) if across else cells.row_count):
            return None
        text = cells.headers[section] if across else cells.row_headers(section) if cells.row_headers else ""
        return text[:_LONGEST_SHOWN].replace("\n", " ") if role == ItemRole.DisplayRole else plain_tip(text)


class Grid(QTableView):
    row_chosen = Signal(int)
    cell_chosen = Signal(int, int)
    header_clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._model = _GridModel(self)
        self.setModel(self._model)
        style_table(self)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # A header that shares the selection walks every row to see if its column is wholly selected.
            header.setSelectionModel(QItemSelectionModel(self._model, header))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.horizontalHeader().sectionClicked.connect(self.header_clicked)
        self.selectionModel().selectionChanged.connect(self._announce)
        self._announced = (-1, -1)
        self.selectionModel().currentChanged.connect(self._announce)

    def show_cells(
        self,
        headers: Sequence[str],
        row_count: int,
        text: Callable[[int, int], str],
        numeric: Collection[int] = (),
        row_headers: Callable[[int], str] | None = None,
        fill: Callable[[int, int], str | None] | None = None,
        tip: Callable[[int, int], str] | None = None,
        bold: Callable[[int, int], bool] | None = None,
    ) -> None:
        """`text`, `fill` (a colour), `tip` and `bold` take a row and a column. `numeric` lists columns."""
        self._model.beginResetModel()
        self._model.cells = _GridContent(
            headers, row_count, text, frozenset(numeric), row_headers, fill, tip, bold
        )
        self._announced = (-1, -1)
        self._model.endResetModel()
        self.verticalHeader().setVisible(row_headers is not None)
        self._size_columns()

    def clear_cells(self, headers: Sequence[str] = ()) -> None:
        self.show_cells(headers, 0, lambda row, column: "")

    def selected_rows(self) -> list[int]:
        return sorted({row for rows, _ in selected_blocks(self) for row in range(rows.start, rows.stop)})

    def text(self, row: int, column: int) -> str:
        return self._model.cells.text(row, column)

    def copy(self) -> None:
        """The selected rows under their headers, or all rows where none is selected."""
        cells = self._model.cells
        spans = sorted({(rows.start, rows.stop) for rows, _ in selected_blocks(self)})
        spans = spans or [(0, cells.row_count)]
        if sum(end - start for start, end in spans) * len(cells.headers) > _MOST_COPIED_CELLS:
            message = f"Select up to {_MOST_COPIED_CELLS:,} cells to copy. Nothing was copied."
            QToolTip.showText(self.mapToGlobal(self.rect().center()), message, self)
            return
        lines = [[""] * bool(cells.row_headers) + list(cells.headers)]
        for row in sorted({row for span in spans for row in range(*span)}):
            start = [cells.row_headers(row)] if cells.row_headers else []
            lines.append(start + [cells.text(row, column) for column in range(len(cells.headers))])
        written = io.StringIO()
        csv.writer(written, "excel-tab", lineterminator="\n").writerows(lines)
        QApplication.clipboard().setText(written.getvalue())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def _announce(self) -> None:
        """Focus alone makes a cell current; it is chosen only once it is selected as well."""
        current = self.currentIndex()
        cell = (current.row(), current.column()) if self.selectionModel().isSelected(current) else (-1, -1)
        earlier, self._announced = self._announced, cell
        if cell not in (earlier, (-1, -1)):
            self.cell_chosen.emit(*cell)
            if cell[0] != earlier[0]:
                self.row_chosen.emit(cell[0])

    def _size_columns(self) -> None:
        cells, metrics = self._model.cells, self.fontMetrics()
        measured = cells.headers[:_MEASURED_COLUMNS]
        rows = range(min(cells.row_count, 50, _MEASURED_CELLS // max(len(measured), 1)))
        for column, header in enumerate(measured):
            texts = sorted([header, *(cells.text(row, column) for row in rows)], key=len)[-3:]
            widest = max(metrics.horizontalAdvance(text[:_LONGEST_SHOWN]) for text in texts)
            self.setColumnWidth(column, min(round(widest * 1.08) + 3 * theme.GAP, _WIDEST_COLUMN))


def show_rows(grid: Grid, columns: Sequence[Column], rows: Ints | range) -> None:
    """Show these rows of a table's columns, under their own numbers."""
    grid.show_cells(
        [column.name for column in columns],
        len(rows),
        lambda at, place: columns[place].field.show(columns[place].values[rows[at]]),
        numeric=[place for place, column in enumerate(columns) if column.field.kind is Kind.NUMERIC],
        row_headers=lambda at: f"{rows[at] + 1:,}",
    )
