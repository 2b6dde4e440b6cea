"""The bar above the tree: the modes, the worked solution, and why a request was refused."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu

from gui.theme import GAP, set_role
from gui.widgets.buttons import menu_tool_button, show_caption
from gui.widgets.layouts import STRETCH, column, row
from gui.widgets.notice_bar import NoticeBar
from gui.widgets.segmented import Segmented

_MODES = {
    "Explore": "Select a node to see why it was split, with the arithmetic",
    "Step by step": "Play the tree's growth, one split at a time",
    "By hand": "Split, prune or finish any node yourself, or start from a bare root",
    "Practise": "Pick each column with the gains hidden, and see whether ID3 agrees",
}


class ModeBar(QFrame):
    def __init__(self, solution: QMenu) -> None:
        super().__init__()
        self.modes = Segmented(list(_MODES), "What to do with the tree")
        for segment, tip in zip(self.modes.buttons, _MODES.values(), strict=True):
            segment.setToolTip(tip)
        self.solution_button = menu_tool_button("book", "Solution", solution, show_text=True)
        self.solution_button.setToolTip("The working of the whole tree, as a PDF or Markdown")
        self.notices = NoticeBar()
        self.notices.setContentsMargins(GAP, 0, GAP, 4)
        top = row(self.modes, STRETCH, self.solution_button, gap=0, margin=(GAP, 4, 4, 4))
        self.setLayout(column(top, self.notices, gap=0))
        set_role(self, "bar")

    def resizeEvent(self, event: QResizeEvent) -> None:
        show_caption(self.solution_button, True)
        needed = self.modes.sizeHint().width() + self.solution_button.sizeHint().width() + 2 * GAP
        show_caption(self.solution_button, needed <= self.width())
