"""The surface that shows a tree. It paints only what is in view, and glides from one view to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QWidget

from engine.cached import cached_property
from engine.diagram.camera import LARGEST_FIT, OVERVIEW_BELOW, Camera, Pair, Viewport, is_overview, middle_of
from engine.diagram.layout import LEGIBLE, Box, Diagram
from engine.diagram.tree_colours import TreeColours
from gui import theme
from gui.viewer.marks import Rectangle, draw, pen
from gui.viewer.overview import OverviewPainter
from gui.viewer.painter import CORNER, Scene, TreePainter

HANDLE = 7.0  # pixels: the radius of the button that folds a node
GLIDE_MILLISECONDS = 170
_CLOSE = 0.85  # the zoom for a split that cannot be read whole
_RING_GAP = 3.0
_MOST_PASSING = 60  # edges to cards out of view; more than this run together anyway
_WEIGHT_THAT_SHOWS = 0.02  # a lit edge this heavy is never left out
_MOST_RINGS = 120


class Anchor(NamedTuple):
    """A node that is to stay at a place on the screen while the layout changes about it."""

    node: int
    pixel: Pair


class ScenePainter:
    """Paints a scene in detail (`near`), or as an overview when zoomed far out (`far`)."""

    def __init__(self, scene: Scene, earlier: "ScenePainter | None" = None) -> None:
        self.scene = scene
        self.tree_colours = TreeColours(scene.diagram.cards.tree_text, theme.colours())
        same = (
            earlier is not None
            and earlier.scene.diagram is scene.diagram
            and earlier.tree_colours == self.tree_colours
        )
        self.near: TreePainter = (
            earlier.near if earlier and same else TreePainter(scene.diagram, self.tree_colours)
        )

    @cached_property
    def far(self) -> OverviewPainter:
        return OverviewPainter(self.scene, self.tree_colours)

    def paint(self, painter: QPainter, camera: Camera, size: tuple[int, int]) -> None:
        diagram = self.scene.diagram
        if is_overview(diagram, camera.zoom):
            self.far.paint(painter, camera, size)
            return
        area = camera.area(size)
        slots = np.flatnonzero(diagram.touching(area) & self.scene.present)
        in_view = diagram.cards_touching(slots, area)
        passing = np.flatnonzero(~in_view)
        wanted = in_view | (self.scene.weights[slots] > _WEIGHT_THAT_SHOWS)
        wanted[passing[:: 1 + len(passing) // _MOST_PASSING]] = True
        painter.save()
        painter.setTransform(QTransform(camera.scale[0], 0, 0, camera.scale[1], *camera.offset), combine=True)
        self.near.paint(painter, self.scene, slots[wanted], in_view[wanted])
        painter.restore()


class Canvas(QWidget):
    moved = Signal()  # what is in view has changed
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scene_painter: ScenePainter | None = None
        self.camera = Camera()  # where the view is, or is gliding to
        self.is_fitted = True
        self.largest_fit = LARGEST_FIT
        self.selected = self.hovered = -1  # nodes
        self.found = np.zeros(0, np.int64)  # nodes that a search has marked
        self._glide_start = self.camera
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=GLIDE_MILLISECONDS)
        self._glide.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._glide.valueChanged.connect(self._show_move)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(160, 120)
        self.setAccessibleName("Tree")
        theme.changed.connect(self._recolour)

    @property
    def diagram(self) -> Diagram | None:
        return self.scene_painter.scene.diagram if self.scene_painter else None

    @property
    def viewport(self) -> Viewport:
        assert self.diagram is not None
        return Viewport(self.diagram, (self.width(), self.height()), self.largest_fit)

    @property
    def shown_camera(self) -> Camera:
        if self._glide.state() is not QVariantAnimation.State.Running:
            return self.camera
        return self._glide_start.towards(self.camera, self._glide.currentValue())

    def anchor_for(self, node: int, successor: int) -> Anchor:
        """An anchor that puts `successor`, of the next layout, where `node` now is on the screen."""
        return Anchor(successor, self.camera.to_screen(self._point_of(node)))

    def show_scene(self, scene: Scene | None, anchor: Anchor | None = None) -> None:
        """A new diagram is fitted, unless one of its nodes is anchored in place."""
        old, was_fitted = self.diagram, self.is_fitted
        self.scene_painter = ScenePainter(scene, self.scene_painter) if scene else None
        if scene is None or scene.diagram is old:
            self._show_move()
        elif anchor is None:
            self.fit(glide=False)
        else:
            viewport, zoom = self.viewport, self.camera.zoom
            self.look(viewport.holding(self._point_of(anchor.node), anchor.pixel, zoom), glide=False)
            if was_fitted and viewport.fitted_zoom >= min(LEGIBLE, zoom):
                self.fit()

    def look(self, camera: Camera, glide: bool = True) -> None:
        self._glide_start, self.camera = self.shown_camera, camera
        self.is_fitted = camera == self.viewport.fitted()
        self._glide.stop()
        if glide and camera != self._glide_start and self.isVisible():
            self._glide.start()
        self._show_move()

    def fit(self, glide: bool = True) -> None:
        if self.scene_painter:
            self.look(self.viewport.fitted(), glide)

    def make_readable(self) -> None:
        """Where even one split is too broad to be read whole, start close to its top instead."""
        viewport = self.viewport
        if viewport.diagram.depth == 1 and viewport.fitted_zoom < LEGIBLE:
            self.look(
                viewport.holding(self._point_of(viewport.diagram.top), viewport.middle, _CLOSE), glide=False
            )

    def zoom_by(self, factor: float, pixel: Pair | None = None, glide: bool = True) -> None:
        if self.scene_painter:
            viewport = self.viewport
            self.look(
                viewport.zoomed(self.camera, self.camera.zoom * factor, pixel or viewport.middle), glide
            )

    def pan(self, dx: float, dy: float, glide: bool = False) -> None:
        if self.scene_painter:
            self.look(self.viewport.moved(self.camera, dx, dy), glide)

    def bring(self, nodes: Sequence[int]) -> None:
        """Pan and zoom as little as possible to show these nodes legibly. If not all fit, show the last."""
        if (diagram := self.diagram) is None:
            return
        slots = [slot for node in nodes if (slot := diagram.slot_of(node)) >= 0]
        if not slots:
            return
        viewport, box, zoom = self.viewport, diagram.bounds(slots), self.camera.zoom
        if zoom < OVERVIEW_BELOW or (zoom <= LEGIBLE and len(slots) > 1):
            zoom = 1.0
        zoom = min(zoom, max(viewport.zoom_for(box), LEGIBLE))
        camera = viewport.framing(self.camera, box, zoom)
        camera = viewport.framing(camera, diagram.bounds(slots[-1:]), camera.zoom)
        if not (self.is_fitted and self.camera.zoom >= OVERVIEW_BELOW):
            self.look(camera)

    def node_at(self, pixel: QPointF) -> int:
        if self.scene_painter is None:
            return -1
        scene, camera = self.scene_painter.scene, self.shown_camera
        slot = scene.diagram.slot_at(*camera.to_diagram((pixel.x(), pixel.y())), slack=3 / camera.zoom)
        return int(scene.diagram.nodes[slot]) if slot >= 0 and scene.present[slot] else -1

    def card_box(self, node: int) -> QRectF:
        """Where a node's card is on the screen; null if it is not on show."""
        slot = self._slot(node)
        if self.diagram is None or slot < 0:
            return QRectF()
        return rect_of(self.shown_camera.box_on_screen(self.diagram.boxes[slot].tolist()))

    def handle(self, node: int) -> QPointF | None:
        """The middle of a split's fold button, where its edges leave it."""
        slot = self._slot(node)
        if self.scene_painter is None or slot < 0 or self.scene_painter.scene.as_leaf[slot]:
            return None
        if self.shown_camera.zoom < OVERVIEW_BELOW:
            return None
        box = self.card_box(node)
        if self.scene_painter.scene.diagram.sideways:
            return QPointF(box.right() + HANDLE - 2, box.center().y())
        return QPointF(box.center().x(), box.bottom() + HANDLE - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().surface))
            if self.scene_painter:
                self.scene_painter.paint(painter, self.shown_camera, (self.width(), self.height()))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_marks(painter, self.scene_painter.scene)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.is_fitted:
            self.fit(glide=False)
        elif event.oldSize().isValid():
            growth = event.size() - event.oldSize()
            self.pan(growth.width() / 2, growth.height() / 2)
        self.resized.emit()

    def _paint_marks(self, painter: QPainter, scene: Scene) -> None:
        colours, diagram, camera = theme.colours(), scene.diagram, self.shown_camera
        if len(self.found):
            area = camera.area((self.width(), self.height()))
            slots = np.flatnonzero(np.isin(diagram.nodes, self.found))
            nodes = diagram.nodes[slots[diagram.cards_touching(slots, area)]]
            stride = 1 + len(nodes) // _MOST_RINGS  # from far away, a sample shows where they are
            for node in nodes[::stride].tolist():
                self._ring(painter, node, colours.warning, 2.0)
        if self.hovered != self.selected:
            self._ring(painter, self.hovered, colours.border, 2.0)
        self._ring(painter, self.selected, colours.accent, 2.5 if self.hasFocus() else 2.0)
        if (middle := self.handle(self.hovered)) is not None:
            box = QRectF(middle.x() - HANDLE, middle.y() - HANDLE, 2 * HANDLE, 2 * HANDLE)
            draw(painter, [Rectangle(box, HANDLE, colours.surface, colours.accent)])
            painter.setPen(pen(colours.accent, 1.5))
            for arm in (QPointF(3.5, 0), QPointF(0, 3.5))[
                : 1 + int(diagram.folded[self._slot(self.hovered)])
            ]:
                painter.drawLine(middle - arm, middle + arm)

    def _ring(self, painter: QPainter, node: int, colour: str, weight: float) -> None:
        if not (box := self.card_box(node)).isNull():
            zoom = self.shown_camera.zoom
            gap = _RING_GAP * min(max(zoom, 0.5), 1)  # so that it stays clear of the label
            ring = box.adjusted(-gap, -gap, gap, gap)
            draw(painter, [Rectangle(ring, CORNER * zoom + gap, "", colour, weight)])

    def _slot(self, node: int) -> int:
        if self.scene_painter is None or node < 0:
            return -1
        slot = self.scene_painter.scene.diagram.slot_of(node)
        return slot if slot >= 0 and self.scene_painter.scene.present[slot] else -1

    def _point_of(self, node: int) -> Pair:
        """The middle of a node's card, or of the folded card that hides it."""
        diagram = self.viewport.diagram
        while node > 0 and diagram.slot_of(node) < 0:
            node = int(diagram.tree.parent[node])
        return middle_of(diagram.boxes[max(diagram.slot_of(node), 0)].tolist())

    def _recolour(self) -> None:
        self.show_scene(self.scene_painter.scene if self.scene_painter else None)

    def _show_move(self) -> None:
        self.update()
        self.moved.emit()


def rect_of(box: Box) -> QRectF:
    return QRectF(QPointF(*box[:2]), QPointF(*box[2:]))
