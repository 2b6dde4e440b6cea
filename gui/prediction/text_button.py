"""Text of any length in a narrow panel: a label and a button that wrap."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy

from gui.theme import GAP, set_role
from gui.widgets.labels import Label
from gui.widgets.layouts import row


def wrapping(role: str = "", text: str = "") -> Label:
    label = Label(text, role, wrap=True)
    label.setMinimumWidth(1)  # one long word must not widen the panel
    return label


class TextButton(QPushButton):
    def __init__(self, text: str = "", role: str = "", margin: int = GAP) -> None:
        super().__init__()
        self._label = wrapping()
        self._label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.line = row((self._label, 1), margin=(GAP + 2, margin, GAP + 2, margin))
        self.setLayout(self.line)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(True)  # so that Enter presses it
        set_role(self, role)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        self._label.setText(text)
        self.setAccessibleName(text)

    def sizeHint(self) -> QSize:
        return self.line.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self.line.minimumSize()
