"""A table with a row for each leaf, which words and measures only the rows on screen."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QStyledItemDelegate, QTableView

from engine.arrays import Array, Ints
from engine.evaluate.model import Model
from engine.tree.conditions import MOST_NAMED
from engine.words import clipped
from gui import theme
from gui.widgets.items import ENTER_KEYS, LEFT, RIGHT, TOP, Index, ItemRole, style_table
from gui.widgets.labels import plain_tip

NUMBER, CONDITIONS = range(2)
LONGEST_RULE = 700  # characters in a cell; the tooltip and Copy have more
LONGEST_UNBROKEN = 24  # characters in a condition that is kept on one line
ROOMY_RULE = 330  # pixels; with less, the figures are tightened to leave the rules more
WIDEST_COLUMN = 170


def _unbroken(text: str) -> str:
    """With no-break spaces inside each short condition, so that a line never ends inside `age ≤ 30`."""
    return " and ".join(
        part.replace(" ", "\N{NO-BREAK SPACE}") if len(part) <= LONGEST_UNBROKEN else part
        for part in text.split(" and ")
    )


class LeafDelegate(QStyledItemDelegate):
    def displayText(self, value: Any, locale: Any) -> str:
        return _unbroken(super().displayText(value, locale))


class LeafModel(QAbstractTableModel):
    """The first two columns are a leaf's rule number and conditions. A subclass adds the rest."""

    first_figure = CONDITIONS + 1  # the columns from here on hold numbers
    is_tight = False  # whether the figures are giving up room to the rules
    spare_columns: tuple[int, ...] = ()  # left out while it is tight

    def __init__(self, model: Model, leaves: Ints) -> None:
        super().__init__()
        assert model.tree is not None and model.paths is not None
        self.tree, self.paths, self.leaves = model.tree, model.paths, leaves
        self.order: Ints = np.arange(len(leaves))  # each row's place in `leaves`
        self.headers = ["Rule", "If"]
        self.sort_names = ["In the tree's order", "By depth"]
        self.keys: list[Array] = [self.tree.rule_numbers[leaves], self.tree.node_depth[leaves]]
        self.spans: dict[str, range] = {}  # a heading over several columns
        self.first_sort = NUMBER
        self._arrows: dict[int, str] = {}

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.headers)

    def leaf(self, row: int) -> int:
        return int(self.leaves[self.order[row]])

    def row_of(self, leaf: int) -> int:
        """-1 for a node that is not listed."""
        return int(np.flatnonzero(self.leaves[self.order] == leaf).max(initial=-1))

    def text(self, row: int, column: int) -> str:
        if column == NUMBER:
            return f"{self.tree.rule_numbers[self.leaf(row)]:,}"
        return self.paths.rule_text(self.leaf(row), MOST_NAMED)

    def sentence(self, row: int) -> str:
        """The whole rule, to copy."""
        leaf, target = self.leaf(row), self.tree.schema.target.name
        return f"If {self.paths.rule_text(leaf)}, then {target} is {self.tree.answer_text(leaf)}."

    def padding(self, column: int) -> int:
        """Pixels that a column needs beside its text."""
        return 16 if self.is_tight else 20

    def figure_lines(self) -> int:
        return 2 if self.is_tight else 1

    def new_delegate(self, view: QTableView) -> QStyledItemDelegate:
        return LeafDelegate(view)

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        is_figure = column >= self.first_figure
        if role == ItemRole.DisplayRole:
            text = self.text(row, column)
            return text if is_figure else clipped(" ".join(text.split()), LONGEST_RULE)
        if role == ItemRole.ToolTipRole and column != NUMBER and not is_figure:
            return plain_tip(self.text(row, column))
        return self._alignment(column) if role == ItemRole.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == ItemRole.TextAlignmentRole:
            return self._alignment(section)
        if role != ItemRole.DisplayRole:
            return None
        # Qt's own arrow takes as much room as the header is tall, which would clip these two-line names.
        return "\n" * bool(self.spans) + self._arrows.get(section, "") + self.headers[section]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Rules without a figure come last either way."""
        sign = 1 if order == Qt.SortOrder.AscendingOrder else -1
        self.beginResetModel()
        self._arrows = {column: "↑ " if sign > 0 else "↓ "}
        self.order = np.argsort(sign * self.keys[column], kind="stable")
        self.endResetModel()

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return LEFT if NUMBER < column < self.first_figure else RIGHT


class _SpanningHeader(QHeaderView):
    """Writes a model's `spans` over the empty first line of their columns' names."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self.setSectionsClickable(True)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        model, colours = self.model(), theme.colours()
        if not isinstance(model, LeafModel):
            return
        with QPainter(self.viewport()) as painter:
            font = self.font()
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(QColor(colours.text))
            for name, columns in model.spans.items():
                left, width = self.sectionViewportPosition(columns[0]), sum(map(self.sectionSize, columns))
                box = QRect(left, 0, width - 1, self.height() // 2)
                painter.fillRect(box, QColor(colours.raised))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
                painter.fillRect(left - 1, 0, 1, self.height(), QColor(colours.border))


class LeafView(QTableView):
    """Wraps long rules, and measures only the rows on screen."""

    chosen = Signal(int)  # a leaf
    opened = Signal()
    copy_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rules: LeafModel | None = None
        self._roomy_width = 0
        self.setHorizontalHeader(_SpanningHeader(self))
        style_table(self)
        self.setWordWrap(True)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.verticalHeader().hide()
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideNone)
        self.verticalScrollBar().valueChanged.connect(self.fit_rows)
        self.doubleClicked.connect(self.opened)

    def show_rules(self, rules: LeafModel | None) -> None:
        self.setModel(rules)
        self.rules = rules
        if rules is None:
            return
        self.itemDelegate().deleteLater()
        self.setItemDelegate(rules.new_delegate(self))
        self.horizontalHeader().setSectionResizeMode(CONDITIONS, QHeaderView.ResizeMode.Stretch)
        self._size_columns(rules, is_tight=False)
        deepest = rules.index(int(rules.keys[CONDITIONS].argmax()), CONDITIONS).data()
        wanted = min(self.fontMetrics().horizontalAdvance(deepest) + 2 * theme.GAP, ROOMY_RULE)
        others = (self.columnWidth(place) for place in range(rules.columnCount()) if place != CONDITIONS)
        self._roomy_width = wanted + sum(others)
        self._suit_width()

    def sort_rules(self, column: int, order: Qt.SortOrder) -> None:
        if self.rules:
            self.rules.sort(column, order)
            self._size_columns(self.rules, self.rules.is_tight)

    def _suit_width(self) -> None:
        if self.rules and self.rules.is_tight != (self.width() < self._roomy_width):
            self._size_columns(self.rules, not self.rules.is_tight)

    def _size_columns(self, rules: LeafModel, is_tight: bool) -> None:
        rules.is_tight, count = is_tight, rules.rowCount()
        for place in range(rules.columnCount()):
            self.setColumnHidden(place, is_tight and place in rules.spare_columns)
            if place != CONDITIONS:
                largest = int(np.nan_to_num(rules.keys[place][rules.order]).argmax())
                cells = (rules.index(row, place).data()[:60] for row in {*range(min(count, 40)), largest})
                widest = max(map(self.fontMetrics().horizontalAdvance, "\n".join(cells).split("\n")))
                heading = rules.headerData(place, Qt.Orientation.Horizontal).split("\n")
                name = max(map(self.fontMetrics().horizontalAdvance, heading))
                self.setColumnWidth(place, min(max(widest + rules.padding(place), name + 14), WIDEST_COLUMN))

    def fit_rows(self) -> None:
        row, filled = max(self.rowAt(0), 0), 0
        room = QRect(0, 0, self.columnWidth(CONDITIONS) - 2 * theme.GAP, 0)
        while self.rules and row < self.rules.rowCount() and filled < self.viewport().height():
            text = _unbroken(self.rules.index(row, CONDITIONS).data())
            needed = self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
            least = self.fontMetrics().lineSpacing() * self.rules.figure_lines()
            self.setRowHeight(row, max(needed, least) + theme.GAP + 2)
            row, filled = row + 1, filled + self.rowHeight(row)

    def copy(self) -> None:
        self.copy_wanted.emit()

    def copy_rule(self) -> None:
        if self.rules and (row := self.currentIndex().row()) >= 0:
            QGuiApplication.clipboard().setText(self.rules.sentence(row))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self.rules and not selected.isEmpty():
            self.chosen.emit(self.rules.leaf(selected.at(0).top()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._suit_width()
        QTimer.singleShot(0, self, self.fit_rows)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in ENTER_KEYS:
            self.opened.emit()
        else:
            super().keyPressEvent(event)
