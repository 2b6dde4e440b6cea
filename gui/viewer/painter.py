"""The one painter of trees, for the screen, files, the clipboard and the printer."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QTransform

from engine.arrays import Floats, Ints, Mask
from engine.cached import cached_property
from engine.diagram.cards import (
    BAR_ROOM,
    LABEL_PADDING_Y,
    PADDING_X,
    RAMP,
    RAMP_CODE,
    SWATCH,
    Legend,
)
from engine.diagram.figure import Paper
from engine.diagram.layout import Diagram
from engine.diagram.palette import LIGHT
from engine.diagram.text import HEADING, LABEL, NOTE, TITLE
from engine.diagram.tree_colours import PRINT, TreeColours
from engine.tree.tree import SPREAD
from engine.words import percent
from engine.work import NO_PROGRESS, Progress
from gui.viewer.marks import (
    Rectangle,
    Shape,
    TextLine,
    brush,
    centred_lines,
    draw,
    left_aligned_lines,
    pen,
    text_width,
)

CORNER = 6.0
_BAR = 4.0
_THINNEST_PART = 0.5  # of a class bar; a thinner one gives way to the next
_LIT_THICKNESS = 1.6  # at least; twice this for a path that is not blended
_CACHE_SIZE = 3_000  # nodes; several screenfuls
_SWAP_AXES = QTransform(0, 1, 1, 0, 0, 0)

_NODES_A_STEP = 200


@dataclass(frozen=True, eq=False)
class Scene:
    """A diagram, with any highlighted path or step of growth. Its arrays have one entry for each slot."""

    diagram: Diagram
    lit: Mapping[int, float] | None = None  # node -> weight
    splits: frozenset[int] | None = None  # a step of growth: only these nodes have been split

    @cached_property
    def weights(self) -> Floats:
        """For each slot, its weight on the lit path."""
        weights = np.zeros(len(self.diagram.tree))
        if self.lit:
            weights[list(self.lit)] = list(self.lit.values())
        return weights[self.diagram.nodes]

    @cached_property
    def faded(self) -> Mask:
        return (self.weights <= 0) & bool(self.lit)

    @cached_property
    def as_leaf(self) -> Mask:
        nodes, is_leaf = self.diagram.nodes, self.diagram.tree.is_leaf
        return is_leaf[nodes] if self.splits is None else is_leaf[nodes] | ~np.isin(nodes, list(self.splits))

    @cached_property
    def present(self) -> Mask:
        """The slots that exist at this step of growth."""
        present, above = ~self.as_leaf[self.diagram.parent], self.diagram.parent
        present[0] = True
        while self.splits is not None and above.any():  # each round looks twice as far up
            present, above = present & present[above], above[above]
        return present


@dataclass(frozen=True, slots=True)
class NodeMarks:
    """All that is drawn for one node, measured from the top left corner of its card."""

    edge: QPainterPath | None
    edge_colour: str
    thickness: float
    label: list[Shape]
    card: list[Shape]

    def draw_edge(self, painter: QPainter) -> None:
        if self.edge is not None:
            painter.strokePath(self.edge, pen(self.edge_colour, self.thickness))


class TreePainter:
    def __init__(self, diagram: Diagram, tree_colours: TreeColours) -> None:
        self.diagram = diagram
        self.tree_colours = tree_colours
        self._shade_codes = tree_colours.shade_codes(diagram.nodes)
        self._faded = cache(tree_colours.faded)
        self._cache: dict[tuple[int, bool, bool, float, bool], NodeMarks] = {}

    def node_marks(self, scene: Scene, slots: Ints) -> Iterator[tuple[QPointF, NodeMarks]]:
        """For each slot, the top left corner of its card and its marks."""
        weights = scene.weights[slots]
        forks = weights < scene.weights[self.diagram.parent[slots]] - 1e-9
        states = (slots, scene.as_leaf[slots], scene.faded[slots], weights, forks & (weights > 0))
        corners = self.diagram.boxes[slots, :2].tolist()
        if len(self._cache) > _CACHE_SIZE:
            self._cache.clear()
        for corner, state in zip(
            corners, zip(*(state.tolist() for state in states), strict=True), strict=True
        ):
            if state not in self._cache:
                self._cache[state] = self._marks(*state)
            yield QPointF(*corner), self._cache[state]

    def paint(self, painter: QPainter, scene: Scene, slots: Ints, cards: Mask | None = None) -> None:
        """Paint some slots; of those that `cards` leaves out, only the edge is in view."""
        order = np.argsort(scene.weights[slots], kind="stable")  # the lit path lies on top
        placed = list(self.node_marks(scene, slots[order]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        base = painter.transform()
        for corner, marks in placed:
            painter.translate(corner)
            marks.draw_edge(painter)
            painter.setTransform(base)
        for place, (corner, marks) in zip(order.tolist(), placed, strict=True):
            if cards is None or cards[place]:
                painter.translate(corner)
                draw(painter, marks.label + marks.card)
                painter.setTransform(base)

    def _marks(self, slot: int, as_leaf: bool, faded: bool, weight: float, forks: bool) -> NodeMarks:
        diagram, colours = self.diagram, self.tree_colours.theme
        label, card = self._label(slot, weight > 0), self._card(slot, as_leaf, weight > 0)
        edge = self._edge(slot) if slot else None
        colour, thickness = self.tree_colours.edge, round(diagram.thickness.item(slot), 1)
        if weight > 0:
            colour, thickness = colours.accent, max(thickness, round(_LIT_THICKNESS * (1 + weight), 1))
        if forks:
            label += self._badge(slot, percent(weight))
        if faded:
            return NodeMarks(
                edge, self._faded(colour), thickness, *(_faded(m, self._faded) for m in (label, card))
            )
        return NodeMarks(edge, colour, thickness, label, card)

    def _route(self, slot: int) -> tuple[float, float, float, float, float, float]:
        """Across, where an edge starts and ends; along, where it starts, bends, straightens and ends."""
        diagram = self.diagram
        along_axis = 0 if diagram.sideways else 1
        across, along = diagram.boxes.item(slot, 1 - along_axis), diagram.boxes.item(slot, along_axis)
        start = diagram.boxes.item(diagram.parent.item(slot), 2 + along_axis)
        bend, straight, _, _ = diagram.bands[diagram.layer.item(slot)].tolist()
        end = diagram.labels.item(slot, along_axis)  # passing behind the label would leave a stub
        ends = diagram.outlet.item(slot) - across, diagram.across.item(slot) - across
        return *ends, start - along, bend - along, straight - along, end - along

    def _edge(self, slot: int) -> QPainterPath:
        source, target, start, bend, straight, end = self._route(slot)
        path = QPainterPath(QPointF(source, start))
        path.lineTo(source, bend)
        # It is straight well before the label, which would otherwise cut into a wide edge's curve.
        path.cubicTo(
            source, bend + 0.55 * (straight - bend), target, bend + 0.25 * (straight - bend), target, straight
        )
        path.lineTo(target, end)
        return _SWAP_AXES.map(path) if self.diagram.sideways else path

    def _badge(self, slot: int, text: str) -> list[Shape]:
        """The weight of a blended branch, where it has finished its bend."""
        _, target, _, _, straight, _ = self._route(slot)
        width, colours = text_width(text, NOTE) + 8, self.tree_colours.theme
        x, y = (
            (straight - width / 2, target)
            if self.diagram.sideways
            else (target, straight - NOTE.line / 2 - 2)
        )
        box = QRectF(x - width / 2, y - NOTE.line / 2, width, NOTE.line)
        return [
            Rectangle(box, CORNER, colours.accent),
            *centred_lines(x, box.top(), [text], NOTE, colours.on_accent),
        ]

    def _label(self, slot: int, lit: bool) -> list[Shape]:
        diagram, colours = self.diagram, self.tree_colours.theme
        left, top, right, bottom = diagram.labels[slot].tolist()
        if right == left:
            return []
        x, y = diagram.boxes[slot, :2].tolist()
        box = QRectF(left - x, top - y, right - left, bottom - top)
        lines = diagram.cards.label(diagram.nodes.item(slot), diagram.top).lines
        colour = colours.accent if lit else colours.text if slot else colours.muted
        return [*centred_lines(box.center().x(), box.top() + LABEL_PADDING_Y, lines, LABEL, colour)]

    def _card(self, slot: int, as_leaf: bool, lit: bool) -> list[Shape]:
        diagram, tree_colours, colours = self.diagram, self.tree_colours, self.tree_colours.theme
        node, shade = diagram.nodes.item(slot), tree_colours.shades[self._shade_codes.item(slot)]
        card = diagram.cards.card(node, as_leaf, diagram.folded.item(slot) and not as_leaf)
        left, top, right, bottom = diagram.boxes[slot].tolist()
        box = QRectF(0, 0, right - left, bottom - top)
        empty = diagram.tree.rows.item(node) <= 0
        fill, outline = tree_colours.leaf(node) if as_leaf else (tree_colours.card, tree_colours.edge)
        outline, weight = (colours.accent, 2.0) if lit else (outline, 1.5 if as_leaf and card.tag else 1.0)
        fill = colours.surface if as_leaf and empty else fill
        marks: list[Shape] = [Rectangle(box, CORNER, fill, outline, weight, empty)]

        middle, room = box.width() / 2, box.height() - card.tag_room
        title_height = len(card.title) * TITLE.line
        y = (room - title_height - BAR_ROOM * (not as_leaf) - len(card.notes) * NOTE.line) / 2
        marks += centred_lines(middle, y, card.title, TITLE, colours.muted if empty else colours.text)
        y += title_height
        if not as_leaf:
            bar = QRectF(PADDING_X, y + (BAR_ROOM - _BAR) / 2, box.width() - 2 * PADDING_X, _BAR)
            if diagram.tree.schema.is_regression:
                marks += self._spread_bar(node, bar, shade)
            elif tree_colours.tree_text.outcome is None:
                marks += self._bar(node, bar)
            else:
                marks += self._rate_bar(node, bar)
            y += BAR_ROOM
        marks += centred_lines(
            middle, y, card.notes, NOTE, colours.text if as_leaf and not empty else colours.muted
        )
        if card.tag:
            ground, ink = (colours.text, colours.surface) if as_leaf else (colours.selection, colours.accent)
            strip = QRectF(3, room - 1, box.width() - 6, card.tag_room - 2)
            marks.append(Rectangle(strip, CORNER - 2, ground))
            marks += centred_lines(middle, strip.top() + 1, card.tag, NOTE, ink)
        return marks

    def _bar(self, node: int, bar: QRectF) -> list[Rectangle]:
        counts = self.diagram.tree.stats[node]
        codes = counts.nonzero()[0]
        unit = bar.width() / (self.diagram.tree.rows.item(node) or 1)
        shapes: list[Rectangle] = []
        x = bar.left()
        for code, count in zip(codes.tolist(), counts[codes].tolist(), strict=True):
            # Each part runs to the end and the next covers it, so that no seam shows between them.
            start = shapes.pop().box.left() if shapes and x - shapes[-1].box.left() < _THINNEST_PART else x
            shapes.append(
                Rectangle(
                    QRectF(start, bar.top(), bar.right() - start, _BAR), 0, self.tree_colours.shades[code]
                )
            )
            x += count * unit
        return shapes

    def _rate_bar(self, node: int, bar: QRectF) -> list[Rectangle]:
        part = QRectF(bar)
        part.setWidth(bar.width() * self.tree_colours.tree_text.scale_values.item(node))
        return [Rectangle(bar, 0, self.tree_colours.track), Rectangle(part, 0, self.tree_colours.outcome)]

    def _spread_bar(self, node: int, bar: QRectF, shade: str) -> list[Rectangle]:
        """The mean give or take the spread, on the span of the tree's answers."""
        tree = self.diagram.tree
        low, high = self.tree_colours.tree_text.scale_span
        ends = tree.answers[node] + tree.stats[node, SPREAD] * np.array([-1, 1])
        start, end = (((ends - low) / (high - low or 1)).clip(0, 1) * (bar.width() - 2)).tolist()
        part = QRectF(bar.left() + start, bar.top(), end - start + 2, _BAR)
        return [Rectangle(bar, 0, self.tree_colours.track), Rectangle(part, 0, shade)]


