"""A heading that opens to show what is rarely needed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gui import theme
from gui.widgets.buttons import button
from gui.widgets.labels import plain_caption
from gui.widgets.layouts import column


class Fold(QWidget):
    toggled = Signal(bool)

    def __init__(self, title: str, content: QWidget, opened: bool = False) -> None:
        super().__init__()
        self._content = content
        self.button = button(title, role="fold")
        self.button.setCheckable(True)
        self.button.setChecked(opened)
        self.button.toggled.connect(self._show_state)
        self.button.toggled.connect(self.toggled)
        self.setLayout(column(self.button, content, gap=theme.GAP // 2))
        self._show_state()

    @property
    def is_open(self) -> bool:
        return self.button.isChecked()

    def set_open(self, opened: bool) -> None:
        self.button.setChecked(opened)

    def set_title(self, title: str) -> None:
        self.button.setText(plain_caption(title))

    def _show_state(self) -> None:
        self.button.setIcon(theme.icon("chevron-down" if self.is_open else "chevron-right", "muted"))
        self._content.setVisible(self.is_open)
