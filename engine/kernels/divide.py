"""Sending a node's rows to its children, so that every sorted column stays sorted."""

from engine.arrays import Array
from engine.kernels.compiler import helper
from engine.kernels.layout import (
    BLANK_BRANCH,
    CHILDREN,
    EACH_LEVEL,
    HIGH,
    LANES,
    LEVEL_COUNT,
    LEVEL_START,
    LOW,
    OTHER_BRANCH,
    RANK_SHIFT,
    ROW_MASK,
    SHAPE,
    SLOT,
    SUBSETS,
    THRESHOLD,
    GrowData,
    GrowParams,
    Nodes,
    Scratch,
)

STARTS, NEXT = range(2)  # rows of `Scratch.cursors`
LEAST_SHARE = 1e-6  # a branch with less of the known rows gets no part of the blanks


@helper
def assign_branches(
    column: Array,
    link: Array,
    start: int,
    end: int,
    grow_data: GrowData,
    params: GrowParams,
    nodes: Nodes,
    scratch: Scratch,
) -> None:
    """Note each row's branch (-1 if shared out), each branch's share, and where its slice will start."""
    children, slot, shape = int(link[CHILDREN]), column[SLOT], column[SHAPE]
    low, blank_branch = int(link[LOW]), int(link[BLANK_BRANCH])
    starts, shares = scratch.cursors[STARTS], scratch.shares
    for entry in range(link[LEVEL_START], link[LEVEL_START] + link[LEVEL_COUNT]):
        scratch.rank_branch[nodes.levels[entry, 0] + 1] = nodes.levels[entry, 1]
    for branch in range(children):
        starts[branch + 1], shares[branch] = 0, 0.0
    keys, (block, lane) = grow_data.keys[max(slot, 0), start:end], divmod(max(-slot, 0), LANES)
    shared, firsts, known = 0, 0, 0.0
    for at in range(len(keys)):
        row = keys[at] & ROW_MASK
        rank = keys[at] >> RANK_SHIFT if slot > 0 else int(grow_data.bins[block, row, lane])
        if rank == 0:
            branch = blank_branch
        elif shape == THRESHOLD:
            branch = 1 if rank > low and link[HIGH] else 0
        else:
            branch = rank - 1 if shape == EACH_LEVEL else int(scratch.rank_branch[rank])
        scratch.row_branch[row], scratch.row_side[row] = branch, 3 if branch < 0 else 1 + (branch & 1)
        if branch < 0:
            shared += 1
            continue
        firsts += int(branch == 0)
        if children > 2:  # counting in memory is slow
            starts[branch + 1] += 1
        if params.weighs_rows:
            shares[branch] += scratch.row_weight[row]
            known += scratch.row_weight[row]
    if children == 2:
        starts[1], starts[2] = firsts, len(keys) - shared - firsts
    if not params.weighs_rows:
        known = float(len(keys) - shared)
        for branch in range(children):
            shares[branch] = starts[branch + 1]
    if shape == SUBSETS and link[OTHER_BRANCH] < 0:
        link[OTHER_BRANCH] = 1 if shares[1] > shares[0] else 0
    starts[0] = start
    for branch in range(children):
        shares[branch] /= known
        starts[branch + 1] += starts[branch] + (shared if shares[branch] > LEAST_SHARE else 0)


@helper
def partition_in_two(keys: Array, count: int, row_side: Array, spare: Array) -> None:
    """A stable partition of the first `count` keys, without a branch.

    Each key is written to both sides, and the bits of its row's side say which cursors move on.
    """
    lefts, rights = 0, 0
    for at in range(count):
        key = keys[at]
        side = int(row_side[key & ROW_MASK])
        # The masks change nothing, but tell the compiler that these indexes are not negative.
        keys[lefts & ROW_MASK] = spare[rights & ROW_MASK] = key
        lefts += side & 1
        rights += side >> 1
    rest = keys[lefts:]
    for at in range(rights):
        rest[at] = spare[at]


@helper
def partition(keys: Array, start: int, end: int, children: int, weights: Array, scratch: Scratch) -> None:
    """A stable partition into any number of branches, which also fills `weights` unless that is empty."""
    cursors = scratch.cursors[NEXT]
    for branch in range(children):
        cursors[branch] = scratch.cursors[STARTS, branch]
    for at in range(end - start):
        scratch.spare[at] = keys[start + at]
    for at in range(end - start):
        key = scratch.spare[at]
        own = int(scratch.row_branch[key & ROW_MASK])
        for branch in range(max(own, 0), own + 1 if own >= 0 else children):
            share = 1.0 if own >= 0 else scratch.shares[branch]
            if share > LEAST_SHARE:
                keys[cursors[branch]] = key
                if len(weights):
                    weights[cursors[branch]] = share * scratch.row_weight[key & ROW_MASK]
                cursors[branch] += 1
