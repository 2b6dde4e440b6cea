"""The wrapped text and the size of each card (a node's box), edge label and legend entry."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask, run_starts
from engine.diagram.text import LABEL, NO_TEXT, NOTE, TITLE, Ruler, TextBlock, TextStyle, digit_pattern
from engine.diagram.tree_text import CardDetail, TreeText
from engine.tree.tree import Tree
from engine.words import percent
from engine.work import Progress

PADDING_X, PADDING_Y = 9, 6
LABEL_PADDING_X, LABEL_PADDING_Y = 4, 1
BAR_ROOM = 9  # the class bar of an inner node, with the space about it
TAG_PADDING = 4  # about the lines of a card's tag
FOLD_ROOM = NOTE.line + TAG_PADDING  # the tag that says what a folded node hides
NARROWEST = 56
TEXT_ROOM = 116
_COLUMN_LINE, _LABEL_LINE = 152, 134  # up to these widths one line is better than two: screens are not tall
CAPTION_ROOM = 280
_LIST_ROOM, _MOST_NARROW_LINES = 170, 2  # a long list would make its whole level tall
_CACHE_SIZE = 4_000
_MOST_MEASURED = 200  # labels of one split

SWATCH, RAMP = 11, 96
RAMP_CODE = -1  # in place of a class: the scale of means or rates
_SWATCH_GAP, _ITEM_GAP, _LINE_GAP = 5, 14, 3
_LEGEND_TEXT_ROOM = 220
_RAMP_ROOM = RAMP + 50  # with its upper end


class CardText(NamedTuple):
    title: tuple[str, ...]
    notes: tuple[str, ...]
    tag: tuple[str, ...]  # a strip at the foot: what a folded node hides, or a leaf's verdict
    width: float
    height: float

    @property
    def tag_room(self) -> float:
        return _tag_room(self.tag)


def _tag_room(lines: tuple[str, ...]) -> float:
    return len(lines) * NOTE.line + TAG_PADDING if lines else 0


class Cards:
    """The wrapped text and sizes of one tree's cards and edge labels.

    Nodes whose texts differ only in digits are measured once. Each is wrapped when it is painted.
    """

    def __init__(self, tree: Tree, ruler: Ruler, details: CardDetail = CardDetail.COUNTS) -> None:
        self.tree = tree
        self.ruler = ruler
        self.tree_text = TreeText(tree, details)
        self.card = lru_cache(_CACHE_SIZE)(self._card)
        self.label = lru_cache(_CACHE_SIZE)(self._label)
        self._pattern_size = cache(lambda pattern: _size(self._wrapped_edge(pattern)))

    def _card(self, node: int, as_leaf: bool, folded: bool) -> CardText:
        title = self._wrap(self.tree_text.title(node, as_leaf), TITLE, TEXT_ROOM if as_leaf else _COLUMN_LINE)
        notes = [self.ruler.wrap(note, NOTE, TEXT_ROOM) for note in self.tree_text.notes(node, as_leaf)]
        words = self._tag(node, as_leaf, folded)
        tag = self.ruler.wrap(words, NOTE, TEXT_ROOM) if words else NO_TEXT
        width = max(title.width, tag.width, *(note.width for note in notes))
        height = title.height + sum(note.height for note in notes) + BAR_ROOM * (not as_leaf)
        return CardText(
            title.lines,
            tuple(line for note in notes for line in note.lines),
            tag.lines,
            max(NARROWEST, math.ceil(width) + 2 * PADDING_X),
            height + 2 * PADDING_Y + _tag_room(tag.lines),
        )

    def _wrap(self, text: str, style: TextStyle, longest_line: float) -> TextBlock:
        """On one line if that is no wider than `longest_line`, or else in lines of the usual width."""
        block = self.ruler.wrap(text, style, longest_line)
        return block if len(block.lines) == 1 else self.ruler.wrap(text, style, TEXT_ROOM)

    def _tag(self, node: int, as_leaf: bool, folded: bool) -> str:
        if as_leaf:
            return self.tree_text.verdict(node)
        return self.tree_text.hidden(node) if folded else ""

    def _label(self, node: int, top: int) -> TextBlock:
        """The label of the edge into a node, or for the top of a subtree the whole rule that leads there."""
        if node == top:
            return self.ruler.wrap(self.tree_text.caption(top), LABEL, CAPTION_ROOM)
        return self._wrapped_edge(self.tree_text.edge(node))

    def _wrapped_edge(self, words: str) -> TextBlock:
        block = self._wrap(words, LABEL, _LABEL_LINE)
        return block if len(block.lines) <= _MOST_NARROW_LINES else self.ruler.wrap(words, LABEL, _LIST_ROOM)

    def card_sizes(self, nodes: Ints, as_leaf: Mask, folded: Mask, progress: Progress) -> Floats:
        """(nodes, 2) widths and heights."""
        tree_text = self.tree_text
        firsts, twins = _distinct(tree_text.card_inputs(nodes, as_leaf, folded))
        size_by_pattern: dict[Hashable, tuple[float, float]] = {}
        sizes = []
        for node, leaf, fold in zip(
            *(each[firsts].tolist() for each in (nodes, as_leaf, folded)), strict=True
        ):
            progress.check()
            texts = [tree_text.title(node, leaf), *tree_text.notes(node, leaf), self._tag(node, leaf, fold)]
            key = leaf, digit_pattern("\n".join(texts))
            if key not in size_by_pattern:
                size_by_pattern[key] = self.card(node, leaf, fold)[-2:]
            sizes.append(size_by_pattern[key])
        return np.array(sizes, np.float64)[twins]

    def label_sizes(self, nodes: Ints, opened: Mask, progress: Progress) -> Floats:
        """(nodes, 2) widths and heights, for breadth-first nodes of which `opened` show their children."""
        tree, top = self.tree, int(nodes[0])
        entries_of: dict[Hashable, range] = {}  # for each kind of split, its labels' entries in `measured`
        measured, chosen = [_size(self.label(top, top))], [0]
        # An edge leaves out levels that cannot get that far, so it depends on the last edge on its column.
        edges_above: dict[int, dict[int, int]] = {}  # by node and column, that edge's entry
        is_opened = np.zeros(len(tree), np.bool_)
        is_opened[nodes] = opened
        for node in nodes[opened].tolist():
            column, above = tree.column.item(node), edges_above.pop(node, {})
            key = self._edges_key(node), above.get(column)
            if key not in entries_of:
                progress.check()
                entries_of[key] = range(len(measured), len(measured) + tree.child_count.item(node))
                measured += self._edge_sizes(node)
            chosen += entries_of[key]
            has_levels = tree.schema.features[column].has_levels
            for child, entry in zip(tree.children(node), entries_of[key], strict=True):
                if is_opened.item(child):
                    edges_above[child] = above | {column: entry} if has_levels else above
        sizes = np.array(measured, np.float64)
        sizes += 2 * LABEL_PADDING_X, 2 * LABEL_PADDING_Y
        sizes[0] *= top > 0
        return sizes[chosen]

    def _edges_key(self, split: int) -> Hashable:
        """Equal for splits that ask the same of the same column, apart from a threshold's digits."""
        tree, column = self.tree, self.tree.column.item(split)
        key = column, tree.child_count.item(split), tree.blank_branch.item(split)
        if not tree.schema.features[column].has_levels:
            return key, digit_pattern(self.tree_text.thresholds(split))
        levels = tuple(part.tobytes() for part in (*tree.listed_levels(split), tree.threshold[split]))
        return key, levels, tree.other_branch.item(split)

    def _edge_sizes(self, split: int) -> list[tuple[float, float]]:
        """Of a split's edge labels. Of very many, the longest are measured and the rest share a size."""
        tree, children = self.tree, self.tree.children(split)
        if len(children) <= _MOST_MEASURED:
            return [self._edge_size(child) for child in children]
        words = tree.schema.features[tree.column.item(split)].words
        codes, branches = tree.listed_levels(split)
        widths = self.ruler.rough_widths([words[code] for code in codes.tolist()], LABEL)
        longest = np.bincount(branches, widths, len(children)).argsort()[::-1][:_MOST_MEASURED].tolist()
        next_longest = [self._edge_size(children[branch]) for branch in longest[_MOST_MEASURED // 2 :]]
        sizes = [tuple(np.max(next_longest, axis=0).tolist())] * len(children)
        for branch in (*longest, tree.blank_branch.item(split), tree.other_branch.item(split)):
            sizes[branch] = self._edge_size(children[branch])
        return sizes

    def _edge_size(self, node: int) -> tuple[float, float]:
        return self._pattern_size(digit_pattern(self.tree_text.edge(node)))


def _size(block: TextBlock) -> tuple[float, float]:
    return math.ceil(block.width), block.height


def _distinct(keys: list[Array]) -> tuple[Ints, Ints]:
    """A position of each distinct combination of the keys, and every position's index among those."""
    order = np.lexsort(keys)
    starts = np.logical_or.reduce([run_starts(key[order]) for key in keys])
    combinations = np.empty(len(order), np.intp)
    combinations[order] = starts.cumsum() - 1
    return order[starts], combinations


@dataclass(frozen=True)
class LegendEntry:
    x: float
    y: float
    code: int | None  # the class whose swatch comes first, RAMP_CODE, or None for words alone
    indent: float
    lines: tuple[str, ...]
    style: TextStyle


@dataclass(frozen=True)
class Legend:
    entries: tuple[LegendEntry, ...] = ()
    width: float = 0.0
    height: float = 0.0


def lay_out_legend(cards: Cards, room: float, most: int) -> Legend:
    """The target's name, then up to `most` classes or the ends of the scale, in lines about `room` wide."""
    schema, tree_text = cards.tree.schema, cards.tree_text
    items: list[tuple[int | None, str]] = [(None, schema.target.name)]
    if schema.is_regression:
        low, high = tree_text.scale_span
        if low < high:
            items += [(None, schema.target.show_rounded(low)), (RAMP_CODE, schema.target.show_rounded(high))]
    elif tree_text.outcome is not None:
        items = [(None, tree_text.rate_name), (None, "0%"), (RAMP_CODE, percent(tree_text.scale_span[1]))]
    elif len(schema.classes) <= most:
        items += enumerate(schema.classes)
    else:
        items += [
            *enumerate(schema.classes[: most - 1]),
            (None, f"and {len(schema.classes) - most + 1:,} more"),
        ]

    entries: list[LegendEntry] = []
    x = y = width = height = 0.0
    for place, (code, text) in enumerate(items):
        style = LABEL if entries else TITLE
        block = cards.ruler.wrap(text, style, _LEGEND_TEXT_ROOM if entries else CAPTION_ROOM)
        indent = 0 if code is None else (RAMP if code == RAMP_CODE else SWATCH) + _SWATCH_GAP
        ramp = _RAMP_ROOM * (place == 1 and tree_text.has_scale)  # it stays on the line of its lower end
        if code == RAMP_CODE:
            x -= _ITEM_GAP - _SWATCH_GAP
        elif x and x + indent + block.width + ramp > room:
            x, y = 0.0, height + _LINE_GAP
        drop = (TITLE.line - style.line) / 2
        entries.append(LegendEntry(x, y + drop, code, indent, block.lines, style))
        width, height = max(width, x + indent + block.width), max(height, y + block.height + 2 * drop)
        x += indent + block.width + _ITEM_GAP
    return Legend(tuple(entries), width, height)
