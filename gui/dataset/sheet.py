"""The grid of cells with its headers: how it is laid out, and how the keyboard moves through it."""

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QRect,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFont,
    QFontMetrics,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QLineEdit, QTableView

from engine.arrays import Ints
from engine.table.schema import Kind
from engine.table.table import Table
from engine.table.views import View
from gui import theme
from gui.dataset.cell_model import DOT_ROOM, CellDelegate, CellModel, is_window_shortcut, short_text
from gui.dataset.column_menu import icon_name
from gui.dataset.editor import TableEditor
from gui.theme import GAP
from gui.widgets.items import ENTER_KEYS, RIGHT, Index, style_table

_ICON = 16
_PASSING = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
_ENDING_KEYS = (*ENTER_KEYS, Qt.Key.Key_Down, Qt.Key.Key_Tab, Qt.Key.Key_Backtab, Qt.Key.Key_Escape)
_Key = Qt.Key
_MOVING_KEYS = range(_Key.Key_Home, _Key.Key_PageDown + 1)  # with End and the arrows
_MEASURED_ROWS = 30
_NARROWEST, _EMPTY_WIDTH, _WIDEST, _SPARE_WIDTH = 64, 112, 280, 36


class ColumnHeader(QHeaderView):
    """The column names, which are typed in place like cells."""

    named = Signal(int, str, int)  # the section, the text, and the key that ended the typing (0 for none)
    block_pasted = Signal()

    def __init__(self, model: CellModel, editor: TableEditor) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._model, self._editor = model, editor
        self.view = View()
        self.setSectionsClickable(True)
        self.setAccessibleName("Column names")
        self._section = -1
        self.name_field = QLineEdit(self.viewport())
        self.name_field.setAccessibleName("Column name")
        self.name_field.setPlaceholderText("New column")
        self.name_field.hide()
        self.name_field.installEventFilter(self)
        self.sectionDoubleClicked.connect(self.start_naming)
        editor.chosen_changed.connect(self.viewport().update)

    def width_for(self, name: str) -> int:
        return QFontMetrics(self._bold()).horizontalAdvance(name[:60]) + _ICON + 3 * GAP

    def start_naming(self, section: int) -> None:
        columns = self._model.table.columns
        self._section = section
        self.name_field.setText(columns[section].name if section < len(columns) else "")
        width = max(self.sectionSize(section), 100)
        left = min(self.sectionViewportPosition(section), self.viewport().width() - width)
        self.name_field.setGeometry(max(left, 0), 0, width, self.height())
        self.name_field.selectAll()
        self.name_field.show()
        self.name_field.setFocus()

    def stop_naming(self) -> None:
        self._section = -1
        self.name_field.hide()

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 14)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._section < 0:
            return False
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() in _ENDING_KEYS:
                self._finish_naming(event.key())
                return True
            if (
                event.matches(QKeySequence.StandardKey.Paste)
                and "\n" in QApplication.clipboard().text().strip()
            ):
                self._finish_naming(Qt.Key.Key_Escape)
                self.block_pasted.emit()
                return True
        elif isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING:
            self._finish_naming(0)
        elif is_window_shortcut(watched, event):
            self._finish_naming(Qt.Key.Key_Return)
        return False

    def paintSection(self, painter: QPainter, box: QRect, section: int) -> None:
        colours, table = theme.colours(), self._model.table
        column = table.columns[section] if section < len(table.columns) else None
        is_chosen = column is not None and column.name == self._editor.chosen
        painter.fillRect(box, QColor(colours.selection if is_chosen else colours.raised))
        painter.fillRect(box.right(), box.top(), 1, box.height(), QColor(colours.border))
        painter.fillRect(box.left(), box.bottom(), box.width(), 1, QColor(colours.border))
        icon_box = QRect(box.left() + GAP - 2, box.center().y() - _ICON // 2 + 1, _ICON, _ICON)
        if column is None:
            icon_box.moveCenter(box.center())
            theme.icon("add", "muted").paint(painter, icon_box)
            return
        if column.name == self.view.sort_by:
            icon = theme.icon("chevron-down" if self.view.descending else "chevron-up", "accent")
        elif column.name == table.target:
            icon = theme.icon("target", "accent")
        else:
            icon = theme.icon(icon_name(column.field), "muted")
        icon.paint(painter, icon_box)
        painter.setFont(self._bold())
        painter.setPen(QColor(colours.muted if column.name in table.why_ignored else colours.text))
        inside = box.adjusted(_ICON + GAP + 2, 0, -4, 0)
        name = painter.fontMetrics().elidedText(
            column.name[:200], Qt.TextElideMode.ElideMiddle, inside.width()
        )
        if column.field.kind is Kind.NUMERIC:  # over its figures
            inside.setLeft(
                max(inside.left(), box.right() - GAP - painter.fontMetrics().horizontalAdvance(name))
            )
        painter.drawText(inside, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, name)

    def _bold(self) -> QFont:
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        return font

    def _finish_naming(self, key: int) -> None:
        section = self._section
        self.stop_naming()
        self.named.emit(
            section, "" if key == Qt.Key.Key_Escape else " ".join(self.name_field.text().split()), key
        )


class RowHeader(QHeaderView):
    """Row numbers, drawn directly: Qt's header measures hundreds of rows and searches the selection."""

    def __init__(self, model: CellModel) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._model = model
        self.setSectionsClickable(True)
        self.setAccessibleName("Row numbers")

    def sizeHint(self) -> QSize:
        return QSize(
            self.fontMetrics().horizontalAdvance(f"{max(self._model.table.row_count, 99):,}") + 2 * GAP, 0
        )

    def paintSection(self, painter: QPainter, box: QRect, section: int) -> None:
        colours = theme.colours()
        is_marked = self._model.is_validation_row(section)
        painter.fillRect(box, QColor(colours.accent if is_marked else colours.raised))
        painter.fillRect(box.right(), box.top(), 1, box.height(), QColor(colours.border))
        painter.setPen(QColor(colours.on_accent if is_marked else colours.muted))
        text = self._model.headerData(section, Qt.Orientation.Vertical)
        painter.drawText(box.adjusted(0, 0, -GAP, 0), RIGHT, text)


class TableSheet(QTableView):
    copy_requested = Signal()
    paste_requested = Signal()
    clear_requested = Signal()
    column_named = Signal(int, str)

    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self.cells = CellModel(self)
        self.header = ColumnHeader(self.cells, editor)
        self._fitted: dict[int, str] = {}  # the column whose width each section has
        self._line_start: int | None = None  # where a run of Tabs began, and so where Enter returns to
        self.setAccessibleName("Rows of the table")
        self.setAccessibleDescription("Type to change a cell. Up from the first row renames the column.")
        self.setHorizontalHeader(self.header)
        self.setVerticalHeader(RowHeader(self.cells))
        self.setModel(self.cells)
        style_table(self)
        self.setShowGrid(True)
        self.setAlternatingRowColors(False)
        triggers = QAbstractItemView.EditTrigger
        self.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed)
        delegate = CellDelegate(self.cells)
        self.setItemDelegate(delegate)

        delegate.left_with.connect(self._move_on)
        self.header.named.connect(self._finish_naming)
        self.header.block_pasted.connect(self.paste)
        self.header.sectionClicked.connect(self._header_clicked)
        self.doubleClicked.connect(self._open_formula)
        self.horizontalScrollBar().valueChanged.connect(self._fit_columns)
        editor.chosen_changed.connect(self._reveal_chosen)

    def show_rows(self, table: Table, rows: Ints | None, view: View) -> None:
        place, position = self.currentIndex().row(), self.currentIndex().column()
        self.header.view = view
        with QSignalBlocker(self.selectionModel()):  # Qt moves the cursor off rows that go
            self.cells.show(table, rows)
            if position >= 0 and table.columns:
                kept = self.cells.index(
                    min(place, self.cells.shown_count), min(position, len(table.columns) - 1)
                )
                self.selectionModel().setCurrentIndex(kept, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.updateGeometries()
        self._fit_columns()
        for part in (self, self.header, self.verticalHeader()):
            part.viewport().update()

    def start_afresh(self) -> None:
        self.header.stop_naming()
        self.reset()
        self._fitted.clear()
        self._line_start = None
        self.scrollToTop()
        self.horizontalScrollBar().setValue(0)

    def go_to(self, place: int, position: int) -> None:
        index = self.cells.index(max(0, min(place, self.cells.rowCount() - 1)), position)
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def start_naming(self, position: int) -> None:
        self._scroll_to_column(position)
        self.header.start_naming(position)

    def widen_for(self, position: int) -> None:
        """Make room for what was just typed."""
        self.setColumnWidth(position, max(self.columnWidth(position), self._width_of(position)))

    def copy(self) -> None:
        self.copy_requested.emit()

    def paste(self) -> None:
        self.paste_requested.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, current = event.key(), self.currentIndex()
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        elif event.matches(QKeySequence.StandardKey.Cut):
            self.copy()
            self.clear_requested.emit()
        elif key in (_Key.Key_Delete, _Key.Key_Backspace):
            self.clear_requested.emit()
        elif key == _Key.Key_Escape:
            self.setTabKeyNavigation(False)
        elif key in (*ENTER_KEYS, _Key.Key_Tab, _Key.Key_Backtab) and current.isValid():
            self._move_on(key)
        elif key == _Key.Key_Up and current.row() == 0 and not event.isAutoRepeat():
            self.start_naming(current.column())
        else:
            if key in _MOVING_KEYS:
                self._line_start = None
            super().keyPressEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        """For a letter from a dead key or an input method, Qt opens the cell's field but drops the letter."""
        if event.commitString() or event.preeditString():
            self.edit(self.currentIndex(), QAbstractItemView.EditTrigger.AnyKeyPressed, event)
            if field := self.indexWidget(self.currentIndex()):
                QApplication.sendEvent(field, event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._line_start = None
        self.setTabKeyNavigation(True)
        super().mousePressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Tab walks the cells only for someone at work in them, or it could never pass the sheet.
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self.setTabKeyNavigation(False)
        super().focusInEvent(event)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        columns = self.cells.table.columns
        if (
            self.hasFocus()
            and not self._is_picking_rows
            and 0 <= current.column() < len(columns)
            and self.cells.table is self._editor.table
        ):
            self._editor.choose(columns[current.column()].name)

    @property
    def _is_picking_rows(self) -> bool:
        """Whether the mouse is down on the rows' numbers, which chooses no column."""
        return self.verticalHeader().underMouse() and bool(QApplication.mouseButtons())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _move_on(self, key: int) -> None:
        place, position = self.currentIndex().row(), self.currentIndex().column()
        width = len(self.cells.table.columns)
        self.setTabKeyNavigation(True)
        if key in (_Key.Key_Tab, _Key.Key_Backtab):
            step = 1 if key == _Key.Key_Tab else -1
            start = position if self._line_start is None else self._line_start
            next_place, position = divmod(max(0, place * width + position + step), width)
            self._line_start = start if next_place == place else None
            self.go_to(next_place, position)
        else:
            if key in ENTER_KEYS and self._line_start is not None:
                position = min(self._line_start, width - 1)
            self._line_start = None
            self.go_to(place - 1 if key == _Key.Key_Up else place + 1, position)

    def _finish_naming(self, position: int, name: str, key: int) -> None:
        if name:
            self.column_named.emit(position, name)
        width = len(self.cells.table.columns)
        if key and name and self.cells.table.positions.get(name) != position:  # it was refused
            self.start_naming(position)
        elif key == _Key.Key_Tab and position < width:
            self.start_naming(position + 1)
        elif key == _Key.Key_Backtab and position > 0:
            self.start_naming(position - 1)
        elif key:
            self.setFocus()
            self.setTabKeyNavigation(True)
            top = max(self.rowAt(0), 0)
            self.go_to(top, min(position, width - 1) if self.cells.table.row_count else 0)

    def _header_clicked(self, position: int) -> None:
        columns = self.cells.table.columns
        if position == len(columns):
            self.start_naming(position)
        elif self.cells.table is self._editor.table:
            self._editor.choose(columns[position].name)

    def _open_formula(self, index: QModelIndex) -> None:
        if (cell := self.cells.cell(index)) and cell[0].field.formula:
            self._editor.formula_requested.emit(cell[0].name)

    def _reveal_chosen(self) -> None:
        position = self.cells.table.positions.get(self._editor.chosen)
        if position is not None and self._editor.user_has_chosen and not self.hasFocus():
            self._scroll_to_column(position)

    def _scroll_to_column(self, position: int) -> None:
        for _ in range(2):  # the columns that come into view are fitted, which moves this one
            self.scrollTo(self.cells.index(max(self.rowAt(0), 0), position, QModelIndex()))

    def _fit_columns(self) -> None:
        """Columns are measured as they come into view, so that thousands of them cost nothing."""
        columns = self.cells.table.columns
        for position in range(max(self.columnAt(0), 0), len(columns) + 1):
            if self.columnViewportPosition(position) > self.viewport().width():
                break
            name = columns[position].name if position < len(columns) else ""
            if self._fitted.get(position) != name:
                self._fitted[position] = name
                self.setColumnWidth(position, self._width_of(position) if name else _SPARE_WIDTH)

    def _width_of(self, position: int) -> int:
        table = self.cells.table
        column = table.columns[position]
        texts = [short_text(column, row) for row in range(min(table.row_count, _MEASURED_ROWS))]
        longest = sorted([*texts, *column.field.words[:_MEASURED_ROWS]], key=len)[-3:]
        cells = max((self.fontMetrics().horizontalAdvance(text[:80]) for text in longest), default=0)
        cells += 2 * GAP + 4 + DOT_ROOM * (column.name == table.target)
        least = _NARROWEST if table.row_count else _EMPTY_WIDTH
        return min(max(cells, self.header.width_for(column.name), least), _WIDEST)
