"""A saved picture: what it shows, and how that is fitted onto paper."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from engine.diagram.cards import Cards, Legend, lay_out_legend
from engine.diagram.layout import Diagram, lay_out
from engine.diagram.text import HEADING, NO_TEXT, NOTE, Ruler, TextBlock, printable
from engine.diagram.tree_text import CardDetail
from engine.diagram.view_state import Folding
from engine.errors import UserError
from engine.tree.tree import Tree
from engine.words import counted
from engine.work import NO_PROGRESS, Progress

# Lengths are in the units of the layout, 96 to the inch.
INCH = 96
POINTS_AN_INCH = 72
MARGIN, LEGEND_GAP, TITLE_GAP = 16, 20, 14
SLIDE = (1280.0, 720.0)
A4 = (210 / 25.4 * INCH, 297 / 25.4 * INCH)
MOST_IN_LEGEND = 60

LONGEST_SIDE, MOST_PIXELS = 32_000, 64_000_000  # of a PNG that other programs will open
FEWEST_TEXT_PIXELS = 9
FEWEST_TEXT_POINTS = 4.0
_LARGEST_ON_SLIDE, _TITLE_ON_SLIDE = 2.5, 1.6
_MARGIN_IN_TEXT = 2
_NARROWEST_TEXT = 320  # the room for the title and the legend of a narrow tree
_SIDEWAYS_LEAD = 1.15  # how much larger a tree must come out before it is turned
_WIDE = 3.5  # times its height: past this a tree may read better from left to right


class FigureSize(StrEnum):
    NATURAL = "natural"
    SLIDE = "slide"
    PAGE = "page"
    PIXELS = "pixels"


@dataclass(frozen=True)
class FigureOptions:
    top: int = 0
    depth: int | None = None  # levels below `top`
    folded: frozenset[int] = frozenset()
    splits: frozenset[int] | None = None  # a step of growth: any other node is drawn as a leaf
    sideways: bool | None = None  # None for whichever suits the tree
    details: CardDetail = CardDetail.COUNTS
    greyscale: bool = False
    transparent: bool = False
    legend: bool = True
    lit: Mapping[int, float] | None = None  # a case's path to highlight: node -> weight, from 0 to 1
    size: FigureSize = FigureSize.NATURAL
    pixels: int = 2400  # the width, for FigureSize.PIXELS
    dpi: int = 300
    classic: bool = False  # drawn by Graphviz
    title: str = ""
    room: tuple[float, float] = SLIDE  # the width and height to fill, for FigureSize.SLIDE


@dataclass(frozen=True)
class Paper:
    """A diagram with any title above it and its legend below it, scaled and centred on paper."""

    options: FigureOptions
    diagram: Diagram
    legend: Legend
    size: tuple[float, float]  # width and height, 96 units to the inch
    scale: float
    title: TextBlock = NO_TEXT
    title_scale: float = 1.0  # on a slide or a page, the title does not shrink with the tree
    margin: float = MARGIN

    @property
    def title_room(self) -> float:
        return (self.title.height + TITLE_GAP) * self.title_scale if self.title.lines else 0

    @property
    def room(self) -> tuple[float, float]:
        """The paper that is left for the content."""
        return self.size[0] - 2 * self.margin, self.size[1] - 2 * self.margin - self.title_room

    @property
    def content(self) -> tuple[float, float]:
        """The size of the diagram with its legend, before scaling."""
        width, height = self.diagram.size
        legend_room = LEGEND_GAP + self.legend.height if self.legend.height else 0
        return max(width, self.legend.width), height + legend_room

    @property
    def origins(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Where the diagram and the legend start, once the paper has been scaled by `scale`."""
        width, height = (side / self.scale for side in self.size)
        middle = (height + self.title_room / self.scale) / 2
        top, bottom = middle - self.content[1] / 2, middle + self.content[1] / 2
        legend = (width - self.legend.width) / 2, bottom - self.legend.height
        return ((width - self.diagram.size[0]) / 2, top), legend

    @property
    def text_points(self) -> float:
        """The size of the smallest text on paper."""
        return NOTE.size * self.scale * POINTS_AN_INCH / INCH

    @property
    def density(self) -> float:
        """Pixels to a unit of paper. A picture of natural size gives up resolution to fit in a PNG."""
        wanted = self.options.dpi / INCH
        return min(wanted, self._densest) if self.options.size is FigureSize.NATURAL else wanted

    @property
    def pixels(self) -> tuple[int, int]:
        return max(1, round(self.size[0] * self.density)), max(1, round(self.size[1] * self.density))

    @property
    def _densest(self) -> float:
        return min(LONGEST_SIDE / max(self.size), (MOST_PIXELS / self.size[0] / self.size[1]) ** 0.5)

    @property
    def png_problem(self) -> str:
        """Why this cannot be a readable PNG; empty if it can."""
        if self.density > self._densest:
            return "{:,} × {:,} pixels is too large for a PNG.".format(*self.pixels)
        if NOTE.size * self.scale * self.density < FEWEST_TEXT_PIXELS:
            nodes = counted(len(self.diagram), "node")
            return f"{nodes} would be unreadable in a PNG" + (
                " of this size." if self.density < self._densest else "."
            )
        return ""

    @property
    def paper_problem(self) -> str:
        if self.text_points >= FEWEST_TEXT_POINTS:
            return ""
        return f"{counted(len(self.diagram), 'node')} would be unreadable on paper of this size."


