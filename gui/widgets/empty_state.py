"""What a panel shows when it has nothing yet: what to do next, and the button for it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gui.theme import GAP
from gui.widgets.buttons import OnClick, primary_button
from gui.widgets.icon_label import IconLabel
from gui.widgets.labels import Label
from gui.widgets.layouts import STRETCH, column, panel, row


class EmptyState(QWidget):
    def __init__(
        self, icon: str, title: str, text: str = "", action: str = "", on_click: OnClick = None
    ) -> None:
        super().__init__()
        self._title = Label(role="headline", wrap=True)
        self._text = Label(role="muted", wrap=True)
        for label in (self._title, self._text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.button = primary_button(action, on_click)
        picture = row(STRETCH, IconLabel(icon, side=44), STRETCH)
        below = row(STRETCH, self.button, STRETCH, margin=GAP)
        middle = panel(column(STRETCH, picture, self._title, self._text, below, STRETCH))
        middle.setMaximumWidth(440)
        self.setLayout(row(STRETCH, (middle, 100), STRETCH, gap=0, margin=2 * GAP))
        self.button.setVisible(bool(action))
        self.set_text(title, text)

    def set_text(self, title: str, text: str = "") -> None:
        self._title.setText(title)
        self._text.say(text)
        self.setAccessibleName(title)
