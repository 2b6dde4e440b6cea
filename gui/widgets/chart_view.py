"""A chart that is drawn off the UI thread, at the size and sharpness of its place on screen."""

from itertools import count
from pathlib import Path

from PySide6.QtCore import QEvent, QMargins, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy

from engine.diagram.chart import (
    FILE_DPI,
    FILE_KINDS,
    PIXELS_AN_INCH,
    Chart,
    ChartImage,
    Inches,
    render_chart,
    save_chart,
)
from engine.diagram.palette import LIGHT
from gui import theme
from gui.widgets.buttons import menu_tool_button
from gui.widgets.file_dialogs import ask_save_path
from gui.widgets.pages import LazyPage
from gui.workspace import Workspace

_SMALLEST = QSize(200, 140)
_GUTTER = 28  # on the right, so that the menu button covers nothing
_GRACE_MILLISECONDS = 250  # before an outdated picture is dimmed, so that a quick redrawing does not flicker
_serial_numbers = count()


def _to_qt(image: ChartImage) -> QImage:
    borrowed = QImage(image.rgba, image.width, image.height, QImage.Format.Format_RGBA8888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)


class ChartView(LazyPage):
    clicked = Signal(float, float)
    drawn = Signal()

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__()
        self._workspace = workspace
        self._job = f"chart-{next(_serial_numbers)}"
        self._chart: Chart | None = None
        self._whole: Chart | None = None
        self._rendered: ChartImage | None = None
        self._image = QImage()
        self.is_drawn = False  # whether the picture on show is of the present chart
        self._grace = QTimer(self, singleShot=True, interval=_GRACE_MILLISECONDS)
        self._grace.timeout.connect(self.update)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        menu = QMenu(self)
        menu.addAction(theme.icon("image"), "Save chart…", self.save_image)
        menu.addAction(theme.icon("copy"), "Copy chart", self.copy_image)
        self.addActions(menu.actions())
        self._corner = menu_tool_button("image", f"Save or copy the chart: {name}", menu)
        self._corner.setParent(self)
        self._corner.setFixedSize(_GUTTER, _GUTTER)
        self.follow(theme.changed)
        self.set_chart(None)

    def set_chart(self, chart: Chart | None, whole: Chart | None = None) -> None:
        """Where `chart` shows only a part, `whole` is what is saved and copied, at its own size."""
        self._workspace.jobs.cancel(self._job)
        if self.is_drawn:
            self._grace.start()
        self._chart, self._whole, self.is_drawn = chart, whole, False
        if chart is None or not self.isVisible():
            self._image = QImage()
        self._corner.setVisible(chart is not None)
        for action in self.actions():
            action.setEnabled(chart is not None)
        self.invalidate()
        self.update()

    def refresh(self) -> None:
        if chart := self._chart:
            colours, size, dpi = theme.colours(), self._inches(), PIXELS_AN_INCH * self.devicePixelRatioF()
            jobs = self._workspace.jobs
            jobs.run(
                self._job, "", lambda progress: render_chart(chart, colours, size, dpi, progress), self._show
            )

    def save_image(self) -> None:
        if self._chart and (path := ask_save_path(self, "Save chart", self.accessibleName(), FILE_KINDS)):
            self.save_to(path)

    def save_to(self, path: Path) -> None:
        """Files and the clipboard get the light colours, which suit paper."""
        if chart := self._whole or self._chart:
            size = None if self._whole else self._inches()
            self._workspace.writer.write(path, lambda progress: save_chart(chart, path, LIGHT, size))

    def copy_image(self) -> None:
        if chart := self._whole or self._chart:
            size = None if self._whole else self._inches()
            self._workspace.jobs.run(
                "copy-chart",
                "Copying the chart",
                lambda progress: render_chart(chart, LIGHT, size, FILE_DPI, progress),
                self._put_on_clipboard,
            )

    def plot_rect(self) -> QRectF | None:
        """The box of the chart's first axes, in the widget's pixels; None until a chart has been drawn."""
        if self._rendered is None:
            return None
        box, scale = self._rendered.plots[0][0], self._area().width() / self._rendered.width
        return QRectF(box.x0 * scale, self.height() - box.y1 * scale, box.width * scale, box.height * scale)

    def sizeHint(self) -> QSize:
        return QSize(420, 260)

    def minimumSizeHint(self) -> QSize:
        return _SMALLEST

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self.invalidate()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._corner.move(self.width() - _GUTTER - 2, 4)
        self.invalidate()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().surface))
            if not self._image.isNull():
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.setOpacity(1.0 if self.is_drawn or self._grace.isActive() else 0.4)
                painter.drawImage(QRectF(self._area()), self._image)
            elif self._chart:
                painter.setPen(QColor(theme.colours().muted))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.is_drawn and self._rendered:
            x = event.position().x() * self._rendered.width / self._area().width()
            y = event.position().y() * self._rendered.height / self.height()
            if point := self._rendered.data_at(x, y):
                self.clicked.emit(*point)

    def _area(self) -> QRect:
        return self.rect().adjusted(0, 0, -_GUTTER, 0)

    def _inches(self) -> Inches:
        # The extra hundredth of a pixel survives matplotlib's rounding down.
        size = self._area().size().expandedTo(_SMALLEST.shrunkBy(QMargins(0, 0, _GUTTER, 0)))
        return (size.width() + 0.01) / PIXELS_AN_INCH, (size.height() + 0.01) / PIXELS_AN_INCH

    def _show(self, rendered: ChartImage) -> None:
        self._rendered, self._image, self.is_drawn = rendered, _to_qt(rendered), True
        self.update()
        self.drawn.emit()

    def _put_on_clipboard(self, rendered: ChartImage) -> None:
        QApplication.clipboard().setImage(_to_qt(rendered))
        self._workspace.status_message.emit("Copied the chart")
