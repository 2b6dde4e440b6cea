"""A button whose text wraps, to fit a narrow panel."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy

from gui import theme
from gui.theme import GAP
from gui.widgets.labels import ElidedLabel, IconLabel, wrapping
from gui.widgets.layouts import row

_ICON_SIDE = 14


class TextButton(QPushButton):
    """A reply to give or a change to make, and at its end what that leads to."""

    def __init__(self, text: str = "", margin: int = GAP) -> None:
        super().__init__()
        self._label, self._dot, self._result = wrapping(), QLabel(), ElidedLabel(role="heading")
        self._result.setMaximumWidth(140)
        arrow = IconLabel("arrow-right", "accent", _ICON_SIDE)
        parts = ((self._label, 1), arrow, self._dot, self._result)
        self._line = row(*parts, gap=GAP // 2, margin=(GAP + 2, margin, GAP + 2, margin))
        self.setLayout(self._line)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAutoDefault(True)  # so that Enter presses it
        theme.set_role(self, "choice")
        self.set_text(text)

    def set_text(self, text: str, result: str = "", colour: str = "") -> None:
        self._label.setText(text)
        self._result.say(result)
        self._dot.setVisible(bool(colour))
        if colour:
            self._dot.setPixmap(
                theme.swatch(colour).pixmap(QSize(_ICON_SIDE, _ICON_SIDE), self.devicePixelRatioF())
            )
        self.setAccessibleName(f"{text}: {result}" if result else text)

    def sizeHint(self) -> QSize:
        return self._line.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._line.minimumSize()
