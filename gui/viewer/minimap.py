"""The whole tree in miniature, with a frame about the part in view."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from engine.diagram.camera import Camera
from gui import theme
from gui.viewer.canvas import Canvas, Picture, rect_of
from gui.viewer.marks import Shape, draw

_LARGEST = 168, 104
_SHORTEST_SIDE = 56
_PADDING = 6
_SMALLEST_FRAME = 5


class Minimap(QWidget):
    """Sits in a corner of the canvas while some of the tree is out of view."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._drawn: tuple[Picture, QPixmap] | None = None
        self.setAccessibleName("Map of the tree")
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # or Qt paints the canvas twice a frame
        self.hide()
        canvas.moved.connect(self._follow)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (picture := self._canvas.picture) is None:
            return
        if self._drawn is None or self._drawn[0] is not picture:
            self._drawn = picture, self._miniature(picture)
        colours, inside = theme.colours(), QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        area = self._canvas.shown_camera.area((self._canvas.width(), self._canvas.height()))
        frame = rect_of(self._camera().box_on_screen(area))
        dx, dy = (max(0.0, _SMALLEST_FRAME - side) / 2 for side in (frame.width(), frame.height()))
        frame = frame.adjusted(-dx, -dy, dx, dy) & inside.adjusted(2, 2, -2, -2)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw(painter, [Shape(inside, 6, colours.surface, colours.border)])
            painter.drawPixmap(0, 0, self._drawn[1])
            draw(painter, [Shape(frame, 2, f"#1c{colours.accent[1:]}", colours.accent)])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawn = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        canvas = self._canvas
        point = self._camera().to_diagram((event.position().x(), event.position().y()))
        canvas.look(canvas.stage.holding(point, canvas.stage.middle, canvas.camera.zoom), glide=False)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _camera(self) -> Camera:
        width, height = self._canvas.stage.diagram.size
        scale = (self.width() - 2 * _PADDING) / width, (self.height() - 2 * _PADDING) / height
        return Camera(scale, (_PADDING, _PADDING))

    def _miniature(self, picture: Picture) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(QColor(0, 0, 0, 0))
        with QPainter(pixmap) as painter:
            picture.far.paint(painter, self._camera(), (self.width(), self.height()))
        return pixmap

    def _follow(self) -> None:
        canvas = self._canvas
        if canvas.diagram is None or canvas.camera.zoom <= canvas.stage.fitted_zoom * 1.05:
            self._drawn = None
            self.hide()
            return
        scale = canvas.diagram.scale_in((min(_LARGEST[0], canvas.width() / 4), _LARGEST[1]))
        width, height = (max(_SHORTEST_SIDE, round(side * scale)) for side in canvas.diagram.size)
        # The corner beside the root is the emptiest.
        self.setGeometry(
            theme.GAP if canvas.diagram.sideways else canvas.width() - width - theme.GAP,
            theme.GAP,
            width,
            height,
        )
        self.show()
        self.update()
