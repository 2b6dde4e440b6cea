"""The arrays that the growing kernels share.

A row is packed with its class and its value's rank into one int64 *key*, so that scanning a sorted column
reads memory in order. Rank 0 is a blank; a category's rank is its code plus one. A column with few
distinct values has no keys, only a byte for each row that holds its rank.
"""

from typing import NamedTuple

from engine.arrays import Array

CLASS_SHIFT, RANK_SHIFT = 26, 38
ROW_MASK, CLASS_MASK = 2**CLASS_SHIFT - 1, 2 ** (RANK_SHIFT - CLASS_SHIFT) - 1
MOST_ROWS = 2 ** (63 - RANK_SHIFT) - 1
MOST_BINS = 62  # with the blank, the ranks seen at a node fit the bits of an int64
LANES = 8  # binned columns whose bytes lie side by side, so that one pass over a node's rows counts them all

GINI, ENTROPY, ERROR, VARIANCE, SD = range(5)  # from VARIANCE on, the target is an amount
THRESHOLD, SUBSETS, EACH_LEVEL = range(3)  # the shape of a column's splits
OWN_BRANCH, BETTER_SIDE, SHARED_OUT = range(3)  # where blanks go

# Columns of `GrowData.columns`. SLOT is a row of `keys` if positive, else minus a binned column's number.
SHAPE, SLOT, LEVELS, IN_AVERAGE = range(4)
# Columns of `Nodes.links`. The cut lies between ranks LOW and HIGH; HIGH is 0 where it splits off the blanks.
COLUMN, FIRST_CHILD, CHILDREN, LOW, HIGH, BLANK_BRANCH, OTHER_BRANCH, LEVEL_START, LEVEL_COUNT = range(9)
# Entries of `Scratch.state`. Another thread sets RECALLED when it stops, so that it does not wait long.
PENDING, NEXT_NODE, NODE_END, NEXT_LEVEL, LEVEL_END, SETTLED, KEYS_NEEDED, RECALLED = range(8)
# Columns of `Scratch.stack`: a node, its slice of the keys, and whether `Scratch.counts` has its rows.
WAITING_NODE, START, END, DEPTH, IS_COUNTED = range(5)
# Columns of `Scratch.scores`, after which the cut is kept as in `Nodes.links`.
GAIN, SPLIT_INFO, MERIT, CUT_LOW, CUT_HIGH, CUT_BLANK = range(6)
# Rows of `Scratch.tallies`.
NODE, LEFT, RIGHT, TERMS, BLOCK = range(5)


class GrowParams(NamedTuple):
    criterion: int
    blanks: int
    by_ratio: bool  # the column is chosen by gain ratio
    c45_corrections: bool  # as `Policy` lists them
    max_depth: int
    min_split: float
    min_leaf: float
    min_gain: float
    tie: float
    weighs_rows: bool
    weighs_classes: bool
    shares_rows: bool  # some rows go down several branches, so a node's children outgrow it
    most_children: int


class GrowData(NamedTuple):
    columns: Array  # int64 (columns, 4)
    bins: Array  # uint8 (binned columns / LANES, rows, LANES)
    keys: Array  # int64 (1 + sorted columns, capacity); a node owns one slice of each. Row 0 has no ranks.
    weights: Array  # float64, beside keys[0]; empty unless rows are shared out
    targets: Array  # float64 (rows,); empty unless regressing
    class_weights: Array  # float64 (classes,); regression has one class, or two for SD
    logs: Array  # float64: log2 of 0 (taken as 0), 1, 2, ...


class Nodes(NamedTuple):
    links: Array  # int32 (capacity, 9)
    stats: Array  # float64 (capacity, classes or 3)
    levels: Array  # int32 (capacity, 2): a subset split's codes, and the branch of each


class Scratch(NamedTuple):
    """What one thread works on.

    A *tally* is a group of rows summed by class (for regression: the sum of its distances from the node's
    mean, and for SD that of their squares), with the number of rows in the last place.
    """

    state: Array  # int64
    stack: Array  # int64 (capacity, 5)
    scores: Array  # float64 (columns, 6)
    tallies: Array  # float64 (5, classes + 1)
    table: Array  # float64 (ranks, classes + 1): a tally for each rank of one column; row 0 for blanks
    # int32 (places, binned columns / LANES, classes, LANES * 64): rows by class, column and rank, for the
    # node at each of the stack's first places; the last serves all later ones. A place may be empty.
    counts: Array
    entries: Array  # int64 (4, ranks): the table rows in use, their ranks, an ordering, and their sides
    shares: Array  # float64 (ranks or children,)
    present: Array  # int64 (classes,): the classes at the node
    row_weight: Array  # float64 (rows,) at the node; empty unless rows are weighed
    row_amount: Array  # float64 (rows,): what each adds to a tally; empty unless regressing
    row_side: Array  # uint8 (rows,)
    row_branch: Array  # int32 (rows,)
    rank_branch: Array  # int32 (ranks,)
    cursors: Array  # int64 (2, children + 1)
    spare: Array  # int64 (rows,)
