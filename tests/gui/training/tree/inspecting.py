"""Reading and clicking the tree page as a user does."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


def click(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def cells(view):
    model = view.model()
    assert view.isVisible()
    return [
        [model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())
    ]


def click_cell(view, row, column=0):
    index = view.model().index(row, column)
    view.scrollTo(index)
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())


def pick(page, name):
    listed = page.inspector.candidates
    click_cell(listed, [row[0].removesuffix(" (tie)") for row in cells(listed)].index(name))


def working(page):
    view = page.inspector.working.arithmetic
    return view.accessibleDescription() if view.isVisible() else ""


def node_where(workspace, rule):
    model = workspace.model
    return next(node for node in range(len(model.tree)) if model.paths.rule_text(node) == rule)


def rules(workspace):
    model = workspace.model
    return [model.paths.rule_text(node) for node in model.tree.walk() if model.tree.is_leaf[node]]
