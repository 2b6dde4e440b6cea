"""An icon on its own."""

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gui import theme


class IconLabel(QWidget):
    def __init__(self, name: str, tone: str = "muted", side: int = 18) -> None:
        super().__init__()
        self._icon = theme.icon(name, tone)
        self.setFixedSize(side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())