def with_legend(diagram: Diagram, options: FigureOptions) -> Paper:
    """A diagram with the legend that the options ask for, not yet scaled to its paper."""
    room = max(diagram.size[0], _NARROWEST_TEXT * (1.5 if options.size is FigureSize.SLIDE else 1))
    legend = lay_out_legend(diagram.cards, room, MOST_IN_LEGEND) if options.legend else Legend()
    return Paper(options, diagram, legend, A4, 1.0)


def compose(tree: Tree, ruler: Ruler, options: FigureOptions, progress: Progress = NO_PROGRESS) -> Paper:
    """Lay out a tree and its legend as the options ask, choosing the direction where they leave it open."""
    cards = Cards(tree, ruler, options.details)
    nodes = Folding(options.top, options.depth, closed=options.folded).shown(tree)
    is_slide = options.size is FigureSize.SLIDE

    def laid_out(sideways: bool, progress: Progress) -> Paper:
        diagram = lay_out(cards, nodes, sideways, options.splits is not None, progress)
        return _fitted(with_legend(diagram, options))

    first = laid_out(bool(options.sideways), progress.part(0, 0.5))
    if is_slide:
        if options.sideways is None:
            other = laid_out(True, progress.part(0.5, 0.8))
            first = other if other.scale > _SIDEWAYS_LEAD * first.scale else first
        return _spread(first, progress.part(0.8, 1))
    if options.sideways is not None or first.content[0] < max(_WIDE * first.content[1], SLIDE[0]):
        return first
    other = laid_out(True, progress.part(0.5, 1))
    if options.size is FigureSize.PAGE:
        return other if other.scale > first.scale else first
    return other if max(other.content) < max(first.content) else first


def on_paper(paper: Paper, size: tuple[float, float], margin: float, largest: float = 1.0) -> Paper:
    """The same content on paper of another size, scaled to fit inside the margins, by at most `largest`."""
    title_scale = max(1.0, largest * _TITLE_ON_SLIDE / _LARGEST_ON_SLIDE)
    paper = _titled(replace(paper, size=size, margin=margin), (size[0] - 2 * margin) / title_scale)
    if paper.title.lines:  # a long title leaves the tree its room
        title_scale = min(
            title_scale, size[1] / 4 / paper.title.height, paper.room[0] / (paper.title.width or 1)
        )
    paper = replace(paper, title_scale=title_scale)
    scale = min(room / needed for room, needed in zip(paper.room, paper.content, strict=True))
    return replace(paper, scale=min(scale, largest))


