"""The grower's loop: take a node off the stack, score its columns, split it and stack its children."""

import math

from engine.arrays import Array
from engine.kernels.compiler import Kernel, helper
from engine.kernels.divide import LEAST_SHARE, STARTS, assign_branches, partition, partition_in_two
from engine.kernels.layout import (
    BETTER_SIDE,
    BLANK_BRANCH,
    CHILDREN,
    CLASS_MASK,
    CLASS_SHIFT,
    COLUMN,
    CUT_BLANK,
    CUT_HIGH,
    CUT_LOW,
    DEPTH,
    EACH_LEVEL,
    END,
    ENTROPY,
    FIRST_CHILD,
    GAIN,
    HIGH,
    IS_COUNTED,
    KEYS_NEEDED,
    LEVEL_COUNT,
    LEVEL_END,
    LEVEL_START,
    LEVELS,
    LOW,
    MERIT,
    NEXT_LEVEL,
    NEXT_NODE,
    NODE,
    NODE_END,
    OTHER_BRANCH,
    OWN_BRANCH,
    PENDING,
    RANK_SHIFT,
    RECALLED,
    ROW_MASK,
    SETTLED,
    SHAPE,
    SLOT,
    START,
    SUBSETS,
    THRESHOLD,
    VARIANCE,
    WAITING_NODE,
    GrowData,
    GrowParams,
    Nodes,
    Scratch,
)
from engine.kernels.scan import NO_SPLIT, SLACK, clear, count_two_classes, may_remove_more, purity
from engine.kernels.score import (
    MOST_ORDERINGS,
    RANK,
    SIDE,
    USED,
    choose_above_average,
    count_bins,
    count_children,
    level_purity,
    record_gain,
    score_each_level,
    score_subsets,
    score_threshold,
    tabulate_bins,
    tabulate_keys,
)

NODE_ROWS = 16  # starting on a node takes as long as reading this many rows
# A node's rows for each class, past which it is quicker to count binned columns in integers before filling
# the table, and to get a child's counts by subtraction.
COUNTED_ROWS, SUBTRACTED_ROWS = 8, 32


@helper
def list_class(label: int, present: Array, stats: Array) -> None:
    """Put a class in the last place of `present`, keeping the commonest first for the orderings of levels."""
    place = len(present) - 1
    present[place] = label
    for higher in range(min(place, MOST_ORDERINGS) - 1, -1, -1):
        if stats[present[higher]] >= stats[label]:
            break
        present[place], present[higher], place = present[higher], label, higher


@helper
def count_classes(
    keys: Array, stats: Array, grow_data: GrowData, params: GrowParams, scratch: Scratch
) -> tuple[int, float, bool]:
    """Fill a node's stats and tally. Returns how many classes it has, its weight, and whether it is pure."""
    tally = scratch.tallies[NODE]
    if len(stats) == 2:
        stats[0], stats[1] = count_two_classes(keys, 1, params, scratch)
    else:
        for label in range(len(stats)):
            stats[label] = 0.0
        for at in range(len(keys)):
            size = scratch.row_weight[keys[at] & ROW_MASK] if params.weighs_rows else 1.0
            stats[(keys[at] >> CLASS_SHIFT) & CLASS_MASK] += size
    count, rows, mass, most = 0, 0.0, 0.0, 0.0
    for label in range(len(stats)):
        tally[label] = stats[label]
        if stats[label] > 0:
            list_class(label, scratch.present[: count + 1], stats)
            count += 1
            rows += stats[label]
            mass += stats[label] * grow_data.class_weights[label]
            most = max(most, stats[label])
    tally[-1] = rows
    return count, mass, rows - most < SLACK


@helper
def measure_spread(
    keys: Array, stats: Array, grow_data: GrowData, params: GrowParams, scratch: Scratch
) -> tuple[int, float, bool]:
    """`count_classes` for regression, which also fills `Scratch.row_amount`.

    Sums are taken about a value of the node, to keep their precision.
    """
    first = grow_data.targets[keys[0] & ROW_MASK]
    rows, total = 0.0, 0.0
    for at in range(len(keys)):
        size = scratch.row_weight[keys[at] & ROW_MASK] if params.weighs_rows else 1.0
        rows += size
        total += size * (grow_data.targets[keys[at] & ROW_MASK] - first)
    mean, total, squares = first + total / rows, 0.0, 0.0
    for at in range(len(keys)):
        row = keys[at] & ROW_MASK
        distance = grow_data.targets[row] - mean
        amount = distance * scratch.row_weight[row] if params.weighs_rows else distance
        scratch.row_amount[row] = amount
        total += amount
        squares += amount * distance
    stats[0], stats[1], stats[2] = rows, mean, math.sqrt(squares / rows)
    scratch.tallies[NODE, 0], scratch.tallies[NODE, 1] = total, squares
    scratch.tallies[NODE, -1] = rows  # in place of the squares, except for SD
    return len(grow_data.class_weights), rows, squares == 0


