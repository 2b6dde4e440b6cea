"""Small pieces that the Training tab's pages share."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from engine.evaluate.model import Model
from engine.messages import Message
from engine.table.table import Column, Table
from gui.widgets.grid import Grid
from gui.widgets.layouts import Scrolling, column, panel
from gui.widgets.notice_bar import Offer


def card(widget: QWidget) -> QFrame:
    return panel(column(widget, margin=4), "card")


def fit_height(grid: Grid, rows: int, least_in_view: int = 3) -> None:
    """No higher than its rows, so that a small table leaves no empty box below it."""
    row_height = grid.verticalHeader().defaultSectionSize()
    frame = grid.horizontalHeader().sizeHint().height() + 2 * grid.frameWidth() + 2
    grid.setMinimumHeight(frame + min(rows, least_in_view) * row_height)
    grid.setMaximumHeight(frame + rows * row_height)


def columns_by_use(model: Model, table: Table) -> list[Column]:
    """The order for listing rows: any leading identifier, the target, the tree's columns, then the rest."""
    used = [model.schema.features[place].name for place in model.tree.used_columns] if model.tree else []
    identifier = [column.name for column in table.columns[:1] if column.name in table.why_ignored]
    names = dict.fromkeys([*identifier, model.schema.target.name, *used, *table.positions])
    return [table.column(name) for name in names]


def stale_notice(action: str, on_click: Callable[[], object]) -> Offer:
    return Offer(Message("Out of date: the table or the settings have changed.", "warning"), action, on_click)


class SnugScrollArea(Scrolling):
    """Grows no higher than its content, so that what follows it stays close."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.widget() and event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            QTimer.singleShot(0, self, self._fit)  # by then the nested layouts know their new heights
        return super().eventFilter(watched, event)

    def _fit(self) -> None:
        if content := self.widget():
            self.setMaximumHeight(max(content.heightForWidth(content.width()), 0) + 2)
