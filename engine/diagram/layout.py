"""Where every card, edge and label of a tree's picture goes."""

from dataclasses import dataclass
from itertools import accumulate
from operator import sub

import numpy as np

from engine.arrays import Floats, Ints, Mask, offsets
from engine.cached import cached_property
from engine.diagram.cards import Cards
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress

SIBLING_GAP = 10
FAMILY_GAP = 10  # cousins stand this much further apart than siblings
LABEL_GAP = 4  # between a label and its card
SHORTEST_BEND, LONGEST_BEND = 27, 110
_MOST_SPREAD, _MOST_ADDED_BEND = 2.5, 110  # in spreading a picture over a slide
_WIDEST_AIRED, _MOST_AIR = 620, 0.4  # a narrow tree is widened up to this width, by up to this share
THINNEST, THICKEST = 1.2, 11.0

READABLE, LEGIBLE = 0.65, 0.52  # the smallest scales at which text is comfortable, and can be made out

Box = tuple[float, float, float, float]  # left, top, right, bottom

# How far a subtree reaches to one side at each depth, the deepest first so that a parent is an append.
Outline = list[float]


@dataclass(frozen=True, eq=False)
class Diagram:
    """A laid-out tree. The arrays have one entry, or slot, for each node on show, breadth first.

    Each depth has three bands to itself: one where the edges bend, one for their labels and one for the
    cards. "Along" runs from the root towards the leaves, and "across" from sibling to sibling.
    """

    cards: Cards
    sideways: bool
    nodes: Ints
    parent: Ints  # a slot; the top is its own parent
    layer: Ints
    folded: Mask
    boxes: Floats  # (slots, 4)
    labels: Floats  # (slots, 4); the top's is empty unless it is a subtree's
    bands: Floats  # (layers, 4) along: where the bend starts, the labels start, the cards start and end
    across: Floats  # the middle of the card, its label and the end of its edge
    outlet: Floats  # across: where the edge leaves its parent
    thickness: Floats
    size: tuple[float, float]

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def tree(self) -> Tree:
        return self.cards.tree

    @property
    def top(self) -> int:
        return int(self.nodes[0])

    @property
    def depth(self) -> int:
        return len(self.bands) - 1

    def slot_of(self, node: int) -> int:
        """-1 for a node that is not on show."""
        slot = int(np.searchsorted(self.nodes, node))
        return slot if slot < len(self) and self.nodes[slot] == node else -1

    @cached_property
    def reach(self) -> Floats:
        """(4, slots) the box about each card, its label and the edge into it."""
        own = np.hstack(
            (np.minimum(self.boxes, self.labels)[:, :2], np.maximum(self.boxes, self.labels)[:, 2:])
        )
        above = self.boxes[self.parent]
        return np.vstack((np.minimum(own, above).T[:2], np.maximum(own, above).T[2:]))

    def touching(self, area: Box) -> Mask:
        """The slots that may have something to paint in an area."""
        left, top, right, bottom = self.reach
        return (right >= area[0]) & (bottom >= area[1]) & (left <= area[2]) & (top <= area[3])

    def cards_touching(self, slots: Ints, area: Box) -> Mask:
        """Which of some slots have their card or label in an area."""
        boxes, labels = self.boxes[slots], self.labels[slots]
        ends_after = np.maximum(boxes, labels)[:, 2:] + SIBLING_GAP >= area[:2]
        inside = ends_after & (np.minimum(boxes, labels)[:, :2] - LONGEST_BEND <= area[2:])
        return inside[:, 0] & inside[:, 1]

    def slot_at(self, x: float, y: float, slack: float = 0.0) -> int:
        """The nearest card or label within `slack` of a point, or -1."""
        near = np.flatnonzero(self.touching((x - slack, y - slack, x + slack, y + slack)))
        boxes = np.vstack((self.boxes[near], self.labels[near]))
        distance = np.maximum(boxes[:, :2] - (x, y), (x, y) - boxes[:, 2:]).max(axis=1)
        return int(near[distance.argmin() % len(near)]) if len(near) and distance.min() <= slack else -1

    def bounds(self, slots: Ints | list[int]) -> Box:
        """The box about some cards and their labels."""
        boxes = np.vstack((self.boxes[slots], self.labels[slots]))
        return (*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())

    def scale_in(self, room: tuple[float, float]) -> float:
        return min(room[0] / self.size[0], room[1] / self.size[1])


