"""The best split that each column offers at a node, and the choice among them."""

import math

from engine.arrays import Array
from engine.kernels.compiler import helper
from engine.kernels.layout import (
    BETTER_SIDE,
    CLASS_MASK,
    CLASS_SHIFT,
    CUT_BLANK,
    CUT_HIGH,
    CUT_LOW,
    ENTROPY,
    GAIN,
    GINI,
    IN_AVERAGE,
    LANES,
    LEFT,
    LEVELS,
    MERIT,
    NODE,
    OWN_BRANCH,
    RANK_SHIFT,
    RIGHT,
    ROW_MASK,
    SD,
    SHARED_OUT,
    SLOT,
    SPLIT_INFO,
    VARIANCE,
    GrowData,
    GrowParams,
    Scratch,
)
from engine.kernels.scan import (
    NO_SPLIT,
    SLACK,
    add_row,
    clear,
    log2,
    move,
    purity,
    scan_blocks,
    scan_rows,
    scan_sums,
    scan_table,
    two_sizes,
)

USED, RANK, ORDER, SIDE = range(4)  # rows of `Scratch.entries`
EVERY_SUBSET_UP_TO = 12  # levels
MOST_ORDERINGS = 8  # past that, levels are ordered by their share of each of this many classes in turn
AVERAGE_SLACK = 1e-3  # C4.5 admits a gain this far below the average


@helper
def count_bins(bins: Array, keys: Array, present: Array, counts: Array) -> None:
    """Count these rows by class and rank in every binned column, into one place of `Scratch.counts`."""
    for block in range(len(bins)):
        own, ranks = counts[block], bins[block]
        for label in present:
            for place in range(LANES * 64):
                own[label, place] = 0
        for at in range(len(keys)):
            row, label = keys[at] & ROW_MASK, (keys[at] >> CLASS_SHIFT) & CLASS_MASK
            for lane in range(LANES):
                own[label, lane * 64 + int(ranks[row, lane])] += 1


@helper
def count_children(
    bins: Array, keys: Array, middle: int, present: Array, first: Array, second: Array
) -> None:
    """Turn a node's counts, in `first`, into those of `keys[:middle]`, and fill `second` for the rest.

    Only the smaller child's rows are read. The other's counts are what is left of the node's.
    """
    first_is_smaller = 2 * middle < len(keys)
    count_bins(bins, keys[:middle] if first_is_smaller else keys[middle:], present, second)
    for block in range(len(bins)):
        for label in present:
            own, other = first[block, label], second[block, label]
            for place in range(LANES * 64):
                smaller, larger = other[place], own[place] - other[place]
                own[place] = smaller if first_is_smaller else larger
                other[place] = larger if first_is_smaller else smaller