@helper
def keep_subsets(link: Array, count: int, nodes: Nodes, scratch: Scratch) -> None:
    """Write down the two groups of levels just found, with the earliest level on the first branch."""
    used, sides, first = scratch.entries[USED], scratch.entries[SIDE], scratch.state[NEXT_LEVEL]
    on_second = 0
    for index in range(count):
        branch = sides[used[index]] ^ sides[used[0]]
        nodes.levels[first + index, 0] = scratch.entries[RANK, index] - 1
        nodes.levels[first + index, 1] = branch
        on_second += branch
    link[LEVEL_START], link[LEVEL_COUNT] = first, count
    link[OTHER_BRANCH] = -1 if on_second else 0  # absent levels never join a branch of blanks alone


@helper
def choose_column(
    link: Array,
    start: int,
    end: int,
    counts: Array,
    present: Array,
    mass: float,
    tie: float,
    enough: float,
    grow_data: GrowData,
    params: GrowParams,
    nodes: Nodes,
    scratch: Scratch,
) -> int:
    """Score the columns into `scratch.scores`, and return the winner, or -1.

    With a finite gain that is `enough`, only the winner is wanted, and columns that cannot win are skipped.
    """
    best, chosen = NO_SPLIT, -1
    whole = purity(scratch.tallies[NODE], present, grow_data.class_weights, grow_data.logs, params.criterion)
    is_screened = params.criterion == VARIANCE and not params.weighs_rows and enough < math.inf
    for position in range(len(grow_data.columns)):
        column, result = grow_data.columns[position], scratch.scores[position]
        shape, slot = column[SHAPE], column[SLOT]
        result[GAIN] = result[MERIT] = NO_SPLIT
        keys = grow_data.keys[max(slot, 0), start:end]
        tabled = len(keys)
        if slot > 0 and shape == THRESHOLD:  # only its blanks go in the table
            tabled = 0
            while tabled < len(keys) and keys[tabled] >> RANK_SHIFT == 0:
                tabled += 1
            if is_screened and not tabled and best > 0 and not may_remove_more(keys, best, scratch):
                continue
        if slot > 0:
            count = tabulate_keys(keys[:tabled], params, scratch)
        else:
            count = tabulate_bins(column, keys, counts, present, grow_data, params, scratch)

        has_blanks, sizes, cuts = scratch.table[0, -1] > 0, 0.0, 0
        # The purity to beat, where the column's own will be of all the node's rows.
        is_whole = not has_blanks or (shape == THRESHOLD and params.blanks == BETTER_SIDE)
        floor = whole + best * mass if enough < math.inf and is_whole else NO_SPLIT
        if shape == THRESHOLD:
            score, sizes, cuts = score_threshold(
                result, keys[tabled:], count, present, floor, tie * mass, grow_data, params, scratch
            )
        elif shape == EACH_LEVEL:
            score, sizes = score_each_level(count, present, grow_data, params, scratch)
            result[CUT_BLANK] = column[LEVELS] if has_blanks and params.blanks == OWN_BRANCH else -1
        elif floor > NO_SPLIT and level_purity(count, present, grow_data, params, scratch) <= floor:
            score = NO_SPLIT  # no subset can win, so none is tried
        else:
            score, sizes = score_subsets(count, present, tie * mass, grow_data, params, scratch)
            sides = scratch.entries[SIDE]
            result[CUT_BLANK] = -1
            if has_blanks and params.blanks == BETTER_SIDE:
                result[CUT_BLANK] = sides[0] ^ sides[scratch.entries[USED, 0]]
            elif has_blanks and params.blanks == OWN_BRANCH:
                result[CUT_BLANK] = min(count, 2)
        if score > floor:
            record_gain(result, score, sizes, cuts, present, mass, grow_data, params, scratch)
            if result[MERIT] > best + tie:
                best, chosen = result[MERIT], position
                if shape == SUBSETS:
                    keep_subsets(link, count, nodes, scratch)

        if tabled:
            clear(scratch.table[0], present)
            for index in range(count):
                clear(scratch.table[scratch.entries[USED, index]], present)
        if best >= enough:
            break
    return choose_above_average(grow_data.columns, scratch.scores) if params.c45_corrections else chosen


@helper
def record_split(link: Array, column: Array, result: Array) -> None:
    """Copy the winning column's cut, which is its row of `Scratch.scores`, to the node's link."""
    link[LOW], link[HIGH] = int(result[CUT_LOW]), int(result[CUT_HIGH])
    link[BLANK_BRANCH] = int(result[CUT_BLANK])
    link[CHILDREN] = max(column[LEVELS] if column[SHAPE] == EACH_LEVEL else 2, int(result[CUT_BLANK]) + 1)
    if column[SHAPE] != SUBSETS:
        link[LEVEL_COUNT], link[OTHER_BRANCH] = 0, -1


