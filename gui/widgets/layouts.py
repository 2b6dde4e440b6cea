"""Rows, columns and panels on the 8 px grid."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from gui.theme import GAP, set_role

STRETCH = None
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
Margin = int | tuple[int, int, int, int]  # all round, or left, top, right and bottom


def row(*items: Item, gap: int = GAP, margin: Margin = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, gap, margin)


def column(*items: Item, gap: int = GAP, margin: Margin = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, gap, margin)


def panel(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setLayout(layout)
    set_role(frame, role)
    return frame


class Scrolling(QScrollArea):
    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(content)
        content.setAutoFillBackground(False)


def splitter(
    *widgets: QWidget, sizes: Sequence[int] = (), vertical: bool = False, stretch: int = 0
) -> QSplitter:
    """`stretch` is the place of the widget that takes up spare room."""
    made = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    made.setHandleWidth(1)  # Qt widens the part that can be grabbed
    made.setChildrenCollapsible(False)
    for widget in widgets:
        made.addWidget(widget)
    made.setStretchFactor(stretch, 1)
    if sizes:
        made.setSizes(list(sizes))
    return made


def divider(vertical: bool = False) -> QFrame:
    line = QFrame()
    set_role(line, "divider")
    (line.setFixedWidth if vertical else line.setFixedHeight)(1)
    return line


def clear(layout: QLayout) -> None:
    """Delete all that a layout holds. Items are taken out first, or PySide keeps their stale wrappers."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear(inner)
            inner.deleteLater()


def _filled(layout: QBoxLayout, items: Sequence[Item], gap: int, margin: Margin) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*(margin if isinstance(margin, tuple) else (margin, margin, margin, margin)))
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
    return layout
