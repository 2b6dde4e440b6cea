"""Growing, reading and pruning binary trees over binned columns, whose target is a short vector.

A split is judged by the squared error that it removes. On class indicators that is the Gini gain, on
probabilities the gain in Brier score, and on Newton steps the gain of boosting. So these loops grow forests,
boosted trees and Compact's own trees, none of which the exact grower can: it takes one class a row, and
every column at every node.
"""

import math
from typing import NamedTuple

from engine.arrays import Array
from engine.kernels.compiler import Kernel, helper

BINS = 63  # so that a set of bins is the bits of a positive int64
LEAF, UNDECIDED = -1, -2  # in place of a column
# Columns of `BinnedTree.links`. SIDES has a bit set for each bin that goes right. RIVAL, unless 0, is a
# later node that splits the same rows in another way; it has no sums of its own.
COLUMN, LEFT, SIDES, RIVAL = range(4)
SPARE_NODES = 16  # no step adds more, so no node may have more rivals
APART = 0.12  # two rivals on one column differ by this part of the rows
# Entries of `BinnedScratch.state`.
PENDING, NODES, RANDOM = range(3)


class BinnedData(NamedTuple):
    bins: Array  # uint8 (columns, rows); 0 is a blank
    bin_counts: Array  # int64 (columns,), the blank included
    is_ordered: Array  # bool (columns,)
    appeal: Array  # float64 (columns, BINS): what a cut above each bin keeps of its gain, at most 1


class BinnedTree(NamedTuple):
    """A parent comes before its two children, which are neighbours."""

    links: Array  # int64 (nodes, 4)
    sums: Array  # float64 (nodes, 1 + targets): the rows' weight, then weight times each target
    extras: Array  # float64 (nodes, extras): the sums of `BinnedTask.extras`


class BinnedTask(NamedTuple):
    targets: Array  # float64 (rows, targets)
    weights: Array  # float64 (rows,), positive for the rows in use
    extras: Array  # float64 (extras, rows): summed at each node, with no say in the splits
    rivals: Array  # int64 (greatest depth,): how many splits to grow at each depth
    tried_columns: int  # drawn afresh at each node
    min_weight: float  # of a child
    min_gain: float
    ridge: float  # added to a child's weight, which draws its mean toward 0


class BinnedScratch(NamedTuple):
    state: Array  # int64 (3,)
    stack: Array  # int64 (capacity, 4): node, start, end, depth
    rows: Array  # uint32: the rows in use; a node owns a slice
    columns: Array  # int64: the columns in use, in any order
    amounts: Array  # float64 (rows in use, 1 + targets): what each of a node's rows adds to its sums
    table: Array  # float64 (BINS + 1, 1 + targets): sums by bin, then a running sum
    order: Array  # int64 (BINS + 1,)
    keys: Array  # float64 (BINS,)
    gains: Array  # float64, beside `columns`
    sides: Array  # int64, beside `columns`
    lefts: Array  # float64, beside `columns`: the weight that goes left


@helper
def sum_node(task: BinnedTask, tree: BinnedTree, node: int, rows: Array, amounts: Array) -> bool:
    """Fill in the node's sums and `amounts`. Returns whether the targets vary."""
    varies, weight = False, 0.0
    for at in range(len(rows)):
        amounts[at, 0] = task.weights[rows[at]]
        weight += amounts[at, 0]
    tree.sums[node, 0] = weight
    for place in range(len(task.extras)):
        total = 0.0
        for at in range(len(rows)):
            total += task.extras[place, rows[at]]
        tree.extras[node, place] = total
    for place in range(task.targets.shape[1]):
        total, first = 0.0, task.targets[rows[0], place]
        for at in range(len(rows)):
            target = task.targets[rows[at], place]
            amounts[at, place + 1] = amounts[at, 0] * target
            total += amounts[at, place + 1]
            varies |= target != first
        tree.sums[node, place + 1] = total
    return varies


@helper
def sum_bins(bins: Array, count: int, rows: Array, scratch: BinnedScratch) -> int:
    """Fill `table`, and list the bins that have rows in `order`. Returns their number."""
    table, amounts = scratch.table, scratch.amounts
    if table.shape[1] == 2:  # the usual width, and three times as quick without the inner loop
        for at in range(len(rows)):
            cell = bins[rows[at]]
            table[cell, 0] += amounts[at, 0]
            table[cell, 1] += amounts[at, 1]
    else:
        for at in range(len(rows)):
            cell = bins[rows[at]]
            for place in range(table.shape[1]):
                table[cell, place] += amounts[at, place]
    present = 0
    for cell in range(count):
        scratch.order[present] = cell
        present += table[cell, 0] > 0
    return present