def compose_in_text(
    tree: Tree,
    ruler: Ruler,
    options: FigureOptions,
    room: tuple[float, float],
    largest: float,
    smallest_points: float = 0,
    progress: Progress = NO_PROGRESS,
) -> Paper:
    """A picture for a page of text: as wide as `room`, no higher than needed, scaled by at most `largest`.

    It is top-down unless sideways is clearly larger, or at all larger with text under `smallest_points`.
    """

    def fitted(sideways: bool) -> Paper:
        paper = compose(tree, ruler, replace(options, sideways=sideways), progress.quiet())
        return on_paper(paper, room, _MARGIN_IN_TEXT, largest)

    upright, turned = fitted(False), fitted(True)
    lead = _SIDEWAYS_LEAD if upright.text_points >= smallest_points else 1
    paper = turned if turned.scale > lead * upright.scale else upright
    height = paper.content[1] * paper.scale + 2 * _MARGIN_IN_TEXT
    return on_paper(paper, (room[0], height), _MARGIN_IN_TEXT, paper.scale)


def _titled(paper: Paper, room: float) -> Paper:
    title = printable(paper.options.title)
    return replace(paper, title=paper.diagram.cards.ruler.wrap(title, HEADING, room)) if title else paper


def _spread(paper: Paper, progress: Progress) -> Paper:
    """The same cards at the same scale, further apart, so that they fill the paper."""
    diagram, (width, height) = paper.diagram, (side / paper.scale for side in paper.room)
    spare = max(width - diagram.size[0], 0), max(height - paper.content[1], 0)
    is_steady = paper.options.splits is not None
    spread = lay_out(diagram.cards, diagram.nodes, diagram.sideways, is_steady, progress, spare)
    return replace(paper, diagram=spread)


def _fitted(paper: Paper) -> Paper:
    """The content on paper of the size that its options ask for."""
    options = paper.options
    if options.size is FigureSize.SLIDE:
        share = options.room[0] / SLIDE[0]
        return on_paper(paper, options.room, 2 * MARGIN * share, max(1.0, _LARGEST_ON_SLIDE * share))
    if options.size is FigureSize.PAGE:
        return max((on_paper(paper, size, 3 * MARGIN) for size in (A4, A4[::-1])), key=lambda one: one.scale)
    paper = _titled(paper, max(paper.content[0], 1.5 * _NARROWEST_TEXT))
    width = max(paper.content[0], paper.title.width) + 2 * MARGIN
    height = paper.content[1] + paper.title_room + 2 * MARGIN
    scale = options.pixels / options.dpi * INCH / width if options.size is FigureSize.PIXELS else 1.0
    return replace(
        paper, size=(width * scale, height * scale), scale=scale, title_scale=scale, margin=MARGIN * scale
    )


def depth_that_fits(paper: Paper, is_printed: bool = False, progress: Progress = NO_PROGRESS) -> int:
    """The most levels that make a readable PNG, or a readable page; 0 if even one does not."""
    cards = paper.diagram.cards
    fits, too_deep = 0, paper.diagram.depth
    while too_deep - fits > 1:
        depth = min((fits + too_deep) // 2, 2 * fits + 4)  # shallow first: those layouts are quick
        shallower = compose(cards.tree, cards.ruler, replace(paper.options, depth=depth), progress.quiet())
        if shallower.paper_problem if is_printed else shallower.png_problem:
            too_deep = depth
        else:
            fits = depth
    return fits


def check_png(paper: Paper, progress: Progress = NO_PROGRESS) -> None:
    if paper.png_problem:
        depth = depth_that_fits(paper, progress=progress)
        fewer = f", or stop at depth {depth}" if depth else ""
        raise UserError(f"{paper.png_problem} Save it as PDF or SVG{fewer}.")


def check_paper(paper: Paper, progress: Progress = NO_PROGRESS) -> None:
    if paper.paper_problem:
        depth = depth_that_fits(paper, is_printed=True, progress=progress)
        fewer = f"Show it to depth {depth}" if depth else "Focus on a subtree"
        raise UserError(f"{paper.paper_problem} {fewer}, or save it as PDF.")
