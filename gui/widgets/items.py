"""What the product's tables and lists share."""

from typing import Any, TypeAlias

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from gui.theme import GAP

# A QStyleOptionViewItem. PySide6 6.9's stubs lack its fields (rect, state, text...), which fails mypy.
ItemOption: TypeAlias = Any
Index = QModelIndex | QPersistentModelIndex
ItemRole = Qt.ItemDataRole
TOP = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
# The key marked "delete" on a Mac is Backspace.
REMOVE_KEYS = [QKeySequence(Qt.Key.Key_Delete), QKeySequence(Qt.Key.Key_Backspace)]


def style_table(view: QTableView) -> None:
    view.setWordWrap(False)
    view.setShowGrid(False)
    view.setAlternatingRowColors(True)
    view.setTabKeyNavigation(False)
    view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    view.horizontalHeader().setHighlightSections(False)
    view.horizontalHeader().setDefaultAlignment(LEFT)
    view.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
    view.verticalHeader().setDefaultAlignment(RIGHT)
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + GAP)


def selected_blocks(view: QAbstractItemView) -> list[tuple[slice, slice]]:
    """The rows and columns of each selected rectangle: listing cells would take seconds in a long table."""
    selection = view.selectionModel().selection()
    parts = [selection.at(place) for place in range(selection.count())]
    return [(slice(part.top(), part.bottom() + 1), slice(part.left(), part.right() + 1)) for part in parts]