def _faded(marks: list[Shape], fade: Callable[[str], str]) -> list[Shape]:
    return [
        mark._replace(colour=fade(mark.colour))
        if isinstance(mark, TextLine)
        else mark._replace(fill=fade(mark.fill), outline=mark.outline and fade(mark.outline))
        for mark in marks
    ]


def legend_marks(legend: Legend, tree_colours: TreeColours) -> list[Shape]:
    marks: list[Shape] = []
    for entry in legend.entries:
        top = entry.y + (entry.style.line - SWATCH) / 2
        if entry.code == RAMP_CODE:
            for step, shade in enumerate(tree_colours.shades):
                start = RAMP * step / len(tree_colours.shades)
                marks.append(Rectangle(QRectF(entry.x + start, top, RAMP - start, SWATCH), 0, shade))
        elif entry.code is not None:
            marks.append(Rectangle(QRectF(entry.x, top, SWATCH, SWATCH), 3, tree_colours.shades[entry.code]))
        marks += left_aligned_lines(
            entry.x + entry.indent, entry.y, entry.lines, entry.style, tree_colours.theme.text
        )
    return marks


class PaperPainter:
    """Paints a whole figure, with its legend, on any of Qt's paint devices."""

    def __init__(self, paper: Paper) -> None:
        options, diagram = paper.options, paper.diagram
        self.paper = paper
        self.tree_colours = TreeColours(
            diagram.cards.tree_text, PRINT if options.greyscale else LIGHT, options.greyscale
        )
        self.scene = Scene(diagram, options.lit, options.splits)
        self.tree_painter = TreePainter(diagram, self.tree_colours)
        # Deepest first, so that each card covers the start of its edges.
        self.slots = np.flatnonzero(self.scene.present)[::-1]

    def title_marks(self) -> list[TextLine]:
        """To be drawn at the paper's `title_scale`."""
        paper = self.paper
        middle, top = paper.size[0] / 2 / paper.title_scale, paper.margin / paper.title_scale
        return centred_lines(middle, top, paper.title.lines, HEADING, self.tree_colours.theme.text)

    def paint(self, painter: QPainter, density: float, progress: Progress = NO_PROGRESS) -> None:
        """Paint with `density` of the device's pixels to each unit of paper."""
        paper = self.paper
        painter.scale(density, density)
        if not paper.options.transparent:
            painter.fillRect(
                QRectF(0, 0, *paper.size).adjusted(0, 0, 1, 1), brush(self.tree_colours.theme.surface)
            )
        painter.save()
        painter.scale(paper.title_scale, paper.title_scale)
        draw(painter, self.title_marks())
        painter.restore()
        painter.scale(paper.scale, paper.scale)
        diagram_origin, legend_origin = (QPointF(*origin) for origin in paper.origins)
        painter.translate(diagram_origin)
        for start in range(0, len(self.slots), _NODES_A_STEP):
            progress.step(start / len(self.slots))
            self.tree_painter.paint(painter, self.scene, self.slots[start : start + _NODES_A_STEP])
        painter.translate(legend_origin - diagram_origin)
        draw(painter, legend_marks(paper.legend, self.tree_colours))
