"""Clicking on widgets and reading grids, as a user does."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton


def click(widget):
    """Near the left edge, where a check box has its box."""
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPoint(8, widget.height() // 2))


def press(parent, caption):
    buttons = parent.findChildren(QAbstractButton)
    click(next(each for each in buttons if each.isVisible() and each.text() == caption))


def click_cell(view, row, column=0):
    index = view.model().index(row, column)
    view.scrollTo(index)
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())


def cells(view):
    model = view.model()
    assert view.isVisible()
    return [
        [model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())
    ]
