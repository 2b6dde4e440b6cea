"""The slim controls above the canvas."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from engine.diagram.chart import shorten
from engine.diagram.folding import levels_below
from engine.diagram.layout import Diagram
from engine.diagram.text import printable
from engine.tree.conditions import MOST_NAMED, Paths
from gui.theme import GAP
from gui.widgets.buttons import button
from gui.widgets.labels import ElidedLabel, Label, plain_tip
from gui.widgets.layouts import STRETCH, clear, row


class DepthBox(QSpinBox):
    """How many levels are on show, out of how many there are."""

    def __init__(self, on_change: Callable[[int], object]) -> None:
        super().__init__(prefix="Depth ")
        self.setAccessibleName("Depth shown")
        self.setKeyboardTracking(False)
        self.setToolTip(plain_tip("How deep the tree is shown. The model stays as it was trained."))
        self.valueChanged.connect(on_change)

    def show_for(self, diagram: Diagram) -> None:
        most = levels_below(diagram.tree, diagram.top)
        with QSignalBlocker(self):
            self.setRange(min(1, most), most)
            self.setSuffix(f" of {most}")
            self.setValue(diagram.depth)
        self.setEnabled(most > 1)


class Breadcrumb(QWidget):
    """The way back out of a subtree."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._crumbs = row(gap=GAP // 2, margin=(GAP, 0, GAP, GAP // 2))
        self._shown: tuple[Paths | None, int] = None, 0
        self.setLayout(self._crumbs)
        self.setAccessibleName("Subtree in focus")
        self.hide()

    def show_path(self, paths: Paths | None, top: int) -> None:
        if self._shown == (paths, top):
            return
        self._shown = paths, top
        clear(self._crumbs)
        self.setVisible(top > 0)
        if paths is None or not top:
            return
        self._crumbs.addWidget(button("Whole tree", partial(self.chosen.emit, 0), role="link"))
        if parent := int(paths.tree.parent[top]):
            words = printable(paths.edge(parent).sentence(MOST_NAMED))
            short = shorten(words)
            self._crumbs.addWidget(Label("› … ›" if paths.tree.parent[parent] else "›", "muted"))
            self._crumbs.addWidget(button(short, partial(self.chosen.emit, parent), tip=words, role="link"))
        here = ElidedLabel(printable(paths.edge(top).sentence(MOST_NAMED)))
        self._crumbs.addLayout(row(Label("›", "muted"), here, STRETCH, gap=GAP), 1)
