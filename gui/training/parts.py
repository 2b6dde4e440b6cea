"""Small pieces that the Training tab's pages share."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from gui.widgets.grid import Grid
from gui.widgets.layouts import column, panel
from gui.widgets.notice_bar import Notice

NO_FIGURE = "–"


def card(widget: QWidget) -> QFrame:
    return panel(column(widget, margin=4), "card")


def fit_height(grid: Grid, rows: int) -> None:
    """No higher than its rows, so that a small table leaves no empty box below it."""
    row_height = grid.verticalHeader().defaultSectionSize()
    frame = grid.horizontalHeader().sizeHint().height() + 2 * grid.frameWidth() + 2
    grid.setMinimumHeight(frame + min(rows, 3) * row_height)
    grid.setMaximumHeight(frame + rows * row_height)


def stale_notice(action: str, on_click: Callable[[], object]) -> Notice:
    return Notice("Out of date: the table or the settings have changed.", "warning", action, on_click)


class SnugScrollArea(QScrollArea):
    """Grows no higher than its content, so that what follows it stays close."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(content)
        content.setAutoFillBackground(False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._content and event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            QTimer.singleShot(0, self, self._fit)  # by then the nested layouts know their new heights
        return super().eventFilter(watched, event)

    def _fit(self) -> None:
        self.setMaximumHeight(max(self._content.heightForWidth(self._content.width()), 0) + 2)
