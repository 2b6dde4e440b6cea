"""The controls around the canvas: depth, breadcrumb, search, legend and minimap."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from engine.diagram.camera import Camera
from engine.diagram.cards import Cards, Legend, lay_out_legend
from engine.diagram.chart import shorten
from engine.diagram.figure import MOST_IN_LEGEND
from engine.diagram.layout import Diagram
from engine.diagram.text import printable
from engine.diagram.tree_colours import TreeColours
from engine.diagram.tree_text import TreeText, find_nodes
from engine.diagram.view_state import levels_below
from engine.tree.conditions import MOST_NAMED, Paths
from gui import theme
from gui.jobs import Jobs
from gui.theme import GAP
from gui.viewer.canvas import Canvas, ScenePainter, rect_of
from gui.viewer.marks import Rectangle, draw
from gui.viewer.painter import legend_marks
from gui.widgets.buttons import button, tool_button
from gui.widgets.items import ENTER_KEYS
from gui.widgets.labels import ElidedLabel, Label, plain_tip
from gui.widgets.layouts import STRETCH, clear, row

_TALLEST_LEGEND = 60

_LARGEST_MAP = 168, 104
_SHORTEST_MAP_SIDE = 56
_MAP_PADDING = 6
_SMALLEST_FRAME = 5


class DepthBox(QSpinBox):
    """How many levels are on show, out of how many there are."""

    def __init__(self, on_change: Callable[[int], object]) -> None:
        super().__init__(prefix="Depth ")
        self.setAccessibleName("Depth shown")
        self.setKeyboardTracking(False)
        self.setToolTip(plain_tip("How deep the tree is shown. The model stays as it was trained."))
        self.valueChanged.connect(on_change)

    def show_for(self, diagram: Diagram) -> None:
        most = levels_below(diagram.tree, diagram.top)
        with QSignalBlocker(self):
            self.setRange(min(1, most), most)
            self.setSuffix(f" of {most}")
            self.setValue(diagram.depth)
        self.setEnabled(most > 1)


class Breadcrumb(QWidget):
    """The way back out of a subtree."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._crumbs = row(gap=GAP // 2, margin=(GAP, 0, GAP, GAP // 2))
        self._shown: tuple[Paths | None, int] = None, 0
        self.setLayout(self._crumbs)
        self.setAccessibleName("Subtree in focus")
        self.hide()

    def show_path(self, paths: Paths | None, top: int) -> None:
        if self._shown == (paths, top):
            return
        self._shown = paths, top
        clear(self._crumbs)
        self.setVisible(top > 0)
        if paths is None or not top:
            return
        self._crumbs.addWidget(button("Whole tree", partial(self.chosen.emit, 0), role="link"))
        if parent := int(paths.tree.parent[top]):
            words = printable(paths.edge(parent).sentence(MOST_NAMED))
            short = shorten(words)
            self._crumbs.addWidget(Label("› … ›" if paths.tree.parent[parent] else "›", "muted"))
            self._crumbs.addWidget(button(short, partial(self.chosen.emit, parent), tip=words, role="link"))
        here = ElidedLabel(printable(paths.edge(top).sentence(MOST_NAMED)))
        self._crumbs.addLayout(row(Label("›", "muted"), here, STRETCH, gap=GAP), 1)


