"""The one rule for which branch a value takes, and moving many rows down a tree by it."""

import math
from typing import NamedTuple

from engine.arrays import Array
from engine.kernels.compiler import Kernel, helper

UNSIGNED = 2**31 - 1  # as a mask, spares the compiler its test for a negative index
TOGETHER = 256  # rows that move down side by side
NEW_VALUE = -math.inf  # a category that the schema lacks; a blank is NaN

# Columns of `Splits.rare`.
CHILDREN, BLANK_BRANCH, NEW_BRANCH, OTHER_BRANCH, LEVEL_START, LEVEL_END = range(6)
# Rows of `Splits.plain`, for a split in two at a threshold. Any other node is its own child.
PLAIN_SLOT, PLAIN_CHILD = range(2)


class Splits(NamedTuple):
    """A `Tree`'s splits, with an entry for each node."""

    slot: Array  # int32: the row of the value matrix that a node reads; -1 at a leaf
    first_child: Array  # uint32
    threshold: Array  # float64
    plain: Array  # uint32 (2, nodes)
    plain_threshold: Array  # float64; NaN at any other node
    plain_steps: int  # how many to take in a row, before looking for rows that need more
    rare: Array  # int32 (nodes, 6): what a plain threshold test does not need
    level_codes: Array  # int32
    level_branches: Array  # int32
    higher_thresholds: Array  # float64 (nodes, any)


class Blends(NamedTuple):
    """What blending needs of a tree. A split's leaf children are summed beforehand, as they may be 50,000."""

    settled: Array  # float64 (nodes, outputs): a leaf's; for a split, its leaf children's times their shares
    inner: Array  # int64, rising: the splits that have a share of their parent's rows
    inner_shares: Array  # float64, beside `inner`
    inner_start: Array  # int64 (nodes + 1,): where each node's children start in `inner`


@helper
def branch_of(splits: Splits, node: int, value: float) -> int:
    """The branch, or -1 to blend."""
    threshold = splits.threshold[node]
    if not value > NEW_VALUE:
        return int(splits.rare[node, NEW_BRANCH if value == NEW_VALUE else BLANK_BRANCH])
    if not math.isnan(threshold):
        branch = int(value > threshold)
        for place in range(splits.higher_thresholds.shape[1]):
            branch += int(value > splits.higher_thresholds[node, place])
        return branch
    code, low, end = int(value), int(splits.rare[node, LEVEL_START]), int(splits.rare[node, LEVEL_END])
    if low + code < end and splits.level_codes[low + code] == code:  # every level is listed
        return int(splits.level_branches[low + code])
    count = end - low
    while count > 1:  # a binary search with no branch for the processor to guess at
        half = count >> 1
        low += half * int(splits.level_codes[(low + half) & UNSIGNED] <= code)
        count -= half
    if low < end and splits.level_codes[low] == code:
        return int(splits.level_branches[low])
    return int(splits.rare[node, OTHER_BRANCH])


@helper
def take_plain_steps(splits: Splits, values: Array, rows: Array, nodes: Array, has_gaps: bool) -> bool:
    """Move `nodes` down through splits in two at a threshold. Returns whether a blank or new value was met.

    Only with `has_gaps`, which is a fifth slower, does such a value stay where it is. All the rows take one
    step before any takes the next, so that the processor overlaps their waits and guesses at no branch.
    """
    slots, children, total = splits.plain[PLAIN_SLOT], splits.plain[PLAIN_CHILD], 0.0
    for _ in range(splits.plain_steps):
        for at in range(len(nodes)):
            node = nodes[at]
            value = values[slots[node], rows[at]]
            child = children[node] + int(value > splits.plain_threshold[node])
            nodes[at] = child if not has_gaps or value > NEW_VALUE else node
            total += float(value)
    return not total > NEW_VALUE


@Kernel
def descend(splits: Splits, values: Array, rows: Array, nodes: Array, moving: Array) -> int:
    """Move each of `rows` down from its place in `nodes`, to a leaf or to a split that blends it.

    `moving` is (3, TOGETHER) scratch. Returns how many rows stopped at a split.
    """
    items, their_rows, their_nodes = moving[0], moving[1], moving[2]
    has_gaps, stopped = False, 0
    for first in range(0, len(rows), TOGETHER):
        count = min(TOGETHER, len(rows) - first)
        for at in range(count):
            item = (first + at) & UNSIGNED
            items[at], their_rows[at], their_nodes[at] = item, rows[item], nodes[item]
        while count:
            if take_plain_steps(splits, values, their_rows, their_nodes[:count], has_gaps) and not has_gaps:
                has_gaps = True  # so take those steps again, with care
                for at in range(count):
                    their_nodes[at] = nodes[items[at]]
                continue
            kept = 0
            for at in range(count):
                item, row, node = items[at], their_rows[at], int(their_nodes[at])
                if node == nodes[item] and splits.slot[node] >= 0:
                    branch = branch_of(splits, node, values[splits.slot[node] & UNSIGNED, row])
                    if branch < 0:
                        stopped += 1
                        continue
                    node = (splits.first_child[node] + branch) & UNSIGNED
                items[kept], their_rows[kept], their_nodes[kept], nodes[item] = item, row, node, node
                kept = (kept + int(splits.slot[node] >= 0)) & UNSIGNED
            count = kept
    return stopped


@Kernel
def blend_rows(
    splits: Splits,
    values: Array,
    nodes: Array,
    blends: Blends,
    outputs: Array,
    waiting: Array,
    parts: Array,
    row: int,
    budget: int,
) -> int:
    """Add to each row's `outputs` those of all the leaves that it reaches from its place in `nodes`.

    It starts at `row`, and returns the next one after about `budget` steps. `waiting` and `parts` are
    scratch, with room for every node.
    """
    while row < len(nodes) and budget > 0:
        waiting[0], parts[0], count = nodes[row], 1.0, 1
        while count:
            count -= 1
            node, part = waiting[count] & UNSIGNED, parts[count]
            while splits.slot[node] >= 0:
                branch = branch_of(splits, node, values[splits.slot[node] & UNSIGNED, row])
                budget -= 1
                if branch < 0:
                    break
                node = (splits.first_child[node] + branch) & UNSIGNED
            for place in range(outputs.shape[1]):
                outputs[row, place] += part * blends.settled[node, place]
            budget -= outputs.shape[1]
            for at in range(blends.inner_start[node], blends.inner_start[node + 1]):
                waiting[count], parts[count] = blends.inner[at], part * blends.inner_shares[at]
                count += 1
        row += 1
    return row
