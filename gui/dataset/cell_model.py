"""The table's cells for Qt: a model that reads only what is on screen, and the way each cell is drawn."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QLineEdit, QStyle, QStyledItemDelegate, QWidget

from engine.arrays import Ints
from engine.diagram.palette import class_colour
from engine.table.schema import Kind
from engine.table.table import Column, Table
from gui import theme
from gui.theme import GAP
from gui.widgets.items import ENTER_KEYS, LEFT, RIGHT, TOP, Index, ItemOption, ItemRole
from gui.widgets.labels import plain_tip

DOT_ROOM = 14  # for a class's colour
_TEXT_ROLES = (ItemRole.DisplayRole, ItemRole.EditRole, ItemRole.AccessibleTextRole)
_SHOWN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _SHOWN | Qt.ItemFlag.ItemIsEditable
_SELECTED, _FOCUSED = QStyle.StateFlag.State_Selected, QStyle.StateFlag.State_HasFocus
_LONGEST_NUMBER, _LONGEST_TEXT = 12, 200
_LEAVING_KEYS = (*ENTER_KEYS, Qt.Key.Key_Tab, Qt.Key.Key_Backtab, Qt.Key.Key_Up, Qt.Key.Key_Down)


def short_text(column: Column, row: int) -> str:
    """A cell as the sheet draws it. Its editor and tooltip have every digit."""
    value = column.values[row].item()
    text = column.field.show(value)
    if column.field.kind is Kind.NUMERIC:
        return column.field.show_rounded(value, 7) if len(text) > _LONGEST_NUMBER and value % 1 else text
    return text[:_LONGEST_TEXT].replace("\n", " ")


def is_window_shortcut(field: QObject, event: QEvent) -> bool:
    """Whether a key such as Ctrl+S is going to the window while the field's text is still uncommitted."""
    if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.ShortcutOverride:
        return False
    is_command = event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.key() < Qt.Key.Key_Escape
    return bool(is_command) and not (field.event(event) and event.isAccepted())


class CellModel(QAbstractTableModel):
    """One spare row and one spare column follow the table's own; typing there makes it grow."""

    typed = Signal(int, int, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table("", ())
        self.rows: Ints | None = None  # None for all, in order
        self.shown_count = 0
        self._height, self._width = 1, 1

    def show(self, table: Table, rows: Ints | None) -> None:
        """Qt is told only that the size and contents changed, so it keeps the cursor and the scrolling."""
        self.table, self.rows = table, rows
        self.shown_count = table.row_count if rows is None else len(rows)
        height, width = self.shown_count + 1, len(table.columns) + 1
        if height > self._height:
            self.beginInsertRows(TOP, self._height, height - 1)
            self._height = height
            self.endInsertRows()
        elif height < self._height:
            self.beginRemoveRows(TOP, height, self._height - 1)
            self._height = height
            self.endRemoveRows()
        if width > self._width:
            self.beginInsertColumns(TOP, self._width, width - 1)
            self._width = width
            self.endInsertColumns()
        elif width < self._width:
            self.beginRemoveColumns(TOP, width, self._width - 1)
            self._width = width
            self.endRemoveColumns()

    def table_rows(self, start: int, stop: int) -> Ints:
        """The table's rows at these places. Places past the last one on show are rows yet to be added."""
        known_stop = min(stop, self.shown_count)
        known = np.arange(start, known_stop) if self.rows is None else self.rows[start:known_stop]
        added = np.arange(max(start, self.shown_count), stop) - self.shown_count + self.table.row_count
        return np.concatenate((known, added))

    def cell(self, index: Index) -> tuple[Column, int] | None:
        place, position = index.row(), index.column()
        if place >= self.shown_count or position >= len(self.table.columns):
            return None
        return self.table.columns[position], place if self.rows is None else self.rows[place]

    def is_validation_row(self, place: int) -> bool:
        marked = self.table.validation_rows
        if not len(marked) or place >= self.shown_count:
            return False
        row = place if self.rows is None else self.rows[place]
        return bool(marked[min(int(marked.searchsorted(row)), len(marked) - 1)] == row)

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else self._height

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else self._width

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.column() >= len(self.table.columns):
            return Qt.ItemFlag.NoItemFlags
        return _SHOWN if self.table.columns[index.column()].field.formula else _EDITABLE

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        if role not in _TEXT_ROLES and role != ItemRole.ToolTipRole:
            return None
        cell = self.cell(index)
        text = cell[0].field.show(cell[0].values[cell[1]]) if cell else ""
        return (
            plain_tip(text if len(text) > _LONGEST_NUMBER else "") if role == ItemRole.ToolTipRole else text
        )

    def setData(self, index: Index, value: Any, role: int = ItemRole.EditRole) -> bool:
        if value.strip() != self.data(index):
            self.typed.emit(index.row(), index.column(), value)
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if role != ItemRole.DisplayRole and role != ItemRole.ToolTipRole:
            return None
        if orientation == Qt.Orientation.Horizontal:
            name = self.table.columns[section].name if section < len(self.table.columns) else "Add a column"
            about = self.table.columns[section].field.description if section < len(self.table.columns) else ""
            return name if role == ItemRole.DisplayRole else plain_tip(f"{name}\n{about}".strip())
        if section >= self.shown_count:
            return "+" if role == ItemRole.DisplayRole else "Type here to add a row"
        if role == ItemRole.ToolTipRole:
            return "A validation row" if self.is_validation_row(section) else None
        return f"{1 + (section if self.rows is None else self.rows[section]):,}"


class CellDelegate(QStyledItemDelegate):
    """Draws a cell in one call, where Qt's own delegate would ask the model seven questions."""

    left_with = Signal(int)  # the key that ended the typing

    def __init__(self, model: CellModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: ItemOption, index: Index) -> None:
        colours, box, state = theme.colours(), option.rect, option.state
        if state & _SELECTED:
            painter.fillRect(box, QColor(colours.selection))
        if state & _FOCUSED:
            painter.setPen(QPen(QColor(colours.accent), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box.adjusted(1, 1, -1, -1))
        if (cell := self._model.cell(index)) is None:
            return
        (column, row), table = cell, self._model.table
        text, inside = short_text(column, row), box.adjusted(GAP, 0, -GAP, 0)
        if text and column.name == table.target and column.field.has_levels:
            self._draw_dot(painter, QPointF(inside.left() + 4, box.center().y() + 1), int(column.values[row]))
            inside.setLeft(inside.left() + DOT_ROOM)
        painter.setPen(
            QColor(colours.text if text and column.name not in table.why_ignored else colours.muted)
        )
        text = option.fontMetrics.elidedText(text or "·", Qt.TextElideMode.ElideRight, inside.width())
        painter.drawText(inside, RIGHT if column.field.kind is Kind.NUMERIC else LEFT, text)

    def createEditor(self, parent: QWidget, option: ItemOption, index: Index) -> QWidget:
        editor = QLineEdit(parent)
        editor.setAccessibleName(self._model.table.columns[index.column()].name)
        editor.setMaxLength(2**30)  # the default would cut a long cell short
        return editor

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in _LEAVING_KEYS
        ):
            self.commitData.emit(editor)
            self.closeEditor.emit(editor, self.EndEditHint.NoHint)
            self.left_with.emit(event.key())
            return True
        if is_window_shortcut(editor, event):
            self.commitData.emit(editor)
        return super().eventFilter(editor, event)

    def _draw_dot(self, painter: QPainter, centre: QPointF, code: int) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(class_colour(code)))
        painter.drawEllipse(centre, 4, 4)
        painter.restore()