@helper
def order_levels(sums: Array, present: int, scratch: BinnedScratch) -> None:
    """Sort the bins by their mean, along the direction in which one of them departs most from the node."""
    table, order, keys = scratch.table, scratch.order, scratch.keys
    leader, most = order[0], 0.0
    for at in range(present):
        cell, departure = order[at], 0.0
        for place in range(1, len(sums)):
            gap = table[cell, place] - table[cell, 0] * sums[place] / sums[0]
            departure += gap * gap / table[cell, 0]
        if departure > most:
            leader, most = cell, departure
    for at in range(present):
        cell, key = order[at], 0.0
        for place in range(1, len(sums)):
            mean = sums[place] / sums[0]
            key += (table[cell, place] / table[cell, 0] - mean) * (
                table[leader, place] / table[leader, 0] - mean
            )
        while at > 0 and keys[at - 1] > key:
            keys[at], order[at] = keys[at - 1], order[at - 1]
            at -= 1
        keys[at], order[at] = key, cell


@helper
def scan_bins(
    order: Array, appeal: Array, best: float, barred: float, task: BinnedTask, sums: Array, table: Array
) -> tuple[float, int]:
    """Try a cut after each of these bins. Returns the best gain and its position, or -1 if none beats `best`.

    The first target is summed apart from the others, which most tasks lack: that is twice as quick.
    """
    whole, running, all_weight, all_first = 0.0, table[BINS], sums[0], sums[1]
    for place in range(1, len(sums)):
        whole += sums[place] * sums[place] / (all_weight + task.ridge)
        running[place] = 0.0
    best_at, weight, first = -1, 0.0, 0.0
    for at in range(len(order) - 1):
        cell = order[at] & BINS
        weight += table[cell, 0]
        first += table[cell, 1]
        left, right, rest = first * first, (all_first - first) * (all_first - first), all_weight - weight
        if len(sums) > 2:
            for place in range(2, len(sums)):
                running[place] += table[cell, place]
                left += running[place] * running[place]
                right += (sums[place] - running[place]) * (sums[place] - running[place])
        gain = (left / (weight + task.ridge) + right / (rest + task.ridge) - whole) * appeal[cell]
        # Products and `max` in place of tests, at which the processor would often guess wrong.
        gain *= (min(weight, rest) >= task.min_weight) & (abs(weight - barred) > APART * all_weight)
        best_at = max(best_at, (at + 1) * int(gain > best) - 1)
        best = gain if gain > best else best
    return best, best_at


@helper
def score_column(
    data: BinnedData,
    task: BinnedTask,
    sums: Array,
    rows: Array,
    scratch: BinnedScratch,
    slot: int,
    barred: float,
) -> None:
    """Keep the best split of `columns[slot]` whose left weight is not near `barred`.

    A bin with no row joins its neighbours or, failing that, the larger side.
    """
    table, order, column = scratch.table, scratch.order, scratch.columns[slot]
    is_ordered = data.is_ordered[column]
    present = sum_bins(data.bins[column], data.bin_counts[column], rows, scratch)
    if not is_ordered:
        order_levels(sums, present, scratch)
    best, first, last = 0.0, 0, -1  # the bins from `order[first]` to `order[last]` go left
    for start in range(2 if is_ordered and order[0] == 0 else 1):  # blanks go left, and then right
        best, at = scan_bins(order[start:present], data.appeal[column], best, barred, task, sums, table)
        if at >= 0:
            first, last = start, start + at

    seen, taken, weight = 0, 0, 0.0
    for at in range(first, last + 1):
        taken |= 1 << order[at]
        weight += table[order[at], 0]
    for at in range(present):
        seen |= 1 << order[at]
        table[order[at], 0] = table[order[at], 1] = 0.0
    for place in range(2, len(sums)):
        for at in range(present):
            table[order[at], place] = 0.0
    unseen = ~seen if sums[0] - weight > weight else 0
    if is_ordered and last >= 0:
        above = (order[last] + order[last + 1] + 1) // 2 if order[last] else 1
        unseen = unseen & 1 | -1 << above
    scratch.gains[slot], scratch.sides[slot], scratch.lefts[slot] = best, seen & ~taken | unseen, weight


@helper
def score_columns(
    data: BinnedData, task: BinnedTask, sums: Array, rows: Array, scratch: BinnedScratch
) -> int:
    """Score columns drawn at random, going on while none will split. Returns how many were scored."""
    columns, state, found = scratch.columns, scratch.state, False
    for at in range(len(columns)):
        if at >= task.tried_columns and found:
            return at
        if task.tried_columns < len(columns):
            state[RANDOM] = state[RANDOM] * 48271 % (2**31 - 1)
            drawn = at + (state[RANDOM] * (len(columns) - at) >> 31)
            columns[at], columns[drawn] = columns[drawn], columns[at]
        score_column(data, task, sums, rows, scratch, at, -math.inf)
        found |= scratch.gains[at] > 0
    return len(columns)


@helper
def push(scratch: BinnedScratch, node: int, start: int, end: int, depth: int) -> None:
    entry = scratch.stack[scratch.state[PENDING]]
    entry[0], entry[1], entry[2], entry[3] = node, start, end, depth
    scratch.state[PENDING] += 1


