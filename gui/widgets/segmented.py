"""A switch between a few views of one thing."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QSizePolicy

from gui.theme import set_role
from gui.widgets.buttons import button
from gui.widgets.layouts import row


class Segmented(QFrame):
    chosen = Signal(int)

    def __init__(self, labels: Sequence[str], name: str) -> None:
        super().__init__()
        set_role(self, "segments")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = [button(label, role="segment") for label in labels]
        self._group = QButtonGroup(self)
        for index, segment in enumerate(self.buttons):
            segment.setCheckable(True)
            self._group.addButton(segment, index)
        self._group.idToggled.connect(self._announce)
        self.choose(0)
        self.setLayout(row(*self.buttons, gap=0, margin=2))

    @property
    def index(self) -> int:
        return self._group.checkedId()

    def choose(self, index: int) -> None:
        self.buttons[index].setChecked(True)

    def _announce(self, index: int, checked: bool) -> None:
        if checked:
            if any(segment.hasFocus() for segment in self.buttons):  # or two would look chosen
                self.buttons[index].setFocus()
            for segment in self.buttons:  # Tab stops at the chosen one, and the arrow keys reach the rest
                segment.setFocusPolicy(
                    Qt.FocusPolicy.TabFocus if segment.isChecked() else Qt.FocusPolicy.NoFocus
                )
            self.chosen.emit(index)