@helper
def tabulate_bins(
    column: Array,
    keys: Array,
    counts: Array,
    present: Array,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> int:
    """Fill the table for a binned column, from the node's `counts` unless they are empty.

    Returns how many ranks other than the blank were seen.
    """
    seen, block, lane = 0, -column[SLOT] // LANES, -column[SLOT] % LANES
    if len(counts):
        for rank in range(column[LEVELS] + 1):
            rows = 0
            for index in range(len(present)):
                held = counts[block, present[index], lane * 64 + rank]
                scratch.table[rank, present[index]] = held
                rows += held
            scratch.table[rank, -1] = rows
            seen |= (1 if rows else 0) << rank
    else:
        for at in range(len(keys)):
            rank = int(grow_data.bins[block, keys[at] & ROW_MASK, lane])
            seen |= 1 << (rank & 63)
            add_row(scratch.table[rank], keys[at], 1.0, params, scratch)
    count, rank = 0, 1
    while seen >> rank:
        scratch.entries[USED, count] = scratch.entries[RANK, count] = rank
        count += (seen >> rank) & 1
        rank += 1
    return count


@helper
def tabulate_keys(keys: Array, params: GrowParams, scratch: Scratch) -> int:
    """`tabulate_bins` for a sorted column, whose equal ranks are neighbours."""
    count, rank = 0, 0
    for at in range(len(keys)):
        if keys[at] >> RANK_SHIFT != rank:
            rank = keys[at] >> RANK_SHIFT
            scratch.entries[USED, count], scratch.entries[RANK, count] = count + 1, rank
            count += 1
        add_row(scratch.table[count], keys[at], 1.0, params, scratch)
    return count


@helper
def all_right(present: Array, scratch: Scratch) -> None:
    """Put the whole node to the right of the cut."""
    clear(scratch.tallies[LEFT], present)
    for index in range(len(present)):
        scratch.tallies[RIGHT, present[index]] = scratch.tallies[NODE, present[index]]
    scratch.tallies[RIGHT, -1] = scratch.tallies[NODE, -1]


@helper
def start_scan(blanks_apart: bool, present: Array, scratch: Scratch) -> None:
    """Put the node to the right of the cut, and its blanks on neither side if they stay apart."""
    all_right(present, scratch)
    if blanks_apart:
        move(scratch.table[0], 1.0, scratch.tallies[LEFT], scratch.tallies[RIGHT], present)
        clear(scratch.tallies[LEFT], present)


@helper
def score_threshold(
    result: Array,
    keys: Array,
    count: int,
    present: Array,
    floor: float,
    tie: float,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> tuple[float, float, int]:
    """Cut the known `keys`, or else the `count` rows of the table.

    Returns the purity of the two sides, the sum of their n log n, and the number of cuts tried. Blanks
    count in these only where they join a side. A cut no purer than `floor` may be passed over.
    """
    left, right, blank = scratch.tallies[LEFT], scratch.tallies[RIGHT], scratch.table[0]
    rows, blanks = scratch.tallies[NODE, -1], blank[-1]
    least = params.min_leaf
    if params.c45_corrections:
        least = max(least, min(0.1 * (rows - blanks) / len(grow_data.class_weights), 25.0))
    least -= SLACK
    joins_a_side = blanks > 0 and params.blanks == BETTER_SIDE
    best, best_at, rows_left, cuts = NO_SPLIT, 0, 0.0, 0
    for attempt in range(2 if joins_a_side else 1):
        start_scan(blanks > 0 and not joins_a_side, present, scratch)
        if attempt == 1:
            move(blank, 1.0, left, right, present)
            floor = max(floor, best - 2 * tie)
        if not len(keys):
            used = scratch.entries[USED, :count]
            score, at, size, cuts = scan_table(used, present, least, tie, grow_data, params, scratch)
        elif params.criterion == VARIANCE or (params.criterion == GINI and len(present) == 2):
            score, at, size, cuts = scan_sums(keys, present, least, floor, tie, grow_data, params, scratch)
        elif params.criterion <= ENTROPY:
            score, at, size, cuts = scan_blocks(keys, present, least, floor, tie, grow_data, params, scratch)
        else:
            score, at, size, cuts = scan_rows(keys, present, least, tie, grow_data, params, scratch)
        if score > best + tie or (score > NO_SPLIT and score >= best - tie and at < best_at):
            best, best_at, rows_left = score, at, size
            result[CUT_LOW] = keys[at] >> RANK_SHIFT if len(keys) else scratch.entries[RANK, at]
            result[CUT_HIGH] = keys[at + 1] >> RANK_SHIFT if len(keys) else scratch.entries[RANK, at + 1]
            result[CUT_BLANK] = (
                1 - attempt if joins_a_side else 2 if blanks > 0 and params.blanks == OWN_BRANCH else -1
            )

    known = rows - blanks
    if blanks >= least and known >= least and params.blanks != SHARED_OUT:
        all_right(present, scratch)
        move(blank, 1.0, left, right, present)
        score = purity(right, present, grow_data.class_weights, grow_data.logs, params.criterion)
        if joins_a_side:
            score += purity(blank, present, grow_data.class_weights, grow_data.logs, params.criterion)
        if score > best + tie if joins_a_side else best == NO_SPLIT:
            best, rows_left = score, known
            result[CUT_LOW], result[CUT_HIGH], result[CUT_BLANK] = 0, 0, 1
    if best == NO_SPLIT:
        return best, 0.0, cuts
    return best, two_sizes(rows_left, rows if joins_a_side else known, grow_data.logs), cuts


@helper
def level_purity(
    count: int, present: Array, grow_data: GrowData, params: GrowParams, scratch: Scratch
) -> float:
    """The purity of a branch for each known level. No grouping of the levels is purer."""
    score = 0.0
    for index in range(count):
        tally = scratch.table[scratch.entries[USED, index]]
        score += purity(tally, present, grow_data.class_weights, grow_data.logs, params.criterion)
    return score


@helper
def score_each_level(
    count: int, present: Array, grow_data: GrowData, params: GrowParams, scratch: Scratch
) -> tuple[float, float]:
    """The purity of a branch for each known level, and the sum of their n log n."""
    score, sizes, large = level_purity(count, present, grow_data, params, scratch), 0.0, 0
    for index in range(count):
        tally = scratch.table[scratch.entries[USED, index]]
        sizes += tally[-1] * log2(tally[-1], grow_data.logs)
        large += 1 if tally[-1] >= params.min_leaf - SLACK else 0
    if params.c45_corrections:
        return (score if large >= 2 else NO_SPLIT), sizes
    divides = count + (1 if scratch.table[0, -1] > 0 and params.blanks == OWN_BRANCH else 0) >= 2
    return (score if divides and large == count else NO_SPLIT), sizes


@helper
def sort_by_share(order: Array, shares: Array) -> None:
    """Shell sort, since numpy's sorts allocate. Equal shares keep the order of their table rows."""
    gap = 1
    while gap * 9 < len(order):
        gap = gap * 3 + 1
    while gap:
        for at in range(gap, len(order)):
            entry, place = order[at], at
            while place >= gap:
                other = order[place - gap]
                if shares[other] < shares[entry] or (shares[other] == shares[entry] and other < entry):
                    break
                order[place] = other
                place -= gap
            order[place] = entry
        gap //= 3


@helper
def score_subsets(
    count: int, present: Array, tie: float, grow_data: GrowData, params: GrowParams, scratch: Scratch
) -> tuple[float, float]:
    """Part the levels in two. SIDE gets a 0 or 1 for each row of the table.

    Returns the purity of the two sides, and the sum of their n log n. The blank is one more level where
    blanks join a side.
    """
    left, right = scratch.tallies[LEFT], scratch.tallies[RIGHT]
    used, sides = scratch.entries[USED], scratch.entries[SIDE]
    tries_all = (len(present) > 2 or params.criterion == SD) and count <= EVERY_SUBSET_UP_TO
    rows, blanks = scratch.tallies[NODE, -1], scratch.table[0, -1]
    blanks_apart = blanks > 0 and params.blanks != BETTER_SIDE
    if blanks_apart:
        rows -= blanks
    elif blanks > 0:
        used[count] = 0
        count += 1
    least, best, rows_left = params.min_leaf - SLACK, NO_SPLIT, 0.0
    if count < 2:
        if count and blanks_apart and params.blanks == OWN_BRANCH and rows >= least:
            sides[used[0]] = 0
            best = purity(
                scratch.table[used[0]], present, grow_data.class_weights, grow_data.logs, params.criterion
            )
        return best, rows * log2(rows, grow_data.logs)
    if tries_all:
        start_scan(blanks_apart, present, scratch)
        chosen, best_chosen = 0, 0
        for step in range(1, 1 << (count - 1)):  # in Gray code, so that one level moves each time
            bit = 0
            while not (step >> bit) & 1:
                bit += 1
            chosen ^= 1 << bit
            move(scratch.table[used[bit]], 1.0 if (chosen >> bit) & 1 else -1.0, left, right, present)
            if left[-1] >= least and right[-1] >= least:
                score = purity(left, present, grow_data.class_weights, grow_data.logs, params.criterion)
                score += purity(right, present, grow_data.class_weights, grow_data.logs, params.criterion)
                if score > best + tie:
                    best, best_chosen, rows_left = score, chosen, left[-1]
        for index in range(count):
            sides[used[index]] = (best_chosen >> index) & 1
        return best, two_sizes(rows_left, rows, grow_data.logs)

    order = scratch.entries[ORDER, :count]
    for ordering in range(1 if len(present) <= 2 else min(len(present), MOST_ORDERINGS)):
        for index in range(count):
            order[index] = used[index]
            scratch.shares[used[index]] = (
                scratch.table[used[index], present[ordering]] / scratch.table[used[index], -1]
            )
        sort_by_share(order, scratch.shares)
        start_scan(blanks_apart, present, scratch)
        score, at, size, _ = scan_table(order, present, least, tie, grow_data, params, scratch)
        if score > best + tie:
            best, rows_left = score, size
            for index in range(count):
                sides[order[index]] = 1 if index > at else 0
    return best, two_sizes(rows_left, rows, grow_data.logs)


@helper
def record_gain(
    result: Array,
    score: float,
    sizes: float,
    cuts: int,
    present: Array,
    mass: float,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> None:
    """Fill `result` with the split's gain, split information and merit, if it is admissible.

    `score` and `sizes` are its branches' purity and the sum of their n log n, without blanks kept apart.
    """
    blank, rows = scratch.table[0], scratch.tallies[NODE, -1]
    all_right(present, scratch)
    if blank[-1] > 0 and params.blanks == SHARED_OUT:
        move(blank, 1.0, scratch.tallies[LEFT], scratch.tallies[RIGHT], present)
    elif blank[-1] > 0 and params.blanks == OWN_BRANCH:
        if blank[-1] < params.min_leaf - SLACK:
            return
        score += purity(blank, present, grow_data.class_weights, grow_data.logs, params.criterion)
    whole = purity(scratch.tallies[RIGHT], present, grow_data.class_weights, grow_data.logs, params.criterion)
    gain = max(score - whole, 0.0) / mass
    if params.c45_corrections and cuts:
        gain -= math.log2(cuts) / rows
        if gain <= SLACK:
            return
    if params.blanks != BETTER_SIDE:
        sizes += blank[-1] * log2(blank[-1], grow_data.logs)
    split_info = log2(rows, grow_data.logs) - sizes / rows
    result[GAIN], result[SPLIT_INFO], result[MERIT] = gain, split_info, gain
    if params.by_ratio:
        result[MERIT] = gain / split_info if split_info > SLACK else 0.0


@helper
def choose_above_average(columns: Array, scores: Array) -> int:
    """C4.5's choice: the highest merit among the gains that are at least average."""
    total, count = 0.0, 0
    for column in range(len(scores)):
        if scores[column, GAIN] > NO_SPLIT and columns[column, IN_AVERAGE]:
            total += scores[column, GAIN]
            count += 1
    best, chosen = 0.0, -1
    for column in range(len(scores)):
        if not count or scores[column, GAIN] < total / count - AVERAGE_SLACK:
            scores[column, MERIT] = NO_SPLIT
        elif scores[column, MERIT] > best + SLACK:
            best, chosen = scores[column, MERIT], column
    return chosen