@helper
def add_node(tree: BinnedTree, state: Array) -> int:
    node = state[NODES]
    tree.links[node, COLUMN], tree.links[node, RIVAL] = UNDECIDED, 0
    tree.links[node, LEFT], tree.links[node, SIDES] = 0, 0
    state[NODES] += 1
    return node


@Kernel
def grow_binned(
    data: BinnedData, task: BinnedTask, tree: BinnedTree, scratch: BinnedScratch, budget: int
) -> None:
    """Work through the stack, depth first, until it is empty, `tree` is nearly full or the budget is spent.

    A node is visited once to choose its splits and once for each of them. The rivals share the node's slice
    of rows, since each is finished before the next one shuffles it.
    """
    state, links = scratch.state, tree.links
    while state[PENDING] and budget > 0 and state[NODES] + SPARE_NODES <= len(links):
        state[PENDING] -= 1
        entry = scratch.stack[state[PENDING]]
        node, start, end, depth = entry[0], entry[1], entry[2], entry[3]
        rows = scratch.rows[start:end]
        if links[node, COLUMN] >= 0:
            bins, sides, middle = data.bins[links[node, COLUMN]], links[node, SIDES], 0
            for at in range(len(rows)):
                row = rows[at]
                rows[at], rows[middle] = rows[middle], row
                middle += 1 - (sides >> int(bins[row]) & 1)
            links[node, LEFT] = state[NODES]
            push(scratch, add_node(tree, state), start, start + middle, depth + 1)
            push(scratch, add_node(tree, state), start + middle, end, depth + 1)
            continue

        links[node, COLUMN] = LEAF
        varies = sum_node(task, tree, node, rows, scratch.amounts)
        if not varies or depth == len(task.rivals) or tree.sums[node, 0] < 2 * task.min_weight:
            continue
        scored = score_columns(data, task, tree.sums[node], rows, scratch)
        budget -= (len(rows) + BINS) * scored * tree.sums.shape[1]
        first = node
        for rank in range(task.rivals[depth]):
            best = 0
            for at in range(1, scored):
                if scratch.gains[at] > scratch.gains[best] * (1 + 1e-9):
                    best = at
            if scratch.gains[best] <= (task.min_gain if depth > 1 else 0.0):
                break
            if rank:
                links[node, RIVAL] = state[NODES]
                node = add_node(tree, state)
            links[node, COLUMN], links[node, SIDES] = scratch.columns[best], scratch.sides[best]
            push(scratch, node, start, end, depth)
            scratch.gains[best] = 0.0
            if rank + 1 < task.rivals[depth] and scratch.lefts[best] > 0:  # the column may have one more go
                score_column(data, task, tree.sums[first], rows, scratch, best, scratch.lefts[best])
                scratch.lefts[best] = 0.0


@Kernel
def find_leaves(links: Array, bins: Array, rows: Array, leaves: Array) -> None:
    """The leaf of each of these rows, in a tree without rivals."""
    for at in range(len(rows)):
        leaves[at] = 0
    moved = True
    while moved:  # a level at a time, so that the processor overlaps the rows and guesses at no branch
        moved = False
        for at in range(len(rows)):
            node = leaves[at]
            column = links[node, COLUMN]
            child = links[node, LEFT] + (links[node, SIDES] >> int(bins[max(column, 0), rows[at]]) & 1)
            leaves[at] = child if column >= 0 else node
            moved |= column >= 0


@Kernel
def best_prunings(links: Array, fines: Array, earned: Array, choices: Array) -> None:
    """For each node and number of leaves: the most that a pruning of it or a later rival earns, and how.

    `earned` (nodes, sizes) starts with what each node earns as one leaf, and minus infinity elsewhere.
    `choices` (nodes, sizes, 2) gets the node that splits, and how many leaves go to its left.
    `fines` (nodes,) is what a split loses if both its children are leaves.
    """
    most = earned.shape[1] - 1
    for node in range(len(links) - 1, -1, -1):
        if links[node, COLUMN] < 0:
            continue
        left, rival = links[node, LEFT], links[node, RIVAL]
        for lefts in range(1, most):
            for rights in range(1, most - lefts + 1):
                both = earned[left, lefts] + earned[left + 1, rights]
                if both == -math.inf:
                    break
                if lefts + rights == 2:
                    both -= fines[node]
                if both > earned[node, lefts + rights]:
                    earned[node, lefts + rights] = both
                    choices[node, lefts + rights, 0], choices[node, lefts + rights, 1] = node, lefts
        for size in range(2, most + 1 if rival else 0):
            # Rounding must not let a rival win with the same leaves in another order.
            if earned[rival, size] * (1 - 1e-9) > earned[node, size]:
                earned[node, size] = earned[rival, size]
                choices[node, size, 0] = choices[rival, size, 0]
                choices[node, size, 1] = choices[rival, size, 1]