@helper
def push_children(link: Array, depth: int, are_counted: bool, scratch: Scratch) -> None:
    """Put the children that have rows on the stack, in place of their parent.

    The last child goes on top. Its slice is the highest, so shared-out rows have room to spread.
    """
    state, starts = scratch.state, scratch.cursors[STARTS]
    state[PENDING] -= 1
    for branch in range(link[CHILDREN]):
        if starts[branch + 1] > starts[branch]:
            entry = scratch.stack[state[PENDING]]
            entry[WAITING_NODE], entry[DEPTH], entry[IS_COUNTED] = (
                state[NEXT_NODE] + branch,
                depth,
                are_counted,
            )
            entry[START], entry[END] = starts[branch], starts[branch + 1]
            state[PENDING] += 1
    link[FIRST_CHILD] = state[NEXT_NODE]
    state[NEXT_NODE] += link[CHILDREN]
    state[NEXT_LEVEL] += link[LEVEL_COUNT]


@Kernel
def grow_nodes(grow_data: GrowData, params: GrowParams, nodes: Nodes, scratch: Scratch, budget: int) -> int:
    """Work off the thread's stack until it is empty, `budget` cells are read or room runs out.

    A thread that is recalled stops after its node. Returns the cells read.
    """
    state, places, cells = scratch.state, len(scratch.counts), 0
    while state[PENDING] and cells < budget and not (cells and state[RECALLED]):
        if (
            state[NEXT_NODE] + params.most_children > state[NODE_END]
            or state[NEXT_LEVEL] + len(scratch.table) > state[LEVEL_END]
            or state[PENDING] + params.most_children > len(scratch.stack)
        ):
            break
        top = state[PENDING] - 1
        entry = scratch.stack[top]
        node, start, end, depth = entry[WAITING_NODE], entry[START], entry[END], entry[DEPTH]
        link, stats, keys = nodes.links[node], nodes.stats[node], grow_data.keys[0, start:end]
        if params.shares_rows:
            for at in range(len(keys)):
                scratch.row_weight[keys[at] & ROW_MASK] = grow_data.weights[start + at]
        if params.criterion >= VARIANCE:
            classes, mass, is_pure = measure_spread(keys, stats, grow_data, params, scratch)
            present = scratch.present[:classes]
            impurity = stats[2] * stats[2] if params.criterion == VARIANCE else stats[2]
            tie = params.tie * impurity
        else:
            classes, mass, is_pure = count_classes(keys, stats, grow_data, params, scratch)
            present, tie = scratch.present[:classes], params.tie
            own = purity(stats, present, grow_data.class_weights, grow_data.logs, params.criterion)
            impurity = (0.0 if params.criterion == ENTROPY else 1.0) - own / mass

        chosen, counts = -1, scratch.counts[min(top, places - 1)]
        counts = counts[: len(counts) if len(keys) > COUNTED_ROWS * classes else 0]
        if not is_pure and depth < params.max_depth and scratch.tallies[NODE, -1] >= params.min_split - SLACK:
            cells += (len(keys) + NODE_ROWS) * (len(grow_data.columns) + 1)
            if len(counts) and not entry[IS_COUNTED]:
                count_bins(grow_data.bins, keys, present, counts)
            # No column can beat a perfect split. The root's are all scored, for whoever ranks them.
            by_gain_alone = not (params.by_ratio or params.c45_corrections)
            enough = impurity - tie if depth and by_gain_alone else math.inf
            chosen = choose_column(
                link, start, end, counts, present, mass, tie, enough, grow_data, params, nodes, scratch
            )
        link[COLUMN] = chosen
        if chosen < 0 or scratch.scores[chosen, GAIN] < params.min_gain - tie:
            state[PENDING] -= 1
            state[SETTLED] += len(keys)
            link[LEVEL_COUNT] = 0
            continue

        record_split(link, grow_data.columns[chosen], scratch.scores[chosen])
        assign_branches(grow_data.columns[chosen], link, start, end, grow_data, params, nodes, scratch)
        children, starts = int(link[CHILDREN]), scratch.cursors[STARTS]
        if starts[children] > grow_data.keys.shape[1]:
            state[KEYS_NEEDED] = starts[children]
            break
        goes_on = depth + 1 < params.max_depth and len(keys) > 2
        in_two = children == 2 and min(scratch.shares[0], scratch.shares[1]) > LEAST_SHARE
        for slot in range(len(grow_data.keys) if goes_on else 1):
            weights = grow_data.weights[: 0 if slot else len(grow_data.weights)]
            if in_two and not len(weights):
                partition_in_two(grow_data.keys[slot, start:], end - start, scratch.row_side, scratch.spare)
            else:
                partition(grow_data.keys[slot], start, end, children, weights, scratch)
        is_large = len(counts) > 0 and len(keys) > SUBTRACTED_ROWS * classes
        are_counted = is_large and goes_on and in_two and top + 2 < places
        if are_counted:
            count_children(grow_data.bins, keys, starts[1] - start, present, counts, scratch.counts[top + 1])
        push_children(link, depth + 1, are_counted, scratch)
    return cells
