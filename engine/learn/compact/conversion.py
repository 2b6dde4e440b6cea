"""Binned trees as ordinary Trees, whose thresholds and counts come from all the real training rows."""

import math

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.kernels.compact import BINS
from engine.learn.compact.binned import Binning, roundest
from engine.learn.compact.sample import Sample
from engine.learn.ranked import Encoded
from engine.tree.shaping import Split, build_tree
from engine.tree.tree import BLEND, Tree
from engine.work import Progress


class RealNode:
    """The training rows at a node. Trees of different sizes share most of their nodes, and so this work."""

    def __init__(self, encoded: Encoded, rows: Ints) -> None:
        self.encoded, self.rows, self.stats = encoded, rows, _stats(encoded, rows)
        # By column and sides: what `_split` gives, and the nodes for the bins that go left and right.
        self.splits: dict[tuple[int, int], tuple[Split, bool, list[RealNode]]] = {}


def _stats(encoded: Encoded, rows: Ints) -> Floats:
    """These rows' entry in `Tree.stats`."""
    outcomes = encoded.outcomes.take(rows)
    weights = None if encoded.weights is None else encoded.weights[rows]
    if not encoded.schema.is_regression:
        return np.bincount(outcomes, weights, len(encoded.schema.classes)).astype(np.float64)
    offsets = outcomes - outcomes[0]  # so that equal amounts have their own mean, and no spread
    mean, count = np.average(offsets, weights=weights, returned=True)
    spread = math.sqrt(np.average((offsets - mean) ** 2, weights=weights))
    return np.array([count, outcomes[0] + mean, spread])


def _split(position: int, binning: Binning, values: Array, right: Mask) -> tuple[Split, bool]:
    """The split that parts these values as `right` does, and whether the right ones take its first branch."""
    blank = binning.field.is_blank(values)
    known, goes_right = values.compress(~blank), right.compress(~blank)
    is_swapped = bool(goes_right[known.argmin()])
    blank_branch = int(right[blank.argmax()] != is_swapped) if blank.any() else BLEND
    low, high = known.compress(goes_right == is_swapped), known.compress(goes_right != is_swapped)
    if binning.cuts is None:
        branches = {
            code: side
            for side, codes in enumerate((low, high))
            for code in np.flatnonzero(np.bincount(codes)).tolist()
        }
        return Split(position, math.nan, branches, blank_branch, int(len(high) > len(low))), is_swapped
    threshold = math.inf
    if len(high):
        ends = (np.array([end], np.float64) for end in (low.max(), high.min()))
        threshold = float(roundest(binning.field, *ends)[0])
    return Split(position, threshold, blank_branch=blank_branch), is_swapped


def _tree(encoded: Encoded, splits: list[Split | None], nodes: list[RealNode]) -> Tree:
    stats = np.array([node.stats for node in nodes])
    return build_tree(
        encoded.schema, splits, stats, class_weights=encoded.class_weights, decision=encoded.decision
    )


def one_leaf(root: RealNode) -> Tree:
    return _tree(root.encoded, [None], [root])


def to_tree(links: Array, sample: Sample, root: RealNode, progress: Progress) -> Tree:
    """The Tree for a binned tree's `links`, every leaf of which must have rows of the sample."""
    encoded, waiting = root.encoded, [(0, root)]
    splits: list[Split | None] = []
    for node, real in waiting:
        column, left, sides, _ = links[node].tolist()
        if column < 0:
            splits.append(None)
            continue
        if (column, sides) not in real.splits:
            progress.check()
            position, binning = int(sample.positions[column]), sample.binnings[column]
            values = encoded.cases[position].take(real.rows)
            right = binning.among(values, sides >> np.arange(BINS) & 1 == 1)
            children = [RealNode(encoded, real.rows.compress(side)) for side in (~right, right)]
            real.splits[column, sides] = (*_split(position, binning, values, right), children)
        split, is_swapped, children = real.splits[column, sides]
        splits.append(split)
        waiting += list(enumerate(children, left))[:: -1 if is_swapped else 1]
    return _tree(encoded, splits, [real for _, real in waiting])