def lay_out(
    cards: Cards,
    nodes: Ints,
    sideways: bool = False,
    steady: bool = False,
    progress: Progress = NO_PROGRESS,
    spare: tuple[float, float] = (0, 0),
) -> Diagram:
    """Place the nodes that `Folding.shown` lists. A steady layout has room to draw any split as a leaf.

    The gaps widen to take up as much of the `spare` width and height as looks well.
    """
    tree = cards.tree
    parent = np.searchsorted(nodes, tree.parent[nodes])
    child_count = np.bincount(parent[1:], minlength=len(nodes))
    is_leaf = tree.is_leaf[nodes]
    folded = ~is_leaf & (child_count == 0)
    layer = tree.node_depth[nodes] - tree.node_depth[nodes[0]]
    layer_starts = np.flatnonzero(np.diff(layer, prepend=-1))

    card_sizes = cards.card_sizes(nodes, is_leaf, folded, progress)
    if steady:
        everywhere = np.ones(len(nodes), np.bool_)
        card_sizes = np.maximum(card_sizes, cards.card_sizes(nodes, everywhere, ~everywhere, progress))
    progress.step(0.3)
    label_sizes = cards.label_sizes(nodes, child_count > 0, progress)
    progress.step(0.6)
    order = slice(None, None, -1 if sideways else 1)
    (card_breadth, card_length), (label_breadth, label_length) = card_sizes.T[order], label_sizes.T[order]

    breadth = np.maximum(card_breadth, label_breadth)
    across = tidy_centres(child_count, breadth + SIBLING_GAP, progress)

    # Edges that travel far get more room to bend, so that they stay apart.
    travel = np.maximum.reduceat(np.abs(across - across[parent]), layer_starts)
    bend = (SHORTEST_BEND + (0.15 if sideways else 0.07) * travel).clip(max=LONGEST_BEND).round()
    bend[0] = 0
    label_band = np.maximum.reduceat(label_length, layer_starts)
    card_band = np.maximum.reduceat(card_length, layer_starts)
    lengths = np.column_stack((bend, label_band + LABEL_GAP * (label_band > 0), card_band))

    spare_across, spare_along = spare[::-1] if sideways else spare
    if not sideways:  # a small tree that is taller than it is wide looks better with more air
        lacking = min(lengths.sum(), _WIDEST_AIRED) - np.ptp([across - breadth / 2, across + breadth / 2])
        spare_across += np.clip(lacking, 0, _MOST_AIR * np.ptp(across))
    across *= min(1 + spare_across / (np.ptp(across) or 1), _MOST_SPREAD)
    across -= (across - breadth / 2).min()
    lengths[1:, 0] += min(spare_along // max(len(bend) - 1, 1), _MOST_ADDED_BEND)
    ends = lengths.cumsum().reshape(-1, 3)
    bands = np.column_stack((ends[:, 0] - lengths[:, 0], ends))
    if sideways or steady:
        card_length = card_band[layer]

    def boxes(box_breadth: Floats, start: Floats, length: Floats) -> Floats:
        low, high = (across - box_breadth / 2, start), (across + box_breadth / 2, start + length)
        return np.column_stack((*low[order], *high[order]))

    flow = THICKEST * tree.rows[nodes] / (tree.rows[nodes[0]] or 1)
    width, height = [float((across + breadth / 2).max()), float(ends[-1, -1])][order]
    return Diagram(
        cards=cards,
        sideways=sideways,
        nodes=nodes,
        parent=parent,
        layer=layer,
        folded=folded,
        boxes=boxes(card_breadth, bands[layer, 2], card_length),
        labels=boxes(label_breadth, bands[layer, 1] + label_band[layer] - label_length, label_length),
        bands=bands,
        across=across,
        outlet=across[parent] + _outlet_offsets(parent, flow),
        thickness=flow.clip(min=THINNEST),
        size=(width, height),
    )


def _outlet_offsets(parent: Ints, thickness: Floats) -> Floats:
    """How far from its parent's middle each edge starts. Siblings' edges lie side by side, as one stream."""
    before = thickness.cumsum() - thickness
    first_sibling = np.searchsorted(parent[1:], parent) + (len(parent) > 1)
    return before - before[first_sibling] + (thickness - thickness[parent]) / 2


def tidy_centres(child_count: Ints, breadth: Floats, progress: Progress = NO_PROGRESS) -> Floats:
    """The centre of each node of a breadth-first tree, such that no two at one depth overlap.

    A tidy layout: subtrees slide together until their outlines touch, in linear time.
    """
    counts, halves = child_count.tolist(), (breadth / 2).tolist()
    firsts = (offsets(child_count) + 1).tolist()
    shift = [0.0] * len(counts)  # from the parent's centre
    # A subtree's left and right outlines, and what to add to them to measure from its top node.
    waiting: dict[int, tuple[Outline, Outline, float]] = {}

    def outlines(node: int) -> tuple[Outline, Outline, float]:
        return waiting.pop(node) if counts[node] else ([-halves[node]], [halves[node]], 0.0)

    for node in np.flatnonzero(child_count)[::-1].tolist():
        progress.check()
        half, first, last = halves[node], firsts[node], firsts[node + 1]
        if firsts[first] == firsts[last]:  # the children are all leaves, which simply stand in a row
            ends = list(accumulate(2 * own for own in halves[first:last]))
            middle = (halves[first] + ends[-1] - halves[last - 1]) / 2
            shift[first:last] = [
                end - own - middle for end, own in zip(ends, halves[first:last], strict=True)
            ]
            reach = middle + FAMILY_GAP / 2, ends[-1] - middle + FAMILY_GAP / 2
            waiting[node] = [-reach[0], -half], [reach[1], half], 0.0
            continue
        lefts, rights, origins = zip(*map(outlines, range(first, last)), strict=True)
        starts = _starts(lefts, rights)
        middle = (starts[0] - origins[0] + starts[-1] - origins[-1]) / 2
        shift[first:last] = [start - origin - middle for start, origin in zip(starts, origins, strict=True)]

        depths = list(map(len, lefts))
        deepest = depths.index(max(depths))
        left, right, base = lefts[deepest], rights[deepest], starts[deepest]
        for child in range(deepest - 1, -1, -1):
            _overlay(left, lefts[child], starts[child] - base)
        for child in range(deepest + 1, len(starts)):
            _overlay(right, rights[child], starts[child] - base)
        left[-1] -= FAMILY_GAP / 2
        right[-1] += FAMILY_GAP / 2
        left.append(middle - base - half)
        right.append(middle - base + half)
        waiting[node] = left, right, base - middle

    for node, parent in enumerate(np.repeat(np.arange(len(counts)), child_count).tolist(), 1):
        shift[node] += shift[parent]
    return np.array(shift)


def _overlay(outline: Outline, nearer: Outline, shift: float) -> None:
    outline[-len(nearer) :] = [reach + shift for reach in nearer]


def _clearance(right: Outline, left: Outline) -> float:
    return max(map(sub, reversed(right), reversed(left)))


def _starts(lefts: tuple[Outline, ...], rights: tuple[Outline, ...]) -> list[float]:
    """What to add to each sibling's outlines so that they stand side by side."""
    if len(lefts) == 2:
        return [0.0, _clearance(rights[0], lefts[1])]
    if len(lefts) == 1:
        return [0.0]
    # Halfway between packing to the left and to the right, so that small subtrees spread between large ones.
    shared = sorted(map(len, lefts))[-2]
    near, far = ([outline[-shared:] for outline in side] for side in (lefts, rights))
    mirrored = ([[-reach for reach in outline] for outline in reversed(side)] for side in (far, near))
    leftwards, rightwards = _packed(near, far), _packed(*mirrored)
    return [(one - other) / 2 for one, other in zip(leftwards, reversed(rightwards), strict=True)]


def _packed(lefts: list[Outline], rights: list[Outline]) -> list[float]:
    starts, front = [0.0], list(rights[0])
    for left, right in zip(lefts[1:], rights[1:], strict=True):
        starts.append(_clearance(front, left))
        _overlay(front, right, starts[-1])
    return starts