class SearchBar(QWidget):
    found = Signal(object)  # every matching node
    visited = Signal(int)
    closed = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.matches: list[int] = []
        self._jobs, self._key = jobs, f"tree search {id(self)}"
        self._tree_text: TreeText | None = None
        self._place = -1
        self.box = QLineEdit(placeholderText="Column, value or class")
        self.box.setAccessibleName("Find in the tree")
        self.box.textChanged.connect(lambda: self._search(visit=True))
        self.count = Label(role="muted")
        self.previous = tool_button("chevron-up", "Previous match", lambda: self._visit(-1))
        self.next = tool_button("chevron-down", "Next match", lambda: self._visit(1))
        close = tool_button("close", "Close the search", self.dismiss)
        buttons = row(self.previous, self.next, close, gap=0)
        self.setLayout(row((self.box, 1), self.count, buttons, margin=(GAP, 0, GAP // 2, GAP // 2)))
        self.hide()

    def search_in(self, tree_text: TreeText | None) -> None:
        self._tree_text = tree_text
        self._search(visit=False)

    def begin(self) -> None:
        self.show()
        self.box.setFocus()
        self.box.selectAll()

    def dismiss(self) -> None:
        self.box.clear()
        self.hide()
        self.closed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._visit(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            super().keyPressEvent(event)

    def _search(self, visit: bool) -> None:
        self._jobs.cancel(self._key)
        self._take([], visit=False)
        self.count.clear()
        if self._tree_text and self.box.text().strip():
            work = partial(find_nodes, self._tree_text, self.box.text())
            self._jobs.run(self._key, "", work, partial(self._take, visit=visit))

    def _take(self, matches: list[int], visit: bool) -> None:
        self.matches, self._place = matches, -1
        self.count.setText(f"{len(matches):,} found" if matches else "None found")
        self.previous.setEnabled(bool(matches))
        self.next.setEnabled(bool(matches))
        self.found.emit(matches)
        if visit:
            self._visit(1)

    def _visit(self, step: int) -> None:
        if self.matches:
            self._place = max(self._place + step, -1) % len(self.matches)
            self.count.setText(f"{self._place + 1:,} of {len(self.matches):,}")
            self.visited.emit(self.matches[self._place])


class LegendStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._cards: Cards | None = None
        self.legend = Legend()
        self.setAccessibleName("Legend")
        self.setFixedHeight(0)
        theme.changed.connect(self.update)

    def show_for(self, cards: Cards | None) -> None:
        self._cards, self.legend = cards, Legend()
        most = min(MOST_IN_LEGEND, len(cards.tree.schema.classes) or 1) if cards else 0
        while cards and most and not 0 < self.legend.height <= _TALLEST_LEGEND:
            self.legend = lay_out_legend(cards, self.width() - 3 * theme.GAP, most)
            most = most * 7 // 8
        self.setAccessibleDescription(", ".join(" ".join(entry.lines) for entry in self.legend.entries))
        self.setFixedHeight(round(min(self.legend.height, 2 * _TALLEST_LEGEND)) + 12 if cards else 0)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.show_for(self._cards)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().surface))
            if self._cards:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.translate(round((self.width() - self.legend.width) / 2), 4)
                draw(painter, legend_marks(self.legend, TreeColours(self._cards.tree_text, theme.colours())))


class Minimap(QWidget):
    """Sits in a corner of the canvas while some of the tree is out of view."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._drawn: tuple[ScenePainter, QPixmap] | None = None
        self.setAccessibleName("Map of the tree")
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # or Qt paints the canvas twice a frame
        self.hide()
        canvas.moved.connect(self._follow)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (scene_painter := self._canvas.scene_painter) is None:
            return
        if self._drawn is None or self._drawn[0] is not scene_painter:
            self._drawn = scene_painter, self._miniature(scene_painter)
        colours, inside = theme.colours(), QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        area = self._canvas.shown_camera.area((self._canvas.width(), self._canvas.height()))
        frame = rect_of(self._camera().box_on_screen(area))
        dx, dy = (max(0.0, _SMALLEST_FRAME - side) / 2 for side in (frame.width(), frame.height()))
        frame = frame.adjusted(-dx, -dy, dx, dy) & inside.adjusted(2, 2, -2, -2)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw(painter, [Rectangle(inside, 6, colours.surface, colours.border)])
            painter.drawPixmap(0, 0, self._drawn[1])
            draw(painter, [Rectangle(frame, 2, f"#1c{colours.accent[1:]}", colours.accent)])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawn = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        canvas = self._canvas
        point = self._camera().to_diagram((event.position().x(), event.position().y()))
        canvas.look(canvas.viewport.holding(point, canvas.viewport.middle, canvas.camera.zoom), glide=False)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _camera(self) -> Camera:
        width, height = self._canvas.viewport.diagram.size
        scale = (self.width() - 2 * _MAP_PADDING) / width, (self.height() - 2 * _MAP_PADDING) / height
        return Camera(scale, (_MAP_PADDING, _MAP_PADDING))

    def _miniature(self, scene_painter: ScenePainter) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(QColor(0, 0, 0, 0))
        with QPainter(pixmap) as painter:
            scene_painter.far.paint(painter, self._camera(), (self.width(), self.height()))
        return pixmap

    def _follow(self) -> None:
        canvas = self._canvas
        if canvas.diagram is None or canvas.camera.zoom <= canvas.viewport.fitted_zoom * 1.05:
            self._drawn = None
            self.hide()
            return
        room = min(_LARGEST_MAP[0], canvas.width() / 4), min(_LARGEST_MAP[1], canvas.height() / 3)
        scale = canvas.diagram.scale_in(room)
        width, height = (max(_SHORTEST_MAP_SIDE, round(side * scale)) for side in canvas.diagram.size)
        # The corner beside the root is the emptiest.
        self.setGeometry(
            theme.GAP if canvas.diagram.sideways else canvas.width() - width - theme.GAP,
            theme.GAP,
            width,
            height,
        )
        self.show()
        self.update()
