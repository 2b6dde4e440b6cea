"""Pages that are built late, that do no work while hidden, or that have nothing to show yet."""

from typing import TypeVar

from PySide6.QtCore import Qt, QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui.theme import GAP
from gui.widgets.buttons import OnClick, primary_button
from gui.widgets.labels import IconLabel, Label
from gui.widgets.layouts import STRETCH, column, panel, row

Page = TypeVar("Page", bound=QWidget)


class Holder(QWidget):
    """The place of a page that is not built until it is first wanted."""

    def __init__(self) -> None:
        super().__init__()
        self._place = column()
        self.setLayout(self._place)

    def take_unseen(self, page: QWidget) -> None:
        """Adopt the page while it is hidden. Styling and showing are both slow, so they can be two steps."""
        if page.parent() is not self:
            page.hide()
            self._place.addWidget(page)

    def hold(self, page: Page) -> Page:
        self.take_unseen(page)
        page.show()
        return page


class LazyPage(QWidget):
    """Calls `refresh` once for any number of changes, and not before the page can be seen."""

    def __init__(self) -> None:
        super().__init__()
        self._out_of_date = True

    def refresh(self) -> None:
        raise NotImplementedError

    def follow(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.invalidate)

    def invalidate(self) -> None:
        self._out_of_date = True
        if self.isVisible():
            QTimer.singleShot(0, self, self._catch_up)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def _catch_up(self) -> None:
        if self._out_of_date and self.isVisible():
            self._out_of_date = False
            self.refresh()


class EmptyState(QWidget):
    """What a panel shows when it has nothing yet: what to do next, and the button for it."""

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
